"""A table of separate columns, of any types."""

from collections.abc import Callable, Container, Sequence
from threading import Lock
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Flags, Ints, Rows
from priorly.runtime.threads import in_order
from priorly.tables.columns import Column, Text, Words, as_column, as_keys, as_words, library_of
from priorly.tables.row_order import Strips
from priorly.tables.table import ROWS_WORTH_THREADS, Habits, Table
from priorly.tables.values import Name, Value, iso_days

ROWS_WORTH_JOINING = 200_000  # on threads, from a column's pieces
MOST_NUMBERS_AMONG_WORDS = 20


class Frame(Table):
    """Separate columns of any types. Each is read when first needed, so unused ones cost nothing."""

    def __init__(
        self, columns: Sequence[Any], names: Sequence[Name] | None, n_rows: int, habits: Habits = Table.habits
    ) -> None:
        self._columns, self.names, self.habits = list(columns), names, habits
        self.n_rows, self.n_columns = n_rows, len(columns)
        self._is_read = [False] * self.n_columns
        self._strips: dict[tuple[str, bytes], Strips] = {}
        self._finding_strips = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self._columns, self.names, self.n_rows, self.habits)  # addresses mean nothing elsewhere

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
        dtype = getattr(column := self._columns[position], "dtype", None)
        if isinstance(dtype, np.dtype):
            return not (self._is_read[position] or dtype.kind in "fiub")
        if library_of(column) == "polars" and type(dtype).__name__.startswith(("Float", "Int")):
            return self.n_rows >= ROWS_WORTH_JOINING and column.n_chunks() > 1
        return not self._is_read[position]

    def stored(self, columns: Ints, rows: slice) -> Array:
        return self._in_strips(self._numbers_in, columns).rows(rows)

    def keys(self, columns: Ints, rows: slice) -> Ints:
        return self._in_strips(self._keys_in, columns).rows(rows, np.int64)

    def _numbers_in(self, position: int) -> Array:
        column = self._plain(position)
        if not isinstance(column, Words):
            return column
        return np.array([self._number(value, position) for value in column.values], float)[column.codes]

    def _keys_in(self, position: int) -> Ints:
        column = self._plain(position)
        return column.codes if isinstance(column, Words) else as_keys(column) if column.dtype.kind == "f" else column

    def _in_strips(self, read: Callable[[int], Array], columns: Ints) -> Strips:
        key = read.__name__, columns.tobytes()
        with self._finding_strips:
            if key not in self._strips:
                self._strips[key] = Strips.of(list(map(read, columns.tolist())), self.n_rows)
        return self._strips[key]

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

    def _number(self, value: Value | None, position: int) -> float:
        try:
            return np.nan if value is None else float(value)
        except ValueError:
            if (days := iso_days(value)) is not None:
                return days
            raise WordAmongNumbers(f"Column {self.name(position)!r} must hold numbers, but has {value!r}.") from None


class WordAmongNumbers(ValueError):
    """A column that a model needs as numbers holds a word."""
