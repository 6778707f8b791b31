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
RECORD = re.compile(rb"(?:%b|[^\n])*+\n" % _QUOTED_CELL)


def open_delimited(chunks: Iterator[bytes], name: str, wanted: frozenset[str], done: Callable[[], float]) -> Source:
    """The table that starts at the first row with the wanted names."""
    head = next(chunks, b"")
    records = islice(RECORD.finditer(head), ROWS_SEARCHED)
    found = find_header((max(_likenesses(record[0], wanted).values()) for record in records), wanted)
    if found is None:
        raise ValueError(f"{name} is empty: it has no header and no rows.")
    record = next(islice(RECORD.finditer(head), found, None))
    if b"\0" in record[0].strip(b"\0\n"):
        raise ValueError(f"{name} is not a table in a known format. If it is text, give its encoding with --encoding.")
    separator = _separator(record[0], wanted)
    origin, header = Origin(name, separator=separator), split(record[0].decode(), separator)
    header_line, first_line = (head.count(b"\n", 0, end) + 1 for end in record.span())
    rows = Records(header, origin, first_line)
    blocks = rows.blocks(chain([head[record.end() :]], chunks), done)
    return Source(origin, header, header_line, blocks, may_parse=rows.may_parse)


def _likenesses(record: bytes, wanted: frozenset[str]) -> dict[str, tuple[int, int]]:
    return {separator: likeness(split(record.decode(), separator), wanted) for separator in SEPARATORS}


def _separator(header: bytes, wanted: frozenset[str]) -> str:
    """The separator of the header row, among those that leave the wanted names whole."""
    bare = re.sub(_QUOTED_CELL + rb"|[\"'\n]", b"", header).decode()
    scores = _likenesses(header, wanted)
    fitting = "".join(mark for mark, score in scores.items() if score == max(scores.values()) and mark in bare)
    return csv.Sniffer().sniff(bare, fitting).delimiter if len(fitting) > 1 else fitting or NO_SEPARATOR
