"""Answers from elsewhere: by hand, from R, and from scikit-learn where it is right.

`r_posteriors.json` has a few rows' posteriors from R 4.4.3 with MASS 7.3, e1071 1.7, klaR 1.7 and naivebayes 1.0.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import real
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import discriminant_analysis, naive_bayes
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.neighbors import RadiusNeighborsClassifier

import priorly as pr

EXAMPLES = Path(__file__).parent.parent / "examples"
R = json.loads(Path(__file__).with_name("r_posteriors.json").read_text())


@pytest.mark.parametrize("name", R)
def test_posteriors_are_those_of_r(name):
    case, kind = R[name], name.split("_")[0]
    settings = {"unbiased": not name.endswith("mle"), "priors": case.get("priors")}
    model = {
        "nb": lambda: pr.NaiveBayes(alpha=int(name[-1]), **settings),
        "poisson": lambda: pr.NaiveBayes("poisson", alpha=int(name[-1]), **settings),
        "kde": lambda: pr.NaiveBayes("kernel", **settings),
        "lda": lambda: pr.LinearDiscriminantAnalysis(**settings),
        "qda": lambda: pr.QuadraticDiscriminantAnalysis(**settings),
        "rda": lambda: pr.RegularizedDiscriminantAnalysis(pooling=int(name[-1]), shrinkage=0, **settings),
    }[kind]()
    X, y = real.table(case["table"])
    train = X.Year < 2005 if case["table"] == "smarket" else slice(None)
    model.fit(X.loc[train, case["columns"]], y[train])
    assert_allclose(model.predict_proba(X.iloc[case["rows"]]), case["posterior"], atol=1e-4 if kind == "kde" else 1e-8)


def test_a_frequency_table_with_weights_gives_the_posterior_of_r():
    model = pr.NaiveBayes().fit(real.frame("titanic"), "Survived", sample_weight="Freq")
    posterior = model.explain({"Class": "3rd", "Sex": "Male", "Age": "Child"}).posterior
    assert posterior["No"] == pytest.approx(0.6964447279714309)


def test_discriminant_scores_are_those_of_r():
    X, y = real.table("iris")
    model = pr.LinearDiscriminantAnalysis(unbiased=True).fit(X, y)
    assert_allclose(np.abs(model.transform(X[:1])[0]), [8.061799783, 0.300420621], atol=1e-8)
    assert_allclose(model.explained_variance_ratio_, [0.991212605, 0.008787395], atol=1e-8)


def test_qda_answers_where_r_and_scikit_learn_refuse():
    X, y = real.table("fgl")
    with pytest.warns(pr.Note, match="'Tabl'"):
        assert pr.QuadraticDiscriminantAnalysis().fit(X, y).score(X, y) > 0.65
    X, y = load_breast_cancer(return_X_y=True)
    assert pr.QuadraticDiscriminantAnalysis().fit(X, y).score(X, y) == pytest.approx(0.9754, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "target", "model", "row", "label", "worked"),
    [
        ("golf", "play", pr.NaiveBayes(alpha=0), {"outlook": "sunny"}, "yes", ("9/14", "3/9", 5 / 14)),
        (
            "commute",
            "commute",
            pr.RadiusBayes(radius=5, metric="euclidean", alpha=0),
            {"age": 25, "salary_k": 30},
            "walks",
            ("10/30", "3/10", 4 / 30),
        ),
        ("students", "fitness", pr.JointBayes(alpha=0), {"height": "medium"}, "fit", ("48/100", "15/48", 40 / 100)),
        ("tennis", "play", pr.JointBayes(alpha=0), ["sunny", "hot", "high", "calm"], "yes", ("12/15", "8/12", 9 / 15)),
    ],
)
def test_worked_examples(name, target, model, row, label, worked):
    explanation = model.fit(EXAMPLES / f"{name}.csv", target).explain(row)
    prior, likelihood = (np.divide(*map(int, text.split("/"))) for text in worked[:2])
    found = explanation.prior[label], explanation.likelihood[label], explanation.evidence, explanation.posterior[label]
    assert found == pytest.approx((prior, likelihood, worked[2], prior * likelihood / worked[2]))
    assert all(text in str(explanation) for text in worked[:2])


def test_naive_evidence_is_the_sum_over_the_classes():
    model = pr.NaiveBayes(alpha=0).fit(EXAMPLES / "golf.csv", "play")
    explanation = model.explain(["rainy", "cool", "high", "windy"])
    assert explanation.joint == pytest.approx({"yes": 1 / 189, "no": 18 / 875})
    assert explanation.posterior["yes"] == pytest.approx(125 / 611)


def test_runs_of_a_loaded_die():
    random = np.random.default_rng(0)
    runs = np.vstack([random.multinomial(10, faces, 500) for faces in ([0.1, 0.1, 0.5, 0.1, 0.1, 0.1], [1 / 6] * 6)])
    model = pr.MultinomialNB().fit(runs, np.repeat(["loaded", "fair"], 500))
    rows, labels = model.sample(4000, random_state=0)
    assert set(rows.sum(axis=1)) == {10}
    assert rows[labels == "loaded", 2].mean() == pytest.approx(5, abs=0.2)
    assert model.score(rows, labels) > 0.85


COUNT_ATTRIBUTES = "class_count_ class_log_prior_ feature_count_ feature_log_prob_"
LDA_ATTRIBUTES = "coef_ intercept_ means_ priors_ xbar_ explained_variance_ratio_ covariance_"


@pytest.mark.parametrize(
    ("name", "parameters", "attributes"),
    [
        ("GaussianNB", {"var_smoothing": 1e-3}, "theta_ var_ epsilon_ class_prior_ class_count_"),
        ("MultinomialNB", {"alpha": 0.3}, COUNT_ATTRIBUTES),
        ("MultinomialNB", {"alpha": np.linspace(0.1, 2, 64), "fit_prior": False}, COUNT_ATTRIBUTES),
        ("BernoulliNB", {"binarize": 7}, COUNT_ATTRIBUTES),
        ("ComplementNB", {}, "feature_all_ feature_log_prob_ class_log_prior_"),
        ("ComplementNB", {"norm": True}, "feature_log_prob_"),
        ("CategoricalNB", {"min_categories": 17}, "category_count_ feature_log_prob_ n_categories_"),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_naive_models_are_those_of_scikit_learn(name, parameters, attributes, form):
    X, y = load_digits(return_X_y=True)
    weights = None if name == "GaussianNB" else np.random.default_rng(0).random(len(y))
    ours = getattr(pr, name)(**parameters).fit(form(X), y, weights)
    theirs = getattr(naive_bayes, name)(**parameters).fit(X, y, weights)
    for method in "predict_proba", "predict_log_proba", "predict_joint_log_proba":
        assert_allclose(getattr(ours, method)(form(X)), getattr(theirs, method)(X), atol=1e-8)
    for attribute in attributes.split():
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-9, err_msg=attribute)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_negative_cut_off_makes_zeros_count_as_ones(form):
    X, y = load_digits(return_X_y=True)
    expected = naive_bayes.BernoulliNB(binarize=13).fit(16 - X, y).predict_proba(16 - X)
    assert_allclose(pr.BernoulliNB(binarize=-3).fit(form(-X), y).predict_proba(form(-X)), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "parameters", "attributes"),
    [
        ("Linear", {"store_covariance": True}, LDA_ATTRIBUTES),
        ("Linear", {"priors": [0.2, 0.5, 0.3]}, "coef_ intercept_ xbar_ explained_variance_ratio_"),
        ("Linear", {"solver": "lsqr", "shrinkage": 0.3}, "covariance_"),
        ("Quadratic", {"store_covariance": True}, "means_ covariance_ scalings_"),
        ("Quadratic", {"reg_param": 0.2}, "scalings_"),
        ("Quadratic", {"solver": "eigen", "shrinkage": 0.1}, "scalings_"),
    ],
)
def test_discriminants_are_those_of_scikit_learn(name, parameters, attributes):
    X, y = load_wine(return_X_y=True)
    ours, theirs = (
        getattr(home, f"{name}DiscriminantAnalysis")(**parameters).fit(X, y) for home in (pr, discriminant_analysis)
    )
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)
    if parameters.get("solver") != "lsqr":
        assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-7)
    for attribute in attributes.split():
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-7, err_msg=attribute)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "standardized", "mahalanobis"])
def test_radius_counts_are_those_of_scikit_learn(metric):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(3000, 3)) @ random.normal(size=(3, 3)), random.integers(0, 3, 3000)
    theirs = {
        "standardized": {"metric": "seuclidean", "metric_params": {"V": X.var(axis=0)}},
        "mahalanobis": {"metric": metric, "metric_params": {"VI": np.linalg.inv(np.cov(X.T, bias=True))}},
    }.get(metric, {"metric": metric})
    expected = RadiusNeighborsClassifier(0.9, **theirs).fit(X, y).predict_proba(X[:200])
    assert_allclose(pr.RadiusBayes(0.9, metric, alpha=0).fit(X, y).predict_proba(X[:200]), expected, atol=1e-12)
