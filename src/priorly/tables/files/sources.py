"""Opening a file by what its first bytes say that it is, since names and standard input do not always tell."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from priorly.tables.files import Files, decoding
from priorly.tables.files.blocks import MOST_COLUMNS, Block, Source
from priorly.tables.files.delimited import open_delimited
from priorly.tables.files.paths import STANDARD_INPUT
from priorly.tables.files.typed import open_json_lines, open_scan

PARQUET, ARROW, ARROW_STREAM, GZIP = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff", b"\x1f\x8b"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON = re.compile(rb'\s*(\[\s*)?\{\s*["}]')
DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, EOFError, zlib.error, OSError)


@contextmanager
def open_source(files: Files, name: str, wanted: frozenset[str]) -> Iterator[Source]:
    """One of the files, whose header is the first row with the wanted names."""
    path = files.spool.local(name)
    name = "standard input" if name == STANDARD_INPUT else name
    with ExitStack() as stack:
        with _plain_errors(name):
            source = _open(files, path, name, wanted, stack)
        if len(source.header) > MOST_COLUMNS:
            raise ValueError(f"{name} has {len(source.header):,} columns, and the limit is {MOST_COLUMNS:,}.")
        yield replace(source, blocks=_guarded(source.blocks, name))


def _open(files: Files, path: Path, name: str, wanted: frozenset[str], stack: ExitStack) -> Source:
    raw = stack.enter_context(path.open("rb"))
    start, size = raw.read(8), max(path.stat().st_size, 1)
    if start.startswith(PARQUET) and start[4:5] < b" ":  # or else it is a column named PAR1
        return open_scan(pl.scan_parquet(path, glob=False, hive_partitioning=False), name)
    if start.startswith(ARROW + b"\0"):
        return open_scan(pl.scan_ipc(path, glob=False, hive_partitioning=False), name)
    if start.startswith(ARROW_STREAM):
        return open_scan(pl.read_ipc_stream(path.read_bytes()).lazy(), name)
    if start.startswith(WORKBOOKS):
        from priorly.tables.files.workbooks import open_workbook

        return open_workbook(path, name, files.sheet, wanted)
    notes: list[str] = []

    def text() -> Iterator[bytes]:
        raw.seek(0)
        stream = gzip.GzipFile(fileobj=raw) if start.startswith(GZIP) else raw
        return decoding.chunks(stream, files.encoding, name, notes)

    def done() -> float:
        return min(raw.tell() / size, 1)

    chunks = text()
    head = next(chunks, b"")
    if JSON.match(head):
        return replace(open_json_lines(chain([head], chunks), text, name, done), notes=notes)
    return replace(open_delimited(chain([head], chunks), name, wanted, done), notes=notes)


def _guarded(blocks: Iterator[Block], name: str) -> Iterator[Block]:
    with _plain_errors(name):
        done = 0.0
        for block in blocks:
            yield from block.pieces(done)
            done = block.done


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except decoding.Undecodable as error:
        raise ValueError(f"Line {error.lines + 1} of {name} {error.problem}") from None
    except DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise
        reason = str(error).partition("\n")[0][:200]
        raise ValueError(f"{name} is damaged or cut short, and cannot be read ({reason}).") from None
