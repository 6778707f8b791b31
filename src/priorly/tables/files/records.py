"""Cutting delimited text into cells. A cell stays text, unless it is a plain number where numbers are wanted."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import polars as pl

from priorly.runtime.arrays import Array
from priorly.runtime.notes import counted
from priorly.tables.files.blocks import LONGEST_CELL, MOST_COLUMNS, Block, Origin, Parsing, from_rows
from priorly.tables.files.decoding import Undecodable
from priorly.tables.files.header import named_width, tidy
from priorly.tables.files.zeros import LINE_FEED, QUOTE, have_leading_zeros

_INSIDE = '((?:[^"]++|"")*+)'
QUOTED = f'"{_INSIDE}"'
STILL_OPEN = re.compile(rf' *+"{_INSIDE}\Z')
PLAIN_NUMBER = re.compile(r" *-?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")

CACHED_BYTES = 1 << 17
ROWS_FOR_A_CELL = 8

Types = Mapping[str, pl.DataType]
Cut = tuple[Block, bytes]  # the whole rows, and the start of a row that goes on


@cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    """A cell is quoted only if its quotes enclose all of it, so a stray quote swallows no other cell."""
    return re.compile(f"(?: *+{QUOTED} *+|([^{separator}\n]*+))([{separator}\n])")


def _cells(text: str, start: int, separator: str) -> Iterator[re.Match[str]]:
    """The cells of one row, up to one past the limit."""
    for cell in islice(_cell_pattern(separator).finditer(text, start), MOST_COLUMNS + 1):
        yield cell
        if cell[3] == "\n":
            return


def _content(cell: re.Match[str]) -> str:
    return cell[2] if cell[1] is None else cell[1].replace('""', '"')


def split(record: str, separator: str) -> list[str]:
    """The cells of a row that ends in a line feed."""
    if '"' not in record:
        return record[:-1].split(separator, MOST_COLUMNS)
    return [_content(cell) for cell in _cells(record, 0, separator)]


class Records:
    """The rows below a header, which start on `line`."""

    def __init__(self, header: list[str], origin: Origin, line: int) -> None:
        self.origin, self.separator, self.line = origin, origin.separator, line
        self.width, self.named_width = len(header), named_width(header)
        self.parsing = Parsing()

    def blocks(self, chunks: Iterator[bytes], done: Callable[[], float]) -> Iterator[Block]:
        rest = b""
        try:
            for piece in chunks:
                chunk = (rest + piece).lstrip(b"\n" if self.width > 1 else b"")  # Polars miscounts such lines
                self.line += len(rest) + len(piece) - len(chunk)
                block, rest = self._strict(chunk) or self._tolerant(chunk, may_go_on=True)
                yield replace(block, done=done())
        except Undecodable as error:
            raise Undecodable(self.line - 1 + rest.count(b"\n") + error.lines, error.problem) from None
        if rest:
            yield self._tolerant(rest, may_go_on=False)[0]

    def _strict(self, chunk: bytes) -> Cut | None:
        """The fast way, for a chunk that is strictly CSV with no row too short or too long."""
        data = np.frombuffer(chunk, np.uint8)
        has_quotes = QUOTE in chunk
        end, starts = self._quoted_rows(data) if has_quotes else (len(chunk), np.arange(_count(data, "\n") + 1))
        block = self._by_polars(chunk[:end], pl.Series(starts[:-1] + self.line))
        if block is None:
            return None
        # Polars pads a short row or an empty line in silence, which leaves a gap in the last column.
        if self.width > 1 and block.cells.to_series(-1).has_nulls():
            outside = data[:end] * ~np.logical_xor.accumulate(data[:end] == QUOTE) if has_quotes else data
            is_row = np.diff(np.flatnonzero(outside == LINE_FEED), prepend=-1) > 1
            if not is_row.all():
                block = replace(block, cells=block.cells.filter(is_row), lines=block.lines.filter(is_row))
            if _count(outside, self.separator) != block.cells.height * (self.width - 1):
                return None
        self.line += int(starts[-1])
        return block, chunk[end:]

    def _by_polars(self, text: bytes, lines: pl.Series) -> Block | None:
        # Polars would spend great memory on padding many short rows, or on sizing up a very wide one.
        first = text[: text.find(b"\n") + 1]
        if not 0 < len(lines) * self.width <= len(text) or first.count(self.separator.encode()) > MOST_COLUMNS:
            return None
        for types in self._types_to_try(first, text):
            with suppress(pl.exceptions.PolarsError, OSError):
                block = self._parsed(text, lines, *types)
                return block if block.cells.height == len(lines) else None
        return None

    def _parsed(self, text: bytes, lines: pl.Series, numbers: Types, codes: Types) -> Block:
        schema = {**dict.fromkeys(map(str, range(self.width)), pl.String()), **numbers, **codes}
        gaps = dict.fromkeys(numbers, "NA") if numbers and b"N" in text else None
        cells = pl.read_csv(text, has_header=False, separator=self.separator, schema=schema, null_values=gaps)
        unparsed = cache(lambda: self._parsed(text, lines, {}, {})) if numbers or codes else None
        return Block(cells, lines, self.origin, text=unparsed)

    def _types_to_try(self, first: bytes, text: bytes) -> Iterator[tuple[Types, Types]]:
        """For the numbers and the codes, from the quickest to parse to the surest, going by their first cells."""
        row, parsing = self._first_cells(first, text), self.parsing
        numbers = [at for at in parsing.numbers if PLAIN_NUMBER.fullmatch(row[at])]
        codes = [at for at in parsing.codes if row[at].isdigit()]
        codes = [] if codes and (b"+" in text or (b"-" in text and b"-0" in text)) else codes
        if parsing.keeps_zeros and (numbers or codes):
            has_zeros = have_leading_zeros(text, self.separator, self.width).tolist()
            numbers, codes = ([at for at in own if not has_zeros[at]] for own in (numbers, codes))
        is_whole = bool(numbers) and b"." not in text
        if is_whole or codes:
            yield _typed(numbers, pl.Int64() if is_whole else pl.Float64()), _typed(codes, pl.Int64())
        if numbers:
            yield _typed(numbers, pl.Float64()), {}
        yield {}, {}

    def _first_cells(self, first: bytes, text: bytes) -> list[str]:
        """The first row, with its gaps filled from the next few."""
        row = (split(first.decode(), self.separator) + [""] * self.width)[: self.width]
        for line in text[: ROWS_FOR_A_CELL * len(first)].split(b"\n")[1:-1] if "" in row or "NA" in row else ():
            for at, cell in enumerate(split(line.decode() + "\n", self.separator)[: self.width]):
                row[at] = cell if row[at] in ("", "NA") else row[at]
        return row

    def _quoted_rows(self, data: Array) -> tuple[int, Array]:
        """Where the last whole row ends, and the lines before each row and the next. No rows, if a quote strays."""
        quotes, feeds = np.flatnonzero(data == QUOTE), np.flatnonzero(data == LINE_FEED)
        beside = np.concatenate([data.take(quotes[::2] - 1), data.take(quotes[1::2] + 1)])
        is_strict = ((beside == ord(self.separator)) | (beside == LINE_FEED) | (beside == QUOTE)).all()
        last_lines = np.flatnonzero(is_strict & (np.searchsorted(quotes, feeds) % 2 == 0))
        return int(feeds[last_lines].max(initial=-1)) + 1, np.append(0, last_lines + 1)

    def _tolerant(self, chunk: bytes, may_go_on: bool) -> Cut:
        """Go row by row, to pass over empty lines and stray quotes, or to name the line that is at fault."""
        text, start = chunk.decode(), 0
        rows, lines = [], []
        while start < len(text) and (found := self._row(text, start, may_go_on)):
            row, end = found
            if len(row) == self.width or self.width == 1 or tidy("".join(row)):
                rows.append(row if len(row) == self.width else self._fitted(row))
                lines.append(self.line)
            self.line += text.count("\n", start, end)
            start = end
        return Block(from_rows(rows, self.width), pl.Series(lines, dtype=pl.Int64), self.origin), text[start:].encode()

    def _row(self, text: str, start: int, may_go_on: bool) -> tuple[list[str], int] | None:
        """A row's cells and its end, or None if it goes on in the next chunk."""
        line = text[start : text.index("\n", start)]
        if '"' not in line:
            return split(line + "\n", self.separator), start + len(line) + 1
        cells = list(_cells(text, start, self.separator))
        for cell in cells:
            if cell[2] and cell[2].lstrip(" ").startswith('"'):
                if may_go_on and len(text) - cell.start() <= 2 * LONGEST_CELL and STILL_OPEN.match(text, cell.start()):
                    return None
                if cell[2].count('"') == 1 and self.separator != "\t":  # between tabs, many programs never quote
                    raise self._fault("opens a quote that is not closed at the end of its cell. Close it or remove it.")
        return [_content(cell) for cell in cells], cells[-1].end()

    def _fitted(self, row: list[str]) -> list[str]:
        """The row at the header's width, if only trailing separators differ."""
        if tidy("".join(row[self.width :])) or len(row) > MOST_COLUMNS:
            advice = f"If a cell holds {self.separator!r}, put it in quotes."
        elif len(row) < self.named_width:
            advice = "Complete the line, or remove it."
        else:
            return (row + [""] * self.width)[: self.width]
        cells = counted(len(row), "cell") if len(row) <= MOST_COLUMNS else f"more than {MOST_COLUMNS:,} cells"
        raise self._fault(f"has {cells}, but the header has {self.width}. {advice}")

    def _fault(self, problem: str) -> ValueError:
        return ValueError(f"Line {self.line} of {self.origin.name} {problem}")


def _typed(columns: list[int], dtype: pl.DataType) -> Types:
    return dict.fromkeys(map(str, columns), dtype)


def _count(data: Array, character: str) -> int:
    """Several times as fast as bytes.count, in pieces that stay in the cache."""
    pieces = (data[start : start + CACHED_BYTES] for start in range(0, len(data), CACHED_BYTES))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)
