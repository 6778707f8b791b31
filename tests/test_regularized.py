"""What `pooling="auto"` and `shrinkage="auto"` choose, and the summary that they choose from."""

import numpy as np
import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from priorly import LinearDiscriminantAnalysis as LDA
from priorly import QuadraticDiscriminantAnalysis as QDA
from priorly import RegularizedDiscriminantAnalysis as RDA


def held_out_losses(X, y):
    """RDA's, and the better of LDA's and QDA's."""
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    ours, *others = (
        log_loss(y, cross_val_predict(model(), X, y, cv=folds, method="predict_proba")) for model in (RDA, LDA, QDA)
    )
    return ours, min(others)


def made_up(n, width, stretch=1.0, tails=None, seed=0):
    """Two classes. The second is shifted, and `stretch` times as wide in half of the columns."""
    random, y = np.random.default_rng(seed), np.arange(n) % 2
    X = random.normal(size=(n, width)) if tails is None else random.standard_t(tails, (n, width))
    X[:, : width // 2] *= np.where(y, stretch, 1.0)[:, None]
    return X + 1.5 * y[:, None] / np.sqrt(width), y


@pytest.mark.parametrize("table", ["credit", "default", "fgl", "iris", "penguins", "smarket", "cancer"])
def test_on_real_tables_it_is_close_to_the_better_of_lda_and_qda(table):
    ours, better = held_out_losses(*(load_breast_cancer(return_X_y=True) if table == "cancer" else real.table(table)))
    assert ours < 1.05 * better + 0.002


def test_normal_classes_are_pooled_as_far_as_they_are_alike():
    assert RDA().fit(*made_up(4000, 8)).pooling_ > 0.7
    assert RDA().fit(*made_up(4000, 8, stretch=3)).pooling_ < 0.05


def test_with_few_rows_it_beats_both():
    ours, better = held_out_losses(*made_up(120, 20, stretch=1.6))
    assert ours < 0.9 * better


def test_heavy_tails_call_for_more_pooling():
    assert RDA().fit(*made_up(4000, 8, 1.3, tails=4)).pooling_ > 0.5 > RDA().fit(*made_up(4000, 8, 1.3)).pooling_


def test_a_large_difference_in_spread_is_still_used_under_heavy_tails():
    X, y = made_up(4000, 8, stretch=4, tails=5)
    assert held_out_losses(X, y)[0] < 0.9 * log_loss(y, LDA().fit(X, y).predict_proba(X))


def test_correlations_that_cancel_when_pooled_are_not_shrunk_away():
    first, noise = np.random.default_rng(0).normal(size=(2, 2000))
    y = np.arange(2000) % 2
    model = RDA().fit(np.column_stack([first, 0.8 * (2 * y - 1) * first + 0.6 * noise]), y)
    assert max(model.pooling_, model.shrinkage_) < 0.02


def test_shrinkage_follows_the_correlations():
    X, y = made_up(40, 100)
    assert RDA().fit(X, y).shrinkage_ > 0.7
    X, y = made_up(300, 6)
    assert RDA().fit(0.05 * X + X[:, :1], y).shrinkage_ < 0.001


def test_a_direction_with_no_spread_that_parts_the_classes_is_shrunk_as_lda_shrinks_it():
    X, y = made_up(60, 5, stretch=2)
    X[:, 4] = X[:, 0] + X[:, 1] + y
    X[::7, 2] = np.nan
    assert RDA().fit(X, y).shrinkage_ > 0.1
    assert_allclose(RDA(1, 0).fit(X, y).predict_proba(X), LDA().fit(X, y).predict_proba(X), atol=1e-9)


def test_a_given_setting_is_kept_while_the_other_is_chosen():
    X, y = made_up(60, 20, stretch=2)
    own, pooled = RDA(pooling=0).fit(X, y), RDA(shrinkage=0.25).fit(X, y)
    assert own.pooling_ == 0 < own.shrinkage_ and pooled.shrinkage_ == 0.25
    assert_allclose(RDA(pooled.pooling_, 0.25).fit(X, y).predict_proba(X), pooled.predict_proba(X))


def test_classes_without_rows_change_nothing():
    X, y = made_up(200, 4, stretch=2)
    declared, plain = RDA().partial_fit(X, y, classes=[0, 1, 2]), RDA().fit(X, y)
    assert (declared.pooling_, declared.shrinkage_) == (plain.pooling_, plain.shrinkage_)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 89), st.sampled_from([1e-120, 1, 1e120]))
def test_merged_shapes_are_scipys(seed, cut, unit):
    X, y = made_up(90, 3, tails=3, seed=seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.1] = np.nan
    model = RDA().fit(unit * X[:cut], y[:cut]).partial_fit(unit * X[cut:], y[cut:])
    shapes, groups = model._likelihood.shapes, [X[y == k] for k in (0, 1)]
    assert_allclose(shapes.skewness, [stats.skew(own, nan_policy="omit") for own in groups], atol=1e-10)
    assert_allclose(shapes.kurtosis - 3, [stats.kurtosis(own, nan_policy="omit") for own in groups], atol=1e-10)
