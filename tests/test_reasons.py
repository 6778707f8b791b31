"""Reasons, against a slow reading of `contributions` and against a hand's arithmetic."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import run
from models import CASES, made_up
from scipy import sparse

import priorly as pr
from priorly.tables.examples import golf, made_up_loans


def slow_weights(model, X, against=None, **options):
    """rows x terms."""
    logs, terms, classes = model.predict_log_proba(X), model.contributions(X), model.classes_.tolist()
    found = []
    for row, predicted in enumerate(model.predict(X, **options)):
        named = classes.index(predicted if against is None else against)
        other = max((k for k in range(len(classes)) if k != named), key=lambda k: logs[row, k])
        with np.errstate(invalid="ignore"):
            found.append((terms[row, :, named] - terms[row, :, other]) * (1 if against is None else -1))
    return np.nan_to_num(found, nan=0, posinf=np.inf, neginf=-np.inf)


def check(model, X, n, **options):
    found, weights = model.reasons(X, n, **options), slow_weights(model, X, **options)
    names = list(map(str, model.terms_))
    for row, own in enumerate(weights):
        expected = np.sort(own[own > 1e-9])[::-1][:n]
        given = [(found[f"reason_{rank}"][row], found[f"weight_{rank}"][row]) for rank in range(1, n + 1)]
        given = [pair for pair in given if not pd.isna(pair[0])]
        np.testing.assert_allclose([weight for _, weight in given], expected, atol=1e-8)
        np.testing.assert_allclose([own[names.index(name)] for name, _ in given], expected, atol=1e-8)
        assert len(dict(given)) == len(given)
    return found


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_reasons_are_the_largest_contributions(name, gaps):
    X, y = CASES[name].data(0, gaps=gaps)
    model = CASES[name].make().fit(X, y)
    check(model, X, 3)
    check(model, X, 7, against="mid")
    found = check(model, X, 1, threshold={"top": 0.1})
    for row, (column, value) in enumerate(zip(found.reason_1, found.value_1, strict=True)):
        if column in X:
            assert type(X[column][row])(value) == X[column][row]


def test_the_automatic_model_names_groups_of_columns():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"p": random.integers(0, 1000, 600)})
    X["q"] = X.p + random.integers(-20, 20, 600)
    found = check(pr.AutoBayes().fit(X, (X.p - X.q).abs() < 10), X, 3)
    pairs = found[found.reason_1 == "p & q"]
    assert pairs.value_1.tolist() == [f"{X.p[row]}, {X.q[row]}" for row in pairs.index]
    assert len(pairs)


def test_the_textbook_day():
    model = pr.NaiveBayes(alpha=0).fit(golf(), "play")
    day = {"outlook": ["rainy"], "temperature": ["cool"], "humidity": ["high"], "wind": ["windy"]}
    found = model.reasons(day, 4).row(0)
    assert found[:3] == ("outlook", "rainy", pytest.approx(np.log((3 / 5) / (2 / 9))))
    assert found[3:6] == ("humidity", "high", pytest.approx(np.log((4 / 5) / (3 / 9))))
    assert found[9:] == (None, None, None)


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("make", [pr.MultinomialNB, pr.BernoulliNB, pr.ComplementNB])
def test_sparse_rows(make, alpha):
    random = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = sparse.csr_array(random.poisson(random.exponential(0.2, (3, 1500))[y]) * (np.arange(90) != 7)[:, None])
    found = check(make(alpha=alpha).fit(X, y), X, 4).drop_nulls("reason_2")
    assert found["value_2"].dtype == pl.Float64
    rows = check(make().fit(X, y), X[:5], 2, against=1)
    assert rows["value_1"].to_list() == [X[row, int(column)] for row, column in enumerate(rows["reason_1"])]


def test_an_undecided_row_has_no_reasons_and_pandas_keeps_its_index():
    X, y = made_up("mixed", 0, 60, True)
    X.index, threshold = X.index[::-1], dict.fromkeys(y, 0.9)
    model = pr.NaiveBayes().fit(X, y)
    found = model.reasons(X, threshold=threshold)
    assert found.index.equals(X.index)
    assert found.reason_1.isna().tolist() == [own is None for own in model.predict(X, threshold)]


def test_mistakes_are_named():
    model = pr.NaiveBayes().fit(golf(), "play")
    for options, message in ({"n": 0}, "whole number"), ({"n": 1.5}, "whole number"), ({"against": "yess"}, "'yes'"):
        with pytest.raises(ValueError, match=message):
            model.reasons(golf(), **options)


@pytest.fixture
def loans(tmp_path):
    pd.DataFrame(made_up_loans(6000)).to_csv(tmp_path / "loans.csv", index=False)
    pr.NaiveBayes().fit(tmp_path / "loans.csv", "status").save(tmp_path / "model")
    return tmp_path / "model", tmp_path / "loans.csv"


def test_the_command_gives_pythons_reasons(loans):
    code, out, _ = run("predict", *loans, "--reasons", 2, "--against", "repaid")
    expected = pr.load(loans[0]).reasons(loans[1], 2, against="repaid")
    found = pl.read_csv(io.StringIO(out), schema_overrides=expected.schema)
    assert code == 0
    assert found.drop("prediction", "p_default", "p_repaid").equals(expected)


def test_a_closed_pipe_ends_quietly(loans):
    command = [sys.executable, "-m", "priorly", "predict", *loans]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (b"Error" in process.stderr.read(), process.wait()) == (False, 0)
