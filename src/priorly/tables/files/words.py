"""Cells as codes and values, with one spelling for each value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from priorly.runtime.arrays import Array, Ints
from priorly.tables.columns import as_column, as_words
from priorly.tables.files.header import tidy
from priorly.tables.hashing import factorize
from priorly.tables.values import Value, positions, spelling


@dataclass(frozen=True)
class Distinct:
    """Cell i is `values[codes[i]]`, which may be null."""

    codes: Ints
    values: pl.Series
    counts: Ints
    hashes: Array  # of the values

    @classmethod
    def of(cls, cells: pl.Series) -> "Distinct":
        hashes = cells.hash().to_numpy()
        codes, first = factorize(hashes.view(np.int64)[:, None])
        return cls(codes[:, 0], cells[pl.Series(first)], np.bincount(codes[:, 0]), hashes[first])

    @property
    def is_text(self) -> bool:
        return isinstance(self.values.dtype, pl.String)

    @cached_property
    def texts(self) -> list[str | None]:
        """The values as strings."""
        return (self.values if self.is_text else self.values.cast(pl.String)).to_list()

    @cached_property
    def listed(self) -> list[Value | None]:
        """The values as Python's own, tidied, with None for a blank."""
        if self.is_text:
            return [tidy(value or "") or None for value in self.texts]
        words = as_words(as_column(self.values))
        return [words.values[code] for code in words.codes]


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
        values = respelled(cells.listed, self._levels) if self._levels else cells.listed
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
