"""The SQL, run on DuckDB, SQLite and a PostgreSQL server, against Python's answers."""

import os
import sqlite3
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from commands import run
from models import CASES, made_up
from real import table

import priorly as pr
from priorly.likelihoods.auto.trees import Trees

EXPRESSIBLE = [name for name in CASES if not name.startswith("radius") and "text" not in name]
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, frame, name):
        frame = frame.assign(row_id=np.arange(len(frame)))
        columns = ", ".join(f"{quoted(own)} {TYPES.get(frame[own].dtype.kind, 'TEXT')}" for own in frame)
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {quoted(name)} ({columns})")
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        if self.dialect == "postgres":
            with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            self.connection.register("incoming", frame.set_axis(range(frame.shape[1]), axis=1))
            self.connection.execute(f"INSERT INTO {quoted(name)} SELECT * FROM incoming")
        else:
            rows = [[str(cell) if isinstance(cell, pd.Timestamp) else cell for cell in row] for row in rows]
            self.connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({','.join('?' * frame.shape[1])})", rows)

    def run(self, sql):
        cursor = self.connection.execute(sql)
        found = pd.DataFrame(cursor.fetchall(), columns=[own[0] for own in cursor.description], dtype=object)
        return found.sort_values("row_id", ignore_index=True)

    def score(self, model, frame, name="rows", **options):
        self.load(frame, name)
        return self.run(model.to_sql(name, self.dialect, keep=["row_id"], **options))

    def check(self, model, frame, unanswered=None, name="rows", **options):
        found = self.score(model, frame, name, **options)
        assert list(found) == ["row_id", "prediction", *(f"p_{label}" for label in model.classes_)]
        answered = np.ones(len(frame), bool) if unanswered is None else ~np.asarray(unanswered)
        assert found.iloc[~answered, 1:].isna().all(axis=None)
        expected = model.predict_proba(frame[answered], options.get("priors"))
        np.testing.assert_allclose(found.iloc[answered, 2:].to_numpy(float), expected, rtol=0, atol=1e-8)
        is_clear = np.ptp(np.sort(expected)[:, -2:], axis=1) > 1e-9  # a tie falls as its last bit does
        assert (
            found.prediction[answered][is_clear].tolist()
            == model.predict(frame[answered], **options)[is_clear].tolist()
        )


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def database(request):
    if request.param == "postgres":
        if "PRIORLY_TEST_POSTGRES" not in os.environ and "PRIORLY_TEST_EVERYTHING" not in os.environ:
            pytest.skip("no PostgreSQL server: .ci/run starts one, or set PRIORLY_TEST_POSTGRES to its address")
        import psycopg

        connection = psycopg.connect(os.environ["PRIORLY_TEST_POSTGRES"], autocommit=True, options="-c jit=off")
    else:
        connection = (duckdb if request.param == "duckdb" else sqlite3).connect(":memory:")
    yield Database(request.param, connection)
    connection.close()


def without_answer(model, frame):
    """The rows for which a discriminant has something to integrate out."""
    if "Discriminant" not in type(model).__name__:
        return None
    return frame.isna().any(axis=1) | frame.isin(["unseen"]).any(axis=1)


@pytest.mark.parametrize("name", EXPRESSIBLE)
def test_every_model_with_gaps_and_unseen_levels(database, name):
    model, new = CASES[name].make().fit(*CASES[name].data(0, 90)), CASES[name].data(1, 120)[0]
    if "colour" in new:
        new.loc[:3, "colour"] = ["unseen", " RED ", "Green", None]
    new.iloc[5] = np.nan
    database.check(model, new, without_answer(model, new))


@pytest.mark.parametrize("make", [pr.NaiveBayes, pr.QuadraticDiscriminantAnalysis, pr.JointBayes])
def test_a_real_table_with_integer_columns(database, make):
    X, y = table("credit")
    X = X[["Seniority", "Home", "Records", "Job", "Income", "Amount"]]
    model = make().fit(X, y)
    database.check(model, X[:600], without_answer(model, X[:600]))


@pytest.mark.parametrize("make", [pr.NaiveBayes, pr.JointBayes, pr.AutoBayes])
def test_dates_and_times(database, make):
    random = np.random.default_rng(0)
    y, start = random.integers(0, 2, 200), pd.Timestamp("1969-12-01")
    day = start + pd.to_timedelta(random.integers(0, 60, 200) + 20 * y, "D")
    X = pd.DataFrame({"day": day, "time": start + pd.to_timedelta(random.integers(0, 9000, 200) + 3000 * y, "s")})
    X.loc[:9, "day"] = X.loc[5:14, "time"] = pd.NaT
    database.check(make().fit(X, y), X)


def test_a_dialect_that_cannot_count_seconds_asks_for_day_numbers():
    model = pr.NaiveBayes().fit(pd.DataFrame({"day": pd.date_range("2024-01-01", periods=4)}), [0, 1, 0, 1])
    with pytest.warns(pr.Note, match="give 'day' as days since 1970"):
        assert "TIME_TO_UNIX" not in model.to_sql("rows", "mysql")
    assert "UNIX_TIMESTAMP" in model.to_sql("rows", "spark")


def test_sqlite_has_no_answer_for_a_date_that_is_not_iso():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=8)})
    model, database = pr.NaiveBayes().fit(X, [0, 0, 1, 0, 1, 0, 1, 1]), Database("sqlite", sqlite3.connect(":memory:"))
    found = database.score(model, pd.DataFrame({"day": ["2024-01-02", "", "1/2/2024", "45356", "2024-13-45"]})).p_1
    assert found[:2].tolist() == pytest.approx([model.predict_proba(X)[1, 1], 0.5])
    assert found[2:].isna().all()


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": {"top": 0.2}},
        {"threshold": {"low": 0.1, "mid": 0.25}},
        {"threshold": {"low": 0.9, "mid": 0.7, "top": 0.8}},
        {"costs": {"top": {"low": 9, "mid": 4}}},
        {"priors": {"low": 0.9, "top": 0}},
    ],
)
def test_decisions(database, options):
    X, y = made_up("mixed", 0, 200, True)
    database.check(pr.NaiveBayes().fit(X, y), X, **options)
    model = pr.LinearDiscriminantAnalysis().fit(X, y)
    database.check(model, X, without_answer(model, X), **options)


@pytest.mark.parametrize("unit", [1e-60, 1, 1e60])
@pytest.mark.parametrize("name", ["gaussian", "lda", "qda", "naive-families"])
def test_extreme_values(database, name, unit):
    X, y = CASES[name].data(0, 90, gaps=False)
    X["a"] *= unit
    new = X[:12].assign(a=np.array([0, 1e-200, -1e-170, 40, -300, 1e4, 1e9, -1e30, 1e100, 1e145, 1e200, -1e240]) * unit)
    database.check(CASES[name].make().fit(X, y), new)


@cache
def automatic(classes, dependence):
    """A model of made-up rows whose class depends on a pair of levels, a difference, a curve and a gap."""
    random, n = np.random.default_rng(0), 450
    a, c, shop = random.normal(size=n), random.normal(size=n), random.integers(0, 70, n)
    X = pd.DataFrame({"a": a, "b": a + random.normal(0, 0.1, n), "c": c, "visits": random.poisson(2, n)})
    X = X.assign(p=random.choice([*"uvw"], n), q=random.choice([*"xy"], n), shop=[f"s{own}" for own in shop])
    gap = random.random(n) < 0.1
    score = 15 * (X.b - a) + c**2 + 3 * ((X.p == "u") ^ (X.q == "x")) + 2 * gap + shop % 2 + X.visits / 2
    X = X.assign(c=np.where(gap, np.nan, c), p=X.p.mask(random.random(n) < 0.05))
    y = pd.qcut(score + random.normal(size=n), classes, labels=False)
    return pr.AutoBayes(dependence=dependence).fit(X, y), X


@pytest.mark.parametrize(("classes", "dependence"), [(2, True), (3, True), (3, False)])
def test_the_automatic_model(database, classes, dependence):
    model, X = automatic(classes, dependence)
    new = X[:150].copy()
    new.loc[:5, "p"], new.loc[3:8, "q"], new.loc[7:12, "shop"] = "unseen", None, "unseen"
    new.loc[20:23, "c"], new.loc[30:31, "a"] = [1e-320, 1e300, -1e300, 0], np.nan
    database.check(model, new, new.a.isna() & dependence)


def test_two_forests_keep_their_own_nodes(database):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.choice([*"xy"], (200, 3)), columns=[*"abc"])
    model = pr.AutoBayes().fit(X, (X == "x").sum(axis=1) % 2)
    product = model._likelihood
    forest = next(part for part in product.parts if isinstance(part, Trees))
    product.parts = [forest, replace(forest, weights=forest.weights / -2, sums=[forest.sums[0] + [3, 0]])]
    database.check(model, X[:20].assign(c="unseen"))


@pytest.mark.parametrize("name", ["penguins", "titanic"])
def test_the_automatic_model_of_a_real_table(database, name):
    X, y = table(name)
    weights = X.pop("Freq") if "Freq" in X else None
    database.check(pr.AutoBayes().fit(X, y, weights), X)


def test_impossible_rows_get_the_prior(database):
    X = pd.DataFrame({"a": list("xxyyy"), "b": list("ppqqq")})
    new = pd.DataFrame({"a": list("xxy"), "b": list("pqp")})
    for model in pr.NaiveBayes(alpha=0), pr.JointBayes(alpha=0):
        database.check(model.fit(X, list("AABBB")), new)
    counts = pd.DataFrame({"a": [2, 1, 0], "b": [0, 0, 3]})
    for make in pr.MultinomialNB, pr.BernoulliNB, pr.ComplementNB:
        database.check(make(alpha=0).fit(counts, list("AAB")), pd.DataFrame({"a": [1, 0, 1, 0], "b": [0, 2, 1, 0]}))


def test_what_python_refuses_is_null(database):
    X, y = made_up("counts", 0, 60, False)
    new = X[:4].assign(a=[1, -1, np.inf, -np.inf])
    database.check(pr.MultinomialNB().fit(X, y), new, [False, True, True, True])
    flags = (X > 0).astype(float)
    database.check(
        pr.BernoulliNB(binarize=None).fit(flags, y), flags[:3].assign(a=[1, 2, np.nan]), [False, True, False]
    )


def test_nan_and_blanks_are_gaps(database):
    X, y = made_up("numbers", 0, 60, False)
    model, gap = pr.GaussianNB().fit(X, y), "''" if database.dialect == "sqlite" else "CAST('NaN' AS DOUBLE PRECISION)"
    database.load(X, "rows")
    database.connection.execute(f'UPDATE "rows" SET a = {gap}')
    found = database.run(model.to_sql("rows", database.dialect, keep=["row_id"]))
    np.testing.assert_allclose(found.iloc[:, 2:].to_numpy(float), model.predict_proba(X.assign(a=np.nan)), atol=1e-8)


@pytest.mark.parametrize("make", [pr.NaiveBayes, pr.LinearDiscriminantAnalysis, pr.JointBayes])
def test_names_and_values_stay_text(database, make):
    random = np.random.default_rng(0)
    levels = ["it's", 'say "no"', "x');--", "back\\", "%s ? :a $1", "two\n  lines", "/* é */", "Straße", "AB", "ab", ""]
    X = pd.DataFrame(
        {'a";--': random.choice(levels, 200), "b' c\n d": random.normal(size=200), "score1": np.arange(200)}
    )
    y = random.choice(["o'k", 'n";--'], 200)
    for name in "my 'table';--", "bayes_step1":
        database.check(make().fit(X, y), X, name=name)


def test_levels_and_classes_of_other_types(database):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"flag": random.random(300) < 0.4, "code": random.integers(-3, 700, 300)})
    X["huge"], X["step"] = 2**60 + random.integers(0, 3, 300), random.integers(0, 9, 300) / 10
    for y in random.integers(-1, 2, 300), random.random(300) < 0.5:
        database.check(pr.CategoricalNB().fit(X, y), X)
    database.check(pr.CategoricalNB().fit(X[["code"]].astype(str), y), X[["code"]])


def test_whole_numbers_written_as_floats(database):
    model = pr.NaiveBayes().fit(pd.DataFrame({"c": ["1.00", "-2.0", "3", "1.00", "x"]}), list("ababb"))
    database.check(model, pd.DataFrame({"c": ["1.00", "1", "1.0", "-2", "-2.0", "3.0", "1.5"]}))


def test_a_wide_table_and_many_classes(database):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(20, 1100))).add_prefix("c")
    database.check(pr.GaussianNB().fit(X, np.arange(20) % 2), X[:3].mask(random.random((3, 1100)) < 0.3) / 9)
    X = pd.DataFrame({"a": random.normal(size=300)})
    database.check(pr.GaussianNB().fit(X, np.arange(300) % 130), X[:20], threshold={3: 0.01})


def test_models_with_nothing_to_say(database):
    X = pd.DataFrame({"same": [1.0] * 4, "empty": [np.nan] * 4})
    for model in pr.GaussianNB(), pr.LinearDiscriminantAnalysis(), pr.NaiveBayes("binned"), pr.JointBayes():
        database.check(model.fit(X, list("abbb")), X.assign(empty=[1, 2, np.nan, 3]))
    assert database.score(pr.GaussianNB().fit(X, list("aaaa")), X).p_a.tolist() == [1] * 4


def test_columns_without_names_are_numbered(database):
    X, y = made_up("numbers", 0, 60, False)
    database.check(pr.GaussianNB().fit(X.to_numpy(), y), X.set_axis(["x0", "x1", "x2"], axis=1))


def test_what_cannot_be_expressed_is_refused_by_name():
    with pytest.raises(ValueError, match=r"free text.*'note'"):
        CASES["naive-text"].make().fit(*CASES["naive-text"].data(0)).to_sql("t")
    messages = [f"{word} is what this message number {at} says" for at, word in enumerate(["win", "hello"] * 40)]
    with pytest.raises(ValueError, match=r"free text.*'note'"):
        pr.AutoBayes().fit({"note": messages}, [0, 1] * 40).to_sql("t")
    X, y = made_up("numbers", 0, 60, False)
    with pytest.raises(ValueError, match=r"RadiusBayes.*stored"):
        pr.RadiusBayes().fit(X, y).to_sql("t")
    model = pr.GaussianNB().fit(X, y)
    for options, message in ({"dialect": "postgress"}, "Did you mean 'postgres'"), ({"keep": ["prediction"]}, "kept"):
        with pytest.raises(ValueError, match=message):
            model.to_sql("t", **options)
    with pytest.raises(ValueError, match="Name the table"):
        model.to_sql("a..b")


@pytest.mark.parametrize("dialect", ["mysql", "bigquery", "snowflake", "spark", "tsql", "oracle", "trino"])
def test_other_dialects_parse(dialect):
    for make in pr.NaiveBayes, pr.JointBayes, pr.AutoBayes:
        model = make().fit(*made_up("mixed", 0, 45, True))
        [select] = sqlglot.parse(model.to_sql('risk."a.b"', dialect), dialect)
        assert select.named_selects == ["prediction", "p_low", "p_mid", "p_top"]


def test_the_command_says_which_rows_get_null(tmp_path):
    X, y = made_up("mixed", 0, 60, False)

    pr.LinearDiscriminantAnalysis().fit(X, y).save(tmp_path / "model")
    code, out, err = run("sql", tmp_path / "model", "--table", "X", "--threshold", "top=0.3", "--keep", "a")
    assert (code, "NULL" in err, "'colour'" in err) == (0, True, True)
    found = duckdb.sql(out).df()
    assert found.prediction.tolist() == pr.load(tmp_path / "model").predict(X, {"top": 0.3}).tolist()
