"""Small inputs on which other libraries give NaN, refuse or are wrong. The answers come from exact fractions."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from models import CASES
from numpy.testing import assert_allclose
from scipy import sparse

import priorly as pr

HARD = json.loads(Path(__file__).with_name("hard_inputs.json").read_text())
CAUSES = {"flags_that_are_not": "0 or 1", "negative_weight": "negative", "too_few_priors": "priors"}
ON_ARRAYS = {name: case for name, case in CASES.items() if not case.parameters}
every_model = pytest.mark.parametrize("case", ON_ARRAYS.values(), ids=ON_ARRAYS)


def as_given(case, rows):
    cells = np.array(rows, case.get("dtype", float))
    return sparse.csr_array(cells) if case.get("sparse") else cells


def fitted(case):
    model, X, y = getattr(pr, case["model"])(**case.get("params", {})), as_given(case, case["X"]), np.array(case["y"])
    if "batches" not in case:
        return model.fit(X, y, case.get("weights"))
    for rows in np.split(np.arange(len(y)), case["batches"]):
        model.partial_fit(X[rows], y[rows], case.get("classes"))
    return model


@pytest.mark.parametrize("name", HARD)
def test_hard_input(name):
    case = HARD[name]
    if "error" in case:
        with pytest.raises(ValueError, match=CAUSES[name]):
            fitted(case)
        return
    methods = {"proba": "predict_proba", "log_proba": "predict_log_proba", "label": "predict"}
    (key,) = methods.keys() & case.keys()
    assert_allclose(getattr(fitted(case), methods[key])(as_given(case, [case["query"]]))[0], case[key], atol=1e-6)


def counts(seed, n=60):
    X, y = CASES["multinomial"].data(seed, n, gaps=False)
    return X.to_numpy(), y


@every_model
def test_masked_cells_are_gaps(case):
    X, y = counts(0)
    hidden = np.random.default_rng(0).random(X.shape) < 0.1
    masked, gappy = np.ma.array(np.where(hidden, 99, X).astype(int), mask=hidden), np.where(hidden, np.nan, X)
    assert_allclose(case.make().fit(masked, y).predict_proba(masked), case.make().fit(gappy, y).predict_proba(gappy))


@every_model
def test_duplicate_sparse_entries_add_up(case):
    X, y = counts(1)
    once = sparse.csr_array(X)
    parts = np.column_stack([once.data + 1, -np.ones(once.nnz)]).ravel()
    twice = sparse.csr_array((parts, once.indices.repeat(2), once.indptr * 2), X.shape)
    assert_allclose(case.make().fit(twice, y).predict_proba(twice), case.make().fit(X, y).predict_proba(X), atol=1e-9)
    assert twice.nnz == 2 * once.nnz


@every_model
def test_integer_column_names_are_names(case):
    X, y = counts(2)
    frame = pd.DataFrame(X, columns=[3, 0, 2, 1])
    model = case.make().fit(frame, y)
    assert_allclose(model.predict_proba(frame[[0, 1, 2, 3]]), model.predict_proba(frame))
    with pytest.raises(ValueError, match="a column 2"):
        model.predict(frame.drop(columns=2))


def test_labels_that_mix_numbers_and_strings_are_refused():
    with pytest.raises(ValueError, match="mix strings and numbers"):
        pr.GaussianNB().fit([[0], [1]], [1, "1"])


@pytest.mark.parametrize(
    "estimator", [pr.GaussianNB, pr.MultinomialNB, pr.CategoricalNB, pr.LinearDiscriminantAnalysis]
)
def test_memory_follows_neither_rows_times_classes_nor_the_largest_code(estimator):
    y = np.arange(100_000) % 2000
    X = np.column_stack([y % 7 * 10**12, y % 3]).astype(float)
    estimator().fit(X, y)  # loading the compiler is not the fit's memory
    tracemalloc.start()
    estimator().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_a_model_too_large_for_memory_is_refused_at_once():
    X = sparse.eye_array(4, 200_000, format="csr")
    with pytest.raises(ValueError, match=r"would need about [\d,.]+ GB.*naive Bayes"):
        pr.QuadraticDiscriminantAnalysis().fit(X, [0, 0, 1, 1])
