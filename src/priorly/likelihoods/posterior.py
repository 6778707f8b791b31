"""The last step of Bayes' rule: from log(prior x likelihood) to probabilities."""

import math

import numpy as np

from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import LANES, Lanes, bits_at_most, lesser, load, power_of_two, spread, store
from priorly.runtime.tiles import from_tile, to_tile

UNDERFLOW = -708.0  # exp of less is subnormal, which is slow and raises a floating-point flag
TILE = 64
ROUNDING = 1.5 * 2.0**52  # adding this and taking it away leaves a whole number
LOG_2 = math.log(2)
LOG_2_HEAD, LOG_2_TAIL = 0.6931471803691238, 1.9082149292705877e-10  # a whole multiple of the head is exact


@kernel()
def measure_from_best(scores: Floats, log_prior: Floats) -> None:
    """Subtract each row's best score. A row no class allows gets the prior."""
    for row in range(scores.shape[0]):
        best = -np.inf
        for k in range(scores.shape[1]):
            best = scores[row, k] if scores[row, k] > best else best
        if not abs(best) < np.inf:
            best = -np.inf
            for k in range(scores.shape[1]):
                scores[row, k] = log_prior[k]
                best = max(best, log_prior[k])
        for k in range(scores.shape[1]):
            behind = scores[row, k] - best
            scores[row, k] = behind if behind > -np.inf else -np.inf


@helper
def _exp(x: Lanes) -> Lanes:
    """For x <= 0, to within a unit or two in the last place: a power of two times Padé's ratio of order 6."""
    x = 0.0 - lesser(0.0 - x, spread(1023 * LOG_2))  # where the power is 0; a NaN goes there too
    doublings = (x * (1 / LOG_2) + ROUNDING) - ROUNDING
    rest = (x - doublings * LOG_2_HEAD) - doublings * LOG_2_TAIL
    square = rest * rest
    even = ((square + 840.0) * square + 75600.0) * square + 665280.0
    odd = ((square * 42.0 + 10080.0) * square + 332640.0) * rest
    return (1.0 + (odd + odd) / (even - odd)) * power_of_two(doublings)


@kernel(lambda scores, *_: 20 * (scores.size + LANES * scores.shape[1]))
def _softmax(scores: Floats, out: Floats) -> bool:
    """A tile of rows is turned on its side, so that lanes are rows. Returns whether each had a finite best score."""
    n_rows, n_classes = scores.shape
    tile, is_sound = np.zeros((n_classes, TILE)), True
    for start in range(0, n_rows, TILE):
        size = min(TILE, n_rows - start)
        to_tile(scores, start, size, tile)
        for row in range(0, size, LANES):
            shortfall, sums = spread(np.inf), spread(0.0)
            for k in range(n_classes):
                shortfall = lesser(0.0 - load(tile, (k, row)), shortfall)
            is_sound &= bits_at_most(shortfall * 0.0, 0.0) == 2**LANES - 1
            for k in range(n_classes):
                weights = _exp(load(tile, (k, row)) + shortfall)
                store(tile, (k, row), weights)
                sums = sums + weights
            scales = 1.0 / sums
            for k in range(n_classes):
                store(tile, (k, row), load(tile, (k, row)) * scales)
        from_tile(tile, out, start, size)
    return is_sound


def probabilities_of(scores: Floats, log_prior: Floats, out: Floats) -> Floats:
    """Fill `out`. The scores may be changed."""
    if not _softmax(scores, out):
        measure_from_best(scores, log_prior)
        _softmax(scores, out)
    return out


def to_probabilities(scores: Floats, log_prior: Floats) -> None:
    scores[:] = probabilities_of(np.ascontiguousarray(scores), log_prior, np.empty(scores.shape))


def to_log_probabilities(scores: Floats, log_prior: Floats) -> None:
    measure_from_best(scores, log_prior)
    scores -= np.log(np.exp(np.maximum(scores, UNDERFLOW)) @ np.ones(scores.shape[1]))[:, None]
