"""A table for each feature on its own: naive Bayes, but for the weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import FIRST, GAP, UNKNOWN, Coding
from priorly.likelihoods.auto.part import FoldedPart, Subject, class_shares, log_ratio
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel

WIDTHS = 0.05, 0.2, 0.7  # of the smoothing between bins, in normal scores
STRENGTHS = 0.5, 2.0, 4.0  # of the smoothing towards the prior that goes with each, in rows


@kernel()
def _count(codes: Ints, starts: Ints, labels: Ints, weights: Floats, counts: Floats) -> None:
    for feature in range(codes.shape[0]):
        for row in range(codes.shape[1]):
            counts[np.uint64(labels[row]), np.uint64(starts[feature] + codes[feature, row])] += weights[row]


@kernel(lambda codes, starts, features, table, out: len(features) * out.size)
def _add_looked_up(codes: Ints, starts: Ints, features: Ints, table: Floats, out: Floats) -> None:
    for feature in features:
        for k in range(out.shape[0]):
            for row in range(out.shape[1]):
                out[k, row] += table[k, np.uint64(starts[feature] + codes[feature, row])]


@kernel(lambda codes, features, starts, table, classes, *_: len(features) * classes.size)
def add_pieces(
    codes: Ints, features: Ints, starts: Ints, table: Floats, classes: Ints, places: Ints, out: Floats
) -> None:
    """`Part.split`, for a table of classes x slots in which each feature's codes have a start."""
    for at in range(len(features)):
        own, start = codes[features[at]], starts[at]
        for side in range(classes.shape[0]):
            piece = out[places[at], side]
            for row in range(classes.shape[1]):
                piece[row] += table[np.uint64(classes[side, row]), np.uint64(start + own[row])]


def slot_starts(coding: Coding) -> Ints:
    """Lay the codes of all features end to end. Every binned feature gets as many slots as the largest."""
    sizes, binned = coding.sizes.copy(), len(coding.edges)
    sizes[:binned] = sizes[:binned].max(initial=0)
    return np.r_[0, sizes.cumsum()]


def count_codes(cells: Cells, starts: Ints) -> Floats:
    """classes x slots."""
    counts = np.zeros((cells.n_classes, starts[-1]))
    _count(cells.codes, starts, cells.labels, cells.weights, counts)
    return counts


@dataclass(frozen=True, kw_only=True)
class ColumnTables(FoldedPart):
    """At each smoothing, one term for the `usable` features together, so that many weak ones can share a weight.

    The other terms are a feature each, at one smoothing.
    """

    starts: Ints
    scores: Floats  # binned features x slots: each bin's normal score
    usable: Ints
    singles: Ints  # each is (smoothing, feature)
    offsets: Floats  # classes x features: what a feature adds just by being known

    def sums_of(self, cells: Cells) -> list[Floats]:
        return [count_codes(cells, self.starts)]

    @cached_property
    def _smoothers(self) -> Array:
        """features x slots x (widths x slots). A gap has no neighbours."""
        scores, size = self.scores.astype(np.float32), self.scores.shape[1]
        steps = (scores[:, :, None] - scores[:, None])[:, :, None] / np.array(WIDTHS, np.float32)[:, None]
        near = np.exp(np.maximum(-0.5 * steps * steps, -30, out=steps), out=steps)
        near[:, :FIRST] = near[..., :FIRST] = 0
        near[:, GAP : GAP + 1, :, GAP : GAP + 1] = 1
        return near.reshape(len(scores), size, len(WIDTHS) * size)

    def _log_ratios(self, counts: Floats) -> Floats:
        """classes x smoothings x slots."""
        n_classes, (binned, size) = len(counts), self.scores.shape
        counts = np.maximum(counts, 0)
        shares = class_shares(counts[:, : self.starts[1]].sum(axis=1))
        smooth = np.repeat(counts[:, None], len(WIDTHS), axis=1)
        bins = counts[:, : binned * size].reshape(n_classes, binned, size).transpose(1, 0, 2)
        scale = max(bins.max(initial=0), 1)  # into the range of single precision
        near = ((bins / scale).astype(np.float32) @ self._smoothers).transpose(1, 0, 2).astype(float) * scale
        by_width = near.reshape(n_classes, binned, len(WIDTHS), size).transpose(0, 2, 1, 3)
        smooth[..., : binned * size] = by_width.reshape(n_classes, len(WIDTHS), -1)
        logs = log_ratio(smooth, smooth.sum(axis=0) * shares[:, None, None], np.array(STRENGTHS)[:, None])
        logs[..., self.starts[:-1] + UNKNOWN] = 0
        return logs

    def evidence(self, sums: list[Floats], cells: Cells) -> Array:
        logs, (smoothings, features) = self._log_ratios(sums[0]), self.singles.T
        together = np.zeros((len(logs) * len(WIDTHS), cells.size))
        _add_looked_up(cells.codes, self.starts, self.usable, logs.reshape(len(together), -1), together)
        slots = cells.codes[features] + (smoothings * self.starts[-1] + self.starts[features])[:, None]
        alone = logs.astype(np.float32).reshape(len(logs), -1).take(slots, axis=1)
        return np.concatenate([together.reshape(len(logs), len(WIDTHS), -1), alone], axis=1, dtype=np.float32)

    @cached_property
    def feature_weights(self) -> Floats:
        """smoothings x features."""
        weights = np.zeros((len(WIDTHS), len(self.starts) - 1))
        weights[:, self.usable] = self.weights[: len(WIDTHS), None]
        weights[tuple(self.singles.T)] += self.weights[len(WIDTHS) :]
        return weights

    @cached_property
    def table(self) -> Floats:
        """classes x slots of weighted evidence."""
        sizes = np.diff(self.starts)
        table = (self._log_ratios(self.sums[0]) * np.repeat(self.feature_weights, sizes, axis=1)).sum(axis=1)
        table += np.repeat(self.offsets, sizes, axis=1)
        table[:, self.starts[:-1] + UNKNOWN] = 0
        vars(self).pop("_smoothers")  # far larger than the table
        return table

    @cached_property
    def features(self) -> Ints:
        """Those that give any evidence."""
        return np.flatnonzero(self.feature_weights.any(axis=0) | self.offsets.any(axis=0))

    def score(self, cells: Cells) -> Floats:
        out = np.zeros((len(self.table), cells.size))
        _add_looked_up(cells.codes, self.starts, self.features, self.table, out)
        return out

    def subjects(self, coding: Coding) -> list[Subject]:
        return [coding.subjects[feature] for feature in self.features]

    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        add_pieces(cells.codes, self.features, self.starts[self.features], self.table, classes, places, out)

    def is_safe(self, coding: Coding, n_classes: int) -> bool:
        return np.array_equal(self.starts, slot_starts(coding)) and self.table.shape == (n_classes, self.starts[-1])
