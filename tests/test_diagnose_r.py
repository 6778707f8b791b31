"""The discriminant tables against R's answers."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import real
from numpy.testing import assert_allclose
from scipy import stats

import priorly

R = json.loads(Path(__file__).with_suffix(".json").read_text())
TABLES = ["iris", "fgl", "fgl6"]


@cache
def diagnosis(case, **options):
    X, y = real.table("iris" if "iris" in case else "fgl")
    return priorly.diagnose(X[R[case]["predictors"]], y, "lda", **options)


def figures(grid):
    return np.array([row[1:] for row in grid.rows], float)


def same(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-8)


@pytest.mark.parametrize("table", TABLES)
def test_the_tests_are_those_of_r(table):
    r, tables = R[f"stats_{table}"], diagnosis(f"stats_{table}").discriminant
    manova = [[r[name][key] for key in ("statistic", "F", "df1", "df2", "p")] for name in MANOVA]
    same(figures(tables.multivariate_tests), manova)
    for grid, own in (tables.equality_of_means, r["univariate"]), (tables.to_remove, r["to_remove"]):
        same(figures(grid).T, np.broadcast_arrays(*(own[key] for key in ("wilks", "F", "df1", "df2", "p"))))
    same(figures(tables.wilks_lambda).T, [r["bartlett"][key] for key in ("wilks", "chi2", "df", "p")])
    same(figures(tables.eigenvalues).T[[0, 3]], [r["eigenvalues"], r["canonical_correlations"]])


MANOVA = "wilks", "pillai", "hotelling_lawley", "roy"


@pytest.mark.parametrize("table", TABLES)
def test_the_functions_are_those_of_r_up_to_sign(table):
    r, tables = R[f"stats_{table}"], diagnosis(f"stats_{table}").discriminant
    signs = np.sign((figures(tables.centroids) * r["centroids"]).sum(axis=0))
    same(figures(tables.raw_coefficients) * signs, [*r["raw_coefficients"], r["constants"]])
    same(figures(tables.standardised_coefficients) * signs, r["standardised_coefficients"])
    same(figures(tables.structure) * signs, r["structure_within"])
    same(figures(tables.total_structure) * signs, r["structure_total"])
    same(figures(tables.centroids) * signs, r["centroids"])


@pytest.mark.parametrize("table", ["iris", "fgl6"])
def test_boxs_m_is_that_of_r(table):
    r, check = R[f"stats_{table}"]["box_m"], diagnosis(f"stats_{table}").assumptions.equal_covariances
    expected = [r[key] for key in ("M", "chi2", "df", "p_chi2", "F", "df2", "p_F", "log_det_pooled")]
    same(figures(check.details)[:, 0], [*expected, *r["log_det"]])
    same(check.p, r["p_chi2"])
    assert check.verdict == "serious"


def test_boxs_m_names_the_class_that_leaves_it_undefined():
    check = diagnosis("stats_fgl").assumptions.equal_covariances
    assert (check.verdict, check.size, check.p) == ("undefined", None, None)
    assert "'Tabl'" in check.finding


@pytest.mark.parametrize("remove", [1, None])
@pytest.mark.parametrize("case", [case for case in R if case.startswith("stepwise")])
def test_stepwise_selection_is_that_of_klar(case, remove):
    r, tables = R[case], diagnosis(case, enter=R[case]["niveau"], remove=remove).discriminant
    steps = tables.stepwise.columns()
    assert steps["variable"] == tables.selected == r["entered"]
    for ours, theirs in ("F", "F_to_enter"), ("Wilks' lambda", "wilks"), ("overall F", "F_overall"):
        same(steps[ours], r[theirs])
    same(steps["overall p"], r["p_overall"])
    # klaR's own p-value has one degree of freedom too many.
    rows, classes = 150 if "iris" in case else 214, len(r["classes"])
    same(steps["p"], stats.f.sf(r["F_to_enter"], classes - 1, rows - classes - np.arange(len(r["entered"]))))
