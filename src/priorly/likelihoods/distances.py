"""Squared Mahalanobis distances from many rows to each class."""

from collections.abc import Sequence

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, aligned, load, padded, spread, store, turn

ROWS, DIRECTIONS = 2 * LANES, 4  # whitened at once, which is what the registers hold
TILES = 4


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
                    a = b = c = d = e = f = g = h = spread(0.0)
                    for column in range(depths[k, panel]):
                        top, bottom = load(work, (TILES, column, 0)), load(work, (TILES, column, LANES))
                        u, v = panels[k, panel, column, 0], panels[k, panel, column, 1]
                        w, x = panels[k, panel, column, 2], panels[k, panel, column, 3]
                        a, b, c, d = a + top * u, b + top * v, c + top * w, d + top * x
                        e, f, g, h = e + bottom * u, f + bottom * v, g + bottom * w, h + bottom * x
                    first = first + (a * a + b * b) + (c * c + d * d)
                    second = second + (e * e + f * f) + (g * g + h * h)
                store(out, (k, start + tile * ROWS), first)
                store(out, (k, start + tile * ROWS + LANES), second)


class Distances:
    """Whitening matrices of one shape, cut into panels of a few directions each."""

    def __init__(self, matrices: Sequence[Floats]) -> None:
        width, rank = matrices[0].shape
        self._panels = np.zeros((len(matrices), padded(rank, DIRECTIONS) // DIRECTIONS, width, DIRECTIONS))
        for panels, matrix in zip(self._panels, matrices, strict=True):
            for direction in range(DIRECTIONS):
                own = matrix[:, direction::DIRECTIONS].T
                panels[: len(own), :, direction] = own
        is_used = self._panels.any(axis=3)
        self._depths = (is_used * np.arange(1, width + 1)).max(axis=2, initial=0)

    def squared(self, values: Floats, means: Floats, which: slice = slice(None)) -> Floats:
        """rows x means: the squared length of (row - mean) @ matrix, for `which` of the matrices."""
        work, out = aligned(TILES + 1, values.shape[1], ROWS), np.empty((len(means), padded(len(values), ROWS)))
        _squared_lengths(values, np.ascontiguousarray(means), self._panels[which], self._depths[which], work, out)
        return out[:, : len(values)].T
