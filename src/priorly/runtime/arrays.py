"""Names for array types, and arithmetic that is total: it never warns and never makes a NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Rows = slice | Ints

JOINED_ROWS = 1024


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: ArrayLike = 0.0) -> Floats:
    """top / bottom where the bottom is positive."""
    positive = np.greater(bottom, 0)
    if np.count_nonzero(positive) == positive.size:  # quicker than `all` on the small arrays that are usual
        return np.divide(top, bottom)
    return np.where(positive, np.divide(top, np.where(positive, bottom, 1.0)), otherwise)


def log(values: ArrayLike) -> Floats:
    """The logarithm, with log 0 = -inf."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def each_row(operation: Callable[[Floats, Floats], object], matrix: Floats, row: Floats) -> None:
    """Such as `operator.iadd` or `np.copyto`, in place. NumPy is slow along short rows, so many are taken as one."""
    if len(matrix) > JOINED_ROWS and 0 < len(row) < 32 and matrix.flags.c_contiguous:
        whole = len(matrix) // JOINED_ROWS * JOINED_ROWS
        operation(matrix[:whole].reshape(-1, JOINED_ROWS * len(row)), row[None].repeat(JOINED_ROWS, 0).ravel())
        matrix = matrix[whole:]
    operation(matrix, row)


def pick(values: Array, index: Ints, axis: int = 0, fill: float = 0) -> Array:
    """Entries along an axis, with `fill` wherever the index is -1."""
    absent = index < 0
    if absent.all():
        return np.full((*values.shape[:axis], len(index), *values.shape[axis + 1 :]), fill, values.dtype)
    picked = values.take(index, axis)
    picked[(slice(None),) * axis + (absent,)] = fill
    return picked
