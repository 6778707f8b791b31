"""Inverting a Cholesky factor. LAPACK does it for wide matrices; a narrow one is not worth loading SciPy for."""

import math

import numpy as np

from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import kernel

NARROW_ROOT = 32


@kernel(lambda factor, out: len(factor) ** 3 / 2)
def _invert_root(factor: Floats, out: Floats) -> bool:
    """A row at a time, the matrix becomes its lower factor, and the identity in `out` that factor's inverse."""
    for row in range(len(factor)):
        for column in range(row + 1):
            rest = factor[row, column]
            for k in range(column):
                rest -= factor[row, k] * factor[column, k]
            if column == row and not rest > 0:
                return False
            factor[row, column] = rest / factor[column, column] if column < row else math.sqrt(rest)
        for column in range(row):
            for k in range(column + 1):
                out[row, k] -= factor[row, column] * out[column, k]
        for k in range(row + 1):
            out[row, k] /= factor[row, row]
    return True


def inverse_root(matrix: Floats) -> Floats | None:
    """The upper triangle U for which U.T @ matrix @ U is the identity, or None if there is none."""
    if len(matrix) <= NARROW_ROOT:
        lower = np.eye(len(matrix))
        return lower.T.copy() if _invert_root(matrix.copy(), lower) else None
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(matrix.T, lower=True)
    return None if failed else lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T
