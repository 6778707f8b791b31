"""A block: a few thousand rows of a table, in the forms that kernels take."""

import sys
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.columns import as_text
from priorly.tables.counts import Counts, DenseCounts, SparseCounts
from priorly.tables.hashing import KeyIndex
from priorly.tables.levels import INFINITE, infinity_in, level_index
from priorly.tables.schema import Schema
from priorly.tables.table import Sparse, Table
from priorly.tables.tokens import Tokens

T = TypeVar("T")

GAP, TOO_LARGE, NEGATIVE = 1, 2, 4


@kernel()
def _inspect(values: Array, largest: float) -> int:
    gap = too_large = negative = False
    for value in values.flat:
        gap |= value != value
        too_large |= abs(value) > largest
        negative |= value < 0
    return GAP * gap + TOO_LARGE * too_large + NEGATIVE * negative


class Block:
    """Consecutive rows of a table that conforms to the schema."""

    largest = sys.float_info.max

    def __init__(self, table: Table, schema: Schema, index: KeyIndex | None, rows: slice) -> None:
        self.table, self.schema, self.index, self.rows = table, schema, index, rows
        self.size: int = rows.stop - rows.start
        self._kept: dict[Hashable, Any] = {}

    @staticmethod
    def whole(table: Table, schema: Schema) -> "Block":
        return Block(table, schema, level_index(table, schema), slice(0, table.n_rows))

    def take(self, rows: Ints) -> "Block":
        """Some of its rows."""
        return Block(self.table.take(self.rows.start + rows), self.schema, self.index, slice(0, len(rows)))

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """What the work gives, which is kept for whoever asks next. So never write to it."""
        if key not in self._kept:
            self._kept[key] = work()
        return self._kept[key]

    def cells(self, columns: Ints) -> Floats:
        """rows x columns of numbers, unchecked. They may be the user's own."""
        return self.once(("cells", columns.tobytes()), lambda: self.table.numbers(columns, self.rows))

    def numbers(self, columns: Ints) -> tuple[Floats, bool]:
        """rows x columns with NaN for a gap, and whether there is one."""
        values = self.cells(columns)
        found = self.once(id(values), lambda: _inspect(values, self.largest))
        if found & TOO_LARGE:
            raise self._too_large(DenseCounts(values, len(columns)), columns)
        return values, bool(found & GAP)

    def vouch_for(self, columns: Ints, results: Floats) -> bool:
        """Whether results that any gap or infinity in these columns would spoil are finite. That spares a look."""
        is_finite = not _inspect(results, self.largest) & (GAP | TOO_LARGE)
        if is_finite:
            self._kept[id(self.cells(columns))] = 0
        return is_finite

    def codes(self, columns: Ints) -> Ints:
        """rows x columns of level codes."""
        if not len(columns):
            return np.empty((self.size, 0), np.int32)
        codes, categories = self.once("codes", self._all_codes), self.schema.categories
        return codes if len(columns) == len(categories) else codes.take(np.searchsorted(categories, columns), 1)

    def _all_codes(self) -> Ints:
        assert self.index is not None
        categories = self.schema.categories
        codes = self.index.codes(self.table.keys(categories, self.rows))
        if self.index.has_negative_codes and codes.min() == INFINITE:
            raise infinity_in(self.schema.names[categories[codes.min(axis=0).argmin()]])
        return codes

    def tokens(self, column: int) -> Tokens:
        """The words and symbols of a column of free text."""
        return self.once(("tokens", column), lambda: Tokens.of(as_text(self.table.column(column)[self.rows]).strings))

    def counts(self, columns: Ints, negative_is_error_of: str = "") -> tuple[Counts, Counts | None]:
        """The cells with 0 for a gap, and ones at the gaps if there are any. A sparse table stays sparse."""
        counts: Counts
        if isinstance(self.table, Sparse) and len(columns) == self.table.n_columns:
            counts = SparseCounts.of(self.table.cells, self.rows)
        else:
            counts = DenseCounts(self.cells(columns), len(columns))
        found = _inspect(counts.values, self.largest)
        if found or not negative_is_error_of:  # only plain counts can be added up entry by entry
            counts = counts.summed()
        if found & TOO_LARGE:
            raise self._too_large(counts, columns)
        if found & NEGATIVE and negative_is_error_of and (negative := counts.values < 0).any():
            name = self.schema.names[columns[counts.column_of(int(negative.argmax()))]]
            raise ValueError(
                f"Negative values in data passed to {negative_is_error_of} (input X): column {name!r} has "
                f"{counts.values[negative][0]:g}, and a count cannot be negative. For measurements, use GaussianNB."
            )
        if not found & GAP:
            return counts, None
        gaps = np.isnan(counts.values)
        return counts.holding(np.where(gaps, 0.0, counts.values)), counts.holding(gaps)

    def _too_large(self, cells: Counts, columns: Ints) -> ValueError:
        position = int((np.abs(cells.values) > self.largest).argmax())
        name, value = self.schema.names[columns[cells.column_of(position)]], cells.values.flat[position]
        if np.isinf(value):
            return infinity_in(name)
        return ValueError(
            f"Column {name!r} contains {value:g}, beyond the limit of {self.largest:g}. Use a larger unit."
        )


class LabelledBlock(Block):
    """A block to learn from. A row of weight 0 leaves no trace in any summary."""

    largest = 1e150  # so that sums of squares stay finite
    labels: Ints
    weights: Floats
    classes: Array
    n_classes: int
