"""Rows that are not data: empty ones, and totals."""

import polars as pl

from priorly.tables.files.blocks import Block, is_blank
from priorly.tables.files.header import folded, tidy
from priorly.tables.files.notations import notations_of

TOTALS = ("total", "totals", "grand total", "sum")


def without_empty_rows(block: Block) -> Block:
    """In a table of one column, an empty row is a missing value. So it is in a typed file."""
    if block.cells.width == 1 or block.origin.is_typed or block.origin.unit == "record":
        return block
    first = block.cells.to_series(0)
    if not first.has_nulls() and str(first.min()) >= "!":  # no cell is empty or starts with a space
        return block
    suspects = block.cells.with_row_index().filter(is_blank(pl.col(first.name)))
    empty = suspects.filter(pl.all_horizontal(is_blank(pl.exclude("index"))))["index"]
    return block.where(pl.repeat(True, len(first), eager=True).scatter(empty, False)) if len(empty) else block


def totals_row(block: Block) -> int | None:
    """The line of the last row, if it alone starts with a word such as Total, and goes on with numbers."""
    if block.done < 1 or block.cells.height < 3 or block.origin.is_typed or block.origin.unit == "record":
        return None
    first, *rest = (tidy(cell or "") for cell in block.cells.row(-1))
    if folded(first).rstrip(":") not in TOTALS or not all(notations_of(cell) for cell in rest if cell):
        return None
    return block.lines[-1] if (block.cells.to_series(0) == block.cells[-1, 0]).sum() == 1 else None
