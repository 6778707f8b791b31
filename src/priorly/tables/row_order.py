"""Cells of any numeric type and layout, in the one form that kernels take: 64 bits each, row after row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import CELL_TYPES, LANES, load_cells, prefetch_at, store, turn

RUN = 256  # rows read from each column at a time
FEW_CELLS = 2048  # NumPy has copied so many before a kernel has started
CELL_BYTES = np.array([dtype.itemsize for dtype in CELL_TYPES])
KINDS = {dtype: kind for kind, dtype in enumerate(CELL_TYPES)} | {np.dtype(bool): CELL_TYPES.index(np.dtype("u1"))}


@kernel(lambda addresses, kinds, start, as_integers, out: out.size)
def _gather(addresses: Ints, kinds: Ints, start: int, as_integers: bool, out: Floats) -> None:
    length, width = out.shape
    runs = np.empty((LANES, RUN))
    for first in range(0, length, RUN):
        size = min(RUN, length - first)
        for column in range(0, width, LANES):
            for lane in range(min(LANES, width - column)):
                address, kind = addresses[column + lane], kinds[column + lane]
                coming, skipped = (column + lane + LANES, 0) if column + lane + LANES < width else (lane, RUN)
                step = CELL_BYTES[kinds[coming]]
                ahead = addresses[coming] + (start + first + skipped) * step
                for row in range(0, size, LANES):
                    prefetch_at(ahead + row * step)
                    store(runs, (lane, row), load_cells(address, kind, start + first + row, size - row, as_integers))
            for row in range(0, size, LANES):
                turn(runs, (0, row), width - column, size - row, out, (first + row, column))


@dataclass(frozen=True)
class Strips:
    """Columns that each lie in one piece, anywhere in memory."""

    addresses: Ints
    kinds: Ints
    length: int
    owners: object  # which keep that memory alive

    @classmethod
    def of(cls, columns: Sequence[Array], length: int) -> "Strips":
        owners = [np.ascontiguousarray(own, None if own.dtype in KINDS else _widest(own.dtype)) for own in columns]
        assert all(own.shape == (length,) for own in owners)
        addresses, kinds = [own.ctypes.data for own in owners], [KINDS[own.dtype] for own in owners]
        return cls(np.array(addresses, np.int64), np.array(kinds, np.int64), length, owners)

    @classmethod
    def of_matrix(cls, cells: Array) -> "Strips":
        addresses = cells.ctypes.data + cells.strides[1] * np.arange(cells.shape[1], dtype=np.int64)
        return cls(addresses, np.full(len(addresses), KINDS[cells.dtype], np.int64), len(cells), cells)

    def rows(self, rows: slice, dtype: Any = np.float64) -> Array:
        """As float64 or int64. Among integers, a column of fractions gives the bits of its float64."""
        start, stop, _ = rows.indices(self.length)
        out = np.empty((stop - start, len(self.kinds)), dtype)
        _gather(self.addresses, self.kinds, start, dtype == np.int64, out.view(np.float64))
        return out


def _widest(dtype: np.dtype[Any]) -> str:
    return f"{dtype.kind}8"


def in_row_order(cells: Array, dtype: Any = np.float64) -> Array:
    """A matrix as float64, or one of integers as int64. It is copied only if it must be."""
    is_in_strips = cells.strides[0] == cells.itemsize and not cells.flags.c_contiguous and cells.dtype in KINDS
    if is_in_strips and cells.size > FEW_CELLS:
        return Strips.of_matrix(cells).rows(slice(None), dtype)
    return np.ascontiguousarray(cells, dtype)
