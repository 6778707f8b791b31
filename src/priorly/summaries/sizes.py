"""How large each class is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick, ratio
from priorly.runtime.kernels import kernel
from priorly.tables.block import LabelledBlock


@kernel()
def _add_up(labels: Ints, weights: Floats, sums: Floats) -> None:
    for row in range(len(labels)):
        label, weight = np.uint64(labels[row]), weights[row]
        sums[0, label] += weight
        sums[1, label] += weight * weight
        sums[2, label] += weight != np.floor(weight)


@dataclass(frozen=True)
class Sizes:
    """By class: the sum of the weights, the sum of their squares, and how many are not whole numbers."""

    sums: Floats

    @classmethod
    def of(cls, block: LabelledBlock) -> "Sizes":
        def add_up() -> Sizes:
            sums = np.zeros((3, block.n_classes))
            _add_up(block.labels, block.weights, sums)
            return cls(sums)

        return block.once("sizes", add_up)

    def merge(self, other: "Sizes") -> "Sizes":
        return Sizes(self.sums + other.sums)

    def realign(self, classes: Ints) -> "Sizes":
        return Sizes(pick(self.sums, classes, 1))

    @property
    def weight(self) -> Floats:
        return self.sums[0]

    @property
    def shares(self) -> Floats:
        return self.weight / self.weight.sum()

    @cached_property
    def is_fractional(self) -> bool:
        return bool(self.sums[2].any())

    @cached_property
    def unit(self) -> Floats:
        """The weight that is worth one row in each class: 1, or by Kish's rule if any weight is fractional."""
        return ratio(self.sums[1], self.weight, 1.0) if self.is_fractional else np.ones(len(self.weight))

    @cached_property
    def effective(self) -> Floats:
        """The number of rows that each class is worth."""
        return self.weight / self.unit
