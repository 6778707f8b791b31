"""Spreadsheets. A column may mix types, so each cell becomes the text that says exactly what it holds."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from priorly.runtime.notes import listed, unknown
from priorly.tables.files.blocks import Block, Origin, Source, from_rows, numbered
from priorly.tables.files.header import ROWS_SEARCHED, find_header, folded, likeness
from priorly.tables.values import written

BLOCK_CELLS = 1 << 20
THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")


def open_workbook(path: Path, name: str, sheet: str | None, wanted: frozenset[str]) -> Source:
    """The table on the named sheet, or else on the first visible one that has the wanted names."""
    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        titles = _titles(book, sheet)
        scores = (_best_row(_sheet(book, title), wanted) for title in titles)
        title = titles[find_header(scores, wanted) or 0] if len(titles) > 1 else titles[0]
        cells = _sheet(book, title)
    except (CalamineError, IndexError) as error:
        raise ValueError(f"{name} is not a workbook that can be read: {error}.") from None
    rows = _rows(cells)
    head = list(islice(rows, ROWS_SEARCHED))
    found = find_header((likeness(row, wanted) for row in head), wanted)
    if found is None:
        raise ValueError(f"Sheet {title!r} of {name} is empty. Name another with --sheet.")
    origin = Origin(name, "row")
    blocks = _blocks(chain(head[found + 1 :], rows), len(head[found]), found + 2, cells.total_height + 2, origin)
    others = [other for other in titles if other != title]
    notes = [f"Read sheet {title!r} of {name}, not {listed(others)}. Choose with --sheet."] if others else []
    return Source(origin, head[found], found + 1, blocks, notes)


def _titles(book: CalamineWorkbook, sheet: str | None) -> list[str]:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
    if titles := [entry.name for entry in sheets if folded(entry.name) == folded(sheet)]:
        return titles[:1]
    raise unknown("sheet", sheet, [entry.name for entry in sheets])


def _sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _best_row(sheet: CalamineSheet, wanted: frozenset[str]) -> tuple[int, int]:
    return max((likeness(row, wanted) for row in islice(_rows(sheet), ROWS_SEARCHED)), default=(0, 0))


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    return ([_text(cell) for cell in row] for row in (sheet.iter_rows(preserve_errors=True) if sheet.height else ()))


class _Dotted(str):
    """A cell of text whose point may separate thousands. That of a true number never does."""


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return _Dotted(cell) if THOUSANDS.fullmatch(cell) else cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, CellError):
        return cell.value
    return written(cell / timedelta(days=1) if isinstance(cell, timedelta) else cell)


def _blocks(rows: Iterator[list[str]], width: int, line: int, end: int, origin: Origin) -> Iterator[Block]:
    height = BLOCK_CELLS // width
    while True:
        taken = list(islice(rows, height))
        dotted = {str(at) for row in taken for at, cell in enumerate(row) if type(cell) is _Dotted}
        done = min((line + len(taken)) / end, 1)
        yield Block(from_rows(taken, width), numbered(line, len(taken)), origin, done, dotted=dotted)
        if len(taken) < height:
            return
        line += height
