"""Turning some rows on their side and back, so that lanes run along rows whatever a table's shape."""

import numpy as np

from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import helper
from priorly.runtime.lanes import LANES, turn

FEW_COLUMNS = 3  # which are quicker to move one cell at a time


@helper
def to_tile(rows: Floats, start: int, size: int, tile: Floats) -> None:
    """tile[:, :size] = rows[start : start + size].T"""
    width = rows.shape[1]
    for column in range(width if width <= FEW_COLUMNS else 0):
        for row in range(size):
            tile[column, row] = rows[np.uint64(start + row), column]
    for row in range(0, size if width > FEW_COLUMNS else 0, LANES):
        for column in range(0, width, LANES):
            turn(rows, (start + row, column), size - row, width - column, tile, (column, row))


@helper
def from_tile(tile: Floats, rows: Floats, start: int, size: int) -> None:
    """rows[start : start + size] = tile[:, :size].T"""
    width = rows.shape[1]
    for column in range(width if width <= FEW_COLUMNS else 0):
        for row in range(size):
            rows[np.uint64(start + row), column] = tile[column, row]
    for row in range(0, size if width > FEW_COLUMNS else 0, LANES):
        for column in range(0, width, LANES):
            turn(tile, (column, row), width - column, size - row, rows, (start + row, column))
