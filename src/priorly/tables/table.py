"""Rows in memory: what every table can do, and tables that are one dense or sparse matrix."""

from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Flags, Floats, Ints, Rows
from priorly.tables.columns import Column, Words, as_keys
from priorly.tables.row_order import in_row_order
from priorly.tables.values import Name

BLOCK_CELLS = 1 << 19  # 4 MB of numbers: within the cache, yet long beside the Python around it
ROWS_WORTH_THREADS = 20_000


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
        cells = self.stored(columns, rows)
        return as_keys(in_row_order(cells, np.float64 if cells.dtype.kind == "f" else np.int64))

    def numbers(self, columns: Ints, rows: slice) -> Floats:
        """Some cells as float64 in row order, the one form that kernels take."""
        return in_row_order(self.stored(columns, rows))

    def holds_categories(self, skip: Container[int] = ()) -> Flags:
        """Which columns are categories unless the user says otherwise."""
        return np.full(self.n_columns, self.shared_type() == np.dtype(bool))

    def load(self, n_jobs: int | None) -> None:  # noqa: B027
        """Do now, on threads, any work that blocks would otherwise repeat."""

    def name(self, position: int) -> Name:
        return int(position) if self.names is None else self.names[position]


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
