"""Cells as codes and values, with one spelling for each value."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from priorly.runtime.arrays import Ints
from priorly.tables.columns import Words, as_column
from priorly.tables.files.header import tidy
from priorly.tables.values import Value, positions, spelling

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Distinct:
    """Cell i is `values[codes[i]]`; a code past the end is a gap."""

    codes: Ints
    values: pl.Series
    counts: Ints

    def listed(self) -> list[Value | None]:
        """The values as Python's own, tidied, with None for a blank."""
        if self.values.dtype == pl.String:
            return [tidy(value) or None for value in self.values.to_list()]
        column = as_column(self.values)
        return [column.values[code] for code in column.codes] if isinstance(column, Words) else column.tolist()


def coded(text: pl.Expr) -> pl.Expr:
    """Categories of their own keep the codes small, and are freed with the block."""
    return text.cast(pl.Categorical(pl.Categories.random()))


def distinct(cells: pl.Series, categorical: pl.Series | None = None) -> Distinct:
    """The distinct values of any flat column. `categorical` is the column after `coded`, if that is at hand."""
    if cells.dtype == pl.String:
        if categorical is None:
            categorical = cells.to_frame().select(coded(pl.first())).to_series()
        assert isinstance(categorical.dtype, pl.Categorical)
        values, codes = categorical.dtype.categories.to_series(), categorical.to_physical()
    else:
        cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
        values, codes = cells.drop_nulls().unique().sort(), cells.rank("dense") - 1
    array = (codes.fill_null(len(values)) if codes.has_nulls() else codes).to_numpy().view(np.int32)
    return Distinct(array, values, np.bincount(array, minlength=len(values))[: len(values)])


def respelled(values: list[Value | None], levels: Sequence[Value]) -> list[Value | None]:
    """The values, in the spelling of a model's levels where they have one."""
    return [levels[at] if at >= 0 else value for value, at in zip(values, positions(values, levels), strict=True)]


class Vocabulary:
    """Gives all spellings of a value as the commonest, which is known for certain only after the last row."""

    def __init__(self, levels: Sequence[Value] = ()) -> None:
        self._levels, self._known = levels, set(levels)
        self._counts: Counter[Value] = Counter()
        self._chosen: dict[str, Value] = {}

    def __len__(self) -> int:
        return len(self._chosen)

    def spell(self, cells: Distinct) -> list[Value | None]:
        values = respelled(cells.listed(), self._levels) if self._levels else cells.listed()
        new = []
        for value, count in zip(values, cells.counts.tolist(), strict=True):
            if value is not None and value not in self._known:
                if value not in self._counts:
                    new.append(value)
                self._counts[value] += count
        for value in sorted(new, key=self._rank):
            self._chosen.setdefault(spelling(value), value)
        return [value if value is None or value in self._known else self._chosen[spelling(value)] for value in values]

    def revise(self) -> bool:
        """End a pass. Returns whether any value was given in a spelling that is not its commonest."""
        before = self._chosen
        if len(self._counts) > len(before):
            self._chosen = {spelling(value): value for value in sorted(self._counts, key=self._rank, reverse=True)}
        self._counts = Counter()
        return self._chosen != before

    def _rank(self, value: Value) -> tuple[int, str, bool]:
        return -self._counts[value], str(value).swapcase(), isinstance(value, str)
