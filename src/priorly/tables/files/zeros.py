"""Finding the cells of delimited text that start like 007, and so must not be parsed as numbers."""

import numpy as np

from priorly.runtime.arrays import Array, Flags
from priorly.runtime.kernels import kernel

QUOTE, LINE_FEED, ZERO = b'"\n0'


def have_leading_zeros(text: bytes, separator: str, width: int) -> Flags:
    """For each column of some whole rows."""
    data, flags = np.frombuffer(text, np.uint8), np.zeros(width, bool)
    if _may_have(data, np.uint8(ord(separator))):
        _mark(data, ord(separator), flags)
    return flags


@kernel()
def _may_have(data: Array, separator: np.uint8) -> bool:
    """A quick test that most files pass: no zero and digit follow a separator, a line feed, a space or a quote."""
    befores, digits, afters = data[:-2], data[1:-1], data[2:]
    found = data[0] == ZERO and ZERO <= data[1] < ZERO + 10
    for at in range(len(afters)):
        is_start = (befores[at] == separator) | (befores[at] <= QUOTE)
        found |= is_start & (digits[at] == ZERO) & (afters[at] >= ZERO) & (afters[at] < ZERO + 10)
    return found


@kernel()
def _mark(data: Array, separator: int, flags: Flags) -> None:
    """With few branches, since cells are short and of any length."""
    column, is_outside, is_start = 0, 1, 1
    for at in range(len(data) - 1):
        byte, following = int(data[np.uint64(at)]), int(data[np.uint64(at + 1)])
        if is_start & (byte == ZERO) & (following >= ZERO) & (following < ZERO + 10):
            flags[min(column, len(flags) - 1)] = True
        is_outside ^= byte == QUOTE
        ends_cell, ends_row = is_outside & (byte == separator), is_outside & (byte == LINE_FEED)
        column = (column + ends_cell) & (ends_row - 1)
        is_start = ends_cell | ends_row | (is_start & (byte <= QUOTE))
