"""Rows that are not data: empty ones, and totals."""

import polars as pl

from priorly.tables.files.blocks import Block, is_blank, may_have_blanks, numbered
from priorly.tables.files.header import folded, tidy
from priorly.tables.files.notations import notations_of

TOTALS = ("total", "totals", "grand total", "sum")


def without_empty_rows(block: Block) -> Block:
    """In a table of one column, an empty row is a missing value. So it is in a typed file."""
    if block.cells.width == 1 or not block.origin.is_laid_out or not may_have_blanks(block.cells.to_series(0)):
        return block
    empty = numbered(0, block.cells.height)
    for cells in block.cells:
        empty = empty.filter(is_blank(cells.gather(empty)))
        if empty.is_empty():
            return block
    return block.where(pl.repeat(True, block.cells.height, eager=True).scatter(empty, False))


def totals_row(block: Block) -> int | None:
    """The line of the last row, if it alone starts with a word such as Total, and goes on with numbers."""
    if block.done < 1 or block.cells.height < 3 or not block.origin.is_laid_out:
        return None
    first, *rest = (tidy(cell or "") for cell in block.cells.row(-1))
    if folded(first).rstrip(":") not in TOTALS or not all(notations_of(cell) for cell in rest if cell):
        return None
    return block.lines[-1] if (block.cells.to_series(0) == block.cells[-1, 0]).sum() == 1 else None
