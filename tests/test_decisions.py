"""Thresholds, costs and new priors, against the rules written out row by row."""

import io

import numpy as np
import pandas as pd
import pytest
import real
from commands import run
from hypothesis import given, settings
from hypothesis import strategies as st
from models import CASES
from numpy.testing import assert_allclose, assert_array_equal

import priorly as pr
from priorly.models.decisions import UNDECIDED, Rule

CLASSES = ["low", "mid", "top"]


def by_the_rule(chances, threshold):
    ranked = sorted(zip(chances, CLASSES, strict=True), key=lambda own: -own[0])
    reached = [label for chance, label in ranked if chance >= threshold.get(label, 2) * (1 - 1e-12)]
    return next(iter(reached + [label for _, label in ranked if label not in threshold]), None)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.dictionaries(st.sampled_from(CLASSES), st.floats(0, 1)))
def test_thresholds_follow_the_rule(seed, threshold):
    chances = np.random.default_rng(seed).dirichlet([1, 1, 1], 30)
    found = Rule.of(CLASSES, threshold).decide(np.log(chances))
    assert [None if at == UNDECIDED else CLASSES[at] for at in found] == [
        by_the_rule(own, threshold) for own in chances
    ]


@pytest.mark.parametrize("name", [*CASES, "auto"])
def test_every_model_takes_thresholds_costs_and_priors(name):
    X, y = CASES.get(name, CASES["naive"]).data(0)
    model = (pr.AutoBayes() if name == "auto" else CASES[name].make()).fit(X, y)
    chances, costs = model.predict_proba(X), np.array([[0, 1.1, 7], [2.3, 0, 1], [5, 3.7, -1]])
    for threshold in {"mid": 0.21}, dict.fromkeys(CLASSES, 0.61):
        assert model.predict(X, threshold).tolist() == [by_the_rule(own, threshold) for own in chances]
    assert_array_equal(model.predict(X, costs=costs), model.classes_[(chances @ costs).argmin(axis=1)])
    moved = chances / model.class_prior_ * [0.7, 0.2, 0.1]
    assert_allclose(model.predict_proba(X, [0.7, 0.2, 0.1]), moved / moved.sum(axis=1)[:, None], atol=1e-12)
    chosen = np.searchsorted(model.classes_, model.predict(X, priors={"top": 0.1, "mid": 0.2}))
    assert_allclose(moved[np.arange(len(y)), chosen], moved.max(axis=1))


def test_costs_imply_a_threshold_and_come_in_any_form():
    X, y = real.table("default")
    model = pr.LinearDiscriminantAnalysis().fit(X, y)
    frame = pd.DataFrame([[0, 4], [1, 0]], index=["Yes", "No"], columns=["Yes", "No"])
    for costs in {"Yes": {"No": 4}}, [[0, 1], [4, 0]], frame:
        assert_array_equal(model.predict(X, costs=costs), model.predict(X, threshold={"Yes": 0.2}))


def test_the_next_likeliest_class_is_found_where_probabilities_underflow():
    model = pr.GaussianNB().fit(np.array([[0], [1], [200], [201], [100], [101]]), np.repeat(["a", "b", "c"], 2))
    assert model.predict(np.array([[0.0], [200]]), threshold={"b": 0}).tolist() == ["b", "b"]
    assert Rule.of(CLASSES, {"low": 1}).decide(np.array([[-1e-3, -9000, -2000]])).tolist() == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.8}, "names its class"),
        ({"threshold": {"tpo": 0.8}}, "no class 'tpo'"),
        ({"threshold": {"top": -0.1}}, "from 0 to 1. Got -0.1"),
        ({"threshold": {"top": np.nan}}, "from 0 to 1"),
        ({"threshold": {"top": 0.5, "TOP": 0.6}}, "named twice"),
        ({"threshold": {"top": 0.5}, "costs": {}}, "not both"),
        ({"costs": {"top": {"none": 1}}}, "no class 'none'"),
        ({"costs": {"top": {"low": np.inf}}}, "predicting 'low' for 'top'"),
        ({"costs": [[0, 1], [1, 0]]}, r"costs\[actual\]\[predicted\]"),
        ({"priors": {"none": 0.5}}, "no class 'none'"),
        ({"priors": {"top": 1.5}}, "add up to 1.5"),
    ],
)
def test_mistakes_are_named(options, message):
    X, y = CASES["gaussian"].data(0)
    with pytest.raises(ValueError, match=message):
        pr.GaussianNB().fit(X, y).predict(X, **options)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--threshold top=20%", {"threshold": {"top": 0.2}}),
        ("--threshold low=.9 --threshold mid=.9 --threshold top=.9", {"threshold": dict.fromkeys(CLASSES, 0.9)}),
        ("--cost top:mid=9 --prior low=0.6", {"costs": {"top": {"mid": 9}}, "priors": {"low": 0.6}}),
    ],
)
def test_the_command_decides_as_python_does(line, options, tmp_path):
    X, y = CASES["naive"].data(0)
    model = pr.NaiveBayes().fit(X, y)
    model.save(tmp_path / "model")
    X.to_csv(tmp_path / "rows.csv", index=False)
    found = pd.read_csv(io.StringIO(run("predict", tmp_path / "model", tmp_path / "rows.csv", *line.split()).out))
    assert found.prediction.fillna("").tolist() == [label or "" for label in model.predict(X, **options)]
