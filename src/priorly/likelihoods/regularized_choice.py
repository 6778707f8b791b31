"""Choosing the regularised discriminant's settings from moments alone.

Once the pooled covariance is whitened and a class's own made diagonal, every blend of the two is diagonal as well. So
one decomposition for each class prices all the candidates.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from priorly.likelihoods.covariance import correlations
from priorly.runtime.arrays import Floats

Map = Callable[[Callable[[Floats], Any], Iterable[Floats]], Iterable[Any]]

CANDIDATES = np.r_[0.0, 1 / (1 + np.exp(-np.linspace(-9, 6, 46))), 1.0]  # closest near the ends, where most changes
NO_SPREAD = 1e-9
MOST_RIVALS = 10
# Kurtosis counts this many times. Columns also stray together, and the log-loss lies far out in the tails.
TAIL_CAUTION = 3.0


def _left_out_loss(variances: Floats, blends: Floats, leverage: Floats | float) -> Floats:
    """Twice the mean negative log-density of rows with these variances under each blend, had each row been left out.

    `leverage` is one row's part in a blend. Taking every row to lie at the mean distance makes this a closed form.
    """
    distance = (variances / blends).sum(axis=1)
    left = np.maximum(1 - leverage * distance, NO_SPREAD)
    return np.log(blends).sum(axis=1) + np.log(left) + distance / left


def _first_best(losses: Floats) -> int:
    return int(np.argmax(losses <= losses.min() + 1e-9 * abs(losses.min())))  # so that rounding errors break no ties


def best_shrinkage(covariances: Iterable[Floats], rows: Floats, leverages: Floats, each: Map = map) -> float:
    """The shrinkage under which left-out rows are likeliest. Each covariance is that of this many rows."""
    losses = np.zeros(len(CANDIDATES))
    spectra = each(lambda covariance: np.linalg.eigvalsh(correlations(covariance)[0]), covariances)
    for variances, count, leverage in zip(spectra, rows, leverages, strict=True):
        has_spread = variances > NO_SPREAD
        # Given rows to spare, a direction without spread is a redundancy, which new rows will keep to as well.
        is_ample = (has_spread.sum() + 0.5) * leverage < 1
        variances = variances[has_spread] if is_ample else variances * has_spread
        blends = np.maximum(variances + np.outer(CANDIDATES, 1 - variances), NO_SPREAD)
        losses += count * _left_out_loss(variances, blends, (1 - CANDIDATES) * leverage)
    return float(CANDIDATES[_first_best(losses)])


def best_pooling(
    pooled: Floats, covariances: Iterable[Floats], means: Floats, rows: Floats, kurtosis: Floats, each: Map
) -> float:
    """At least the pooling under which left-out rows are likeliest, and more if heavy tails would spoil decisions.

    Args:
        pooled: The pooled covariance.
        covariances: Each class's own.
        means: classes x variables.
        rows: How many each class has. There are at least two classes, and none is empty.
        kurtosis: classes x variables, in excess of a normal's.
        each: `map`, perhaps on threads.
    """
    directions, whitening = _whitening(pooled)
    width, means, shares = whitening.shape[1], (means - means[0]) @ whitening, rows / rows.sum()
    classes, tails = [], kurtosis.clip(0).mean(axis=0)
    for k, (variances, axes) in enumerate(each(lambda own: np.linalg.eigh(whitening.T @ own @ whitening), covariances)):
        distances = ((means - means[k]) ** 2).sum(axis=1)
        rivals = np.argsort(np.where(np.arange(len(rows)) == k, np.inf, distances))[: min(len(rows) - 1, MOST_RIVALS)]
        along_axes = tails @ (directions @ axes) ** 2  # each axis takes after the variables that it lies along
        offsets = (means[rivals] - means[k]) @ axes
        classes.append((variances.clip(0), along_axes, offsets**2, np.log(rows[k] / rows[rivals])))

    # Never less than if the pooled covariance lent a row for each direction: a direction in which a class has shown no
    # spread would otherwise look infinitely likely. The most pooling comes first, so that it wins a tie.
    poolings = CANDIDATES[width / (width + rows.mean()) <= CANDIDATES][::-1]
    of_pooled, losses = poolings / max(rows.sum() - len(rows), 1), np.zeros(len(poolings))
    for (variances, *_), count in zip(classes, rows, strict=True):
        leverage = of_pooled + (1 - poolings) / max(count - 1, 1)
        losses += count * _left_out_loss(variances, variances + np.outer(poolings, 1 - variances), leverage)
    poolings = poolings[: _first_best(losses) + 1]
    if kurtosis.mean() ** 2 * rows.sum() * width <= 3**2 * 24:  # within three standard errors of normal tails
        return float(poolings[-1])
    risks = [share * _log_loss(poolings, share, *own) for share, own in zip(shares, classes, strict=True)]
    return float(poolings[_first_best(np.sum(risks, axis=0))])


def _whitening(covariance: Floats) -> tuple[Floats, Floats]:
    """The directions with spread, in correlation scale, and the map onto them that gives each a variance of 1."""
    correlation, deviations = correlations(covariance)
    variances, axes = np.linalg.eigh(correlation)
    has_spread = variances > NO_SPREAD
    directions = axes[:, has_spread]
    scales = np.where(deviations > 0, deviations, np.inf)[:, None]
    return directions, directions / np.sqrt(variances[has_spread]) / scales


def _log_loss(
    poolings: Floats, share: float, variances: Floats, kurtosis: Floats, squared_offsets: Floats, log_odds: Floats
) -> Floats:
    """About what a row of one class loses to its rivals under each pooling, from the mean and variance of its lead.

    The last pooling is taken to be the truth, and the rivals to spread as all the other classes do together.
    """
    from scipy.special import ndtr

    rest = ((1 - share * variances) / max(1 - share, NO_SPREAD)).clip(0)
    own, rival = (spread + np.outer(poolings, 1 - spread) for spread in (variances, rest))
    curvature = (1 / rival - 1 / own) * own[-1] / 2
    lead = (curvature + np.log(rival / own) / 2).sum(axis=1)[:, None] + (1 / rival) @ squared_offsets.T / 2 + log_odds
    # Normal tails are already priced into the truth: only what is heavier is a reason to pool more.
    by_curvature = TAIL_CAUTION * curvature**2 @ kurtosis
    # log(1 + exp(-lead)) is the mean of max(noise - lead, 0) over logistic noise, which is close to this normal.
    deviation = np.sqrt((own[-1] / rival**2) @ squared_offsets.T + by_curvature[:, None] + 3.0)
    safety = lead / deviation
    density = np.exp(-np.minimum(safety**2, 1400) / 2) / math.sqrt(math.tau)
    return (deviation * density - lead * ndtr(-safety)).sum(axis=1)
