"""What every format is turned into: a header, and blocks of cells that know where they came from."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from priorly.tables.files.header import PADDING, Header

BLOCK_BYTES = 16 << 20
BLOCK_ROWS = 1 << 19
BLOCK_CELLS = 1 << 22

MOST_COLUMNS = 100_000
LONGEST_CELL = 131_072  # characters, as in the csv module
LONGEST_LINE = 64 << 20


@dataclass(frozen=True)
class Origin:
    """A file, and how it holds its cells."""

    name: str
    unit: str = "line"
    separator: str = ""
    is_typed: bool = False  # a string is a word, whatever it looks like
    is_laid_out: bool = True  # by a person, who may add empty rows and totals

    def place(self, line: int) -> str:
        return f"{self.unit} {line} of {self.name}"


@dataclass(frozen=True)
class Cell:
    """One cell, to point at in a message."""

    text: str
    line: int
    origin: Origin

    def __str__(self) -> str:
        shown = self.text if len(self.text) <= 60 else self.text[:60] + "..."
        return f"{self.origin.place(self.line)} has {shown!r}"


@dataclass(frozen=True)
class Block:
    """Consecutive rows, with the file's columns in the file's order."""

    cells: pl.DataFrame
    lines: pl.Series
    origin: Origin
    done: float = 1.0  # the share of the file read so far
    text: Callable[[], "Block"] | None = None  # where some text was parsed as numbers: these rows or more, unparsed
    labelled: pl.Series | None = None  # the rows that have a say in what a column is, or None for all
    dotted: Container[str] = ()  # a workbook's columns in which a number such as 1.234 was typed as text

    def heard(self, column: pl.Series) -> pl.Series:
        """One of the columns, with gaps in the rows that have no say."""
        return column if self.labelled is None else column.zip_with(self.labelled, column.clear(1))

    def written(self, column: pl.Series) -> pl.Series:
        """One of the columns as the file has it. This is slow for one that was parsed."""
        if self.text is None or column.dtype == pl.String:
            return column
        whole = self.text()
        return self.heard(whole.cells[column.name].gather(whole.lines.search_sorted(self.lines)))

    def cell(self, column: pl.Series, row: int) -> Cell:
        return Cell(str(self.written(column)[row]), self.lines[row], self.origin)

    def first(self, column: pl.Series, flags: pl.Series) -> Cell:
        return self.cell(column, flags.arg_true()[0])

    def without(self, lines: list[int]) -> "Block":
        if not lines:
            return self
        kept = ~self.lines.is_in(lines)
        return replace(self, cells=self.cells.filter(kept), lines=self.lines.filter(kept))

    def pieces(self, done_before: float) -> Iterator["Block"]:
        """The same rows, in at least one block of bounded height."""
        block = self
        while (height := block.cells.height) > BLOCK_ROWS:
            done_before += (self.done - done_before) * BLOCK_ROWS / height
            yield replace(block, cells=block.cells[:BLOCK_ROWS], lines=block.lines[:BLOCK_ROWS], done=done_before)
            block = replace(block, cells=block.cells[BLOCK_ROWS:], lines=block.lines[BLOCK_ROWS:])
        yield block


@dataclass
class Parsing:
    """What the reader allows the parser of a text file."""

    numbers: Sequence[int] = ()  # the columns that may come as numbers
    codes: Sequence[int] = ()  # and those that may only if they are whole and plainly written, with no word for a gap
    keeps_zeros: bool = True  # unless 007 might then become 7


@dataclass(frozen=True)
class Source:
    """An open file. It has at least one block."""

    origin: Origin
    header: list[str]
    header_line: int | None
    blocks: Iterator[Block]
    notes: list[str] = field(default_factory=list)
    parsing: Parsing = field(default_factory=Parsing)

    @cached_property
    def named(self) -> Header:
        return Header(self.header)


def numbered(first: int, count: int) -> pl.Series:
    return pl.Series(np.arange(first, first + count))


def from_rows(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    """Rows of equal width as cells, with null for an empty one."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    cells = pl.DataFrame([pl.Series(str(at), column, pl.String) for at, column in enumerate(columns)])
    return cells.select(pl.when(pl.all() != "").then(pl.all()))


def stripped(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(PADDING).fill_null("")


def is_blank(cells: pl.Series) -> pl.Series:
    return stripped(cells) == "" if cells.dtype == pl.String else cells.is_null()


def may_have_blanks(cells: pl.Series) -> bool:
    """A quick test, which most clean columns pass: no cell is null or starts with a space or a mark of that sort."""
    if cells.has_nulls() or cells.dtype != pl.String:
        return cells.has_nulls()
    return not cells.is_empty() and (str(cells.min()) < "!" or str(cells.max()) > "\x7f")
