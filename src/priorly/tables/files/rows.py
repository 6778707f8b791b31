"""Rows that are not data: empty ones, repeats of the header, and totals."""

from collections.abc import Iterator

import polars as pl

from priorly.runtime.notes import counted
from priorly.tables.files import Request
from priorly.tables.files.blocks import Block, Source, is_blank, may_have_blanks, stripped
from priorly.tables.files.header import PADDING, folded, named_width, tidy
from priorly.tables.files.notations import notations_of
from priorly.tables.schema import Schema
from priorly.tables.values import positions

TOTALS = ("total", "totals", "grand total", "sum")


def data_rows(blocks: Iterator[Block], source: Source, request: Request) -> Iterator[Block]:
    """The blocks without such rows, which go into the source's notes."""
    origin, empty, headers = source.origin, 0, 0
    for block in blocks:
        if origin.is_laid_out:
            blank, repeated = _empty_rows(block), _header_rows(block, source.header)
            block, empty, headers = block.without(blank + repeated), empty + len(blank), headers + len(repeated)
            if totals := _totals_rows(block, request.schema):
                source.notes.append(f"Left out {origin.place(totals[0])}: it is a row of totals.")
                block = block.without(totals)
        yield block
    if empty and request.target is None:  # predictions will not line up with these rows
        source.notes.append(f"Passed over {counted(empty, 'empty row')} in {origin.name}.")
    if headers:
        source.notes.append(f"Passed over {counted(headers, 'repeat')} of the header in {origin.name}.")


def _empty_rows(block: Block) -> list[int]:
    """The lines that hold nothing. In a table of one column, such a line is a missing value."""
    if block.cells.width == 1 or not may_have_blanks(block.cells.to_series(0)):
        return []
    suspects = is_blank(block.cells.to_series(0))
    if block.text:  # which saves looking at the text of the numbers
        suspects &= block.cells.select(pl.all_horizontal(pl.col(pl.Float64, pl.Int64).is_null())).to_series()
    return _lines_of(block, [""] * block.cells.width, suspects)


def _header_rows(block: Block, header: list[str]) -> list[int]:
    """The lines that repeat the header, as where files were joined end to end."""
    # The first cell may carry a byte-order mark, and names such as 0 and 1 may well be a row's values too.
    last = next((at for at in range(len(header) - 1, 0, -1) if tidy(header[at]) and not notations_of(header[at])), 0)
    cells = block.cells.to_series(last)
    if cells.dtype != pl.String or named_width(header) < 2 or notations_of(header[last]):
        return []
    return _lines_of(block, header, cells == header[last] if last else stripped(cells) == tidy(header[0]))


def _lines_of(block: Block, row: list[str], suspects: pl.Series) -> list[int]:
    """Those of the suspects that have this row's cells."""
    if not suspects.any():
        return []
    found = suspects.arg_true()
    for cells, text in zip(block.cells, row, strict=True):
        if found.is_empty():
            return []
        found = found.filter(stripped(block.written(cells).gather(found)) == text.strip(PADDING))
    return block.lines.gather(found).to_list()


def _totals_rows(block: Block, schema: Schema | None) -> list[int]:
    """The file's last line, if it alone starts with a word such as Total, and goes on with numbers."""
    if block.done < 1 or block.cells.height < 3 or folded(block.cells[-1, 0]).rstrip(":") not in TOTALS:
        return []
    if schema and any(positions([block.cells[-1, 0]], levels) != [-1] for levels in schema.levels.values()):
        return []  # the model knows it as a value, such as a firm's name
    rest = (tidy(block.written(cells)[-1] or "") for cells in block.cells.get_columns()[1:])
    if not all(notations_of(cell) for cell in rest if cell):
        return []
    return [block.lines[-1]] if (block.cells.to_series(0) == block.cells[-1, 0]).sum() == 1 else []
