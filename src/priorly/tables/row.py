"""One row, as a user gives it and as it is shown."""

import csv
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from priorly.runtime.notes import counted
from priorly.tables.columns import Text, Words, library_of
from priorly.tables.files import Files, Request
from priorly.tables.frame import Frame
from priorly.tables.memory import as_table
from priorly.tables.schema import Schema, find_columns
from priorly.tables.table import Dense, Habits, Table
from priorly.tables.values import Name, Value, plain

GAP = np.array([np.nan])


def as_row(row: Any, schema: Schema) -> Table:
    """A table of one row that conforms to the schema. Columns that are left out by name are unknown."""
    if isinstance(row, str) and len(schema.names) == 1:
        row = {schema.names[0]: row}
    if isinstance(row, Mapping):
        cells = dict(zip(find_columns(row, schema.names), row.values(), strict=True))
        given = _from_cells(cells, schema)
        given.left_out = [at for at in range(len(schema.names)) if at not in cells]
        return given
    if library_of(row) == "pandas" and row.ndim == 1:
        row = row.to_frame().T if schema.is_named and any(isinstance(name, str) for name in row.index) else list(row)
    if isinstance(row, list | tuple) and row and not isinstance(row[0], Mapping) and np.ndim(row[0]) == 0:
        row = [row]
    table = as_table(row.reshape(1, -1) if getattr(row, "ndim", 2) == 1 else row)
    if table.n_rows != 1:
        raise ValueError(f"Explain one row at a time: this table has {table.n_rows:,}. For many, use contributions.")
    return schema.conform(table)


def _from_cells(cells: dict[int, Any], schema: Schema) -> Table:
    names, values = schema.names if schema.is_named else None, {at: plain(cell) for at, cell in cells.items()}
    if schema.levels or schema.texts or any(isinstance(value, str) for value in values.values()):
        return Frame([[values[at]] if at in values else GAP for at in range(len(schema.names))], names, 1)
    numbers = np.full((1, len(schema.names)), np.nan)  # one matrix, since there may be very many columns
    numbers[0, list(values)] = [np.nan if value is None else value for value in values.values()]
    return Dense(numbers, names)


def cell(table: Table, row: int, position: int) -> Value | None:
    column = table.column(position)
    if isinstance(column, Words):
        return column.values[column.codes[row]]
    return column.strings[row] if isinstance(column, Text) else plain(column[row])


def row_of_files(files: Files, schema: Schema, number: int) -> dict[Name, Value | None]:
    """The cells of one row. The first is row 1."""
    if number < 1:
        raise ValueError(f"There is no row {number}. The first row under the header is row 1.")
    before = 0
    for batch in files.batches(Request(schema=schema)):
        if number <= before + batch.table.n_rows:
            table = schema.conform(batch.table)
            return {name: cell(table, number - before - 1, at) for at, name in enumerate(schema.names)}
        before += batch.table.n_rows
    raise ValueError(f"There is no row {number:,}: the data has {counted(before, 'row')}.")


def typed_row(typed: Mapping[Name, str], schema: Schema, decimal: str | None, dates: str | None) -> dict[Name, Any]:
    """Cells that someone typed. Dates, amounts and gaps mean what they would in a file, so the reader reads them."""
    cells: dict[Name, Any] = {}
    for at, text in zip(find_columns(typed, schema.names), typed.values(), strict=True):
        name = schema.names[at]
        if at in schema.levels or at in schema.texts or not text.strip():
            cells[name] = text.strip() or None
        else:
            cells[name] = _typed_number(str(name), text, schema.holds_dates(at), decimal, dates)
    return cells


def _typed_number(name: str, text: str, is_date: bool, decimal: str | None, dates: str | None) -> Value | None:
    with TemporaryDirectory(prefix="priorly-") as folder:
        path = Path(folder, "row.tsv")
        with path.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            csv.writer(stream, delimiter="\t").writerows([[name, f"beside {name}"], [text, "-"]])
        schema = Schema([name], {}, habits=Habits(frozenset([name] * is_date)))
        try:
            return row_of_files(Files([path], decimal=decimal, dates=dates), schema, 1)[name]
        except ValueError:
            kind, example = ("date", "2024-12-31") if is_date else ("number", "1234.5")
            raise ValueError(
                f"Column {name!r} takes a {kind}, and {text!r} is not one, or can be read in two ways. "
                f"Write it as {example}."
            ) from None
