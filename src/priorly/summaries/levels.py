"""How often each level of each category occurs in each class."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick
from priorly.runtime.kernels import kernel
from priorly.summaries.base import Alignment, Layout, Summary


@kernel()
def _count(codes: Ints, offsets: Ints, labels: Ints, weights: Floats, counts: Floats) -> None:
    for row in range(codes.shape[0]):
        own, weight = counts[labels[row]], weights[row]
        for column in range(codes.shape[1]):
            own[np.uint64(offsets[column] + codes[row, column])] += weight


@dataclass(frozen=True)
class LevelCounts(Summary):
    """classes x slots. Each column's first slot holds its gaps."""

    counts: Floats

    @classmethod
    def of(cls, codes: Ints, offsets: Ints, labels: Ints, weights: Floats, n_classes: int) -> "LevelCounts":
        counts = np.zeros((n_classes, offsets[-1]))
        _count(codes, offsets, labels, weights, counts)
        return cls(counts)

    def merge(self, other: "LevelCounts") -> "LevelCounts":
        return LevelCounts(self.counts + other.counts)

    def realign(self, alignment: Alignment) -> "LevelCounts":
        return LevelCounts(pick(pick(self.counts, alignment.classes), alignment.slots, 1))

    def known_by_class(self, offsets: Ints) -> Floats:
        """classes x columns."""
        counts = self.counts.copy()
        counts[:, offsets[:-1]] = 0
        return np.add.reduceat(counts, offsets[:-1], axis=1)

    def known(self, layout: Layout) -> Floats:
        return self.known_by_class(layout.offsets).sum(axis=0)

    def fits(self, layout: Layout) -> bool:
        return self.counts.shape == (layout.n_classes, layout.n_slots)
