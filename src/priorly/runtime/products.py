"""Matrix products whose result is narrow. BLAS spends most of its time on those in packing; it gets all the others."""

import numpy as np

from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import LANES, Lanes, load, spread, store

NARROW_PRODUCT, NARROW_SQUARE = 3 * LANES, 8 * LANES
CACHED_CELLS = 1 << 12


@helper
def _add_tile(left: Floats, row: int, right: Floats, column: int, start: int, stop: int, out: Floats) -> None:
    """LANES rows and columns of the product, over some of its inner index. Past the last row, that one is repeated."""
    last, count = len(left) - 1, right.shape[1] - column
    r0, r1, r2, r3 = _four_rows(row, last)
    r4, r5, r6, r7 = _four_rows(row + 4, last)
    a = b = c = d = e = f = g = h = spread(0.0)
    for at in range(np.uint64(start), np.uint64(stop)):
        own: Lanes = load(right, (at, column), count)
        a, b, c, d = a + own * left[r0, at], b + own * left[r1, at], c + own * left[r2, at], d + own * left[r3, at]
        e, f, g, h = e + own * left[r4, at], f + own * left[r5, at], g + own * left[r6, at], h + own * left[r7, at]
    # All loads come first, since one that overlaps the store of a short row would wait for it.
    a, b = a + load(out, (r0, column), count), b + load(out, (r1, column), count)
    c, d = c + load(out, (r2, column), count), d + load(out, (r3, column), count)
    e, f = e + load(out, (r4, column), count), f + load(out, (r5, column), count)
    g, h = g + load(out, (r6, column), count), h + load(out, (r7, column), count)
    for own_row, sums in (r0, a), (r1, b), (r2, c), (r3, d), (r4, e), (r5, f), (r6, g), (r7, h):
        store(out, (own_row, column), sums, count)


@helper
def _four_rows(row: int, last: int) -> tuple[np.uint64, ...]:
    return (
        np.uint64(min(row, last)),
        np.uint64(min(row + 1, last)),
        np.uint64(min(row + 2, last)),
        np.uint64(min(row + 3, last)),
    )


@kernel(lambda left, right, out: (len(left) + LANES) * (right.size + LANES * len(right)) / 4)
def _add_narrow(left: Floats, right: Floats, out: Floats) -> None:
    for row in range(0, len(left), LANES):
        for column in range(0, right.shape[1], LANES):
            _add_tile(left, row, right, column, 0, len(right), out)


def add_product(left: Floats, right: Floats, out: Floats) -> None:
    """out += left @ right, all in row order."""
    if right.shape[1] <= NARROW_PRODUCT:
        _add_narrow(left, right, out)
        return
    with np.errstate(all="ignore"):
        out += left @ right


@kernel(lambda rows, out: len(rows) * (rows.shape[1] + LANES) ** 2 / 4)
def _square_narrow(rows: Floats, out: Floats) -> None:
    length, width = rows.shape
    columns, step = rows.T, CACHED_CELLS // max(width, 1)
    out[:] = 0.0
    for start in range(0, length, step):
        for row in range(0, width, LANES):
            for column in range(0, row + 1, LANES):
                _add_tile(columns, row, rows, column, start, min(start + step, length), out)
    for row in range(width):
        for column in range(row):
            out[column, row] = out[row, column]


def square(rows: Floats, out: Floats) -> None:
    """out = rows.T @ rows, both in row order."""
    if rows.shape[1] <= NARROW_SQUARE:
        _square_narrow(rows, out)
    else:
        np.matmul(rows.T, rows, out=out)
