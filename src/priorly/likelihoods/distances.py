"""Squared Mahalanobis distances from many rows to each class, whole or column by column."""

from collections.abc import Sequence

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import LANES, Lanes, aligned, load, padded, spread, store, turn

ROWS, DIRECTIONS = 2 * LANES, 4  # whitened at once, which is what the registers hold
TILES = 4


@helper
def _products(work: Floats, tile: int, panels: Floats, k: int, panel: int, depth: int) -> tuple[Lanes, ...]:
    """A tile of rows on its side, times a panel: each direction for the first lanes of rows, then for the second."""
    a = b = c = d = e = f = g = h = spread(0.0)
    for column in range(depth):
        top, bottom = load(work, (tile, column, 0)), load(work, (tile, column, LANES))
        u, v = panels[k, panel, column, 0], panels[k, panel, column, 1]
        w, x = panels[k, panel, column, 2], panels[k, panel, column, 3]
        a, b, c, d = a + top * u, b + top * v, c + top * w, d + top * x
        e, f, g, h = e + bottom * u, f + bottom * v, g + bottom * w, h + bottom * x
    return a, b, c, d, e, f, g, h


@kernel(lambda values, means, panels, *_: len(values) * panels.size / LANES)
def _squared_lengths(values: Floats, means: Floats, panels: Floats, depths: Ints, work: Floats, out: Floats) -> None:
    """A general matrix product would multiply a triangle's zeros too, and write out what is only squared and summed."""
    n_rows, width = values.shape
    for start in range(0, n_rows, TILES * ROWS):
        n_tiles = min(TILES, (n_rows - start + ROWS - 1) // ROWS)
        for row in range(0, min(TILES * ROWS, n_rows - start), LANES):
            for column in range(0, width, LANES):
                left = n_rows - start - row
                turn(values, (start + row, column), left, width - column, work, (row // ROWS, column, row % ROWS))
        for k in range(len(means)):
            for tile in range(n_tiles):
                for column in range(width):
                    for half in (0, LANES):
                        store(work, (TILES, column, half), load(work, (tile, column, half)) - means[k, column])
                first = second = spread(0.0)
                for panel in range(panels.shape[1]):
                    a, b, c, d, e, f, g, h = _products(work, TILES, panels, k, panel, depths[k, panel])
                    first = first + (a * a + b * b) + (c * c + d * d)
                    second = second + (e * e + f * f) + (g * g + h * h)
                store(out, (k, start + tile * ROWS), first)
                store(out, (k, start + tile * ROWS + LANES), second)


@kernel(lambda values, own, rival, k, lines, panels, *_: len(values) * panels[0].size / LANES)
def _add_terms(
    values: Floats, own: Ints, rival: Ints, k: int, lines: Floats, panels: Floats, work: Floats, out: Floats
) -> None:
    """`lines` has the mean and the constants."""
    width, rows, count = values.shape[1], np.empty(len(values) + 1, np.uint32), 0
    for row in range(len(values)):
        rows[count] = row
        count += (own[row] == k) ^ (rival[row] == k)
    rows = rows[:count]
    steps, products = np.zeros((ROWS, work.shape[1])), np.empty((ROWS, work.shape[1]))
    for start in range(0, len(rows), ROWS):
        size = min(ROWS, len(rows) - start)
        for row in range(size):
            for at in range(0, width, LANES):
                store(steps, (row, at), load(values, (rows[start + row], at), width - at) - load(lines, (0, at)))
        for at in range(0, width, LANES):
            for half in (0, LANES):
                turn(steps, (half, at), LANES, LANES, work, (0, at, half))
        for panel in range(panels.shape[1]):
            for place, sums in enumerate(_products(work, 0, panels, k, panel, width)):
                store(work, (1, panel * DIRECTIONS + place % DIRECTIONS, place // DIRECTIONS * LANES), sums)
        turned = work[1]
        for at in range(0, width, LANES):
            for half in (0, LANES):
                turn(turned, (at, half), LANES, LANES, products, (half, at))
        for row in range(size):
            own_row = rows[start + row]
            sign = 2.0 * (own[own_row] == k) - 1
            for at in range(0, width, LANES):
                terms = load(steps, (row, at)) * load(products, (row, at)) + load(lines, (1, at))
                store(out, (own_row, at), load(out, (own_row, at), width - at) + terms * sign, width - at)


class Distances:
    """Matrices of one shape, cut into panels of a few directions each."""

    def __init__(self, matrices: Sequence[Floats]) -> None:
        width, rank = matrices[0].shape
        self._panels = np.zeros((len(matrices), padded(rank, DIRECTIONS) // DIRECTIONS, width, DIRECTIONS))
        for panels, matrix in zip(self._panels, matrices, strict=True):
            for direction in range(DIRECTIONS):
                own = matrix[:, direction::DIRECTIONS].T
                panels[: len(own), :, direction] = own
        is_used = self._panels.any(axis=3)
        self._depths = (is_used * np.arange(1, width + 1)).max(axis=2, initial=0)

    def add_leads(
        self, values: Floats, own: Ints, rival: Ints, k: int, mean: Floats, constants: Floats, out: Floats
    ) -> None:
        """With d = row - mean, add d x (d @ matrix k) + constants if k is a row's own, or subtract it if its rival."""
        lines, work = np.zeros((2, padded(len(mean)))), aligned(2, padded(len(mean)), ROWS)
        lines[:, : len(mean)] = mean, constants
        _add_terms(values, own, rival, k, lines, self._panels, work, out)

    def squared(self, values: Floats, means: Floats, which: slice = slice(None)) -> Floats:
        """rows x means: the squared length of (row - mean) @ matrix, for `which` of the matrices."""
        work, out = aligned(TILES + 1, values.shape[1], ROWS), np.empty((len(means), padded(len(values), ROWS)))
        _squared_lengths(values, np.ascontiguousarray(means), self._panels[which], self._depths[which], work, out)
        return out[:, : len(values)].T
