"""Results as text. Everything goes through `Text`, so no name or value is read as markup."""

import io
from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from priorly.render.cells import cell_text, numeric_columns, shown_rows, shown_title
from priorly.results import Grid, Result
from priorly.runtime.notes import printable

WIDTH = 110  # where no terminal says how wide it is
WIDEST_CELL = 48
GUTTER = 3


class _Screen(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, but `| head` is no failure


def as_text(result: Result) -> str:
    text = io.StringIO()
    show(result, Console(file=text, width=WIDTH, force_jupyter=False, force_terminal=False, color_system=None))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def show(result: Result, console: Console | None = None) -> None:
    if console is None:
        console = _Screen()
        console.width = console.width if console.is_terminal else WIDTH
    for number, section in enumerate(result.sections()):
        if number:
            console.print()
        if isinstance(section, str):
            console.print(Text("\n".join(map(printable, section.split("\n")))))
        else:
            _show_grid(section, console)


def _show_grid(grid: Grid, console: Console) -> None:
    header, is_numeric = [cell_text(cell) for cell in grid.header], numeric_columns(grid)
    rows, note = shown_rows(grid)
    if title := shown_title(grid):
        console.print(Text(title, "bold"))
    widest = min(WIDEST_CELL, (console.width - GUTTER) // 2)
    widths = [min(max(map(cell_len, column)), widest) for column in zip(header, *rows, strict=True)]
    for number, columns in enumerate(_side_by_side(widths, console.width)):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for at in columns:
            table.add_column(Text(header[at]), justify="right" if is_numeric[at] else "left", overflow="fold")
        for row in rows:
            table.add_row(*(Text(row[at]) for at in columns))
        if number:
            console.print()
        console.print(table)
    if note:
        console.print(Text(printable(note), "dim"))


def _side_by_side(widths: list[int], room: int) -> Iterator[list[int]]:
    """Runs of columns that fit the width, each led by the first column."""
    run = [0]
    for at in range(1, len(widths)):
        if len(run) > 1 and sum(widths[own] + GUTTER for own in run) + widths[at] > room:
            yield run
            run = [0]
        run.append(at)
    yield run
