"""CSV and its relatives: the header and the separator, and then the rows below them."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from priorly.tables.files.blocks import Origin, Source
from priorly.tables.files.header import ROWS_SEARCHED, find_header, likeness
from priorly.tables.files.records import QUOTED, Records, split

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # the cells of a lone column may hold any of the others

_QUOTED_CELL = f"(?<![^{SEPARATORS}\n ]){QUOTED}".encode()
RECORD = re.compile(rb'(?:[^\n"]++|%b|")*+\n' % _QUOTED_CELL)
Likenesses = dict[str, tuple[int, int]]


def open_delimited(chunks: Iterator[bytes], name: str, wanted: frozenset[str], done: Callable[[], float]) -> Source:
    """The table that starts at the first row with the wanted names."""
    head = next(chunks, b"")
    seen: list[tuple[re.Match[bytes], Likenesses]] = []

    def scores() -> Iterator[tuple[int, int]]:
        widest = 0
        for record in islice(RECORD.finditer(head), ROWS_SEARCHED):
            seen.append((record, own := _likenesses(record[0], wanted, 0 if wanted else widest)))
            yield (best := max(own.values(), default=(0, 0)))
            widest = max(widest, best[1])

    found = find_header(scores(), wanted)
    if found is None:
        raise ValueError(f"{name} is empty: it has no header and no rows.")
    record, likenesses = seen[found]
    if b"\0" in record[0].strip(b"\0\n"):
        raise ValueError(f"{name} is not a table in a known format. If it is text, give its encoding with --encoding.")
    separator = _separator(record[0], likenesses)
    origin, header = Origin(name, separator=separator), split(record[0].decode(), separator)
    header_line, first_line = (head.count(b"\n", 0, end) + 1 for end in record.span())
    rows = Records(header, origin, first_line)
    blocks = rows.blocks(chain([head[record.end() :]], chunks), done)
    return Source(origin, header, header_line, blocks, parsing=rows.parsing)


def _likenesses(record: bytes, wanted: frozenset[str], to_beat: int) -> Likenesses:
    """By each separator that could make the row wider than `to_beat`."""
    text = record.decode()
    marks = [mark for mark in SEPARATORS if (mark in text and text.count(mark) >= to_beat) or not to_beat]
    return {mark: likeness(split(text, mark), wanted) for mark in marks}


def _separator(header: bytes, scores: Likenesses) -> str:
    """The separator of the header row, among those that leave the wanted names whole."""
    bare = re.sub(_QUOTED_CELL, b"", header) if b'"' in header else header
    marks = bare.translate(None, b"\"'\n").decode()
    fitting = "".join(mark for mark, score in scores.items() if score == max(scores.values()) and mark in marks)
    return csv.Sniffer().sniff(marks, fitting).delimiter if len(fitting) > 1 else fitting or NO_SEPARATOR
