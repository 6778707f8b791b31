"""Importance, for every model, on made-up tables whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import priorly
from priorly.analysis.importance import brier_rises
from priorly.models.catalogue import RECIPES
from priorly.tables.memory import as_table


def rises(importance):
    return {own.name: own.rise for own in importance.columns}


def mixed(n=1500):
    random = np.random.default_rng(0)
    y = random.integers(2, size=n)
    shade = np.array(list("abcd"))[np.where(random.random(n) < 0.85, 2 * y, 2 - 2 * y) + random.integers(2, size=n)]
    return pd.DataFrame({"noise": random.normal(size=n), "shade": shade, "size": random.normal(y)}), y


@pytest.mark.parametrize("name", RECIPES)
def test_every_model_ranks_strong_before_weak_before_noise(name):
    random = np.random.default_rng(0)
    y = random.integers(2, size=2000)
    rates = np.where(y[:, None], [0.5, 0.15, 1.2, 0.1], [0.5, 1.9, 0.4, 0.1])
    importance = priorly.diagnose(random.poisson(rates), y, name).importance
    assert [own.name for own in importance.columns][:2] == [1, 2]
    assert importance.model == RECIPES[name].title and importance.is_held_out
    assert sum(own.share for own in importance.columns) == pytest.approx(1)
    assert importance.columns[2].share < 0.05


@pytest.mark.parametrize(
    "name", [name for name in ("auto", "naive", "lda", "qda", "joint", "radius") if name in RECIPES]
)
def test_a_category_counts_as_one_column(name):
    assert list(rises(priorly.diagnose(*mixed(), name).importance)) == ["shade", "size", "noise"]


@pytest.mark.parametrize("model", ["NaiveBayes", "LinearDiscriminantAnalysis", "JointBayes", "RadiusBayes"])
def test_it_is_what_shuffling_by_hand_gives(model):
    X, y = mixed(200)
    fitted, donors = getattr(priorly, model)().fit(X, y), np.random.default_rng(1).integers(200, size=(2, 200))

    def brier(rows):
        return ((fitted.predict_proba(rows) - np.eye(2)[y]) ** 2).sum(axis=1)

    expected = [sum(brier(X.assign(**{name: X[name].to_numpy()[own]})) for own in donors) / 2 - brier(X) for name in X]
    assert_allclose(brier_rises(fitted._model, as_table(X), y, donors, fitted.base_, None).T, expected, atol=1e-10)


def test_columns_that_matter_only_together():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 3))
    for name in "qda", "radius":
        found = rises(priorly.diagnose(X, X[:, 0] * X[:, 2] > 0, name).importance)
        assert min(found[0], found[2]) > 0.1 > 10 * found[1]


def test_a_column_that_can_only_be_memorised_gets_none():
    X, y = mixed()
    X["branch"] = [f"b{at}" for at in np.random.default_rng(1).integers(600, size=len(X))]
    branch = priorly.diagnose(X, y, "naive").importance.columns[-2:]
    assert {own.name for own in branch} == {"branch", "noise"} and all(own.rise < 3 * own.error for own in branch)


def test_a_large_table_with_a_rare_class_is_sampled_without_bias():
    random = np.random.default_rng(0)
    y = random.random(200_000) < 0.005
    X = random.normal(size=(len(y), 2)) + np.outer(y, [3, 0])
    model = priorly.GaussianNB().fit(X, y)
    shuffled = np.column_stack([random.permutation(X[:, 0]), X[:, 1]])
    before, after = (2 * np.mean((model.predict_proba(rows)[:, 1] - y) ** 2) for rows in (X, shuffled))
    importance = priorly.diagnose(X, y, "gaussian").importance
    assert importance.rows <= 5000
    assert importance.columns[0].rise == pytest.approx(after - before, abs=3 * importance.columns[0].error)
    assert importance.columns[0].error < (after - before) / 4


def test_an_order_that_may_be_chance_says_so():
    X, y = mixed(300)
    assert "may be chance" in priorly.diagnose(X[["noise"]], y, "naive").importance.grid().note
    assert "may be chance" not in priorly.diagnose(X, y, "naive").importance.grid().note


def test_a_seed_repeats_it():
    first, again, other = (priorly.diagnose(*mixed(200), "naive", random_state=seed).importance for seed in (1, 1, 2))
    assert first == again != other


def test_a_column_that_the_model_leaves_out_has_no_importance():
    X, y = mixed()
    importance = priorly.diagnose(X.assign(copy=X["size"]), y, priorly.NaiveBayes(max_correlation=0.9)).importance
    assert rises(importance)["copy"] == 0 and importance.columns[0].name == "shade"


def test_a_model_that_refuses_the_table_leaves_the_rest():
    X, y = mixed(100)
    result = priorly.diagnose(X[["noise", "size"]], y, "multinomial")
    assert not result.importance.columns and "Negative values" in result.importance.reason
    assert "Importance is undefined" in repr(result) and result.discriminant.eigenvalues.rows
