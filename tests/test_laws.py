"""The laws that every model keeps."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import CASES
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import priorly
from priorly.engines import local
from priorly.models import model as scoring

every_model = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
MEASURING = {name: case for name, case in CASES.items() if case.kind != "counts"}


def on_tables(test):
    return settings(max_examples=8)(given(seed=st.integers(0, 2**32 - 1), gaps=st.booleans())(test))


def assert_same(first, second, X, other=None, tolerance=1e-7):
    assert_array_equal(first.classes_, second.classes_)
    assert_allclose(first.predict_proba(X), second.predict_proba(X if other is None else other), atol=tolerance)


@every_model
@on_tables
def test_batches_equal_one_fit_even_when_classes_and_levels_come_late(case, seed, gaps):
    X, y = case.data(seed, gaps=gaps)
    order, batched = np.argsort(y), case.make()
    for rows in np.split(order, [1, 2, 9, 31]):
        batched.partial_fit(X.iloc[rows], y[rows])
    assert_same(batched, case.make().fit(X, y), case.data(seed + 1)[0])


@every_model
@on_tables
def test_merged_halves_equal_one_fit_and_stay_as_they_were(case, seed, gaps):
    X, y = case.data(seed, gaps=gaps)
    first, second = case.make().fit(X[:23], y[:23]), case.make().fit(X.iloc[23:, ::-1], y[23:])
    before = first.predict_proba(X)
    assert_same(first.merge(second), case.make().fit(X, y), case.data(seed + 1)[0])
    assert_array_equal(first.predict_proba(X), before)


@every_model
def test_blocks_equal_one_fit_and_threads_change_no_bit(case, monkeypatch):
    X, y = case.data(0, n=900)
    whole = case.make().fit(X, y).predict_proba(X)
    for module in local, scoring:
        monkeypatch.setattr(module, "BLOCK_CELLS", 700)
    one, three = (case.make(n_jobs=n_jobs).fit(X, y).predict_proba(X) for n_jobs in (1, 3))
    assert_array_equal(one, three)
    assert_allclose(one, whole, atol=1e-7)


@every_model
@on_tables
def test_whole_weights_equal_repeated_rows(case, seed, gaps):
    X, y = case.data(seed, gaps=gaps)
    weights = np.random.default_rng(seed).integers(0, 4, len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    assert_same(case.make().fit(X, y, weights), case.make().fit(X.iloc[rows], y[rows]), case.data(seed + 1)[0])


@every_model
@on_tables
def test_the_order_of_rows_and_columns_changes_nothing(case, seed, gaps):
    (X, y), random = case.data(seed, gaps=gaps), np.random.default_rng(seed)
    rows, columns = random.permutation(len(y)), random.permutation(X.shape[1])
    assert_same(case.make().fit(X.iloc[rows, columns], y[rows]), case.make().fit(X, y), case.data(seed + 1)[0])


@pytest.mark.parametrize("case", MEASURING.values(), ids=MEASURING)
@on_tables
def test_units_and_offsets_change_nothing(case, seed, gaps):
    def converted(X):
        return X.assign(a=X.a * 1e-7, b=X.b * 3e5 - 1e9, c=X.c * 1.8 + 32)

    (X, y), queries = case.data(seed, gaps=gaps), case.data(seed + 1)[0]
    assert_same(case.make().fit(X, y), case.make().fit(converted(X), y), queries, converted(queries), 1e-5)


@pytest.mark.parametrize("case", MEASURING.values(), ids=MEASURING)
def test_a_constant_column_is_no_evidence_whatever_the_query_holds(case):
    X, y = case.data(1, gaps=False)
    wider = X.assign(same=0.1, word=1.0 if case.kind == "numbers" else "x")
    assert_same(case.make().fit(X, y), case.make().fit(wider, y), X, wider.assign(same=1e6))


@every_model
def test_a_saved_or_pickled_model_scores_the_same_and_takes_more_rows(case, tmp_path):
    X, y = case.data(2)
    model = case.make().fit(X[:40], y[:40])
    model.save(tmp_path / "model")
    for copy in priorly.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
        assert_same(copy.partial_fit(X[40:], y[40:]), case.make().fit(X, y), X)


@every_model
@on_tables
def test_every_view_of_a_row_gives_the_same_posterior(case, seed, gaps):
    model, queries = case.make().fit(*case.data(seed, gaps=gaps)), case.data(seed + 1, n=12)[0]
    probabilities, joint = model.predict_proba(queries), model.predict_joint_log_proba(queries)
    possible = np.isfinite(joint).any(axis=1)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(np.exp(model.predict_log_proba(queries)), probabilities, atol=1e-12)
    assert_allclose(softmax(joint[possible], axis=1), probabilities[possible], atol=1e-8)
    assert_allclose(softmax(model.base_ + model.contributions(queries).sum(axis=1), axis=1), probabilities, atol=1e-8)
    assert_array_equal(model.predict(queries), model.classes_[probabilities.argmax(axis=1)])
    for at in np.flatnonzero(possible)[:3]:
        explanation = model.explain(queries.iloc[at].dropna().to_dict())
        assert_allclose(list(explanation.posterior.values()), probabilities[at], atol=1e-9)
        assert_allclose(np.array(list(explanation.joint.values())) / explanation.evidence, probabilities[at], atol=1e-8)


@every_model
def test_a_row_with_nothing_known_gets_the_prior(case):
    X, y = case.data(3, n=50)
    model = case.make().fit(X, y)
    assert_allclose(list(model.explain({}).posterior.values()), model.class_prior_, atol=1e-9)


@every_model
def test_new_priors_reweight_the_posterior(case):
    (X, y), priors = case.data(4), np.array([0.7, 0.1, 0.2])
    model = case.make().fit(X, y)
    expected = model.predict_proba(X) / model.class_prior_ * priors
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(model.predict_proba(X, priors={"top": 0.2, "low": 0.7}), expected, atol=1e-9)
    name = "priors" if "priors" in model.get_params() else "class_prior"
    assert_allclose(case.make(**{name: priors}).fit(X, y).predict_proba(X), expected, atol=1e-9)


@every_model
def test_a_rejected_batch_leaves_the_model_as_it_was(case):
    X, y = case.data(5)
    model = case.make().partial_fit(X, y, classes=["low", "mid", "top"])
    before = model.predict_proba(X)
    for batch, message in (
        ((X.assign(a=np.inf), y), "'a' contains infinity"),
        ((X, np.where(y == "top", "new", y)), "'new'"),
        ((X.drop(columns="b"), y), "'b'"),
        ((X, y, None, -np.ones(len(y))), "negative"),
    ):
        with pytest.raises(ValueError, match=message):
            model.partial_fit(*batch)
    with pytest.raises(ValueError, match="empty"):
        model.fit(X[:0], y[:0])
    assert_array_equal(model.predict_proba(X), before)


@every_model
def test_degenerate_tables_give_sound_answers(case):
    X, y = case.data(6, n=9, gaps=False)
    queries = case.data(7)[0]
    for table, labels, classes in (
        (X[:1], y[:1], ["low", "mid", "top"]),
        (X[:3], ["x", "y", "z"], None),
        (X.iloc[[0] * 4], ["x", "y", "y", "y"], None),
        (X.assign(a=np.nan), y, None),
        (X.assign(a=X.a.where(y != "low")), y, None),
        (X.mask(np.ones(X.shape, bool)), y, None),
    ):
        model = case.make().partial_fit(table, labels, classes)
        known = queries.loc[:, table.notna().any()].reindex(columns=X.columns)
        probabilities = model.predict_proba(known)
        assert_allclose(probabilities.sum(axis=1), 1)
        assert not probabilities[:, model.class_count_ == 0].any()
        assert not np.isnan(model.contributions(known)).any()
        assert "posterior" in str(model.explain(known[:1]))
        assert "prior" in str(model.tables())


@every_model
def test_rows_far_from_everything_give_no_nan(case):
    X, y = case.data(8)
    model = case.make().fit(X, y)
    for far in 1e30, 1e200, 1.7e308:
        queries = X.assign(a=far, c=far)
        assert_allclose(model.predict_proba(queries).sum(axis=1), 1)
        for result in model.predict_log_proba, model.predict_joint_log_proba, model.contributions:
            assert not np.isnan(result(queries)).any()


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if hasattr(case.estimator, "sample")])
def test_a_model_fitted_to_its_own_sample_is_much_the_same(name):
    case = CASES[name]
    if name == "joint":
        case = case._replace(parameters={"bins": 3, "alpha": 0})  # more rows get more bins, and less smoothing
    X, y = case.data(9, n=600, gaps=False)
    model = case.make().fit(X, y)
    rows, labels = model.sample(20_000, random_state=1)
    assert rows.equals(model.sample(20_000, random_state=1)[0])
    assert list(rows) == list(X)
    assert np.abs(case.make().fit(rows, labels).predict_proba(X) - model.predict_proba(X)).mean() < 0.06
