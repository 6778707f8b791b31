"""`compare`: the same folds for all, a fair logistic regression, and an honest recommendation."""

import json
from functools import cache

import numpy as np
import pytest
import real
from commands import run
from models import made_up
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import priorly as pr
from priorly.analysis.comparison import field

FOR_ANY_TABLE = {"auto", "naive", "lda", "qda", "rda", "joint", "radius", "logistic"}


@cache
def credit():
    return pr.compare(*real.table("credit"), models="naive,lda,qda,logistic", threshold={"good": 0.8})


def names(comparison):
    return [entry.name for entry in comparison.ranking]


def test_it_ranks_by_log_loss_and_says_when_logistic_regression_wins():
    found = credit()
    assert names(found) == ["logistic", "lda", "naive", "qda"]
    assert found.recommendation.startswith("Use logistic regression") and found.recommendation.endswith("is lda.")
    assert " ".join(repr(found).split()).endswith(found.recommendation)
    assert found.to_frame()["log-loss"].to_list() == sorted(entry.evaluation.log_loss for entry in found.ranking)


def test_each_model_has_the_figures_of_evaluate_and_its_matrix_beside_the_others():
    alone = pr.evaluate(pr.NaiveBayes(), *real.table("credit"), cv=10, threshold={"good": 0.8})
    assert credit()["naive"].to_dict() == alone.to_dict()
    assert credit().confusion_grid().columns()["naive"] == alone.confusion.ravel().tolist()


def test_logistic_regression_is_prepared_inside_each_fold():
    X, y = made_up("mixed", 0, 150, gaps=True)
    X["a"] = X.a * 1e6 + 1e9
    numbers, folds = ["a", "b", "c", "visits"], StratifiedKFold(3)
    prepared = make_column_transformer(
        (make_pipeline(StandardScaler(), SimpleImputer(strategy="constant")), numbers),
        (MissingIndicator(), numbers),
        (OneHotEncoder(), ["colour"]),
    )
    pipeline = make_pipeline(prepared, LogisticRegression(max_iter=1000))
    expected = log_loss(y, cross_val_predict(pipeline, X, y, cv=folds, method="predict_proba"))
    found = pr.compare(X, y, models={"ours": "logistic", "theirs": pipeline}, cv=folds)
    assert found["ours"].log_loss == pytest.approx(expected, abs=1e-5)
    assert found["theirs"].log_loss == pytest.approx(expected)


def test_noise_is_judged_by_a_paired_test():
    X, y = made_up("numbers", 0, 150, gaps=False)
    models = {
        "lda": pr.LinearDiscriminantAnalysis(),
        "qda": pr.QuadraticDiscriminantAnalysis(),
        "joint": pr.JointBayes(),
    }
    own = np.arange(150), np.unique(y, return_inverse=True)[1]
    losses = {name: -np.log(pr.cross_predict(model, X, y)[own]) for name, model in models.items()}
    found = pr.compare(X, y, models=models)
    for entry in found.ranking[1:]:
        test = stats.ttest_rel(losses[entry.name], losses[found.best])
        assert (entry.behind - entry.margin, entry.behind + entry.margin) == pytest.approx(test.confidence_interval())
        assert entry.is_within_noise == (test.pvalue > 0.05)


def test_it_says_when_nothing_beats_guessing():
    random = np.random.default_rng(0)
    found = pr.compare(random.normal(size=(200, 3)), random.integers(0, 2, 200), models=["lda", "naive"])
    assert found.recommendation.startswith("No model is clearly better than always guessing")


@pytest.mark.parametrize(
    ("kind", "more"),
    [("text", set()), ("numbers", set()), ("counts", {"multinomial", "complement", "bernoulli", "categorical"})],
)
def test_every_model_that_suits_the_table_runs(kind, more):
    found = pr.compare(*made_up(kind, 0, 90, gaps=True), cv=2)
    assert (set(names(found)), found.skipped) == (FOR_ANY_TABLE | more, {})


def test_text_and_sparse_counts_reach_logistic_regression():
    X, y = made_up("text", 0, 300, gaps=False)
    found = pr.compare(X[["note"]], y, models="naive,logistic,lda", cv=3)
    assert found["logistic"].accuracy > 0.6 and "free text" in found.skipped["lda"]
    counts = np.random.default_rng(0).poisson(0.1 + 0.3 * (np.arange(300) % 2)[:, None] * (np.arange(400) < 50))
    found = pr.compare(sparse.csr_array(counts), np.arange(300) % 2, models="multinomial,logistic", cv=3)
    assert found["logistic"].accuracy > 0.9


def test_models_that_would_take_long_are_listed_and_run_if_named(monkeypatch):
    monkeypatch.setattr(field, "MOST_DISTANCE_STEPS", 0)
    monkeypatch.setattr(field, "MOST_COVARIANCE_STEPS", 0)
    found = pr.compare(*made_up("numbers", 0, 60, gaps=False), against="lda", cv=2)
    assert set(found.skipped) == {"qda", "rda", "radius"} and "lda" in names(found)
    assert "Not run: qda, rda." in repr(found)


def test_any_classifier_can_be_added_and_one_that_cannot_run_has_its_reason():
    X, y = made_up("mixed", 0, 90, gaps=True)
    against = [KNeighborsClassifier(), SVC(), pr.NaiveBayes(alpha=5), pr.GaussianNB(), "naive"]
    with pytest.warns(pr.Note, match="KNeighborsClassifier was given the columns as numbers"):
        found = pr.compare(X, y, models="naive", against=against, cv=3)
    assert set(names(found)) == {"naive", "naive 2", "KNeighborsClassifier"}
    assert "no probabilities" in found.skipped["SVC"] and "'colour'" in found.skipped["gaussian"]


def test_weights_reach_every_model():
    found = pr.compare(real.frame("titanic"), "Survived", models="joint,naive,logistic", sample_weight="Freq")
    assert names(found) == ["joint", "logistic", "naive"] and found.rows == 2201


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": ["forrest"]}, "Did you mean 'forest'"),
        ({"threshold": {"rose": 0.5}}, "no class 'rose'"),
        ({"models": []}, "no model to compare"),
        ({"models": "logistic", "cv": "loo"}, "k-fold"),
        ({"y": ["one"] * 150}, "one class"),
    ],
)
def test_mistakes_are_named(options, message):
    X, y = real.table("iris")
    with pytest.raises(ValueError, match=message):
        pr.compare(X, **{"y": y} | options)


def test_the_command_gives_the_numbers_of_python(tmp_path):
    frame = real.frame("penguins")
    frame.to_csv(tmp_path / "penguins.csv", index=False)
    options = "--target species --model lda,naive --against forest,boosting --cv 2 --seed 4 --drop island --json"
    found = json.loads(run("compare", tmp_path / "penguins.csv", *options.split()).out)
    expected = pr.compare(
        frame.drop(columns="island"), "species", models="lda,naive,forest,boosting", cv=2, random_state=4
    )
    assert [entry["name"] for entry in found["ranking"]] == names(expected)
    for entry in found["ranking"]:
        assert entry["evaluation"]["log_loss"] == pytest.approx(expected[entry["name"]].log_loss)
