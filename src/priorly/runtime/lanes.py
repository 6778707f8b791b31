"""Eight numbers at a time, for kernels whose loops are too short or too branchy for the compiler to vectorise.

Lanes can be combined by + - * /, with each other or with a number. Here they are small arrays, which is
what an interpreted kernel uses; `registers.py` tells Numba to keep them in vector registers. Both give the same bits.
"""

import ctypes
import math
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Floats

LANES = 8
CELL_TYPES = tuple(map(np.dtype, ["f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"]))
EXPONENT_IN_LOW_BITS = 2.0**52 + 1023
Lanes = Floats
Place = tuple[Any, ...]  # of integers


def padded(count: int, to: int = LANES) -> int:
    """The next multiple."""
    return -(-count // to) * to


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape)
    room = np.zeros(size + LANES)
    start = -room.__array_interface__["data"][0] // 8 % LANES
    return room[start : start + size].reshape(shape)


def spread(value: float) -> Lanes:
    return np.full(LANES, value, np.float64)


def load(array: Floats, place: Place, count: int = LANES) -> Lanes:
    """From this place onwards along the last axis, which must be contiguous. Lanes past `count` are 0."""
    lanes, count = np.zeros(LANES), min(max(count, 0), LANES)
    lanes[:count] = array[place[:-1]][place[-1] : place[-1] + count]
    return lanes


def load_cells(address: int, kind: int, start: int, count: int, as_integers: bool) -> Lanes:
    """From a column of `CELL_TYPES[kind]` at this address. With `as_integers`, an integer's lane has its 64 bits."""
    dtype, lanes, count = CELL_TYPES[kind], np.zeros(LANES), min(count, LANES)
    cells = np.frombuffer(ctypes.string_at(int(address) + start * dtype.itemsize, count * dtype.itemsize), dtype)
    lanes.view(np.int64 if as_integers and dtype.kind != "f" else np.float64)[:count] = cells
    return lanes


def store(array: Floats, place: Place, lanes: Lanes, count: int = LANES) -> None:
    array[place[:-1]][place[-1] : place[-1] + min(count, LANES)] = lanes[:count]


def turn(source: Floats, place: Place, rows: int, columns: int, target: Floats, to: Place) -> None:
    """Copy a square of up to LANES rows and columns, on its side. The source's rows may lie any distance apart."""
    square = source[place[0] : place[0] + min(rows, LANES), place[1] : place[1] + min(columns, LANES)].T
    target[to[:-2]][to[-2] : to[-2] + len(square), to[-1] : to[-1] + square.shape[1]] = square


def prefetch(array: Array, place: Place) -> None:
    """Say that this place will be read soon. It may lie outside the array."""


def prefetch_at(address: int) -> None:
    """The same for an address."""


def if_known(test: Lanes, lanes: Lanes) -> Lanes:
    """0 wherever the test is NaN."""
    return np.where(test == test, lanes, 0.0)


def lesser(first: Lanes, second: Lanes) -> Lanes:
    """The second wherever either is NaN."""
    return np.where(first < second, first, second)


def greater(first: Lanes, second: Lanes) -> Lanes:
    """The second wherever either is NaN."""
    return np.where(first > second, first, second)


def if_below(lanes: Lanes, limits: Lanes) -> Lanes:
    """0 wherever a lane is NaN or not below its limit."""
    return np.where(lanes < limits, lanes, 0.0)


def with_low_bits(lanes: Lanes, mask: int, bits: int) -> Lanes:
    """Each lane with these bits in place of those of the mask."""
    return (lanes.view(np.int64) & ~mask | bits).view(np.float64)


def total(lanes: Lanes) -> float:
    """Added by halves."""
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    return lanes[0]


def power_of_two(lanes: Lanes) -> Lanes:
    """Of whole numbers from -1022 to 1023. At -1023 it is 0."""
    return ((lanes + EXPONENT_IN_LOW_BITS).view(np.int64) << 52).view(np.float64)


def bits_at_most(lanes: Lanes, limit: float) -> int:
    """Bit i is set if lane i is at most the limit."""
    return int(np.packbits(lanes <= limit, bitorder="little")[0])


def count_bits(bits: int) -> int:
    return bits.bit_count()


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
