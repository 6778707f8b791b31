"""AutoBayes as a user meets it: soundness on awkward tables, gaps, explanations, weights, files and any size."""

import pickle
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
import real
from scipy.special import expit, softmax
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator

import priorly as pr
from priorly.likelihoods.auto.design import PARTS
from priorly.likelihoods.auto.mixtures import Mixtures
from priorly.likelihoods.auto.trees import CHILD, Trees
from priorly.models.auto import reservoir


def mixed(n, seed=0):
    """Made-up rows with something for every part to find."""
    random = np.random.default_rng(seed)
    a, b, c, d, e = random.normal(size=(5, n))
    twin, colour, size = a + 0.1 * e, random.choice(["red", "green", "blue"], n), random.choice(["s", "l"], n)
    word, is_withheld = random.integers(2, size=n), random.random(n) < 0.1
    risk = a - 12 * (twin - a) + 1.2 * b * c + (colour == "red") * np.where(size == "s", 2, -2) + 2 * word - 1
    y = np.digitize(risk + 2 * is_withheld + 2 * (d > 1) + random.logistic(size=n) / 2, [-1, 1.5])
    note = [f"{('fine', 'awful')[own]} trip number {random.integers(10**6)} to the old town" for own in word]
    columns = {"a": a, "twin": twin, "b": b, "c": c, "d": np.where(is_withheld, np.nan, d)}
    colour = np.where(random.random(n) < 0.05, None, colour)
    return pd.DataFrame(columns | {"colour": colour, "size": size, "note": note}), np.array(["lo", "mid", "top"])[y]


@cache
def fitted():
    return pr.AutoBayes().fit(*mixed(4000))


def one_signal(n, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    return x[:, None], (random.random(n) < expit(2 * x)).astype(int)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator():
    results = check_estimator(pr.AutoBayes(), on_fail=None)
    failed = {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"}
    assert {name: error for name, error in failed.items() if "sample_weight_equivalence" not in name} == {}


def test_contributions_add_up_with_every_kind_of_part_and_of_unknown():
    credit = real.table("credit")
    cases = (fitted(), mixed(300, 1)[0]), (pr.AutoBayes().fit(*credit), credit[0][:300])
    assert {type(part) for model, _ in cases for part in model._likelihood.parts} == set(PARTS)
    for model, X in cases:
        X = X.mask(np.random.default_rng(0).random(X.shape) < 0.15).replace(["l", "rent"], "unseen")
        added = softmax(model.base_ + model.contributions(X).sum(axis=1), axis=1)
        np.testing.assert_allclose(added, model.predict_proba(X), atol=1e-10)


def test_terms_are_the_columns_and_then_named_groups():
    model = fitted()
    assert model.terms_[:8] == list(model.feature_names_in_)
    assert {"a & twin", "b & c", "numbers together"} <= set(model.terms_)
    assert model._likelihood.term_columns()[model.terms_.index("b & c")] == [2, 3]


def test_a_row_scores_the_same_alone():
    X = mixed(20, 2)[0]
    alone = np.vstack([fitted().predict_proba(X[at : at + 1]) for at in range(20)])
    np.testing.assert_allclose(alone, fitted().predict_proba(X), atol=1e-12)


def test_it_is_calibrated_and_far_better_than_naive_bayes():
    X, y = mixed(4000, 3)
    chances = fitted().predict_proba(X)
    assert log_loss(y, chances) < 0.65 * log_loss(y, pr.NaiveBayes().fit(*mixed(4000)).predict_proba(X))
    assert chances.max(axis=1).mean() == pytest.approx(fitted().score(X, y), abs=0.025)


def test_nothing_known_gives_the_prior():
    model = fitted()
    for row in {}, {"size": "unseen", "a": None, "colour": "unseen", "note": ""}:
        assert list(model.explain(row).posterior.values()) == pytest.approx(model.class_prior_, abs=1e-12)


def test_a_gap_is_evidence_only_where_training_had_gaps():
    model = pr.AutoBayes().fit(*real.table("credit"))
    prior = model.explain({}).posterior["bad"]
    assert model.explain({"Income": None}).posterior["bad"] > prior + 0.15
    assert model.explain({"Age": None}).posterior["bad"] == pytest.approx(prior)
    assert model.explain({"Home": "castle"}).posterior["bad"] == pytest.approx(prior)


def test_a_scorecard_has_one_term_a_column_that_depends_on_no_other():
    X, y = mixed(1500)
    model = pr.AutoBayes(dependence=False).fit(X, y)
    assert model.terms_ == list(X.columns)
    before, after = model.contributions(X), model.contributions(X.assign(a=X["a"].to_numpy()[::-1]))
    np.testing.assert_array_equal(before[:, 1:], after[:, 1:])
    row = next(row for row in model.tables()["d"].rows if row[0] == "(gap)")
    assert row[1:] == pytest.approx(before[X["d"].isna().argmax(), 4])


def test_a_column_is_shown_in_few_rows_with_what_the_whole_model_says_of_it():
    model = pr.AutoBayes().fit(*real.table("credit"))
    tables = model.tables()
    for column, row, value in ("Job", tables["Job"].rows[0], "fixed"), ("Income", tables["Income"].rows[-1], None):
        logs = model.explain({column: value}).log_likelihood
        assert row[3] - row[4] == pytest.approx(logs["bad"] - logs["good"])
    rows = tables["Seniority"].rows
    assert 5 < len(rows) <= 10
    assert rows[0][0] == "under 0.5"
    assert np.sum([row[1:3] for row in rows], axis=0).tolist() == [1254, 3200]
    assert rows[0][3] > 0 > rows[-1][3]


def test_the_same_seed_gives_the_same_file_on_any_threads(tmp_path):
    for name, options in {"one": {"n_jobs": 1}, "two": {"n_jobs": 2}, "other": {"random_state": 1}}.items():
        pr.AutoBayes(**options).fit(*mixed(3000)).save(tmp_path / name)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes() != (tmp_path / "other").read_bytes()


def test_it_reloads_and_pickles_and_its_file_holds_no_text_in_order(tmp_path):
    X = mixed(50, 4)[0]
    fitted().save(tmp_path / "model")
    for copy in pr.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted())):
        np.testing.assert_array_equal(copy.predict_proba(X), fitted().predict_proba(X))
        assert str(copy.tables()) == str(fitted().tables())
    assert b'"the", "old", "town"' not in zipfile.ZipFile(tmp_path / "model").read("model.json")


def test_a_file_whose_tree_points_outside_itself_is_refused(tmp_path):
    model = pickle.loads(pickle.dumps(fitted()))
    trees = next(part for part in model._likelihood.parts if isinstance(part, Trees))
    trees.nodes[0, CHILD] = 10**9
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        pr.load(tmp_path / "model")


def test_it_cannot_be_updated_merged_or_sampled():
    assert not any(hasattr(fitted(), name) for name in ("partial_fit", "merge", "sample"))


@pytest.mark.parametrize(("n", "width"), [(100, 5), (300, 30), (2000, 20), (150, 5000)])
def test_noise_gives_the_prior(n, width):
    strays = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(n + 100, width)), random.random(n) < 0.3
        strays.append(np.abs(pr.AutoBayes().fit(X[:n], y).predict_proba(X[n:])[:, 1] - y.mean()).mean())
    assert np.median(strays) < 1e-12
    assert np.mean(strays) < 0.03


def test_a_few_telling_columns_are_found_among_thousands():
    X, y = one_signal(1300)
    X = np.hstack([np.random.default_rng(1).normal(size=(1300, 4999)), X])
    chances = pr.AutoBayes().fit(X[:300], y[:300]).predict_proba(X[300:])
    assert log_loss(y[300:], chances) < log_loss(y[300:], expit(2 * X[300:, -1])) + 0.04


@pytest.mark.parametrize("jitter", [0, 0.02])
def test_twenty_copies_are_no_surer_than_one(jitter):
    X, y = one_signal(3000)
    copies = X + jitter * np.random.default_rng(1).normal(size=(3000, 20))
    one, twenty = (pr.AutoBayes().fit(own[:1000], y[:1000]).predict_proba(own[1000:]) for own in (X, copies))
    assert twenty.max(axis=1).mean() == pytest.approx(one.max(axis=1).mean(), abs=0.01)
    assert np.abs(twenty[:, 1] - expit(2 * X[1000:, 0])).mean() < 0.04


def test_fourteen_rows_give_modest_answers():
    golf = pd.read_csv("examples/golf.csv")
    model = pr.AutoBayes().fit(golf, "play")
    chances = model.predict_proba(golf)
    assert chances.min() > 0.05
    assert log_loss(golf["play"], chances) <= log_loss(golf["play"], np.tile(model.class_prior_, (14, 1)))


@pytest.mark.parametrize("size", [1, 2])
def test_a_tiny_class_does_not_spoil_the_others(size):
    X, y = real.table("iris")
    y = np.array(["rare"] * size + list(y[size:]))
    model = pr.AutoBayes().fit(X, y)
    assert model.score(X, y) > 0.94
    assert 0 < model.predict_proba(X)[:, 0].min() < model.predict_proba(X)[:, 0].mean() < 0.05


@pytest.mark.parametrize(
    "X",
    [
        {"x": [1.0] * 6},
        {"x": [np.nan] * 6, "word": [None] * 6},
        {"x": [1e-310, 2e-310, 0, 1e150, -1e150, 3]},
        {"id": list("abcdef")},
        {"x": [1, 2, 3, 4, 5, 6], "y": [2, 4, 6, 8, 10, 12], "flag": [True, False] * 3},
    ],
)
@pytest.mark.parametrize("y", ["aaabbb", "aaaaaa", "abcdef"])
def test_degenerate_tables_give_probabilities(X, y):
    model = pr.AutoBayes().fit(X, list(y))
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.contributions(X)).all()
    assert str(model.tables())


def test_units_and_offsets_change_nothing():
    X, y = real.table("iris")
    X = X + np.random.default_rng(0).normal(scale=0.01, size=X.shape)
    other = X * [1e-9, 7, 1e12, 0.3] + [0, 1000, 0, -5]
    plain, moved = (pr.AutoBayes().fit(own, y).predict_proba(own) for own in (X, other))
    np.testing.assert_allclose(plain, moved, atol=1e-4)


def test_thousands_of_levels_are_learned_and_an_identifier_is_not():
    random = np.random.default_rng(0)
    shop, effects = random.integers(3000, size=40_000), random.normal(0, 1.5, 3000)
    y = random.random(40_000) < expit(effects[shop])
    X = pd.DataFrame({"shop": [f"s{own}" for own in shop], "id": [f"r{own}" for own in range(40_000)]})
    model = pr.AutoBayes().fit(X[:30_000], y[:30_000])
    assert log_loss(y[30_000:], model.predict_proba(X[30_000:])) < log_loss(y, expit(effects[shop])) + 0.06


def test_a_table_of_frequencies_is_read_as_its_rows():
    X, y = real.table("titanic")
    times = X.pop("Freq")
    rows = np.repeat(np.arange(len(X)), times)
    weighted, repeated = pr.AutoBayes().fit(X, y, times), pr.AutoBayes().fit(X.iloc[rows], y.iloc[rows])
    assert weighted.class_count_.tolist() == [1490, 711]
    assert np.abs(weighted.predict_proba(X) - repeated.predict_proba(X))[rows].mean() < 0.01


@pytest.mark.parametrize("scale", [1e-6, 1, 1000])
def test_weights_shift_the_odds_without_vouching_for_their_own_rows(scale):
    X, y = one_signal(3000)
    X = np.hstack([X, np.random.default_rng(1).normal(size=(3000, 5))])
    model = pr.AutoBayes().fit(X[:2000], y[:2000], scale * np.where(y[:2000], 4, 1))
    assert np.abs(model.predict_proba(X[2000:])[:, 1] - expit(2 * X[2000:, 0] + np.log(4))).mean() < 0.035


def test_rows_without_weight_leave_no_trace():
    X, y = mixed(600)
    with_them, without = pr.AutoBayes().fit(X, y, np.arange(600) < 400), pr.AutoBayes().fit(X[:400], y[:400])
    np.testing.assert_allclose(with_them.predict_proba(X), without.predict_proba(X), atol=1e-9)


def test_files_past_the_bound_are_sampled_and_then_all_counted(tmp_path, monkeypatch):
    usual = fitted()  # before the bound changes, since it is kept for other tests
    monkeypatch.setattr(reservoir, "MOST_ROWS", 1500)
    X, y = mixed(6000)
    frame = X.assign(label=y).sort_values("label").reset_index(drop=True)
    frame.loc[5997:, ["label", "size"]] = "rare", "xxl"
    paths = [tmp_path / f"{at}.parquet" for at in range(3)]
    for at, path in enumerate(paths):
        frame[2000 * at : 2000 * (at + 1)].to_parquet(path)
    streamed, whole = pr.AutoBayes().fit(paths, "label"), pr.AutoBayes().fit(frame, "label")
    np.testing.assert_allclose(streamed.predict_proba(X), whole.predict_proba(X), atol=1e-6)
    design = streamed._likelihood.design
    tables = next(part for part in design.parts if isinstance(part, PARTS[0]))
    assert tables.sums[0][:, : tables.starts[1]].sum(axis=1) / design.units == pytest.approx(streamed.class_count_)
    assert streamed._model.tally.known()[4] == X["d"].count()
    X, y = mixed(2000, 5)
    assert streamed.score(X, y) > usual.score(X, y) - 0.06


def test_a_rare_class_is_kept_whole_and_its_odds_stay_right(monkeypatch):
    monkeypatch.setattr(reservoir, "MOST_ROWS", 2000)
    random = np.random.default_rng(0)
    y = random.random(200_000) < 0.001
    X = random.normal(size=(200_000, 3)) + 2.0 * y[:, None] * [1, 1, 0]
    chances, best = pr.AutoBayes().fit(X, y).predict_proba(X)[:, 1], expit(2 * (X[:, 0] + X[:, 1]) - 4 + np.log(0.001))
    assert chances.sum() == pytest.approx(y.sum(), rel=0.25)
    assert log_loss(y, chances) < 1.1 * log_loss(y, best)


def test_many_classes():
    random = np.random.default_rng(0)
    centres, y = random.normal(size=(150, 8)) * 3, np.arange(3000) % 150
    X = centres[y] + random.normal(size=(3000, 8))
    assert pr.AutoBayes().fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.95


def test_a_group_never_takes_the_name_of_a_column():
    X, y = mixed(4000)
    model = pr.AutoBayes().fit(X.rename(columns={"size": "b & c", "colour": "numbers together"}), y)
    assert len(set(model.terms_)) == len(model.terms_) == len(fitted().terms_)
    assert len(model.tables()) == len(fitted().tables())


@pytest.mark.parametrize("options", [{"dependence": "yes"}, {"random_state": -1}, {"random_state": 0.5}, {"text": {}}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        pr.AutoBayes(**options).fit(*one_signal(20))


def test_an_outlier_gets_no_component_of_its_own():
    random, counts = np.random.default_rng(0), []
    for _ in range(4):
        X = random.standard_t(2, size=(1500, 4))
        y = np.sin(2 * X[:, 0]) * X[:, 1] + X[:, 2] * X[:, 3] > 0
        parts = pr.AutoBayes().fit(X, y)._likelihood.parts
        counts += [count for part in parts if isinstance(part, Mixtures) for count in part.sums[0][:, -1, -1]]
    assert len(counts) > 20
    assert min(count for count in counts if count) >= 5
