"""Joint tables of two features, in coarse bins."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, UNKNOWN, Coding
from priorly.likelihoods.auto.columns import add_pieces
from priorly.likelihoods.auto.part import FoldedPart, Subject, class_shares, log_ratio
from priorly.runtime.arrays import Array, Floats, Ints, ratio

STRENGTH = 4.0


@dataclass(frozen=True, kw_only=True)
class PairTables(FoldedPart):
    """Two terms a pair: what it says beyond its two features' product, and then all that it says."""

    pairs: Ints  # pairs x 2 features
    bins: Ints  # pairs x 2 x CODES: the bin of each short code. The unknown has bin 0
    side: int  # the most bins

    def _places(self, cells: Cells) -> Ints:
        """pairs x rows: where each row falls in the tables, laid end to end."""
        codes = cells.short_codes[self.pairs] + CODES * np.arange(self.pairs.size).reshape(-1, 2, 1)
        down, across = self.bins.take(codes).transpose(1, 0, 2)
        return (self.side * np.arange(len(self.pairs))[:, None] + down) * self.side + across

    def sums_of(self, cells: Cells) -> list[Floats]:
        size, weights = len(self.pairs) * self.side**2, np.tile(cells.weights, len(self.pairs))
        places = self._places(cells) + cells.labels.astype(np.int64) * size
        counts: Array = np.bincount(places.ravel(), weights, cells.n_classes * size)
        return [counts.reshape(cells.n_classes, len(self.pairs), self.side, self.side)]

    def _log_ratios(self, counts: Floats) -> Floats:
        """classes x 2 x pairs x bins x bins."""
        counts = np.maximum(counts, 0)
        shares, rows = class_shares(counts.sum(axis=(2, 3), keepdims=True)), counts.sum(axis=0)
        margins = counts.sum(axis=2, keepdims=True), counts.sum(axis=3, keepdims=True)
        product = sum(log_ratio(own, own.sum(axis=0) * shares, STRENGTH / 2) for own in margins)
        expected = shares * np.exp(product)
        beyond = log_ratio(counts, expected * ratio(rows, expected.sum(axis=0)), STRENGTH)
        logs = np.stack([beyond, beyond + product], axis=1)
        logs[..., UNKNOWN] = logs[..., UNKNOWN, :] = 0
        return logs

    def evidence(self, sums: list[Floats], cells: Cells) -> Array:
        logs = self._log_ratios(sums[0]).astype(np.float32)
        return logs.reshape(len(logs), 2, -1).take(self._places(cells), axis=2).reshape(len(logs), -1, cells.size)

    def weighted(self, weights: Floats) -> Self:
        kept = (weights := weights.reshape(2, -1)).any(axis=0)
        sums = [self.sums[0][:, kept]]
        return replace(self, pairs=self.pairs[kept], bins=self.bins[kept], sums=sums, weights=weights[:, kept])

    @cached_property
    def table(self) -> Floats:
        """classes x pairs x bins x bins of weighted evidence."""
        return (self._log_ratios(self.sums[0]) * self.weights[..., None, None]).sum(axis=1)

    def score(self, cells: Cells) -> Floats:
        return np.asarray(sum(self.table.reshape(len(self.table), -1).take(own, axis=1) for own in self._places(cells)))

    def subjects(self, coding: Coding) -> list[Subject]:
        return [tuple(sorted({*coding.subjects[first], *coding.subjects[second]})) for first, second in self.pairs]

    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        each, table = np.arange(len(self.pairs)), self.table.reshape(len(self.table), -1)
        add_pieces(self._places(cells).astype(np.int32), each, 0 * each, table, classes, places, out)
