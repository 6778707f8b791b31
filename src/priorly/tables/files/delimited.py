"""CSV and its relatives. Every cell is read as text, so nothing is retyped on the way in."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np
import polars as pl

from priorly.tables.files.blocks import LONGEST_CELL, Block, Origin, Source, from_rows, numbered, text_schema
from priorly.tables.files.decoding import Undecodable
from priorly.tables.files.header import ROWS_SEARCHED, find_header, likeness, tidy

SEPARATORS = ",;\t|"
QUOTED = rb'(?<![^,;\t|\n ])"(?:[^"]++|"")*+"'
RECORD = re.compile(rb"(?:%b|[^\n])*+\n" % QUOTED)


def open_delimited(chunks: Iterator[bytes], name: str, wanted: frozenset[str], done: Callable[[], float]) -> Source:
    """The table that starts at the first row with the wanted names."""
    head = next(chunks, b"")
    records = RECORD.finditer(head)
    seen: list[re.Match[bytes]] = []

    def scores() -> Iterator[tuple[int, int]]:
        for record in islice(records, ROWS_SEARCHED):
            seen.append(record)
            yield max(likeness(_split(record[0], separator), wanted) for separator in SEPARATORS)

    found = find_header(scores(), wanted)
    if found is None:
        raise ValueError(f"{name} is empty: it has no header and no rows.")
    record = seen[found]
    if b"\0" in record[0].strip(b"\0\n"):
        raise ValueError(f"{name} is not a table in a known format. If it is text, give its encoding with --encoding.")
    origin = Origin(name, separator=_separator(record[0], wanted))
    header = _split(record[0], origin.separator or ",")
    line = head.count(b"\n", 0, record.end()) + 1
    body = _Body(chain([head[record.end() :]], chunks), header, origin, line)
    return Source(origin, header, head.count(b"\n", 0, record.start()) + 1, body.blocks(done))


def _split(record: bytes, separator: str) -> list[str]:
    try:
        return next(csv.reader([record.decode()], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _separator(header: bytes, wanted: frozenset[str]) -> str:
    """The separator of the header row, among those that leave the wanted names whole."""
    bare = re.sub(QUOTED + rb"|[\"'\n]", b"", header).decode()
    scores = {separator: likeness(_split(header, separator), wanted) for separator in SEPARATORS}
    fitting = "".join(mark for mark, score in scores.items() if score == max(scores.values()) and mark in bare)
    # One column has no separator, so its cells may hold any: take a control character.
    return csv.Sniffer().sniff(bare, fitting).delimiter if fitting else "\x1f"


def _count(chunk: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(character)))  # several times bytes.count's speed


def _outside_quotes(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut where no quoted cell seems to be open."""
    rest = b""
    for piece in chunks:
        chunk = rest + piece
        end = len(chunk)
        if b'"' in chunk and _count(chunk, '"') % 2:
            quotes = 0
            while end and not quotes % 2 and len(chunk) - end < LONGEST_CELL:
                start = chunk.rfind(b"\n", 0, end - 1) + 1
                quotes, end = quotes + chunk.count(b'"', start, end), start
            end = end if quotes % 2 else len(chunk)
        rest = chunk[end:]
        yield chunk[:end]
    if rest:
        yield rest


class _Body:
    """The rows below the header."""

    def __init__(self, chunks: Iterator[bytes], header: list[str], origin: Origin, line: int) -> None:
        self.chunks, self.origin, self.line = _outside_quotes(chunks), origin, line
        self.separator = origin.separator or ","
        self.width = len(header)
        self.named_width = max(at + 1 for at, name in enumerate(header) if tidy(name))

    def blocks(self, done: Callable[[], float]) -> Iterator[Block]:
        try:
            for chunk in self.chunks:
                yield Block(*(self._regular(chunk) or self._mended(chunk)), self.origin, done())
        except Undecodable as error:
            raise Undecodable(self.line - 1 + error.lines, error.problem) from None

    def _regular(self, chunk: bytes) -> tuple[pl.DataFrame, pl.Series] | None:
        """The cells and their lines, if the chunk is strictly CSV with no row too short or too long."""
        has_quotes = b'"' in chunk
        try:
            cells = pl.read_csv(chunk, has_header=False, separator=self.separator, schema=text_schema(self.width))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            return None
        if not cells.height or (has_quotes and cells.select(pl.any_horizontal(_quote_after_space())).to_series().any()):
            return None
        # Polars pads a short row in silence, which leaves a gap in the last column.
        if cells.to_series(-1).has_nulls():
            between = _count(chunk, self.separator) - (_inside(cells, self.separator).sum() if has_quotes else 0)
            if between != cells.height * (self.width - 1):
                return None
        lines, count = numbered(self.line, cells.height), _count(chunk, "\n") if has_quotes else cells.height
        if count > cells.height:
            lines += _inside(cells, "\n").cum_sum().shift(fill_value=0)
        self.line += count
        return cells, lines

    def _mended(self, chunk: bytes) -> tuple[pl.DataFrame, pl.Series]:
        """Go row by row, to pass over empty lines and stray quotes, or to name the line that is at fault."""
        waiting = deque(chunk.split(b"\n")[:-1])
        first = self.line

        def text() -> Iterator[str]:
            while True:
                while not waiting:  # a quoted cell goes on in the next chunk
                    if (more := next(self.chunks, None)) is None:
                        raise self._fault("opens a quote that is never closed. Close it, or remove it.")
                    waiting.extend(more.split(b"\n")[:-1])
                yield waiting.popleft().decode() + "\n"

        reader = csv.reader(text(), delimiter=self.separator, skipinitialspace=True)
        rows, lines = [], []
        try:
            while waiting:
                row = next(reader)
                if len(row) == self.width or self.width == 1 or tidy("".join(row)):
                    rows.append(row if len(row) == self.width else self._fitted(row))
                    lines.append(self.line)
                self.line = first + reader.line_num
        except csv.Error:
            problem = f"has a cell longer than the limit of {LONGEST_CELL:,} characters. Is a quote left open?"
            raise self._fault(problem) from None
        return from_rows(rows, self.width), pl.Series(lines, dtype=pl.Int64)

    def _fitted(self, row: list[str]) -> list[str]:
        """The row at the header's width, if only trailing separators differ."""
        if tidy("".join(row[self.width :])):
            advice = f"If a cell holds {self.separator!r}, put it in quotes."
        elif 0 < len(row) < self.named_width:
            advice = "Complete the line, or remove it."
        else:
            return (row + [""] * self.width)[: self.width]
        raise self._fault(f"has {len(row)} cell{'s' * (len(row) > 1)}, but the header has {self.width}. {advice}")

    def _fault(self, problem: str) -> ValueError:
        return ValueError(f"Line {self.line} of {self.origin.name} {problem}")


def _quote_after_space() -> pl.Expr:
    """Polars takes such a quote for a letter."""
    return pl.all().filter(pl.all().str.starts_with(" ")).str.contains('^ +"').any()


def _inside(cells: pl.DataFrame, character: str) -> pl.Series:
    """How often the cells of each row hold a character."""
    return cells.select(pl.sum_horizontal(pl.all().str.count_matches(character, literal=True))).to_series()
