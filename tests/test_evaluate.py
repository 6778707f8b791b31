"""`evaluate`, against scikit-learn's metrics, SciPy's intervals and counting the rows."""

import json
import tracemalloc
from functools import cache

import numpy as np
import pytest
import real
from commands import run
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, log_softmax, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedKFold

import priorly as pr
from priorly.analysis.evaluation.figures import Question, Trial, evaluation_of
from priorly.analysis.evaluation.outcomes import Scored

LDA, QDA = pr.LinearDiscriminantAnalysis, pr.QuadraticDiscriminantAnalysis


def made_up(seed, n, k, spread=2.0, shift=0.0):
    random = np.random.default_rng(seed)
    y = np.r_[np.arange(k), random.integers(0, k, n - k)]
    return y, log_softmax(spread * (random.normal(size=(n, k)) + np.eye(k)[y]) + shift * np.eye(k)[-1], axis=1)


def judged(y, logs, weights=None, pieces=1, **question):
    whole = Scored(np.arange(len(y)), y, np.ones(len(y)) if weights is None else weights, logs)
    parts = (whole.take(rows) for rows in np.array_split(np.arange(len(y)), pieces))
    return evaluation_of(parts, Trial("made up", None, list(range(logs.shape[1])), "given", ""), Question(**question))


@cache
def credit():
    X, y = real.table("credit")
    return X, y, QDA().fit(X, y)


@given(st.integers(0, 10**6), st.integers(10, 300), st.integers(2, 5), st.booleans(), st.booleans())
def test_figures_are_those_of_scikit_learn(seed, n, k, is_weighted, has_ties):
    y, logs = made_up(seed, n, k)
    logs = logs[np.arange(n) % 7] if has_ties else logs
    weights = np.random.default_rng(seed).uniform(0.1, 3, n) if is_weighted else None
    found, p, predicted, weighted = judged(y, logs, weights), np.exp(logs), logs.argmax(1), {"sample_weight": weights}
    assert_allclose(found.confusion, metrics.confusion_matrix(y, predicted, **weighted))
    assert found.accuracy == pytest.approx(metrics.accuracy_score(y, predicted, **weighted))
    assert found.log_loss == pytest.approx(metrics.log_loss(y, p, **weighted))
    assert found.brier == pytest.approx(metrics.brier_score_loss(y, p, **weighted))
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, p[:, 1] if k == 2 else p, multi_class="ovr", **weighted))
    precision, recall, _, _ = metrics.precision_recall_fscore_support(y, predicted, zero_division=np.nan, **weighted)
    for label, own in found.by_class.items():
        assert_allclose(np.array([own.precision, own.recall], float), [precision[label], recall[label]])
        assert own.specificity == pytest.approx(metrics.recall_score(y != label, predicted != label, **weighted))
        curve = metrics.roc_curve(y == label, p[:, label], drop_intermediate=False, **weighted)
        assert_allclose([own.roc.false_positive_rate, own.roc.true_positive_rate], curve[:2], atol=1e-12)


def test_deciles_are_those_of_scikit_learn():
    y, logs = made_up(0, 1000, 2)
    deciles = judged(y, logs).by_class[1].deciles
    observed, predicted = (
        own[::-1] for own in calibration_curve(y, np.exp(logs[:, 1]), n_bins=10, strategy="quantile")
    )
    expected = [predicted, observed, observed.cumsum() / observed.sum(), observed / y.mean()]
    assert_allclose([[own.predicted, own.observed, own.gain, own.lift] for own in deciles], np.transpose(expected))
    assert judged(y, logs).calibration_error == pytest.approx(np.abs(predicted - observed).mean())


def test_intervals_are_wilsons_students_and_delongs():
    y, logs = made_up(0, 200, 2)
    found, losses = judged(y, logs), -logs[np.arange(200), y]
    assert_allclose(
        found.intervals["accuracy"], stats.binomtest(int(found.confusion.trace()), 200).proportion_ci(method="wilson")
    )
    assert_allclose(found.intervals["log_loss"], stats.ttest_1samp(losses, 0).confidence_interval())
    wins = logs[y == 1, 1][:, None] > logs[y == 0, 1]
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1))) / (found.auc * (1 - found.auc))
    assert_allclose(found.intervals["auc"], expit(stats.norm.interval(0.95, logit(found.auc), error)))


def test_whole_weights_are_rows_and_fractional_ones_have_no_unit():
    y, logs = made_up(0, 100, 3)
    counts = np.arange(100) % 4
    repeated = judged(y.repeat(counts), logs.repeat(counts, axis=0))
    for name, interval in judged(y, logs, counts * 1.0).intervals.items():
        assert_allclose(interval, repeated.intervals[name])
        assert_allclose(judged(y, logs, counts * 0.3).intervals[name], judged(y, logs, counts * 70.7).intervals[name])


@pytest.mark.parametrize(("spread", "shift"), [(2, 0), (0.001, 0), (1, -40), (300, 0)])
def test_past_the_size_of_the_histogram_cutoffs_are_exact_and_auc_is_close(spread, shift):
    y, logs = made_up(0, 300_000, 2, spread, shift)
    found, p = judged(y, logs, pieces=7, threshold={1: 0.4567}), np.exp(np.maximum(logs[:, 1], -700))
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, logs[:, 1] - logs[:, 0]), abs=1e-6)
    assert found.auc == pytest.approx(judged(y[::-1], logs[::-1], threshold={1: 0.4567}).auc, abs=1e-12)
    assert len(found.by_class[1].roc.true_positive_rate) <= 400
    for own in found.by_class[1].thresholds:
        accepted = p >= own.cutoff
        assert (own.hits, own.misses) == (y[accepted].sum(), (1 - y)[accepted].sum())
        assert own.promised == (pytest.approx(1 - p[accepted].mean(), abs=1e-9) if accepted.any() else None)


@pytest.mark.parametrize("shift", [-8, -20, -100])
def test_a_rare_class_gets_cutoffs_that_tell_rows_apart(shift):
    y, logs = made_up(0, 5000, 2, 1, shift)
    accepted = {own.accepted for own in judged(y, logs).by_class[1].thresholds}
    assert len({share for share in accepted if 0 < share < 1}) >= 4


@pytest.mark.parametrize("k", [2, 3])
def test_each_cutoff_costs_what_its_threshold_would(k):
    y, logs = made_up(1, 400, k)
    costs = np.random.default_rng(0).uniform(1, 9, (k, k)) * (1 - np.eye(k))
    figures = judged(y, logs, costs=costs).by_class[1]
    for own in figures.thresholds:
        assert own.cost == pytest.approx((judged(y, logs, threshold={1: own.cutoff}).confusion * costs).sum() / 400)
    assert figures.cheapest.cost == pytest.approx(min(own.cost for own in figures.cutoffs))


@pytest.mark.parametrize("cutoff", [0, 0.6, 1])
def test_a_probability_on_the_cutoff_is_accepted(cutoff):
    table = {"sky": ["sun"] * 5 + ["rain", "fog"], "play": ["yes"] * 3 + ["no"] * 3 + ["yes"]}
    found = pr.evaluate(pr.NaiveBayes(alpha=0).fit(table, "play"), table, "play", threshold={"yes": cutoff})
    own = found.at_threshold("yes")
    assert [own.misses, own.hits] == found.confusion[:, 1].tolist() == {0: [3, 4], 0.6: [2, 4], 1: [0, 1]}[cutoff]


@pytest.mark.parametrize(
    ("name", "model", "threshold", "matrix"),
    [
        ("default", LDA, {"Yes": 0.5}, [[9644, 23], [252, 81]]),
        ("default", LDA, {"Yes": 0.2}, [[9432, 235], [138, 195]]),
        ("default", QDA, None, [[9637, 30], [244, 89]]),
        ("default", QDA, {"Yes": 0.2}, [[9342, 325], [119, 214]]),
        ("smarket", LDA, None, [[35, 76], [35, 106]]),
        ("smarket", QDA, None, [[30, 81], [20, 121]]),
    ],
)
def test_confusion_matrices_are_those_of_r(name, model, threshold, matrix):
    X, y = real.table(name)
    train, test = (X.Year < 2005, X.Year == 2005) if name == "smarket" else (slice(None),) * 2
    X = X[["Lag1", "Lag2"] if name == "smarket" else ["balance", "student"]]
    found = pr.evaluate(model(unbiased=True).fit(X[train], y[train]), X[test], y[test], threshold=threshold)
    assert found.confusion.tolist() == matrix


def test_an_overconfident_model_is_shown_to_be():
    X, y, _ = credit()
    found = pr.evaluate(QDA(), X, y, cv=10, threshold={"good": 0.8})
    own = found.at_threshold("good")
    assert own.promised < 0.04 and own.delivered > 0.14
    assert f"promises that {own.promised:.1%} of those are wrong, and {own.delivered:.1%}" in " ".join(
        repr(found).split()
    )
    assert found.baseline["accuracy"] == pytest.approx(3200 / 4454)


@pytest.mark.parametrize("model", [pr.NaiveBayes(), LDA(), pr.JointBayes(), pr.RadiusBayes(), pr.AutoBayes()], ids=repr)
def test_only_cross_validation_is_held_out_and_training_rows_are_recognised(model):
    X, y = real.table("iris")
    model.fit(X[::2], y[::2])
    assert pr.evaluate(model, X[::2], y[::2]).basis == "training"
    reordered = pr.evaluate(model, X[::2][::-1], y[::2][::-1])
    assert "as in training" in reordered.method if isinstance(model, pr.AutoBayes) else reordered.basis == "training"
    others = pr.evaluate(model, X[1::2], y[1::2])  # with as many rows of each class
    assert others.basis == "given" and "held" not in repr(others).lower()
    assert pr.evaluate(model, X, y, cv=2).basis == "held-out"


def test_a_frequency_table_is_cross_validated_as_its_people_would_be():
    counts = real.frame("titanic")
    people = counts.loc[counts.index.repeat(counts.Freq)].drop(columns="Freq")
    found = pr.evaluate(pr.JointBayes(), counts, "Survived", 10, sample_weight="Freq")
    assert found.rows == 2201
    assert found.log_loss == pytest.approx(pr.evaluate(pr.JointBayes(), people, "Survived", 10).log_loss, abs=0.005)


def test_testing_rows_again_does_not_narrow_the_intervals():
    X, y = real.table("smarket")
    once, often = (pr.evaluate(LDA(), X, y, RepeatedKFold(n_repeats=n, random_state=0)) for n in (1, 4))
    assert np.ptp(often.intervals["accuracy"]) == pytest.approx(np.ptp(once.intervals["accuracy"]), rel=0.02)


def test_what_is_undefined_says_why_and_the_rest_prints():
    X, y = real.table("iris")
    found = pr.evaluate(LDA().fit(X, y), X[:1], y[:1])
    assert (found.accuracy, found.auc, found.by_class["virginica"].recall) == (1, None, None)
    assert "undefined for 'versicolor', 'virginica': no row is of that class" in repr(found)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["auc"] is None


def test_rows_left_to_a_person_have_their_own_column():
    X, y, model = credit()
    threshold = {"good": 0.9, "bad": 0.9}
    found = pr.evaluate(model, X, y, threshold=threshold)
    assert found.undecided.sum() == sum(label is None for label in model.predict(X, threshold)) > 0
    assert found.confusion_grid().header[-1] == "undecided"


def test_new_priors_labels_by_value_and_other_libraries():
    X, y = real.table("iris")
    model, priors = LDA().fit(X, y), [0.1, 0.1, 0.8]
    expected = metrics.log_loss(y, model.predict_proba(X, priors))
    assert pr.evaluate(model, X, y.str.upper(), priors=priors).log_loss == pytest.approx(expected)
    logistic = LogisticRegression(max_iter=500).fit(X, y)
    found = pr.evaluate(logistic, X.assign(y=y), "y")
    assert found.log_loss == pytest.approx(metrics.log_loss(y, logistic.predict_proba(X)))


def test_it_converts_and_keeps_labels_as_text():
    X, y = real.table("iris")
    found = pr.evaluate(LDA(), X, y.replace("setosa", "<b>[bold]"), cv=5)
    assert found.to_frame()["value"][0] == found.to_pandas()["value"][0] == found.accuracy
    assert "actual <b>[bold]" in repr(found) and "<b>[" not in found._repr_html_()
    assert "commonest mistakes" in repr(judged(*made_up(0, 500, 40)))


def test_memory_does_not_grow_with_the_rows():
    y, logs = made_up(0, 140_000, 2)

    def peak(batches):
        parts = (Scored(y, y, np.ones(len(y)), logs * (1 + at / 1e6)) for at in range(batches))
        tracemalloc.start()
        evaluation_of(parts, Trial("made up", None, [0, 1], "given", ""), Question())
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(20) < 1.5 * peak(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": {"god": 0.8}}, "no class 'god'. Did you mean 'good'"),
        ({"threshold": {"good": 80}}, "'good' must be a probability from 0 to 1. Got 80"),
        ({"costs": {"bad": {"fine": 5}}, "cv": 3}, "no class 'fine'"),
        ({"positive": "fine"}, "no class 'fine'"),
        ({"groups": "Home"}, "need cv"),
        ({"priors": [0.5, 0.5], "cv": 3}, "model itself"),
        ({"sample_weight": np.zeros(4454)}, "nothing to evaluate"),
    ],
)
def test_mistakes_are_named(options, message):
    X, y, model = credit()
    with pytest.raises(ValueError, match=message):
        pr.evaluate(model, X, y, **options)


def test_labels_that_the_model_never_saw_are_named():
    X, y, model = credit()
    with pytest.raises(ValueError, match="never saw: 'late'"):
        pr.evaluate(model, X, y.mask(y.index == 9, "late"))
    with pytest.raises(ValueError, match="not fitted yet"):
        pr.evaluate(QDA(), X, y)


@pytest.fixture
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = real.frame("credit")[:600]
    frame.to_csv("loans.csv", index=False)
    frame.assign(n=np.arange(600) % 3).to_csv("counted.csv", index=False)
    assert run("fit", "loans.csv", "--target", "Status", "--model", "lda", "-o", "model").code == 0
    return frame


def result_of(line):
    done = run("evaluate", *line.split(), "--json")
    assert done.code == 0, done.err
    return json.loads(done.out)


def test_the_command_gives_the_numbers_of_python(loans):
    saved = result_of("model loans.csv --cost bad:good=5 --prior bad=0.5")
    expected = pr.evaluate(pr.load("model"), loans, "Status", costs={"bad": {"good": 5}}, priors={"bad": 0.5})
    assert (saved["basis"], saved["cost"]) == ("training", pytest.approx(expected.cost))
    assert result_of("model counted.csv --weight n --drop n")["rows"] == 600
    found = result_of(
        "counted.csv --target Status --model naive --cv 5 --seed 3 --weight n --drop Job --threshold good=80%"
    )
    options = {"sample_weight": np.arange(600) % 3, "random_state": 3}
    expected = pr.evaluate(pr.NaiveBayes(), loans.drop(columns="Job"), "Status", 5, {"good": 0.8}, **options)
    assert found["log_loss"] == pytest.approx(expected.log_loss)
    assert_array_equal(found["confusion"], expected.confusion)
    assert "one row at a time" in result_of("loans.csv --target Status --model naive --cv loo")["method"]
    assert "each group" in result_of("loans.csv --target Status --model naive --cv 3 --group Age")["method"]


def test_the_command_draws(loans, tmp_path):
    assert "trained on" in run("evaluate", "model", "loans.csv", "--plot", "figures.svg").out
    assert "<svg" in (tmp_path / "figures.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model", "Name the rows"),
        ("loans.csv", "--target COL"),
        ("loans.csv loans.csv", "not a Priorly model"),
        ("model loans.csv --cv 5", "leave it out"),
        ("model loans.csv --drop Age", "uses 'Age'"),
        ("model loans.csv --threshold fine=0.8", "no class 'fine'"),
        ("model loans.csv --plot figures.doc", ".png"),
        ("loans.csv --target Status --cv 1", "--cv takes"),
        ("loans.csv --target Status --model gaussian", "Home"),
    ],
)
def test_the_command_names_mistakes(loans, line, message):
    done = run("evaluate", *line.split())
    assert (done.code, done.out) == (2, "") and message in done.err
