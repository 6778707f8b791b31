"""How a table's cells become the features that parts read: small codes, and standardised numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.runtime.arrays import Flags, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.summaries.chosen import Chosen
from priorly.tables.block import Block
from priorly.tables.columns import as_words

UNKNOWN, GAP, FIRST = range(3)  # codes: no evidence, a gap that is evidence, and the first bin or level
CODES = 64  # the most that a number has, so that a set of them fits one integer


@kernel(lambda values, *_: 6 * values.size)
def _find_bins(values: Floats, edges: Floats, gap_codes: Ints, codes: Ints) -> None:
    for feature in range(values.shape[0]):
        own = edges[feature]
        for row in range(values.shape[1]):
            value, below = values[feature, row], np.uint64(0)
            for step in (32, 16, 8, 4, 2, 1):
                below += np.uint64(step * (own[below + np.uint64(step - 1)] < value))
            codes[feature, row] = FIRST + np.int64(below) if value == value else gap_codes[feature]


@dataclass(frozen=True)
class Scale(Chosen):
    """A number's value is (itself, clipped to `low` and `high`, less `centre`) / `spread`. A gap stands at `fill`."""

    low: Floats
    high: Floats
    centre: Floats
    spread: Floats
    fill: Floats  # the median's value, or NaN where a gap is no evidence

    def values(self, numbers: Floats) -> Floats:
        values = np.minimum(np.maximum(numbers, self.low[:, None]), self.high[:, None])
        values -= self.centre[:, None]
        values /= self.spread[:, None]
        np.copyto(values, self.fill[:, None], where=np.isnan(values))
        return values


@dataclass(frozen=True)
class Coding(Chosen):
    """Features are the numbers, then differences between two numbers' values, then the categories."""

    numbers: Ints  # columns
    scale: Scale
    differences: Ints  # each is (a, b, sign), for value a - sign x value b
    edges: Floats  # (numbers + differences) x CODES, padded with infinity. A bin includes its upper edge
    categories: Ints  # columns
    level_codes: list[Ints]  # for each category, by the schema's code. Common levels come first
    gap_codes: Ints  # for each feature, GAP if it had gaps in training, or else UNKNOWN

    @cached_property
    def sizes(self) -> Ints:
        """How many codes each feature has."""
        levels = np.array([len(own) - 1 for own in self.level_codes], np.int64)
        return FIRST + np.r_[np.isfinite(self.edges).sum(axis=1) + 1, levels]

    @cached_property
    def subjects(self) -> list[tuple[int, ...]]:
        """The columns behind each feature."""
        pairs = np.sort(self.numbers[self.differences[:, :2]]).tolist()
        return list(map(tuple, [*self.numbers[:, None].tolist(), *pairs, *self.categories[:, None].tolist()]))

    def read(self, block: Block) -> tuple[Ints, Floats]:
        """features x rows of codes, and numbers x rows of values, with NaN for the unknown."""
        numbers = np.ascontiguousarray(block.numbers(self.numbers)[0].T)
        values, codes = self.scale.values(numbers), np.empty((len(self.gap_codes), block.size), np.int32)
        if left_out := list(block.table.left_out):
            values[np.isin(self.numbers, left_out)] = np.nan
        if len(self.differences):
            numbers = np.vstack([numbers, differences_of(values, self.differences)])
        _find_bins(numbers, self.edges, self.gap_codes, codes)
        for at, levels in enumerate(block.codes(self.categories).T):
            own = self.level_codes[at].take(levels, out=codes[len(numbers) + at], mode="clip")
            if self.gap_codes[len(numbers) + at] == GAP:
                own[_gaps(block, int(self.categories[at]))] = GAP
        if left_out:
            codes[[not set(own).isdisjoint(left_out) for own in self.subjects]] = UNKNOWN
        return codes, values

    def is_safe(self) -> bool:
        binned = len(self.numbers) + len(self.differences)
        has_shapes = self.edges.shape == (binned, CODES) and self.gap_codes.shape == (binned + len(self.level_codes),)
        return (
            has_shapes
            and len(self.categories) == len(self.level_codes)
            and bool((self.edges[:, CODES - FIRST - 1 :] == np.inf).all())
            and not np.isneginf(self.edges).any()
            and not np.isnan(self.edges).any()
            and set(self.gap_codes.tolist()) <= {UNKNOWN, GAP}
            and all(0 <= own.min() <= own.max() <= len(own) for own in self.level_codes)
        )


def differences_of(values: Floats, differences: Ints) -> Floats:
    return values[differences[:, 0]] - differences[:, 2:] * values[differences[:, 1]]


def _gaps(block: Block, column: int) -> Flags:
    """Which cells are empty. A block's codes do not tell those from levels that were never seen."""
    cells = as_words(block.table.column(column)[block.rows])
    return np.array([value is None for value in cells.values], bool)[cells.codes]
