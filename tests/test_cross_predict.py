"""k-fold from one summary a fold, against fitting on each split's rows."""

import numpy as np
import pandas as pd
import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from models import CASES, made_up
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import priorly as pr
from priorly.analysis.validation import rows
from priorly.analysis.validation.splits import Validation
from priorly.engines.folds import Dealer
from priorly.tables.source import Kinds, Labelled


def refitted(model, X, y, splits, weights=None):
    classes = np.unique(y)
    out = np.zeros((len(y), len(classes)))
    for train, test in splits:
        fitted = clone(model).fit(X.iloc[train], y[train], None if weights is None else weights[train])
        out[np.ix_(test, np.searchsorted(classes, fitted.classes_))] = fitted.predict_proba(X.iloc[test])
    return out


def folds_of(X, y, cv, seed=0, groups=None):
    return [split.test for split in Validation(cv, seed, groups).folds(Labelled(X, y), Kinds()).splits]


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=4)
@given(st.integers(0, 10**6), st.integers(2, 6), st.booleans())
def test_k_fold_is_refitting(name, seed, k, is_weighted):
    case = CASES[name]
    X, y = case.data(seed)
    if "colour" in X:
        X.loc[0, "colour"] = "amber"  # a level that one fold never learns
    weights = np.random.default_rng(seed).uniform(0.5, 3, len(y)) if is_weighted else None
    splits = list(ms.KFold(k, shuffle=True, random_state=seed).split(X))
    found = pr.cross_predict(case.make(), X, y, splits, sample_weight=weights)
    assert_allclose(found, refitted(case.make(), X, y, splits, weights), atol=1e-7)


def test_a_model_that_cannot_merge_is_refitted():
    X, y = made_up("mixed", 0, 90, gaps=True)
    splitter = ms.StratifiedKFold(3)
    expected = refitted(pr.AutoBayes(), X, y, splitter.split(X, y))
    assert_allclose(pr.cross_predict(pr.AutoBayes(), X, y, splitter), expected, atol=1e-9)
    with pytest.raises(ValueError, match=r"no closed form.*k-fold"):
        pr.cross_predict(pr.AutoBayes(), X, y, "loo")


@pytest.mark.parametrize(
    "splitter", [ms.StratifiedKFold(5), ms.GroupKFold(3), ms.LeaveOneGroupOut(), ms.LeaveOneOut()], ids=repr
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize("model", [pr.LinearDiscriminantAnalysis(), LogisticRegression()], ids=repr)
def test_splitters_give_what_scikit_learn_does(splitter, model):
    (X, y), groups = made_up("numbers", 0, 30, gaps=False), np.array(list("edcba") * 6)
    expected = ms.cross_val_predict(model, X, y, groups=groups, cv=splitter, method="predict_proba")
    assert_allclose(pr.cross_predict(model, X, y, splitter, groups), expected, atol=1e-9)


def test_a_split_never_trains_outside_its_own_training_rows():
    X, y = made_up("mixed", 0, 60, gaps=True)
    each = np.arange(60)
    purged = [(each[(each < start - 5) | (each >= start + 25)], each[start : start + 20]) for start in (0, 20, 40)]
    assert_allclose(pr.cross_predict(pr.NaiveBayes(), X, y, purged), refitted(pr.NaiveBayes(), X, y, purged))


@pytest.mark.parametrize(
    "splitter", [ms.TimeSeriesSplit(3), ms.ShuffleSplit(4, test_size=0.5, random_state=0)], ids=repr
)
def test_a_splitter_that_does_not_test_each_row_once_is_for_evaluate(splitter):
    X, y = made_up("mixed", 0, 80, gaps=False)
    splits = list(splitter.split(X))
    chances = np.vstack([refitted(pr.NaiveBayes(), X, y, [split])[split[1]] for split in splits])
    expected = log_loss(np.concatenate([y[test] for _, test in splits]), chances)
    assert pr.evaluate(pr.NaiveBayes(), X, y, splitter).log_loss == pytest.approx(expected)
    assert pr.compare(X, y, models="naive", cv=splitter)["naive"].log_loss == pytest.approx(expected)
    with pytest.raises(ValueError, match="evaluate or compare"):
        pr.cross_predict(pr.NaiveBayes(), X, y, splitter)


def test_folds_are_stratified_shuffled_and_seeded():
    X, y = real.table("iris")
    folds = folds_of(X, y, 10)
    assert all(y[fold].value_counts().tolist() == [5, 5, 5] for fold in folds)
    assert_array_equal(folds, folds_of(X, y.map({"setosa": 9, "versicolor": 1, "virginica": 5}), 10))
    assert not np.array_equal(folds, folds_of(X, y, 10, seed=1))
    splits = [(np.setdiff1d(np.arange(150), fold), fold) for fold in folds]
    assert_allclose(
        pr.cross_predict(pr.GaussianNB(), X, y), refitted(pr.GaussianNB(), X, y.to_numpy(), splits), atol=1e-12
    )


@given(st.integers(0, 10**6), st.integers(2, 7), st.integers(1, 49))
def test_folds_do_not_depend_on_batches_and_share_out_all_the_weight(seed, k, cut):
    random = np.random.default_rng(seed)
    weights = random.integers(0, 12, 50).astype(float)
    whole = Labelled(np.zeros((50, 1)), random.integers(0, 4, 50), weights).read(Kinds(), None, next)

    def shares(*spans):
        dealer, out = Dealer(k, seed, True), np.zeros((50, k))
        for span in spans:
            for fold, split in enumerate(dealer.splits(whole.take(span))):
                out[split.test + span.start, fold] = split.weights
        return out

    found = shares(slice(0, 50))
    assert_array_equal(found, shares(slice(0, cut), slice(cut, 50)))
    assert_array_equal(found.sum(axis=1), weights)
    assert np.ptp(found, axis=1).max() <= 1


def test_a_group_stays_in_one_fold():
    X, y = made_up("numbers", 0, 60, gaps=False)
    groups = np.arange(60) // 5
    assert sorted(len(set(groups[fold])) for fold in folds_of(X, y, 4, groups=groups)) == [3] * 4
    by_name = pr.cross_predict(pr.GaussianNB(), X.assign(site=groups), y, 4, "site")
    assert_array_equal(by_name, pr.cross_predict(pr.GaussianNB(), X, y, 4, groups))


@pytest.mark.parametrize("model", [*(case.make() for case in CASES.values() if case.kind == "mixed"), pr.AutoBayes()])
def test_a_class_with_fewer_rows_than_folds(model):
    X, y = made_up("mixed", 0, 60, gaps=False)
    y[:3] = "one", "two", "two"
    found = pr.cross_predict(model, X, y, 5)
    assert_allclose(found.sum(axis=1), 1)
    assert found.shape == (60, 5) and found[0, 2] == 0


def test_rows_without_a_label_are_scored_and_change_nothing():
    X, y = made_up("mixed", 0, 60, gaps=True)
    more = pd.concat([X[:7], X]).assign(y=[None] * 7 + list(y))
    for cv in 5, "loo":
        found = pr.cross_predict(pr.NaiveBayes(), more, "y", cv)
        assert_allclose(found[7:], pr.cross_predict(pr.NaiveBayes(), X, y, cv))
        assert_allclose(found[:7].sum(axis=1), 1)


def test_sparse_is_dense():
    X, y = made_up("counts", 0, 60, gaps=False)
    assert_allclose(
        pr.cross_predict(pr.MultinomialNB(), sparse.csr_array(X), y), pr.cross_predict(pr.MultinomialNB(), X, y)
    )


@pytest.mark.parametrize("most_held", [0, 10**9])
def test_files_give_the_answer_of_their_frame(most_held, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MOST_CELLS_HELD", most_held)
    X, y = made_up("text", 0, 90, gaps=True)
    frame, paths = X.assign(y=y).sort_values("y"), [tmp_path / f"{name}.csv" for name in "abc"]
    for at, path in enumerate(paths):  # each file has one class
        frame[30 * at : 30 * at + 30].to_csv(path, index=False)
    for model in pr.NaiveBayes({"note": "text"}), pr.AutoBayes():
        assert_allclose(pr.cross_predict(model, paths, "y", 3), pr.cross_predict(model, frame, "y", 3), atol=1e-7)


def test_threads_change_nothing():
    X, y = made_up("mixed", 0, 25_000, gaps=True)
    assert_array_equal(*(pr.cross_predict(pr.NaiveBayes(n_jobs=n_jobs), X, y, 20) for n_jobs in (1, 3)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "2 or more"),
        ({"cv": "ten"}, "'ten'"),
        ({"cv": 2.5}, "2.5"),
        ({"cv": 151}, "150 rows cannot make 151 folds"),
        ({"cv": []}, "tests no row"),
        ({"cv": [([0, 1], [1, 2])]}, "row 1, which it also tests"),
        ({"cv": [([0], [150])]}, "from 0 to 149"),
        ({"groups": [1, 2]}, "2 groups for 150 rows"),
        ({"groups": np.arange(150) % 3}, "3 groups cannot make 10 folds"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        pr.cross_predict(pr.GaussianNB(), *real.table("iris"), **options)
