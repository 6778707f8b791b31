"""A block: a few thousand rows of a table, in the forms that kernels take."""

import sys

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.columns import as_text
from priorly.tables.counts import Counts, DenseCounts, SparseCounts
from priorly.tables.hashing import KeyIndex
from priorly.tables.levels import INFINITE, infinity_in
from priorly.tables.schema import Schema
from priorly.tables.table import Sparse, Table
from priorly.tables.tokens import Tokens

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
    _numbers_of: Ints | None = None  # the columns last asked for, which are often asked for again

    def __init__(self, table: Table, schema: Schema, index: KeyIndex | None, rows: slice) -> None:
        self.table, self.schema, self.index, self.rows = table, schema, index, rows
        self.size: int = rows.stop - rows.start

    def numbers(self, columns: Ints) -> tuple[Floats, bool]:
        """rows x columns with NaN for a gap, and whether there is one. The cells may be the user's own: never write."""
        if columns is not self._numbers_of:
            values = self.table.numbers(columns, self.rows)
            found = _inspect(values, self.largest)
            if found & TOO_LARGE:
                raise self._too_large(DenseCounts(values, len(columns)), columns)
            self._numbers, self._numbers_of = (values, bool(found & GAP)), columns
        return self._numbers

    def codes(self, columns: Ints) -> Ints:
        """rows x columns of level codes."""
        if self.index is None or not len(columns):
            return np.empty((self.size, 0), np.int32)
        categories = self.schema.categories
        codes = self.index.codes(self.table.keys(categories, self.rows))
        if self.index.has_negative_codes and codes.min() == INFINITE:
            raise infinity_in(self.schema.names[categories[codes.min(axis=0).argmin()]])
        return codes if len(columns) == len(categories) else codes.take(np.searchsorted(categories, columns), 1)

    def tokens(self, column: int) -> Tokens:
        """The words and symbols of a column of free text."""
        found = vars(self).setdefault("_tokens", {})
        if column not in found:
            found[column] = Tokens.of(as_text(self.table.column(column)[self.rows]).strings)
        return found[column]

    def counts(self, columns: Ints, negative_is_error_of: str = "") -> tuple[Counts, Counts | None]:
        """The cells with 0 for a gap, and ones at the gaps if there are any. A sparse table stays sparse."""
        counts: Counts
        if isinstance(self.table, Sparse) and len(columns) == self.table.n_columns:
            counts = SparseCounts.of(self.table.cells, self.rows)
        else:
            counts = DenseCounts(self.table.numbers(columns, self.rows), len(columns))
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
