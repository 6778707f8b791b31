"""A table of separate columns, of any types."""

from collections.abc import Callable, Container, Sequence
from threading import Lock
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Flags, Floats, Ints, Rows
from priorly.runtime.threads import in_order
from priorly.tables.columns import Column, Text, Words, as_column, as_keys, as_words
from priorly.tables.table import ROWS_WORTH_THREADS, Habits, Table, in_row_order
from priorly.tables.values import Name, Value, iso_days

WIDE = 128  # with more columns, a block's piece of each is too short to be worth a call
MOST_NUMBERS_AMONG_WORDS = 20

_stacking = Lock()


class Frame(Table):
    """Separate columns of any types. Each is read when first needed, so unused ones cost nothing."""

    def __init__(
        self, columns: Sequence[Any], names: Sequence[Name] | None, n_rows: int, habits: Habits = Table.habits
    ) -> None:
        self._columns, self.names, self.habits = list(columns), names, habits
        self.n_rows, self.n_columns = n_rows, len(columns)
        self._is_read = [False] * self.n_columns
        self._word_numbers: dict[int, Floats] = {}
        self._stacks: dict[tuple[type, bytes], Array] = {}

    def select(self, columns: Sequence[int]) -> Table:
        names = self.names and [self.names[position] for position in columns]
        return Frame([self._columns[position] for position in columns], names, self.n_rows, self.habits)

    def take(self, rows: Rows) -> Table:
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        return Frame([self.column(position)[rows] for position in range(self.n_columns)], self.names, n_rows)

    def column(self, position: int) -> Column:
        if not self._is_read[position]:
            self._columns[position] = as_column(self._columns[position])
            self._is_read[position] = True
        return self._columns[position]

    def _plain(self, position: int) -> Array | Words:
        column = self.column(position)
        if isinstance(column, Text):
            column = self._columns[position] = as_words(column)
        return column

    def load(self, n_jobs: int | None) -> None:
        if self.n_rows >= ROWS_WORTH_THREADS:
            list(in_order(self.column, [at for at in range(self.n_columns) if self._is_slow(at)], n_jobs))

    def _is_slow(self, position: int) -> bool:
        dtype = getattr(self._columns[position], "dtype", None)
        is_numeric = dtype.kind in "fiub" if isinstance(dtype, np.dtype) else str(dtype).startswith(("Float", "Int"))
        return not (self._is_read[position] or is_numeric)

    def stored(self, columns: Ints, rows: slice) -> Array:
        return self._side_by_side(self._numbers_in, np.float64, columns, rows)

    def keys(self, columns: Ints, rows: slice) -> Ints:
        return in_row_order(self._side_by_side(self._keys_in, np.int64, columns, rows))

    def _numbers_in(self, position: int, rows: slice) -> Array:
        column = self._plain(position)
        return self._numbers_of(position)[column.codes[rows]] if isinstance(column, Words) else column[rows]

    def _keys_in(self, position: int, rows: slice) -> Ints:
        column = self._plain(position)
        return column.codes[rows] if isinstance(column, Words) else as_keys(column[rows])

    def _side_by_side(self, read: Callable[[int, slice], Array], dtype: type, columns: Ints, rows: slice) -> Array:
        def stacked(rows: slice) -> Array:
            cells = np.empty((len(columns), rows.stop - rows.start), dtype)
            for target, position in zip(cells, columns.tolist(), strict=True):
                target[:] = read(position, rows)
            return cells.T

        if len(columns) <= WIDE:
            return stacked(rows)
        with _stacking:
            if (key := (dtype, columns.tobytes())) not in self._stacks:
                self._stacks[key] = stacked(slice(0, self.n_rows))
        return self._stacks[key][rows]

    def key_type(self, position: int) -> np.dtype[Any] | Words:
        column = self._plain(position)
        return column if isinstance(column, Words) else column.dtype

    def holds_categories(self, skip: Container[int] = ()) -> Flags:
        return np.array([at not in skip and self._is_category(at) for at in range(self.n_columns)], bool)

    def _is_category(self, position: int) -> bool:
        column = self._plain(position)
        if not isinstance(column, Words):
            return column.dtype == bool
        if column.declared:
            return True
        words = [value for value in column.values if isinstance(value, str | bool)]
        if words and all(iso_days(word) is not None for word in words):
            self.habits |= Habits(dates=frozenset([self.name(position)]))
            return False
        numbers = {value for value in column.values if type(value) in (int, float)}
        if words and len(numbers) > MOST_NUMBERS_AMONG_WORDS:
            raise ValueError(
                f"Column {self.name(position)!r} holds numbers and also {words[0]!r}. "
                "Replace the words with numbers or gaps, or make every cell a string."
            )
        return bool(words)

    def _numbers_of(self, position: int) -> Floats:
        if position not in self._word_numbers:
            values = self._columns[position].values
            self._word_numbers[position] = np.array([self._number(value, position) for value in values], float)
        return self._word_numbers[position]

    def _number(self, value: Value | None, position: int) -> float:
        try:
            return np.nan if value is None else float(value)
        except ValueError:
            if (days := iso_days(value)) is not None:
                return days
            raise WordAmongNumbers(f"Column {self.name(position)!r} must hold numbers, but has {value!r}.") from None


class WordAmongNumbers(ValueError):
    """A column that a model needs as numbers holds a word."""
