"""`diagnose` against slow formulas and SciPy, under the laws of summaries, and on hard tables. Most data is made up."""

import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import real
from commands import run
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, special, stats

import priorly
from priorly.analysis import diagnosis
from priorly.analysis.diagnosis.findings import Undefined
from priorly.models.naive import Naive
from priorly.tables.files.reader import Reader
from priorly.tables.source import Labelled


def diagnose(X, y, model="naive", *others, **options):
    return priorly.diagnose(X, y, model, *others, **options)


def figures(grid):
    return np.array([row[1:] for row in grid.rows], float)


def mixed(seed=0, n=300, classes=2):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=n)
    X = pd.DataFrame(
        {
            "amount": random.lognormal(y / 2),
            "colour": np.array(["blue", "green", "red"])[(random.random(n) * (2 + (y > 0))).astype(int)],
            "age": random.normal(40 + 3 * y, 8).round(),
            "owner": np.where(random.random(n) < 0.5, "yes", "no"),
        }
    )
    return X.mask(random.random(X.shape) < [0.1, 0.05, 0, 0]), y


def test_the_group_means_of_dates_are_shown_as_dates():
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 14, "opened": pd.date_range("2024-01-01", periods=42)})
    found = diagnose(X.assign(mostly_gaps=[1, 2] + [None] * 40).iloc[:, [2, 0, 1]], [0] * 21 + [1] * 21).discriminant
    green, _, opened, _ = found.means.rows
    assert [cell.text for cell in opened[1:]] == ["2024-01-11", "2024-02-01", "2024-01-21"]
    assert opened[1:] == [19733, 19754, 19743.5]
    assert [type(cell) for cell in green] == [str, float, float, float]
    assert "Dates count as days since 1970: 'opened'." in found.notes


def assert_alike(first, second, path=""):
    if isinstance(first, dict):
        assert list(first) == list(second), path
        for key in first:
            assert_alike(first[key], second[key], f"{path}.{key}")
    elif isinstance(first, list):
        assert len(first) == len(second), path
        for at, pair in enumerate(zip(first, second, strict=True)):
            assert_alike(*pair, f"{path}[{at}]")
    else:
        assert first == (pytest.approx(second, rel=1e-6, abs=1e-9) if isinstance(second, float) else second), path


def statistics(result):
    return {part: getattr(result, part).to_dict() for part in ("assumptions", "evidence", "discriminant")}


def test_weight_of_evidence_counts_gaps_as_a_bin():
    X, y = real.table("credit")
    evidence = diagnose(X, y).evidence
    bins, columns = evidence.weight_of_evidence.to_pandas(), evidence.to_pandas().set_index("column")
    counts = pd.crosstab(X["Home"].fillna("(gap)"), y)
    shares = counts / counts.sum()
    weights = np.log(shares["good"] / shares["bad"])
    assert_allclose(bins[bins["column"] == "Home"].set_index("bin")["weight"][weights.index], weights)
    assert_allclose(columns.at["Home", "information value"], (shares["good"] - shares["bad"]) @ weights)
    assert_allclose(columns.at["Home", "p"], stats.chi2_contingency(counts).pvalue)
    assert_allclose(columns.at["Home", "Cramér's V"], stats.contingency.association(counts))
    income = bins[bins["column"] == "Income"].set_index("bin")
    assert income.loc["(gap)", ["bad", "good"]].tolist() == y[X["Income"].isna()].value_counts().tolist()
    assert len(income) == 11 and income[["bad", "good"]].sum().sum() == len(X)


def test_classification_functions_give_the_posteriors_of_lda():
    X, y = real.table("default")
    model = priorly.LinearDiscriminantAnalysis(unbiased=True, priors=[0.6, 0.4])
    tables = diagnose(X, y, model).discriminant
    rows = np.column_stack([X["student"] == "Yes", X["balance"], X["income"], np.ones(len(X))])
    posteriors = special.softmax(rows @ figures(tables.classification_functions), axis=1)
    assert_allclose(posteriors, model.fit(X, y).predict_proba(X), atol=1e-10)
    scores = priorly.LinearDiscriminantAnalysis(unbiased=True).fit(X, y).transform(X)
    assert_allclose(rows @ figures(tables.raw_coefficients), scores, atol=1e-10)


def test_group_statistics_use_complete_rows():
    X, y = mixed(classes=3)
    tables, complete = diagnose(X, y).discriminant, X.notna().all(axis=1)
    variables = pd.get_dummies(X[complete], prefix_sep="=", drop_first=True).astype(float)
    groups = variables[[row[0] for row in tables.deviations.rows]].groupby(y[complete])
    assert_allclose(figures(tables.means)[:, :3], np.vstack([groups.mean().T, groups.size()]))
    assert_allclose(figures(tables.deviations)[:, :3], groups.std().T)
    assert_allclose(figures(tables.equality_of_means)[:, [1, 4]].T, stats.f_oneway(*(own for _, own in groups)))
    assert f"{complete.sum()} rows without a gap, of 300" in tables.notes[0]


def test_stepwise_selection_removes_a_variable_that_later_ones_replace():
    random = np.random.default_rng(0)
    y = np.arange(2000) % 2
    first, second, noise = random.normal(size=(3, 2000))
    X = pd.DataFrame({"first": first + y, "second": second + y, "blurred sum": first + second + 2 * y + 0.7 * noise})
    tables = diagnose(X, y).discriminant
    assert [row[1:3] for row in tables.stepwise.rows[::3]] == [["blurred sum", "entered"], ["blurred sum", "removed"]]
    assert sorted(tables.selected) == ["first", "second"]
    assert_allclose(tables.stepwise.rows[-1][5], diagnose(X[tables.selected], y).discriminant.wilks_lambda.rows[0][1])


@pytest.mark.parametrize("n", [60, 3000])
def test_normality_is_scipys(n):
    X, y = mixed(n=n)
    check = diagnose(X, y).assumptions.normality
    assert len(check.details.rows) == 4
    for name, label, skewness, kurtosis, _, p in check.details.rows:
        values = X[name][y == label].dropna()
        expected = stats.skew(values), stats.kurtosis(values), stats.normaltest(values).pvalue
        assert_allclose([skewness, kurtosis, p], expected, rtol=1e-7)
    assert check.details.rows[0][0] == "amount" and check.verdict != "fine"


def test_dependence_is_pearsons_chi_square_and_correlation_within_classes():
    X, y = mixed(n=500, classes=3)
    X, y = X.dropna(), y[X.notna().all(axis=1)]
    found = {(one, other): p for one, other, _, p in diagnose(X, y).assumptions.dependence.details.rows}
    groups = [own for _, own in X.groupby(y)]
    tests = [stats.chi2_contingency(pd.crosstab(own["colour"], own["owner"]), correction=False) for own in groups]
    assert_allclose(found["colour", "owner"], stats.chi2.sf(sum(t.statistic for t in tests), sum(t.dof for t in tests)))
    squares = sum(len(own) * own["amount"].corr(own["age"]) ** 2 for own in groups)
    assert_allclose(found["amount", "age"], stats.chi2.sf(squares, 3))


def test_correlations_of_opposite_sign_do_not_cancel():
    first, noise = np.random.default_rng(0).normal(size=(2, 1000))
    y = np.arange(1000) % 2
    check = diagnose(np.column_stack([first, 0.8 * (2 * y - 1) * first + 0.6 * noise]), y).assumptions.dependence
    assert check.verdict == "serious" and check.size == pytest.approx(0.8, abs=0.03)


def test_data_that_meets_the_assumptions_seldom_fails_a_check():
    verdicts = []
    for seed, n in enumerate([40, 200, 5000] * 5):
        random = np.random.default_rng(seed)
        y = np.arange(n) % 2
        X = pd.DataFrame(random.normal(size=(n, 5)) + y[:, None]).assign(kind=random.choice(list("abc"), n))
        X[0] = X[0].mask(random.random(n) < 0.2)
        verdicts += [check.verdict for check in diagnose(X, y).assumptions.checks]
    assert verdicts.count("fine") >= 0.93 * len(verdicts)


def test_gaps_that_predict_the_class():
    X, y = real.table("credit")
    check = diagnose(X, y).assumptions.gaps
    assert check.verdict == "serious" and "'Income', 57.0% are 'bad', against 25.5%" in check.finding
    test = stats.chi2_contingency(pd.crosstab(X["Income"].isna(), y), correction=False)
    assert_allclose(check.details.rows[0][-1], test.pvalue)


@pytest.mark.parametrize("share", [0.3, 0.01])
@pytest.mark.parametrize("kind", ["word", "number", "band", "gap"])
def test_a_column_that_gives_the_target_away(kind, share):
    random = np.random.default_rng(0)
    y, noise = random.random(3000) < share, random.random(3000)
    X = pd.DataFrame({"honest": random.normal(y), "identifier": [f"row{at}" for at in range(3000)]})
    assert diagnose(X, y).assumptions.leakage.verdict == "fine"
    X["leak"] = {
        "word": np.where(y, "closed", "open"),
        "number": y + noise,
        "band": np.where(y, noise, np.where(noise < 0.5, -noise, 1 + noise)),
        "gap": np.where(y, noise, np.nan),
    }[kind]
    check = diagnose(X, y).assumptions.leakage
    assert check.verdict == "serious" and "'leak'" in check.finding and "identifier" not in check.finding


LAW = settings(max_examples=8, deadline=None, derandomize=True)


@LAW
@given(st.integers(0, 999), st.integers(2, 3))
def test_whole_weights_are_repeated_rows(seed, classes):
    X, y = mixed(seed, 120, classes)
    weights = np.random.default_rng(seed).integers(4, size=120)
    rows = np.repeat(np.arange(120), weights)
    assert_alike(diagnose(X, y, "naive", weights).to_dict(), diagnose(X.iloc[rows], y[rows]).to_dict())


@LAW
@given(st.integers(0, 999), st.integers(2, 3))
def test_batches_and_row_order_change_no_statistic(seed, classes):
    X, y = mixed(seed, 200, classes)
    pieces = np.array_split(np.lexsort([X["colour"].fillna(""), y]), 5)  # so that classes and levels come late

    class InBatches(Labelled):
        def read(self, kinds, schema, consume):
            return consume(Labelled(X.iloc[rows], y[rows]).read(kinds, schema, next) for rows in pieces)

    assert_alike(statistics(diagnosis.diagnose(InBatches(X, y), Naive())), statistics(diagnose(X, y)))


@LAW
@given(st.integers(0, 999), st.sampled_from([1e-30, 1e-3, 1e40]))
def test_units_and_offsets_change_no_test(seed, unit):
    X, y = mixed(seed)
    first, second = diagnose(X, y), diagnose(X.assign(age=(X["age"] + 1e6) * unit), y)
    assert_alike(first.assumptions.grid().to_dict(), second.assumptions.grid().to_dict())
    assert_alike(first.evidence.columns.to_dict(), second.evidence.columns.to_dict())
    for name in "multivariate_tests", "standardised_coefficients", "structure", "stepwise":
        assert_alike(*(getattr(result.discriminant, name).to_dict() for result in (first, second)))


def test_fractional_weights_count_as_their_effective_rows():
    X, y = mixed()
    light, plain = diagnose(X, y, "naive", np.full(300, 0.01)), diagnose(X, y)
    assert_alike(light.assumptions.grid().to_dict(), plain.assumptions.grid().to_dict())
    assert_alike(light.discriminant.multivariate_tests.to_dict(), plain.discriminant.multivariate_tests.to_dict())
    assert_alike(light.evidence.columns.to_dict(), plain.evidence.columns.to_dict())
    assert "300.0 rows" in light.notes[0]


def test_redundant_columns_are_left_out_of_the_functions_with_the_reason():
    X, y = real.table("iris")
    more = X.assign(total=X.sum(axis=1), constant=1.0, code=pd.factorize(y)[0])
    result = diagnose(more, y)
    assert_alike(result.discriminant.eigenvalues.to_dict(), diagnose(X, y).discriminant.eigenvalues.to_dict())
    assert result.assumptions.equal_covariances.details.rows[0][1] == pytest.approx(146.66324921)
    text = " ".join(repr(result).split())
    assert "'total': linear in earlier" in text and "'code': no spread" in text and "'constant': no two values" in text


def test_more_columns_than_rows_leaves_the_rest_defined():
    X = np.random.default_rng(0).normal(size=(20, 40))
    result = diagnose(X, np.arange(20) % 2)
    assert isinstance(result.discriminant.eigenvalues, Undefined)
    assert "40 variables are too many for 20 complete rows" in " ".join(repr(result).split())
    assert len(result.discriminant.equality_of_means.rows) == len(result.importance.columns) == 40


def hard_tables():
    random = np.random.default_rng(0)
    X, y = mixed(n=40)
    numbers = random.normal(size=(40, 3))
    words = ["please send the money to this account", "see you at the station this evening"]
    yield "two rows", numbers[:2], [0, 1]
    yield "three rows", numbers[:3], [0, 1, 1]
    yield "one-row class", X, [2, *y[1:]]
    yield "one column", numbers[:, :1], y
    yield "constant", np.ones((40, 2)), y
    yield "only gaps", X.assign(empty=np.nan)[["empty"]], y
    yield "no complete row", np.where(np.arange(40)[:, None] % 3 == np.arange(3), np.nan, numbers), y
    yield "class without a value", np.where(np.c_[y, y * 0, y * 0], np.nan, numbers), y
    yield "only categories", X[["colour", "owner"]], y
    yield "flags", numbers > 0, y
    yield "the target itself", y[:, None] * 0.1, y
    yield "equal means", np.array([[0.0], [1], [0], [1]]), [0, 0, 1, 1]
    yield "identifier", X.assign(id=[f"n{at}" for at in range(40)]), y
    yield "huge and tiny", numbers * [1e140, 1e-140, 1], y
    yield "far apart", numbers + 1e9 * y[:, None], y
    yield "nearly as far", numbers + 1e5 * y[:, None], y
    yield "sparse", sparse.csr_array(numbers * (numbers > 0)), y
    yield "text", pd.DataFrame({"message": [f"{words[k]} {at}" for at, k in enumerate(y)]}), y
    yield "unlabelled", X, pd.Series(y).mask(np.arange(40) < 5)


@pytest.mark.parametrize(("X", "y"), [pytest.param(X, y, id=name) for name, X, y in hard_tables()])
@pytest.mark.parametrize("weighted", [False, True])
def test_hard_tables_print_and_give_reasons(X, y, weighted):
    result = diagnose(X, y, "naive", np.linspace(0.1, 2, len(y)) if weighted else None)
    parts = result, result.importance, result.assumptions, result.evidence, result.discriminant
    for part in parts:
        assert not any(cell != cell for grid in part.sections() for row in getattr(grid, "rows", ()) for cell in row)
        assert repr(part) and part._repr_html_() and part.to_frame().width
    json.dumps(result.to_dict(), allow_nan=False)
    assert all(own.reason for own in vars(result.discriminant).values() if isinstance(own, Undefined))
    assert all(check.finding for check in result.assumptions.checks)
    assert not result.importance.reason


def test_a_very_wide_table_keeps_its_strongest_columns():
    random = np.random.default_rng(0)
    y, X = np.arange(700) % 2, random.normal(size=(700, 520))
    X[:, -1] += 2 * y
    result = diagnose(X, y)
    assert result.discriminant.selected[0] == "519" and len(result.discriminant.structure.rows) == 500
    assert "500 strongest" in result.notes[0] and len(result.evidence.columns.rows) == 520


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.zeros(300)}, "only one class"),
        ({"model": "lad"}, "Did you mean 'lda'"),
        ({"model": object()}, "Priorly estimator"),
        ({"model": "gaussian"}, "takes only numbers"),
        ({"enter": 2}, "'enter' parameter"),
        ({"enter": 0.2, "remove": 0.1}, "'remove' parameter"),
        ({"random_state": -1}, "'random_state' parameter"),
    ],
)
def test_mistakes_are_named(options, message):
    X, y = mixed()
    with pytest.raises(ValueError, match=message):
        diagnose(**{"X": X, "y": y} | options)


@pytest.fixture
def files(tmp_path):
    X, y = mixed()
    frame = X.assign(result=np.where(y, "won", "lost"), count=1 + np.arange(300) % 3)
    frame[:100].to_csv(tmp_path / "first.csv", index=False)
    frame[100:].to_csv(tmp_path / "second.csv", index=False)
    return frame, [tmp_path / "first.csv", tmp_path / "second.csv"]


def test_files_are_read_twice_with_the_default_model(files):
    with patch.object(Reader, "steps", autospec=True, side_effect=Reader.steps) as steps:
        result = priorly.diagnose(files[1], "result")
    assert steps.call_count == 2 and result.importance.columns


def test_the_command_gives_what_python_does(files):
    frame, paths = files
    options = "--target", "result", "--weight", "count", "--drop", "owner", "--model", "lda", "--seed", 3
    expected = diagnose(frame.drop(columns="owner"), "result", "lda", "count", random_state=3)
    printed = json.loads(run("diagnose", *paths, *options, "--json").out)
    assert_alike({part: printed[part] for part in statistics(expected)}, statistics(expected))
    assert_alike(printed["importance"], expected.importance.to_dict())
    assert "Stepwise selection" in run("diagnose", *paths, *options).out
    only = run("diagnose", *paths, *options, "--only", "assumptions").out
    assert "skewness" in only and "Stepwise selection" not in only
    mistake = run("diagnose", *paths, *options, "--only", "asumptions")
    assert mistake.code == 2 and "Did you mean 'assumptions'" in mistake.err
