"""A kernel gives the same bits interpreted as compiled, and keeps running when its cache cannot."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from models import CASES
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.naive_bayes import MultinomialNB

import priorly as pr
from priorly.likelihoods.posterior import probabilities_of
from priorly.runtime import kernels
from priorly.runtime.cholesky import inverse_root
from priorly.runtime.products import add_product, square
from priorly.tables.hashing import factorize
from priorly.tables.row_order import Strips, in_row_order


def posterior(case, X, y, steps, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(kernels.Policy, "interpreted_steps", steps)
        patch.setattr(kernels.Policy, "steps_once_loaded", steps)
        patch.setattr(kernels.Kernel, "__call__", kernels.Kernel._interpret_or_compile)
        return case.make().fit(X, y).predict_proba(X)


@pytest.mark.parametrize("name", CASES)
def test_interpreted_and_compiled_agree_to_the_bit(name, monkeypatch):
    X, y = CASES[name].data(0, n=70)
    X = sparse.csr_array(X.to_numpy()) if name == "multinomial" else X
    assert_array_equal(*(posterior(CASES[name], X, y, steps, monkeypatch) for steps in (np.inf, 0)))


@pytest.mark.parametrize(("width", "n_classes"), [(1, 2), (7, 9), (8, 8), (9, 17), (21, 3)])
def test_shapes_that_do_not_fill_the_lanes(width, n_classes):
    random = np.random.default_rng(width)
    y = np.arange(1003) % n_classes
    X = random.normal(size=(len(y), width)) * (1 + y[:, None] / 20)
    queries = np.where(random.random((77, width)) < 0.1 * (width > 1), np.nan, X[:77])

    def log_density(row, rows):
        known = ~np.isnan(row)
        own = multivariate_normal(rows[:, known].mean(axis=0), np.cov(rows[:, known].T, bias=True))
        return np.log(len(rows)) + own.logpdf(row[known])

    expected = softmax([[log_density(row, X[y == k]) for k in range(n_classes)] for row in queries], axis=1)
    assert_allclose(pr.QuadraticDiscriminantAnalysis().fit(X, y).predict_proba(queries), expected, atol=1e-10)

    X[random.random(X.shape) < 0.05 * (width > 1)] = np.nan
    steps, reach = (queries[:, None] - X) ** 2, np.sqrt(width)
    with np.errstate(invalid="ignore"):
        squares = np.nansum(steps, axis=2) * (queries == queries).sum(axis=1)[:, None] / (steps == steps).sum(axis=2)
    counts = (squares <= reach**2) @ np.eye(n_classes)[y] + np.bincount(y) / len(y)
    found = pr.RadiusBayes(reach, "euclidean").fit(X, y).predict_proba(queries)
    assert_allclose(found, counts / counts.sum(axis=1, keepdims=True), atol=1e-12)


FIT = """
import numpy as np, priorly.summaries.sizes as sizes
sums = np.zeros((3, 1))
sizes._add_up(np.zeros(10**6, np.int32), np.ones(10**6), sums)
print(sums[0, 0])
"""


def test_a_damaged_cache_and_nowhere_to_cache(tmp_path):
    def output(**settings):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"} | settings
        return subprocess.run([sys.executable, "-c", FIT], env=environment, capture_output=True, text=True).stdout

    shutil.copytree(Path(pr.__file__).parent, tmp_path / "priorly", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "priorly/summaries/__pycache__").touch()  # a file in its place stops even the superuser
    assert output(NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "1000000.0\n"
    (index,) = tmp_path.glob("cache/*/*.nbi")
    index.write_bytes(b"damaged")
    assert output(NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "1000000.0\n"
    assert output(NUMBA_CACHE_DIR="", HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == "1000000.0\n"


@pytest.mark.parametrize("n_classes", [1, 2, 8, 9, 40])
def test_probabilities_are_as_exact_as_scipys_even_in_the_tails(n_classes):
    scores = np.random.default_rng(0).normal(size=(3000, n_classes)) * np.geomspace(1e-3, 300, 3000)[:, None]
    scores[::7, 1:2] = -np.inf
    found = probabilities_of(scores.copy(), np.zeros(n_classes), np.empty(scores.shape))
    assert_allclose(found, softmax(scores, axis=1), rtol=3e-15, atol=1e-307)


@pytest.mark.parametrize("shape", [(1, 9), (3, 2), (8, 8), (1030, 19), (70_001, 5)])
def test_any_shape_is_put_in_row_order(shape):
    cells = np.asfortranarray(np.random.default_rng(0).integers(-(2**63), 2**63, shape))
    assert_array_equal(in_row_order(cells, np.int64), cells)
    assert_array_equal(in_row_order(cells[1:-1, ::2], np.int64), cells[1:-1, ::2])
    assert_array_equal(in_row_order(cells[:, ::-1]), cells[:, ::-1].astype(float))


@pytest.mark.parametrize("steps", [np.inf, 0])
def test_columns_of_every_type_are_gathered(steps, monkeypatch):
    monkeypatch.setattr(kernels.Policy, "interpreted_steps", steps)
    monkeypatch.setattr(kernels.Policy, "steps_once_loaded", steps)
    monkeypatch.setattr(kernels.Kernel, "__call__", kernels.Kernel._interpret_or_compile)
    random = np.random.default_rng(0)
    whole = [random.integers(-(2**63), 2**63, 602).astype(own)[::2] for own in [*"?bhiqBHIQ", ">i2"]]
    fractions = [random.normal(size=301).astype(own) for own in [*"efdg", ">f8"]]
    expected = np.column_stack([own.astype(float) for own in whole + fractions])
    assert_array_equal(Strips.of(whole + fractions, 301).rows(slice(3, 300)), expected[3:300])
    expected = np.column_stack([own.astype(np.int64) for own in whole])
    assert_array_equal(Strips.of(whole, 301).rows(slice(None), np.int64), expected)


@pytest.mark.parametrize("width", [0, 1, 8, 9, 24, 25, 64, 65])
@pytest.mark.parametrize("length", [0, 1, 13, 700])
def test_narrow_products_are_numpys(length, width):
    left, right, out = (np.random.default_rng(0).normal(size=own) for own in ((length, 5), (5, width), (length, width)))
    expected = out + left @ right
    add_product(left, right, out)
    assert_allclose(out, expected, atol=1e-12)
    square(out, squares := np.full((width, width), np.nan))
    assert_allclose(squares, out.T @ out, atol=1e-9)


@pytest.mark.parametrize("n_classes", [31, 32, 75])
def test_sparse_counts_with_many_classes(n_classes):
    X, y = np.random.default_rng(0).poisson(0.3, (300, 40)), np.arange(300) % n_classes
    expected = MultinomialNB().fit(X, y).predict_proba(X)
    assert_allclose(pr.MultinomialNB().fit(X, y).predict_proba(sparse.csr_array(X)), expected, atol=1e-12)


@pytest.mark.parametrize("width", [1, 5, 32, 33])
@pytest.mark.parametrize("least", [0.1, 1e-9])
def test_an_inverse_root_is_as_exact_as_the_matrix_allows(width, least):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    matrix = axes * np.geomspace(least, 1, width) @ axes.T
    root = inverse_root(matrix)
    assert_array_equal(root, np.triu(root))
    assert_allclose(root.T @ matrix @ root, np.eye(width), atol=1e-14 / least)
    assert inverse_root(matrix - 2 * least * np.eye(width)) is None


@pytest.mark.parametrize(("shape", "most"), [((50, 3), 4), ((70_000, 1), 2**62), ((30_000, 3), 25_000)])
def test_keys_are_numbered_in_order_of_appearance(shape, most):
    keys, seen = np.random.default_rng(0).integers(-most, most, shape), {}
    expected = [[seen.setdefault(cell, len(seen)) for cell in enumerate(row)] for row in keys.tolist()]
    codes, first = factorize(keys)
    assert codes.tolist() == expected
    assert_array_equal(first, np.unique(expected, return_index=True)[1])
