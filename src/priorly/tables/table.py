"""Rows in memory: a dense matrix, a sparse matrix, or a frame of separate columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Flags, Floats, Ints, Rows
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, turn
from priorly.runtime.threads import in_order
from priorly.tables.columns import Column, Text, Words, as_column, as_keys, as_words
from priorly.tables.values import Name, Value, iso_days

BLOCK_CELLS = 1 << 19  # 4 MB of numbers: within the cache, yet long beside the Python around it
ROWS_WORTH_THREADS = 20_000
RUN = 512  # rows read from each column at a time, so that reading ahead pays
WIDE = 128  # with more columns, a block's piece of each is too short to be worth a call
MOST_NUMBERS_AMONG_WORDS = 20

_stacking = Lock()


@dataclass(frozen=True)
class Habits:
    """How some columns of numbers were written, so that other files can be read the same way."""

    dates: frozenset[Name] = frozenset()
    wordy: frozenset[Name] = frozenset()  # the user said that a word there is a gap

    def __or__(self, other: "Habits") -> "Habits":
        return Habits(self.dates | other.dates, self.wordy | other.wordy)


class Table(ABC):
    """Methods that take `columns` take their positions in rising order."""

    names: Sequence[Name] | None  # None where columns are known by position alone
    n_rows: int
    n_columns: int
    habits = Habits()
    left_out: Sequence[int] = ()  # columns that a single row does not mention, as opposed to its gaps

    @abstractmethod
    def select(self, columns: Sequence[int]) -> "Table":
        """These columns, in any order."""

    @abstractmethod
    def take(self, rows: Rows) -> "Table":
        """These rows."""

    @abstractmethod
    def column(self, position: int) -> Column:
        """One whole column."""

    @abstractmethod
    def stored(self, columns: Ints, rows: slice) -> Array:
        """Some cells as numbers, in whichever type and memory order costs least."""

    @abstractmethod
    def key_type(self, position: int) -> np.dtype[Any] | Words:
        """What a column's keys stand for: numbers of this type, or these words."""

    def shared_type(self) -> np.dtype[Any] | None:
        """The type of every cell, for a matrix."""
        return None

    def keys(self, columns: Ints, rows: slice) -> Ints:
        """Integers that are equal, within a column, for equal cells."""
        return as_keys(in_row_order(self.stored(columns, rows)))

    def numbers(self, columns: Ints, rows: slice) -> Floats:
        """Some cells as float64 in row order, the one form that kernels take."""
        return in_row_order(self.stored(columns, rows).astype(np.float64, copy=False))

    def holds_categories(self, skip: Container[int] = ()) -> Flags:
        """Which columns are categories unless the user says otherwise."""
        return np.full(self.n_columns, self.shared_type() == np.dtype(bool))

    def load(self, n_jobs: int | None) -> None:  # noqa: B027
        """Do now, on threads, any work that blocks would otherwise repeat."""

    def name(self, position: int) -> Name:
        return int(position) if self.names is None else self.names[position]


@kernel()
def _transpose(columns: Floats, rows: Floats) -> None:
    width, length = columns.shape
    for run in range(0, length, RUN):
        for column in range(0, width, LANES):
            for row in range(run, min(run + RUN, length), LANES):
                turn(columns, (column, row), width - column, length - row, rows, (row, column))


def in_row_order(cells: Array) -> Array:
    if cells.flags.c_contiguous or cells.strides[0] != 8 or cells.itemsize != 8:
        return np.ascontiguousarray(cells)
    ordered = np.empty(cells.shape, cells.dtype)
    _transpose(cells.T.view(np.float64), ordered.view(np.float64))  # only bits are moved, whatever they stand for
    return ordered


class Matrix(Table):
    """Cells of one numeric type, in one object."""

    def __init__(self, cells: Any, names: Sequence[Name] | None = None) -> None:
        self.cells, self.names = cells, names
        self.n_rows, self.n_columns = cells.shape

    def select(self, columns: Sequence[int]) -> Table:
        return type(self)(self.cells[:, columns], self.names and [self.names[position] for position in columns])

    def key_type(self, position: int) -> np.dtype[Any]:
        return self.cells.dtype

    def shared_type(self) -> np.dtype[Any]:
        return self.cells.dtype

    def picked(self, rows: slice, columns: Ints) -> Array:
        """The cells of these rows, given any number of runs of a column for each."""
        cells, places = self.cells[rows], np.arange(columns.shape[1])
        if isinstance(cells, np.ndarray) and cells.flags.c_contiguous:
            return cells.ravel().take(columns + places * self.n_columns)
        return np.asarray(cells[np.tile(places, len(columns)), columns.ravel()]).reshape(columns.shape)


class Dense(Matrix):
    """A NumPy matrix in any memory order."""

    @property
    def is_ready(self) -> bool:
        """Whether kernels can take the cells as they are."""
        return self.cells.dtype == np.float64 and self.cells.flags.c_contiguous

    def take(self, rows: Rows) -> Table:
        in_rows = self.cells.flags.c_contiguous and not isinstance(rows, slice)
        return Dense(self.cells.take(rows, 0) if in_rows else self.cells[rows], self.names)

    def column(self, position: int) -> Column:
        return self.cells[:, position]

    def stored(self, columns: Ints, rows: slice) -> Array:
        return self.cells[rows] if len(columns) == self.n_columns else self.cells[rows][:, columns]


class Sparse(Matrix):
    """A SciPy matrix in compressed rows."""

    def take(self, rows: Rows) -> Table:
        return Sparse(self.cells[rows], self.names)

    def column(self, position: int) -> Column:
        return self.cells[:, [position]].toarray()[:, 0]

    def stored(self, columns: Ints, rows: slice) -> Array:
        cells = self.cells[rows]
        return (cells if len(columns) == self.n_columns else cells[:, columns]).toarray()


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
