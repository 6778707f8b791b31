"""What every way of showing a grid shares: the text of its cells, and how many rows are worth showing."""

import math
from collections.abc import Sequence

from priorly.results import Grid, figure
from priorly.runtime.notes import counted, printable

MOST_ROWS = 60


def cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return printable(getattr(cell, "text", "")) or ("" if math.isnan(cell) else figure(cell))
    return printable(str(cell))


def shown_title(grid: Grid) -> str:
    """Empty where the first heading says the same."""
    return "" if grid.title == grid.header[0] else printable(grid.title)


def shown_rows(grid: Grid) -> tuple[list[list[str]], str]:
    """The first rows as text, and the note to put under them."""
    rows = [[_label(row[0]), *map(cell_text, row[1:])] for row in grid.rows[:MOST_ROWS]]
    hidden = len(grid.rows) - len(rows)
    return rows, " ".join(filter(None, [f"{counted(hidden, 'more row')} not shown." * bool(hidden), grid.note]))


def _label(cell: object) -> str:
    """A row's own name is never rounded: two levels could look the same."""
    return f"{cell:.15g}" if type(cell) is float else cell_text(cell)


def numeric_columns(grid: Grid) -> Sequence[bool]:
    """Which columns to set flush right."""
    rows = grid.rows[:MOST_ROWS]
    return [at > 0 and any(isinstance(row[at], int | float) for row in rows) for at in range(len(grid.header))]
