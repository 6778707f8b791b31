"""Weights of at least 0 for the terms, and an offset for each class, by Newton's method on the log-loss."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from priorly.runtime.arrays import Array, Floats, Ints

SQUARES, SIZES = 8.0, 1.0  # the penalties on the weights
MOST_STEPS = 30
CLOSE_ENOUGH = 3e-4  # of the loss


@dataclass(frozen=True)
class Balance:
    weights: Floats
    offsets: Floats  # by class; the first is 0
    chances: Array  # classes x rows
    loss: float  # with the penalties


class Scales:
    """Evidence is (classes - 1) x terms x rows, measured from the first class."""

    def __init__(self, labels: Ints, weights: Floats, n_classes: int) -> None:
        sizes = np.bincount(labels, weights, n_classes)
        self.log_prior, self.row_weights = np.log(sizes + 1e-9), weights.astype(np.float32)
        self.truth = (labels == np.arange(n_classes)[:, None]).astype(np.float32)
        self._stiffness = n_classes / 20  # the penalty on the offsets: the more of them, the fewer rows each has
        self._own = labels.astype(np.int64) * len(labels) + np.arange(len(labels))

    def at(self, evidence: Array, weights: Floats, offsets: Floats) -> Balance:
        scores = np.zeros(self.truth.shape, np.float32)
        np.matmul(weights.astype(np.float32), evidence, out=scores[1:])
        scores += (self.log_prior + offsets)[:, None].astype(np.float32)
        scores -= scores.max(axis=0)
        chances = np.exp(np.maximum(scores, -30))
        totals = chances.sum(axis=0)
        loss = np.einsum("n,n", np.log(totals) - scores.take(self._own), self.row_weights, dtype=np.float64)
        penalty = SQUARES / 2 * weights @ weights + SIZES * weights.sum() + self._stiffness / 2 * offsets @ offsets
        return Balance(weights, offsets, chances / totals, float(loss + penalty))

    def _curvature(self, evidence: Array, terms: Ints, chances: Array) -> Floats:
        """Of the terms and then the offsets: their covariance over the classes, which join in one at a time."""
        curvature, mass, roots = np.zeros((len(terms), len(terms))), chances[0], np.sqrt(self.row_weights)
        mean, across = np.float32(0), np.empty((len(terms), len(evidence)))
        for k, (own, chance) in enumerate(zip(evidence, chances[1:], strict=True)):
            step, share = own[terms], chance / (mass + chance)
            across[:, k] = step @ (weighted := chance * self.row_weights)
            step -= mean
            mean = mean + step * share
            step *= np.sqrt(mass * share) * roots
            curvature += step @ step.T
            mass = mass + chance
        weighted = chances[1:] * self.row_weights
        across -= mean @ weighted.T
        among = np.diag(weighted.sum(axis=1, dtype=np.float64)) - weighted.astype(float) @ chances[1:].T
        return np.block([[curvature, across], [across.T, among]])

    def _newton_step(self, evidence: Array, now: Balance) -> tuple[Floats, Floats, float]:
        """Where the quadratic approximation is least, and by how much."""
        errors = (now.chances[1:] - self.truth[1:]) * self.row_weights
        slopes = (evidence @ errors[..., None]).sum(axis=0, dtype=np.float64)[:, 0] + SQUARES * now.weights + SIZES
        terms = np.flatnonzero((now.weights > 0) | (slopes < 0))
        weights, offsets = np.zeros(len(slopes)), now.offsets.copy()
        curvature, n = self._curvature(evidence, terms, now.chances), len(terms)
        curvature[np.diag_indices_from(curvature)] *= 1 + 1e-5  # well above the rounding of single precision
        curvature[np.diag_indices_from(curvature)] += np.r_[[SQUARES] * n, [self._stiffness] * len(errors)]
        # The offsets are free, so they are solved for in terms of the weights.
        offset_slopes = errors.sum(axis=1, dtype=np.float64) + self._stiffness * now.offsets[1:]
        follow = np.linalg.solve(curvature[n:, n:], np.c_[curvature[n:, :n], offset_slopes])
        reduced = np.c_[curvature[:n, :n], slopes[terms]] - curvature[:n, n:] @ follow
        weights[terms] = _least_at_or_above_zero(reduced[:, :-1], reduced[:, -1], now.weights[terms])
        move = (weights - now.weights)[terms]
        offsets[1:] -= follow @ np.r_[move, 1]
        return weights, offsets, float(-(slopes[terms] @ move + offset_slopes @ (offsets - now.offsets)[1:]))

    def balance(self, evidence: Array, earlier: Balance) -> Balance:
        """Starting from the balance of the first terms."""
        now = replace(earlier, weights=np.r_[earlier.weights, np.zeros(evidence.shape[1] - len(earlier.weights))])
        for _ in range(MOST_STEPS):
            weights, offsets, promise = self._newton_step(evidence, now)
            for length in 0.5 ** np.arange(12):
                moved = now.weights + length * (weights - now.weights), now.offsets + length * (offsets - now.offsets)
                if (tried := self.at(evidence, *moved)).loss < now.loss:
                    break
            else:
                break
            now = tried
            if promise < 2 * CLOSE_ENOUGH * now.loss:
                break
        return now


def _least_at_or_above_zero(curvature: Floats, slopes: Floats, start: Floats) -> Floats:
    if not len(slopes):
        return start
    scale, damping = np.sqrt(np.maximum(curvature.diagonal(), SQUARES)), 0.0
    while True:
        try:
            root = np.linalg.cholesky(curvature / scale / scale[:, None] + damping * np.eye(len(scale)))
            break
        except np.linalg.LinAlgError:
            damping = max(10 * damping, 1e-5)
    target = root.T @ (start * scale) - solve_triangular(root, slopes / scale, lower=True)
    return nnls(root.T, target, maxiter=50 * len(scale))[0] / scale
