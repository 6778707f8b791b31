"""The rows themselves, and the distinct ones among them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints, pick
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.grid import EXACT, finest_step, snapped
from priorly.tables.block import LabelledBlock
from priorly.tables.columns import as_keys
from priorly.tables.hashing import factorize, factorize_rows, row_hashes

MOST_VALUES_IN_CELLS = 1024


@dataclass(frozen=True)
class KeptRows(Summary):
    """Every row that has weight."""

    numbers: Floats
    codes: Ints
    labels: Ints
    weights: Floats

    @classmethod
    def of(cls, block: LabelledBlock, columns: Ints) -> "KeptRows":
        numbers, categories = block.schema.split(columns)
        fields: tuple[Array, ...] = block.numbers(numbers)[0], block.codes(categories), block.labels, block.weights
        has_weight = block.weights > 0
        keeps_all = has_weight.all()
        return KeptRows(*(own.copy() if keeps_all else own.compress(has_weight, axis=0) for own in fields))

    def merge(self, other: Self) -> Self:
        names = "numbers", "codes", "labels", "weights"
        return replace(self, **{name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in names})

    def realign(self, alignment: Alignment) -> Self:
        codes = pick(self.codes, alignment.categories, 1)
        for column, old_codes in enumerate(alignment.codes):
            codes[:, column] = _inverse(old_codes)[codes[:, column]]
        numbers = pick(self.numbers, alignment.numbers, 1, np.nan)
        return replace(self, numbers=numbers, codes=codes, labels=_inverse(alignment.classes)[self.labels])

    def known(self, layout: Layout) -> Floats:
        return self.weights @ np.hstack([~np.isnan(self.numbers), self.codes > 0])

    def fits(self, layout: Layout) -> bool:
        n = len(self.weights)
        shapes = self.numbers.shape, self.codes.shape, self.labels.shape, self.weights.shape
        return (
            shapes == ((n, layout.n_numbers), (n, layout.n_categories), (n,), (n,))
            and self.codes.dtype == self.labels.dtype == np.int32
            and bool(((self.labels >= 0) & (self.labels < layout.n_classes)).all())
            and bool(((self.codes >= 0) & (self.codes < np.diff(layout.offsets))).all())
        )


def _inverse(old_of_new: Ints) -> Ints:
    new_of_old = np.zeros(max(old_of_new.max(initial=0), 0) + 1, np.int32)
    new_of_old[old_of_new[old_of_new >= 0]] = np.flatnonzero(old_of_new >= 0)
    return new_of_old


@dataclass(frozen=True)
class Cells(KeptRows):
    """Equal rows of one class added together, with each number column on a grid of its own step."""

    steps: Floats

    @classmethod
    def of(cls, block: LabelledBlock, columns: Ints) -> "Cells":
        rows = KeptRows.of(block, columns)
        return cls._compact(rows, np.full(rows.numbers.shape[1], EXACT))

    @classmethod
    def _compact(cls, rows: KeptRows, least_steps: Floats) -> "Cells":
        numbers, steps, keys = rows.numbers, least_steps.copy(), as_keys(rows.numbers)
        n_values = np.bincount(factorize(keys)[1] % max(len(steps), 1), minlength=len(steps))
        if len(coarse := np.flatnonzero((n_values > MOST_VALUES_IN_CELLS) | (steps != EXACT))):
            numbers = numbers.copy()
            for column in coarse:
                steps[column] = finest_step(numbers[:, column], steps[column], MOST_VALUES_IN_CELLS)
                numbers[:, column] = snapped(numbers[:, column], steps[column])
            keys = as_keys(numbers)
        cell, first = factorize_rows(keys, row_hashes(rows.codes, row_hashes(rows.labels[:, None])))
        weights = np.bincount(cell, rows.weights, len(first)).astype(np.float64)
        return cls(numbers.take(first, 0), rows.codes.take(first, 0), rows.labels[first], weights, steps)

    def merge(self, other: "Cells") -> "Cells":
        return self._compact(super().merge(other), np.maximum(self.steps, other.steps))

    def realign(self, alignment: Alignment) -> "Cells":
        return replace(super().realign(alignment), steps=pick(self.steps, alignment.numbers))

    def fits(self, layout: Layout) -> bool:
        return super().fits(layout) and self.steps.shape == (layout.n_numbers,)
