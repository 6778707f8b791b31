"""Reasons, against a slow reading of `contributions` and against a hand's arithmetic."""

import io
import subprocess
import sys
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from commands import run
from models import CASES, made_up
from scipy import sparse
from scipy.special import softmax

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


@pytest.mark.parametrize("make", [pr.MultinomialNB, pr.BernoulliNB, partial(pr.NaiveBayes, "poisson")])
def test_sparse_rows_that_are_out_of_order_repeat_a_column_and_have_gaps(make):
    random, y = np.random.default_rng(0), np.arange(60) % 3
    values = np.where(random.random(600) < 0.05, np.nan, random.integers(0, 4, 600))
    X = sparse.csr_array((values, random.integers(0, 12 + 9 * y.repeat(10)), np.arange(61) * 10), (60, 40))
    model, dense = make().fit(X, y), X.toarray()
    found = check(model, X, 5)
    for row, (column, value) in enumerate(found["reason_2", "value_2"].rows()):
        assert value == (None if column is None else dense[row, int(column)])


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", [*CASES, "auto"])
def test_two_classes(name, gaps):
    X, y = made_up("mixed", 0, 400, gaps) if name == "auto" else CASES[name].data(0, gaps=gaps)
    model = (pr.AutoBayes if name == "auto" else CASES[name].make)().fit(X, np.where(y == "top", "top", "other"))
    check(model, X, 3)
    check(model, X, 2, against="top")
    check(model, X, 2, threshold={"top": 0.1})


@pytest.mark.parametrize("make", [pr.LinearDiscriminantAnalysis, pr.QuadraticDiscriminantAnalysis])
def test_a_gap_that_other_columns_determine_leaves_their_evidence_as_without_that_column(make):
    random, y = np.random.default_rng(0), np.arange(200) % 2
    X = random.normal(size=(200, 3)) * [1, 30, 0.1] * (1 + y[:, None] / 3) + y[:, None] / 9
    X = np.column_stack([X, X[:, 0] + X[:, 1]])
    model, without = make().fit(X, y), make().fit(X[:, [0, 2, 3]], y)
    X[:, 1] = np.nan
    sums = model.base_ + model.contributions(X).sum(axis=1)
    np.testing.assert_allclose(softmax(sums, axis=1), model.predict_proba(X), atol=1e-6)
    changes = model.contributions(X)[:, [0, 2, 3]] - without.contributions(X[:, [0, 2, 3]])
    np.testing.assert_allclose(changes - changes[0], 0, atol=1e-5)  # but for how the constant is shared out
    check(model, X, 3)


def test_a_tie_between_two_classes_goes_as_predict_has_it():
    model = pr.NaiveBayes().fit({"p": list("aabb"), "q": list("aabb")}, list("xxyy"))
    row = {"p": ["a"], "q": ["b"]}
    assert model.reasons(row)["reason_1"][0] == {"x": "p", "y": "q"}[model.predict(row)[0]]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("make", [pr.GaussianNB, pr.LinearDiscriminantAnalysis, pr.QuadraticDiscriminantAnalysis])
@pytest.mark.parametrize("column", [0, 2])
def test_infinity_is_named_even_in_a_column_that_never_varied(make, n_classes, column):
    X = np.random.default_rng(0).normal(size=(60, 3)) * [1, 1, column == 0]
    model = make().fit(X, np.arange(60) % n_classes)
    X[7, column] = np.inf
    for job in model.reasons, model.predict:
        with pytest.raises(ValueError, match=f"Column {column} contains infinity"):
            job(X)


def test_each_kind_of_value_is_written_as_people_write_it():
    cells = {
        "whole": [12.0, 900.0],
        "fraction": [0.1, 1e20],
        "short": pl.Series([0.1, 7.25], dtype=pl.Float32),
        "day": [date(2024, 3, 5), date(1969, 1, 1)],
        "flag": [True, False],
        "level": ["a", "b"],
        "text": ["see you at noon", "win a prize"],
    }
    frame = pl.DataFrame(cells)[[0, 1] * 3]
    found = pr.NaiveBayes({"text": "text"}).fit(frame, [0, 1] * 3).reasons(frame, 9)
    shown = [dict(zip(row[::3], row[1::3], strict=True)) for row in found[:2].rows()]
    assert [shown[0][name] for name in cells] == ["12", "0.1", "0.1", "2024-03-05", "True", "a", "see you at noon"]
    assert [shown[1][name] for name in cells] == ["900", "1e+20", "7.25", "1969-01-01", "False", "b", "win a prize"]
    assert found["reason_8"].null_count() == found["weight_9"].null_count() == 6


def test_many_equal_rows_get_what_each_would_alone():
    random = np.random.default_rng(0)
    X = pl.DataFrame({"n": random.integers(0, 40, 30_000), "w": random.choice(["a", "b"], 30_000)})
    model = pr.JointBayes().fit(X, (X["n"] + random.integers(0, 30, 30_000)) // 25)
    assert model.reasons(X)[-300:].equals(model.reasons(X[-300:]))
    np.testing.assert_array_equal(model.predict_proba(X)[-300:], model.predict_proba(X[-300:]))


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
