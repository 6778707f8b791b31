"""Names for array types, and arithmetic that is total: it never warns and never makes a NaN."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Rows = slice | Ints


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: ArrayLike = 0.0) -> Floats:
    """top / bottom where the bottom is positive."""
    positive = np.greater(bottom, 0)
    if positive.all():
        return np.divide(top, bottom)
    return np.where(positive, np.divide(top, np.where(positive, bottom, 1.0)), otherwise)


def log(values: ArrayLike) -> Floats:
    """The logarithm, with log 0 = -inf."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def pick(values: Array, index: Ints, axis: int = 0, fill: float = 0) -> Array:
    """Entries along an axis, with `fill` wherever the index is -1."""
    absent = index < 0
    if absent.all():
        return np.full((*values.shape[:axis], len(index), *values.shape[axis + 1 :]), fill, values.dtype)
    picked = values.take(index, axis)
    picked[(slice(None),) * axis + (absent,)] = fill
    return picked
