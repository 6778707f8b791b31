"""Every form that a table and its labels can take gives the same model; bad ones get a message."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import real
from models import CASES
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import priorly as pr


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "read-only": read_only,
    "big-endian": lambda X: X.astype(">f8"),
    "lists": np.ndarray.tolist,
    "objects": lambda X: X.astype(object),
    **{name: lambda X, name=name: X.astype(name) for name in ("float32", "float16", "int64", "int8", "uint64")},
    **{kind.__name__: kind for kind in (sparse.csr_matrix, sparse.csc_array, sparse.coo_array, pd.DataFrame)},
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": pl.DataFrame,
    "arrow": lambda X: pa.table({str(at): column for at, column in enumerate(X.T)}),
}


@pytest.mark.parametrize("name", ["gaussian", "multinomial", "bernoulli", "categorical", "lda", "qda", "joint"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms_of_a_matrix(name, form):
    X, y = CASES["multinomial"].data(0, gaps=False)
    X, make = np.ascontiguousarray(X), CASES[name].make
    expected = make().fit(X, y).predict_proba(X)
    assert_allclose(make().fit(form(X), y).predict_proba(X), expected, atol=1e-12)
    assert_allclose(make().fit(X, y).predict_proba(form(X)), expected, atol=1e-12)


def test_a_memory_mapped_matrix(tmp_path):
    X, y = real.table("iris")
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_allclose(pr.GaussianNB().fit(mapped, y).predict_proba(mapped), pr.GaussianNB().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("name", ["naive", "lda", "joint", "radius"])
def test_forms_of_a_mixed_table_fit_and_score_alike(name, tmp_path):
    frame = real.frame("penguins")
    frame.to_csv(tmp_path / "table.csv", index=False)
    frame.to_parquet(tmp_path / "table.parquet")
    forms = [
        frame.astype({"sex": "category", "island": object}),
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.to_dict("records"),
        frame.to_dict("list"),
        pl.from_pandas(frame),
        pl.from_pandas(frame).with_columns(pl.col("sex").cast(pl.Categorical)).lazy(),
        pa.Table.from_pandas(frame),
        tmp_path / "table.csv",
        str(tmp_path / "table.parquet"),
    ]
    model = CASES[name].make().fit(frame, "species")
    expected = model.predict_proba(frame)
    for form in forms:
        assert_allclose(CASES[name].make().fit(form, "species").predict_proba(frame), expected, atol=1e-9)
        assert_allclose(model.predict_proba(form), expected, atol=1e-9)


@pytest.mark.parametrize(
    "y",
    [
        [True, False, True, False],
        np.array([7, -2, 7, -2], np.int8),
        np.array([2**63 + 1, 5, 2**63 + 1, 5], np.uint64),
        ["007", "7", "007", "7"],
        pd.Series(["b", "a", "b", "a"], dtype=pd.CategoricalDtype(["unused", "b", "a"])),
        pl.Series(["é", "e", "é", "e"]),
    ],
)
def test_labels_come_back_as_they_went_in(y):
    X = [[0.0], [5.0], [0.1], [5.1]]
    model = pr.NaiveBayes().fit(X, y)
    assert model.predict(X).tolist() == list(y)
    assert len(model.classes_) == 2


def test_rows_without_a_label_are_left_out_of_a_frame_and_refused_in_an_array():
    X, y = real.table("iris")
    gappy = y.mask(np.arange(len(y)) % 10 == 0)
    with pytest.warns(pr.Note, match="15 rows with no label"):
        assert pr.GaussianNB().fit(X, gappy).class_count_.tolist() == [45, 45, 45]
    with pytest.raises(ValueError, match="no label"):
        pr.GaussianNB().fit(X.to_numpy(), gappy.to_numpy())


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda frame: pr.NaiveBayes().fit(frame, "Specis"), "Did you mean 'species'"),
        (lambda frame: pr.NaiveBayes({"bill_length": "kernel"}).fit(frame, "species"), "mean 'bill_length_mm'"),
        (lambda frame: pr.NaiveBayes({"sex": "gaussian"}).fit(frame, "species"), "'sex'"),
        (lambda frame: pr.NaiveBayes("gausian").fit(frame, "species"), "Did you mean 'gaussian'"),
        (lambda frame: pr.NaiveBayes().fit(frame[:0], "species"), "empty"),
        (lambda frame: pr.NaiveBayes().fit(frame, "bill_depth_mm"), "continuous"),
        (lambda frame: pr.NaiveBayes().fit(frame.assign(body_mass_g=-np.inf), "species"), "'body_mass_g' contains inf"),
        (lambda frame: pr.NaiveBayes(alpha=-1).fit(frame, "species"), "alpha"),
        (lambda frame: pr.NaiveBayes(priors=[0.5, 0.5, 0.5]).fit(frame, "species"), "sum"),
        (lambda frame: pr.NaiveBayes(priors=[1.5, -0.5, 0]).fit(frame, "species"), "negative"),
        (lambda frame: pr.NaiveBayes(priors={"Adele": 1}).fit(frame, "species"), "Did you mean 'Adelie'"),
        (lambda frame: pr.NaiveBayes(n_jobs=0).fit(frame, "species"), "n_jobs"),
        (lambda frame: pr.MultinomialNB().fit(frame, "species"), "'island'.*naive"),
        (lambda frame: pr.MultinomialNB().fit(-frame[["body_mass_g"]], frame.species), "'body_mass_g'.*negative"),
        (lambda frame: pr.NaiveBayes().fit(frame, "species").explain({"iland": "Dream"}), "Did you mean 'island'"),
    ],
)
def test_a_mistake_is_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt(real.frame("penguins"))


def _score_in_child(model, X, results):
    results.put(model.predict_proba(X))


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("name", ["naive", "qda"])
def test_one_model_scores_from_many_threads_and_after_a_fork(name):
    X, y = CASES[name].data(0, n=150_000)
    X = X.drop(columns="colour").to_numpy()
    model = CASES[name].make(n_jobs=2).fit(X, y)
    expected = model.predict_proba(X)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(model.predict_proba, [X] * 4):
            assert_array_equal(found, expected)
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    child = fork.Process(target=_score_in_child, args=(model, X, results))
    child.start()
    assert_array_equal(results.get(timeout=60), expected)
    child.join()


@pytest.mark.parametrize("name", ["naive", "lda"])
def test_dates_as_strings_in_a_frame_are_the_dates_of_a_file(name, tmp_path):
    moments = pd.Series(pd.date_range("1969-12-01", periods=60, freq="37h")).mask(np.arange(60) == 5)
    frame = pd.DataFrame({"at": moments, "day": moments.dt.floor("D"), "y": np.arange(60) // 7 % 2})
    frame.to_csv(tmp_path / "days.csv", index=False)
    forms = frame, pd.read_csv(tmp_path / "days.csv"), tmp_path / "days.csv"
    expected = CASES[name].make().fit(frame, "y").predict_proba(frame)
    for fitted, scored in product(forms, forms):
        assert_allclose(CASES[name].make().fit(fitted, "y").predict_proba(scored), expected, atol=1e-6)


def test_a_mean_date_is_shown_as_a_date():
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-03-01", "2024-03-03", "2024-06-10", "2024-06-20"])})
    assert "2024-06-15" in repr(pr.LinearDiscriminantAnalysis().fit(frame, list("aabb")).tables()["means"])
    working = pr.NaiveBayes().fit(frame, list("aabb")).explain(frame[:1]).terms[0].working
    assert working["b"] == "bell(2024-06-15 ± 5 days)"


def test_a_target_with_a_class_for_each_row_gets_a_note():
    with pytest.warns(pr.Note, match="ID or an amount"):
        pr.GaussianNB().fit(np.arange(30.0)[:, None], np.arange(30))


def test_costs_by_pairs_get_a_message():
    with pytest.raises(ValueError, match="no class"):
        pr.GaussianNB().fit([[0], [1]], [0, 1]).predict([[0]], costs={(1, 0): 4})


def test_a_column_of_dates_that_is_empty_at_first_is_still_one_of_dates(tmp_path):
    late = pd.DataFrame({"opened": pd.date_range("2024-01-01", periods=4), "y": list("abab")})
    model = pr.NaiveBayes().partial_fit(late.assign(opened=np.nan), "y").partial_fit(late, "y")
    (tmp_path / "days.csv").write_text("opened,y\n45292,a\n")
    with pytest.raises(ValueError, match="held dates"):
        model.predict(tmp_path / "days.csv")
