"""Leave-one-out in closed form, against R and against refitting without each row.

`r_left_out.json` has a few figures from `CV = TRUE` in R 4.4.3 with MASS 7.3.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from models import made_up
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import norm
from sklearn.base import clone

import priorly as pr
from priorly.analysis.validation import left_out

LDA, QDA, RDA = pr.LinearDiscriminantAnalysis, pr.QuadraticDiscriminantAnalysis, pr.RegularizedDiscriminantAnalysis
R = json.loads(Path(__file__).with_name("r_left_out.json").read_text())

# Nothing in these is tuned or scaled, so refitting changes only what the closed forms change.
MODELS = {
    "naive": (pr.NaiveBayes(), "mixed"),
    "naive-unbiased": (pr.NaiveBayes(alpha=0, unbiased=True), "mixed"),
    "naive-poisson": (pr.NaiveBayes({"visits": "poisson"}), "mixed"),
    "naive-text": (pr.NaiveBayes({"note": "text"}, alpha=0.5), "text"),
    "naive-text-0": (pr.NaiveBayes({"note": "text"}, alpha=0), "text"),
    "gaussian": (pr.GaussianNB(), "counts"),
    "multinomial": (pr.MultinomialNB(), "counts"),
    "multinomial-0": (pr.MultinomialNB(alpha=0), "counts"),
    "complement": (pr.ComplementNB(), "counts"),
    "complement-norm": (pr.ComplementNB(norm=True, alpha=[1, 2, 0.5, 1]), "counts"),
    "complement-0": (pr.ComplementNB(alpha=0), "counts"),
    "bernoulli": (pr.BernoulliNB(), "counts"),
    "bernoulli-0": (pr.BernoulliNB(alpha=0, binarize=1), "counts"),
    "categorical": (pr.CategoricalNB(), "counts"),
    "lda": (LDA(), "mixed"),
    "lda-unbiased": (LDA(unbiased=True), "numbers"),
    "lda-shrunk": (LDA(shrinkage=0.3), "mixed"),
    "qda": (QDA(), "mixed"),
    "qda-unbiased": (QDA(unbiased=True), "numbers"),
    "qda-shrunk": (QDA(shrinkage=0.2, reg_param=0.1), "mixed"),
    "rda": (RDA(pooling=0.4, shrinkage=0.25), "mixed"),
    "rda-unshrunk": (RDA(pooling=0.4, shrinkage=0, unbiased=True), "numbers"),
    "joint": (pr.JointBayes(), "words"),
    "joint-0": (pr.JointBayes(alpha=0), "words"),
    "radius": (pr.RadiusBayes(radius=2.5, metric="euclidean"), "mixed"),
    "radius-tapered": (pr.RadiusBayes(radius=3, metric="manhattan", kernel="triangular", alpha=0), "numbers"),
}


def table(kind, seed, n, gaps):
    X, y = made_up("counts" if kind == "words" else kind, seed, n, gaps)
    return (X.map(lambda count: f"n{count:g}", na_action="ignore") if kind == "words" else X), y


def refitted(model, X, y, weights=None, rows=None):
    """The slow way: one row fewer, or none of a row of fractional weight, under the priors of all the rows."""
    weights = np.ones(len(y)) if weights is None else weights
    priors, out = clone(model).fit(X, y, weights).class_prior_, []
    for row in range(len(y)) if rows is None else rows:
        left = weights.copy()
        left[row] = 0 if (weights % 1).any() else max(left[row] - 1, 0)
        one = X.iloc[[row]] if hasattr(X, "iloc") else X[[row]]
        out.append(clone(model).fit(X, y, left).predict_proba(one, priors=priors)[0])
    return np.array(out)


@pytest.fixture
def no_refits(monkeypatch):
    monkeypatch.setattr(left_out, "MOST_REFITS", 0)


@pytest.mark.parametrize("name", R)
def test_posteriors_are_those_of_r(name, no_refits):
    case = R[name]
    X, y = real.table(case["table"])
    train = X.Year < 2005 if case["table"] == "smarket" else slice(None)
    model = (LDA if name.startswith("lda") else QDA)(unbiased=True, priors=case["priors"])
    X, y = X.loc[train, case["columns"]], y[train]
    found = pr.cross_predict(model, X, y, cv="loo")
    assert_allclose(found[case["rows"]], case["posterior"], atol=1e-9, rtol=0)
    assert_allclose(found.mean(axis=0), case["mean"], atol=1e-9, rtol=0)
    assert pr.evaluate(model, X, y, cv="loo").confusion.tolist() == case["confusion"]


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=5)
@given(st.integers(0, 10**6), st.integers(8, 30), st.booleans(), st.sampled_from(["none", "whole", "fractional"]))
def test_the_closed_form_is_refitting(name, seed, n, gaps, weighting):
    model, kind = MODELS[name]
    (X, y), random = table(kind, seed, n, gaps), np.random.default_rng(seed)
    weights = {"none": None, "whole": random.integers(0, 4, n) + (np.arange(n) < 3) * 1.0}.get(weighting)
    if weighting == "fractional":  # equal, since Kish's unit is one of the scales that are held
        weights = np.full(n, 0.7)
    found = pr.cross_predict(model, X, y, "loo", sample_weight=weights)
    assert_allclose(found, refitted(model, X, y, weights), atol=1e-7)


@pytest.mark.parametrize("name", MODELS)
def test_ordinary_rows_need_no_refit(name, no_refits):
    model, kind = MODELS[name]
    X, y = table(kind, 1, 400, gaps=not name[1:].startswith("da"))
    if name == "qda":
        X["colour"] = X.colour.mask(X.colour == np.where(y == "top", "red", "grey"), "blue")  # so that classes borrow
    weights = None if "unbiased" in name or name[1:3] == "da" else np.random.default_rng(0).uniform(0.2, 3, 400)
    found = pr.cross_predict(model, X, y, "loo", sample_weight=weights)
    assert_allclose(found[:6], refitted(model, X, y, weights, range(6)), atol=1e-8)


@pytest.mark.parametrize("model", [pr.NaiveBayes(), LDA(), LDA(shrinkage=0.1), QDA(), RDA(0.5, 0.1)], ids=repr)
def test_rows_that_alone_hold_a_class_a_level_or_a_spread(model):
    X, y = made_up("mixed", 3, 36, gaps=False)
    X["copy"], X["constant"], X["spike"], X["flat"] = 2 * X.a - X.b, 7.0, np.arange(36) == 5, X.c * (y != "low")
    X["spike"] *= 1.0
    X.loc[7, "colour"], X.loc[8, "colour"], X.loc[9, "c"] = "amber", "violet", 1e7
    y[:3] = "one", "two", "two"
    assert_allclose(pr.cross_predict(model, X, y, "loo"), refitted(model, X, y), atol=1e-6)


def test_more_columns_than_rows():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(14, 30)), np.arange(14) % 2
    for model in LDA(), QDA(), RDA(0.5, 0.5):
        assert_allclose(pr.cross_predict(model, X, y, "loo"), refitted(model, X, y), atol=1e-7)


@pytest.mark.parametrize("model", [pr.MultinomialNB(), pr.BernoulliNB(), pr.ComplementNB(), pr.GaussianNB()], ids=repr)
def test_sparse_is_dense(model):
    X, y = np.random.default_rng(0).poisson(0.3, (40, 12)), np.arange(40) % 3
    assert_allclose(pr.cross_predict(model, sparse.csr_array(X), y, "loo"), refitted(model, X, y), atol=1e-9)


def test_a_weight_is_that_many_rows():
    counts = real.frame("titanic")
    people = counts.loc[counts.index.repeat(counts.Freq)]
    found = pr.cross_predict(pr.JointBayes(), counts, "Survived", "loo", sample_weight="Freq")
    assert_allclose(
        found[people.index], pr.cross_predict(pr.JointBayes(), people.drop(columns="Freq"), "Survived", "loo")
    )


def test_bins_are_held():
    X, y = made_up("numbers", 0, 40, gaps=False)
    halves = (X.median() < X).astype(str)
    found = pr.cross_predict(pr.NaiveBayes("binned", bins=2), X, y, "loo")
    assert_allclose(found, refitted(pr.NaiveBayes(), halves, y))
    assert_allclose(pr.cross_predict(pr.JointBayes(bins=2), X, y, "loo"), refitted(pr.JointBayes(), halves, y))


def test_bandwidths_are_held():
    X, y = made_up("numbers", 0, 45, gaps=False)
    x = np.r_[X.a[1:], 9.0]
    model = pr.NaiveBayes("kernel").fit(x[:, None], y)
    widths = np.array(model.tables()[0].rows[1][1:])[np.searchsorted(model.classes_, y)]
    kernels, members = norm.pdf(x[:, None], x, widths), y[:, None] == model.classes_
    others = 1 - np.eye(45)
    joint = (kernels * others) @ members / (others @ members) * model.class_prior_
    assert_allclose(pr.cross_predict(model, x[:, None], y, "loo"), joint / joint.sum(axis=1)[:, None], atol=1e-4)


def test_scales_and_tuned_values_are_held():
    X, y = made_up("numbers", 0, 40, gaps=False)
    radius = pr.RadiusBayes().fit(X, y).radius_
    expected = refitted(pr.RadiusBayes(radius=radius, metric="euclidean"), X / X.std(ddof=0), y)
    assert_allclose(pr.cross_predict(pr.RadiusBayes(), X, y, "loo"), expected, atol=1e-9)
    tuned = RDA().fit(X, y)
    assert_allclose(
        pr.cross_predict(RDA(), X, y, "loo"), refitted(RDA(tuned.pooling_, tuned.shrinkage_), X, y), atol=1e-9
    )


def test_it_says_what_it_holds():
    with pytest.warns(pr.Note, match="priors, bins, scales and tuned values"):
        pr.cross_predict(LDA(), *real.table("iris"), cv="loo")


def test_without_a_closed_form_it_points_to_k_fold():
    from sklearn.linear_model import LogisticRegression

    X, y = made_up("numbers", 0, 6000, gaps=True)
    for model in LDA(), LogisticRegression():
        with pytest.raises(ValueError, match=r"no closed form.*k-fold"):
            pr.cross_predict(model, X, y, "loo")
