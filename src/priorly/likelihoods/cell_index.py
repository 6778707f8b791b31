"""Distinct rows of codes with their class and weight, to be searched with any of the columns left open."""

from functools import cached_property

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import helper, kernel
from priorly.tables.hashing import factorize_rows, row_hashes

END = -1


@kernel(lambda hashes, *_: len(hashes))
def _chain(hashes: Ints, heads: Ints, following: Ints) -> None:
    for cell in range(len(hashes)):
        bucket = np.uint64(hashes[cell] & (len(heads) - 1))
        following[cell], heads[bucket] = heads[bucket], cell


@kernel(lambda asked, *_: 4 * len(asked))
def _add_equals(
    asked: Ints, hashes: Ints, heads: Ints, following: Ints, labels: Ints, weights: Floats, out: Floats
) -> None:
    cells = heads[asked & (len(heads) - 1)]  # in a loop of its own, so that many wait for memory at once
    for row in range(len(asked)):
        cell = cells[row]
        while cell != END:
            out[row, labels[cell]] += weights[cell] * (hashes[cell] == asked[row])
            cell = following[cell]


@helper
def _first_above(column: Ints, code: int, start: int, stop: int) -> int:
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if column[middle] <= code else (start, middle)
    return start


@kernel(lambda queries, columns, *_: len(queries) * min(columns.size, 2000))
def _add_matches(queries: Ints, columns: Ints, labels: Ints, weights: Floats, out: Floats) -> None:
    """The cells are sorted, so each column narrows a range of them. Code 0 in a query matches anything."""
    width = queries.shape[1]
    stack = np.empty((width + 2, 3), np.int64)
    for row in range(len(queries)):
        query, last = queries[row], width
        while last and not query[last - 1]:
            last -= 1
        stack[0, 0], stack[0, 1], stack[0, 2], height = 0, 0, len(labels), 1
        while height:
            height -= 1
            depth, start, stop = stack[height, 0], stack[height, 1], stack[height, 2]
            while depth < last and start < stop:
                code = query[depth] if query[depth] else columns[depth, start]
                end = _first_above(columns[depth], code, start, stop)
                if query[depth]:
                    start = _first_above(columns[depth], code - 1, start, end)
                elif end < stop:
                    stack[height, 0], stack[height, 1], stack[height, 2] = depth, end, stop
                    height += 1
                depth, stop = depth + 1, end
            for cell in range(start, stop):
                out[row, labels[cell]] += weights[cell]


class CellIndex:
    """A whole query finds its cells by their hash. One with gaps searches them in sorted order."""

    def __init__(self, codes: Ints, labels: Ints, weights: Floats, n_classes: int) -> None:
        hashes = row_hashes(codes)
        cell, first = factorize_rows(labels[:, None], hashes.copy())
        if len(first) < len(cell):
            codes, labels, weights, hashes = (
                codes.take(first, 0),
                labels[first],
                np.bincount(cell, weights).astype(float),
                hashes[first],
            )
        self.codes, self.labels, self.weights, self.n_classes = codes, labels, weights, n_classes
        heads, following = np.full(2 << len(first).bit_length(), END, np.int32), np.empty(len(first), np.int32)
        _chain(hashes, heads, following)
        self._chains = hashes, heads, following

    @cached_property
    def in_order(self) -> tuple[Ints, Ints, Floats]:
        """columns x cells of codes, with their labels and weights, whatever the order of the rows was."""
        keys = np.column_stack([self.codes, self.labels]).astype(">u4")  # big-endian, so bytes sort as numbers do
        order = np.argsort(keys.view(f"S{keys.strides[0]}")[:, 0])
        return np.ascontiguousarray(self.codes[order].T), self.labels[order], self.weights[order]

    def matches(self, queries: Ints) -> Floats:
        """queries x classes: the weight of the rows that match."""
        out = np.zeros((len(queries), self.n_classes))
        _add_equals(row_hashes(queries), *self._chains, self.labels, self.weights, out)
        if not queries.min(initial=1):
            gappy = np.flatnonzero((queries == 0).any(axis=1))
            query, first = factorize_rows(queries.take(gappy, axis=0))
            found = np.zeros((len(first), self.n_classes))
            _add_matches(queries.take(gappy[first], axis=0), *self.in_order, found)
            out[gappy] = found.take(query, axis=0)
        return out
