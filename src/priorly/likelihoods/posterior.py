"""The last step of Bayes' rule: from log(prior x likelihood) to probabilities, in place."""

import numpy as np

from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import kernel

UNDERFLOW = -708.0  # exp of less is subnormal, which is slow and raises a floating-point flag


@kernel()
def measure_from_best(scores: Floats, log_prior: Floats, floor: float) -> None:
    """Subtract each row's best score; what falls below `floor` becomes -inf. A row no class allows gets the prior."""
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
            scores[row, k] = behind if behind > floor else -np.inf


@kernel()
def _divide_by_sums(weights: Floats) -> None:
    for row in range(weights.shape[0]):
        total = 0.0
        for k in range(weights.shape[1]):
            total += weights[row, k]
        for k in range(weights.shape[1]):
            weights[row, k] /= total


def to_probabilities(scores: Floats, log_prior: Floats) -> None:
    measure_from_best(scores, log_prior, UNDERFLOW)
    _divide_by_sums(np.exp(scores, scores))


def to_log_probabilities(scores: Floats, log_prior: Floats) -> None:
    measure_from_best(scores, log_prior, -np.inf)
    scores -= np.log(np.exp(np.maximum(scores, UNDERFLOW)) @ np.ones(scores.shape[1]))[:, None]
