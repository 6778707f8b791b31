"""Rows as the parts read them, and a sample of such rows in folds."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from priorly.likelihoods.auto.coding import CODES, FIRST, GAP, Coding
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.tables.block import Block
from priorly.tables.schema import Schema
from priorly.tables.table import Dense


@dataclass(frozen=True)
class Cells:
    """Rows run along the last axis. Those to be scored have no labels or weights."""

    block: Block
    codes: Ints  # features x rows
    values: Floats  # numbers x rows
    labels: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    weights: Floats = field(default_factory=lambda: np.empty(0))
    n_classes: int = 0

    @classmethod
    def of(cls, block: Block, coding: Coding) -> "Cells":
        return cls(block, *coding.read(block))

    @classmethod
    def knowing_only(cls, feature: int, own_codes: Ints, coding: Coding, schema: Schema) -> "Cells":
        """A row for each of a feature's codes. A number stands in the middle of its bin."""
        size, scale = len(own_codes), coding.scale
        codes, values = np.zeros((len(coding.sizes), size), np.int32), np.full((len(coding.numbers), size), np.nan)
        codes[feature] = own_codes
        if feature < len(values):
            edges = np.r_[-np.inf, coding.edges[feature]].clip(scale.low[feature], scale.high[feature])
            middles = (edges[own_codes - FIRST] + edges[own_codes - FIRST + 1]) / 2
            values[feature] = (middles - scale.centre[feature]) / scale.spread[feature]
            values[feature, own_codes == GAP] = scale.fill[feature]
        return cls(Block(Dense(np.empty((size, 0))), schema, None, slice(0, size)), codes, values)

    @property
    def size(self) -> int:
        return self.block.size

    @cached_property
    def short_codes(self) -> Array:
        """With the rarer levels of a large category as one."""
        return np.minimum(self.codes, CODES - 1).astype(np.uint8)

    def labelled(self, labels: Ints, weights: Floats, n_classes: int) -> "Cells":
        return replace(self, labels=labels.astype(np.int32), weights=weights, n_classes=n_classes)

    def span(self, start: int, stop: int) -> "Cells":
        block, first = self.block, self.block.rows.start
        block = Block(block.table, block.schema, block.index, slice(first + start, first + stop))
        codes, values = self.codes[:, start:stop].copy(), self.values[:, start:stop].copy()
        return Cells(block, codes, values, self.labels[start:stop], self.weights[start:stop], self.n_classes)


@dataclass(frozen=True)
class Sample:
    """Rows in order of their folds. The weights of terms are judged on the first folds; any other only teaches."""

    cells: Cells
    cuts: list[int]
    n_judged_folds: int

    @cached_property
    def folds(self) -> list[Cells]:
        return [self.cells.span(start, stop) for start, stop in pairwise(self.cuts)]

    @property
    def judged_folds(self) -> list[Cells]:
        return self.folds[: self.n_judged_folds]

    @property
    def n_judged(self) -> int:
        return self.cuts[self.n_judged_folds]
