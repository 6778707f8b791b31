"""The main job from the command line."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import real
from commands import run
from numpy.testing import assert_allclose

import priorly as pr
from priorly.cli.app import COMMANDS
from priorly.cli.settings import Settings
from priorly.models.catalogue import RECIPES

GOLF = Path(__file__).parent.parent / "examples/golf.csv"


@pytest.fixture
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real.frame("credit").to_csv("loans.csv", index=False)
    return run("fit", "loans.csv", "--target", "Status", "--model", "naive", "-o", "loans.priorly")


def table(output):
    return pd.read_csv(io.StringIO(output))


def test_fit_says_what_it_found(loans):
    assert loans.code == 0
    assert all(text in loans.out for text in ("4,454", "good", "bad", "Income", "gaussian", "categorical"))


def test_predict_gives_the_probabilities_of_python(loans):
    scored, (X, y) = table(run("predict", "loans.priorly", "loans.csv", "--keep", "Age").out), real.table("credit")
    assert list(scored) == ["Age", "prediction", "p_bad", "p_good"]
    assert_allclose(scored[["p_bad", "p_good"]], pr.NaiveBayes().fit(X, y).predict_proba(X), atol=1e-12)
    assert scored.prediction.tolist() == pr.load("loans.priorly").predict(X).tolist()


def test_explain_works_the_golf_table(tmp_path):
    run("fit", GOLF, "--target", "play", "--model", "naive", "--alpha", 0, "-o", tmp_path / "golf")
    assert all(text in run("explain", tmp_path / "golf", "outlook=sunny").out for text in ("9/14", "3/9", "2/5"))
    found = json.loads(run("explain", tmp_path / "golf", "outlook=sunny", "--json").out)
    assert found["posterior"]["yes"] == pytest.approx(0.6)


@pytest.mark.parametrize("model", RECIPES)
def test_every_model_goes_through_every_command(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = real.table("iris")
    X.assign(kind=y).to_csv("iris.csv", index=False)
    assert run("fit", "iris.csv", "--target", "kind", "--model", model).code == 0
    scored = table(run("predict", "iris.priorly", "iris.csv").out).iloc[:, 1:]
    assert_allclose(scored, type(pr.load("iris.priorly"))().fit(X, y).predict_proba(X), atol=1e-9)
    explained = json.loads(run("explain", "iris.priorly", "--data", "iris.csv", "--row", 71, "--json").out)
    assert_allclose(list(explained["posterior"].values()), scored.iloc[70], atol=1e-9)
    assert "versicolor" in run("show", "iris.priorly").out
    assert json.loads(run("show", "iris.priorly", "--json").out)
    drawn = run("sample", "iris.priorly", "-n", 7, "--seed", 1)
    if model in ("auto", "complement", "radius"):
        assert (drawn.code, "cannot be sampled" in drawn.err) == (2, True)
    else:
        assert table(drawn.out).shape == (7, 5)
        assert drawn.out == run("sample", "iris.priorly", "-n", 7, "--seed", 1).out


def test_every_parameter_has_an_option():
    renamed = {"priors", "class_prior", "families", "random_state", "text", "covariance_estimator"}
    parameters = {name for recipe in RECIPES.values() for name in recipe.parameter_names()}
    assert parameters - renamed <= set(Settings.__match_args__)


def test_merge_equals_one_fit_and_refuses_other_settings(loans):
    frame = real.frame("credit")
    for name, part, alpha in ("a", frame[:900], 1), ("b", frame[900:], 1), ("c", frame[900:], 2):
        part.to_csv(f"{name}.csv", index=False)
        run("fit", f"{name}.csv", "--target", "Status", "--model", "naive", "--alpha", alpha)
    assert run("merge", "a.priorly", "b.priorly", "-o", "both.priorly").code == 0
    assert_allclose(pr.load("both.priorly").predict_proba(frame), pr.load("loans.priorly").predict_proba(frame))
    refused = run("merge", "a.priorly", "c.priorly", "-o", "never.priorly")
    assert (refused.code, "alpha" in refused.err, Path("never.priorly").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit loans.csv --target Satus", "Did you mean 'Status'"),
        ("fit lones.csv --target Status", "lones.csv: No such file"),
        ("fit loans.csv --target Status --model nave", "Did you mean 'naive'"),
        ("fit loans.csv --target Status --model multinomial", "naive"),
        ("fit loans.csv --target Status --model lda --alpha 1", "no --alpha"),
        ("fit loans.csv --target Status --prior good=2", "prior"),
        ("fit loans.csv --target Status -o loans.csv", "also an input"),
        ("predict loans.csv loans.csv", "not a Priorly model"),
        ("predict loans.priorly loans.csv --threshold god=0.8", "Did you mean 'good'"),
        ("explain loans.priorly Incom=3", "Did you mean 'Income'"),
        ("explain loans.priorly Income=lots", "'lots'"),
        ("explain loans.priorly --data loans.csv --row 9999", "4,454"),
    ],
)
def test_a_mistake_exits_2_with_one_message(loans, arguments, message):
    code, out, err = run(*arguments.split())
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("command", [("fit", "--target", "none"), ("report", "--target", "none"), ("merge",)])
def test_standard_output_is_refused_before_anything_is_read(command):
    code, out, err = run(*command, GOLF, "-o", "-")
    assert (code, out, "cannot go to standard output" in err) == (2, "", True)


def test_of_several_options_that_a_model_lacks_the_first_is_named():
    err = run("fit", GOLF, "--target", "play", "--model", "lda", "--alpha", 1, "--bins", 3, "--radius", 1, "--norm").err
    assert "The lda model has no --alpha." in err


def test_a_bad_line_late_in_a_file_harms_no_earlier_output(loans):
    Path("scored.csv").write_text("earlier")
    Path("bad.csv").write_text(Path("loans.csv").read_text() + "good,1,2\n")
    before = sorted(Path().iterdir())
    code, _, err = run("predict", "loans.priorly", "bad.csv", "-o", "scored.csv")
    assert (code, "4456" in err.replace(",", "")) == (2, True)
    assert (Path("scored.csv").read_text(), sorted(Path().iterdir())) == ("earlier", before)


def test_names_stay_text_in_the_terminal(tmp_path):
    frame = pd.DataFrame({"[bold]": ["\x1b[2J", "[/red]"] * 4, "y": np.repeat(["<b>", "$x$"], 4)})
    pr.NaiveBayes().fit(frame, "y").save(tmp_path / "model")
    out = run("show", tmp_path / "model").out
    assert "\x1b" not in out
    assert all(text in out for text in ("[bold]", "[/red]", "<b>", "$x$"))


@pytest.mark.parametrize("command", [command.__name__ for command in COMMANDS])
def test_help_has_an_example(command):
    assert f"  priorly {command}" in run(command, "--help").out


def test_help_imports_no_numeric_library():
    imports = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "priorly", "--help"], capture_output=True, text=True
    )
    assert "typer" in imports.stderr
    assert not [name for name in ("numpy", "polars", "numba", "sklearn") if name in imports.stderr]
    assert run("--version").out == f"priorly {pr.__version__}\n"


@pytest.mark.parametrize("model", ["auto", "naive"])
def test_a_column_given_as_numeric_keeps_its_words_as_gaps_on_every_later_read(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("priorly.models.auto.reservoir.MOST_ROWS", 100)
    frame = real.frame("credit")[:500]
    frame.to_csv("clean.csv", index=False)
    frame.assign(Income=frame.Income.astype(object).fillna("refused")).to_csv("wordy.csv", index=False)
    options = "--target", "Status", "--model", model, "--numeric", "Income"
    for command in ("fit", "wordy.csv"), ("fit", "clean.csv"), ("diagnose", "wordy.csv"), ("evaluate", "wordy.csv"):
        assert run(*command, *options).code == 0
    wordy = run("predict", "wordy.priorly", "wordy.csv")
    assert wordy.out == run("predict", "clean.priorly", "clean.csv").out
    assert "read as missing" in wordy.err


@pytest.mark.parametrize("source", ["frame", "days.csv", "days.parquet", "days.xlsx"])
def test_day_numbers_are_not_taken_for_the_dates_that_a_model_was_fitted_on(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"opened": pd.date_range("2024-01-01", periods=40), "y": np.repeat(["old", "new"], 20)})
    frame.to_csv("days.csv", index=False)
    frame.to_parquet("days.parquet")
    frame.to_excel("days.xlsx", index=False)
    pr.NaiveBayes().fit(frame if source == "frame" else source, "y").save("model")
    assert len({run("predict", "model", f"days.{kind}").out for kind in ("csv", "parquet", "xlsx")}) == 1
    Path("excel.csv").write_text("opened,y\n,old\n45292,old\n")
    code, _, err = run("predict", "model", "excel.csv")
    assert (code, "held dates" in err, "line 3" in err) == (2, True, True)
    run("sample", "model", "-n", 30, "-o", "drawn.csv")
    assert len(table(run("predict", "model", "drawn.csv").out)) == 30
