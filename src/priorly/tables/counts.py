"""A block of counts, dense or sparse, and the two products that count models need."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, aligned, bits_at_most, lesser, load, padded, prefetch, spread, store, total
from priorly.runtime.products import add_product

ROWS_AHEAD, ENTRIES_AHEAD = 4, 64  # how early to ask memory for what will be needed


@dataclass(frozen=True)
class Counts(ABC):
    """`values` holds the stored cells. Every other cell is 0."""

    values: Array
    width: int

    def holding(self, values: Array) -> Self:
        """The same cells with other values."""
        return replace(self, values=np.asarray(values, np.float64))

    def summed(self) -> "Counts":
        """With each cell stored once."""
        return self

    @abstractmethod
    def column_of(self, flat_position: int) -> int:
        """The column of an entry of `values`."""

    @abstractmethod
    def dense(self) -> Floats:
        """rows x columns."""

    @abstractmethod
    def add_product(self, table: Floats, out: Floats) -> None:
        """out += self @ table."""

    @abstractmethod
    def by_class(self, labels: Ints, weights: Floats, n_classes: int) -> Floats:
        """Weighted sums, classes x columns."""

    @abstractmethod
    def sums(self, labels: Ints, weights: Floats, n_classes: int) -> tuple[Floats, Floats]:
        """`by_class`, and each row's total."""


@kernel()
def _sum_dense(values: Floats, labels: Ints, weights: Floats, sums: Floats, lengths: Floats) -> None:
    """Each row's total is NaN if it has a negative count."""
    for row in range(values.shape[0]):
        own, least = spread(0.0), spread(0.0)
        for at in range(0, values.shape[1], LANES):
            cells = load(values, (row, at), values.shape[1] - at)
            own, least = own + cells, lesser(cells, least)
            store(sums, (labels[row], at), load(sums, (labels[row], at)) + cells * weights[row])
        lengths[row] = np.nan if bits_at_most(least, -5e-324) else total(own)


@dataclass(frozen=True)
class DenseCounts(Counts):
    def column_of(self, flat_position: int) -> int:
        return flat_position % self.width

    def dense(self) -> Floats:
        return self.values

    def add_product(self, table: Floats, out: Floats) -> None:
        add_product(self.values, np.ascontiguousarray(table), out)

    def by_class(self, labels: Ints, weights: Floats, n_classes: int) -> Floats:
        return self.sums(labels, weights, n_classes)[0]

    def sums(self, labels: Ints, weights: Floats, n_classes: int) -> tuple[Floats, Floats]:
        sums, lengths = aligned(n_classes, padded(self.width)), np.empty(len(labels))
        _sum_dense(np.ascontiguousarray(self.values), labels, weights, sums, lengths)
        return sums[:, : self.width].copy(), lengths


@kernel(lambda starts, columns, values, *_: len(values))
def _sum_sparse(
    starts: Ints, columns: Ints, values: Array, order: Ints, labels: Ints, weights: Floats, sums: Floats
) -> None:
    for place in range(len(order)):
        row, coming = order[place], order[min(place + ROWS_AHEAD, len(order) - 1)]
        for entry in range(starts[coming], starts[coming + 1], LANES):
            prefetch(values, (entry,))
            prefetch(columns, (entry,))
        label, weight = np.uint64(labels[row]), weights[row]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            sums[label, columns[entry]] += weight * values[entry]


@kernel(lambda starts, values, totals: len(values))
def _sum_rows(starts: Ints, values: Array, totals: Floats) -> None:
    for row in range(len(totals)):
        own = 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            own += values[entry]
        totals[row] = own


@kernel(lambda starts, columns, values, table, out: len(values) * table.shape[1])
def _multiply_sparse(starts: Ints, columns: Ints, values: Array, table: Floats, out: Floats) -> None:
    n_classes, last = table.shape[1], len(columns) - 1
    in_fours = n_classes - n_classes % (4 * LANES)  # many classes share one visit to an entry
    for row in range(len(out)):
        for k in range(0, in_fours, 4 * LANES):
            a = b = c = d = spread(0.0)
            for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                own, value = columns[place], float(values[place])
                a, b = a + load(table, (own, k)) * value, b + load(table, (own, k + LANES)) * value
                c, d = c + load(table, (own, k + 2 * LANES)) * value, d + load(table, (own, k + 3 * LANES)) * value
            for part, sums in enumerate((a, b, c, d)):
                store(out, (row, k + part * LANES), load(out, (row, k + part * LANES)) + sums)
        for k in range(in_fours, n_classes, LANES):
            sums = load(out, (row, k), n_classes - k)
            for entry in range(starts[row], starts[row + 1]):
                prefetch(table, (columns[np.uint64(min(entry + ENTRIES_AHEAD, last))], k))
                at = np.uint64(entry)
                sums += load(table, (columns[at], k), n_classes - k) * float(values[at])
            store(out, (row, k), sums, n_classes - k)


@kernel(lambda starts, columns, width: len(columns))
def _has_repeats(starts: Ints, columns: Ints, width: int) -> bool:
    """Whether a row stores a column twice. Most tables show at once that none does, by having each row in order."""
    falls = 0
    for entry in range(1, len(columns)):
        falls += columns[np.uint64(entry)] <= columns[np.uint64(entry - 1)]
    for row in range(len(starts) - 1):
        if 0 < starts[row] < starts[row + 1]:
            falls -= columns[starts[row]] <= columns[starts[row] - 1]
    if not falls:
        return False
    last_rows, repeats = np.zeros(width, np.uint32), False
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            repeats |= last_rows[columns[entry]] == row + 1
            last_rows[columns[entry]] = row + 1
    return repeats


@dataclass(frozen=True)
class SparseCounts(Counts):
    starts: Ints
    columns: Ints  # unsigned, which spares the kernels a test for negative indices

    @classmethod
    def of(cls, matrix: Any, rows: slice) -> "SparseCounts":
        """Some rows of a SciPy matrix in compressed rows, sharing its memory where the types allow."""
        starts = matrix.indptr[rows.start : rows.stop + 1].astype(np.int64)
        entries = slice(starts[0], starts[-1])
        values = matrix.data[entries]
        values = np.ascontiguousarray(values, np.int64 if values.dtype == np.int64 else np.float64)
        columns = np.ascontiguousarray(matrix.indices[entries], np.int32).view(np.uint32)
        return cls(values, matrix.shape[1], starts - starts[0], columns)

    def as_scipy(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns.view(np.int32), self.starts), (len(self.starts) - 1, self.width))

    def summed(self) -> "SparseCounts":
        if not _has_repeats(self.starts, self.columns, self.width):
            return self
        matrix = self.as_scipy().copy()
        matrix.sum_duplicates()
        return self.of(matrix, slice(0, matrix.shape[0]))

    def column_of(self, flat_position: int) -> int:
        return int(self.columns[flat_position])

    def dense(self) -> Floats:
        return self.as_scipy().toarray().astype(np.float64, copy=False)

    def add_product(self, table: Floats, out: Floats) -> None:
        _multiply_sparse(self.starts, self.columns, self.values, np.ascontiguousarray(table), out)

    def by_class(self, labels: Ints, weights: Floats, n_classes: int) -> Floats:
        sums = np.zeros((n_classes, self.width))
        order = np.argsort(labels.astype(np.uint16), kind="stable")  # one class's sums stay in the cache
        _sum_sparse(self.starts, self.columns, self.values, order, labels, weights, sums)
        return sums

    def sums(self, labels: Ints, weights: Floats, n_classes: int) -> tuple[Floats, Floats]:
        totals = np.empty(len(self.starts) - 1)
        _sum_rows(self.starts, self.values, totals)
        return self.by_class(labels, weights, n_classes), totals
