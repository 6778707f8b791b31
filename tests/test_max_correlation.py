"""`NaiveBayes(max_correlation=...)` keeps the more useful of two columns that repeat one another."""

import numpy as np
import pandas as pd
import pytest
from commands import run
from numpy.testing import assert_allclose

import priorly as pr

RANDOM = np.random.default_rng(0)
Y = np.arange(600) % 2
SIGNAL, OTHER, NOISE = RANDOM.normal(Y, 1), RANDOM.normal(Y, 2), RANDOM.normal(size=600)
BAND = np.array(["low", "mid", "top"])[np.digitize(SIGNAL, [0, 1])]


def kept(columns, most=0.9):
    return pr.NaiveBayes(max_correlation=most).fit(columns, Y).terms_


@pytest.mark.parametrize("order", [1, -1])
def test_the_less_useful_goes_and_is_named(order):
    X = pd.DataFrame({"weak": -1000 * (SIGNAL - 0.5 * Y + 0.2 * NOISE), "other": OTHER, "strong": SIGNAL}).iloc[
        :, ::order
    ]
    with pytest.warns(pr.Note, match="Left out 'weak'.*'strong' is 0.98"):
        model = pr.NaiveBayes(max_correlation=0.9).fit(X, Y)
    assert_allclose(model.predict_proba(X), pr.NaiveBayes().fit(X[["other", "strong"]], Y).predict_proba(X))


def test_the_limit_is_on_the_correlation_within_the_classes():
    X = pd.DataFrame({"a": SIGNAL + 20 * Y, "b": SIGNAL + NOISE + 20 * Y})
    within = (X - X.groupby(Y).transform("mean")).corr().a.b
    assert X.corr().a.b > 0.99
    assert (kept(X, within + 1e-4), kept(X, within - 1e-4)) == (["a", "b"], ["a"])


def test_categories_count_too():
    assert kept({"band": BAND, "again": np.char.upper(BAND), "other": OTHER}) == ["band", "other"]
    assert len(kept({"band": BAND, "signal": SIGNAL}, 0.8)) == 1


def test_of_many_copies_one_stays_and_gaps_or_constants_do_no_harm():
    holed = np.where(NOISE > 1.5, np.nan, SIGNAL)
    assert len(kept({"a": SIGNAL, "b": 2 * SIGNAL, "c": holed, "d": -SIGNAL})) == 1
    assert kept({"a": SIGNAL, "one": np.ones(600), "two": np.full(600, 2)}) == ["a", "one", "two"]


def test_leave_one_out_holds_the_choice():
    X = pd.DataFrame({"a": SIGNAL, "b": 2 * SIGNAL, "other": OTHER})
    found = pr.cross_predict(pr.NaiveBayes(max_correlation=0.9), X, Y, "loo")
    assert_allclose(found, pr.cross_predict(pr.NaiveBayes(), X[["a", "other"]], Y, "loo"))


@pytest.mark.parametrize("most", [-0.1, 90, "high"])
def test_the_limit_is_checked(most):
    with pytest.raises(ValueError, match="max_correlation"):
        kept({"a": SIGNAL}, most)


def test_the_command_says_what_it_left_out(tmp_path):
    pd.DataFrame({"metres": SIGNAL, "feet": SIGNAL * 3.28, "y": Y}).to_csv(tmp_path / "rows.csv", index=False)
    done = run(
        "fit", tmp_path / "rows.csv", "--target=y", "--model=naive", "--max-correlation=0.9", "-o", tmp_path / "model"
    )
    assert "Left out 'feet'" in done.err and pr.load(tmp_path / "model").terms_ == ["metres"]
