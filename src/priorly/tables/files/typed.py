"""Formats whose columns have types: Parquet, Arrow and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from io import BytesIO

import polars as pl

from priorly.tables.files import blocks
from priorly.tables.files.blocks import Block, Origin, Source, numbered

STRING_OR_NAN = re.compile(rb'("(?:[^"\\\n]|\\.)*+"?)|NaN')
SLICE_CELLS = 1 << 24
THIN_SLICE = 1 << 18  # a slice unpacks whole pages of every column, so thinner ones do that work many times over


def open_scan(scan: pl.LazyFrame, name: str) -> Source:
    """A columnar file, a slice at a time."""
    origin = Origin(name, "row", is_typed=True, is_laid_out=False)
    header = scan.collect_schema().names()
    total = cache(lambda: scan.select(pl.len()).collect().item())  # which takes as long as reading a small file
    width = max(len(header), 1)
    height = max(min(max(SLICE_CELLS // 4 // width, THIN_SLICE), SLICE_CELLS // width, blocks.BLOCK_ROWS), 1)

    def slices() -> Iterator[Block]:
        start, done = 0, 0.0
        while done < 1:
            cells = _by_position(scan.slice(start, height).collect())
            done = 1 if cells.height < height else (start + height) / total()
            yield Block(cells, numbered(start + 1, cells.height), origin, done)
            start += height

    return Source(origin, header, None, slices())


def open_json_lines(
    survey: Iterator[bytes], chunks: Callable[[], Iterator[bytes]], name: str, done: Callable[[], float]
) -> Source:
    """One object a line. A key or a type may first appear on the last line, so the file is surveyed first."""
    origin = Origin(name, "record", is_laid_out=False)
    shapes, line = [], 1
    for chunk in filter(bytes.strip, survey):
        try:
            shapes.append(pl.read_ndjson(_standard(chunk), infer_schema_length=None).clear())
        except pl.exceptions.PolarsError:
            _refuse_bad_line(chunk, line, name)
            raise
        line += chunk.count(b"\n")
    if not shapes:
        raise ValueError(f"{name} is empty: it has no records.")
    schema = pl.concat(shapes, how="diagonal_relaxed").schema

    def records() -> Iterator[Block]:
        first = 1
        for chunk in filter(bytes.strip, chunks()):
            cells = _by_position(pl.read_ndjson(_standard(chunk), schema=schema))
            yield Block(cells, numbered(first, cells.height), origin, done())
            first += cells.height

    return Source(origin, schema.names(), None, records())


def _standard(chunk: bytes) -> BytesIO:
    """Python writes a missing number as NaN, which is not JSON."""
    return BytesIO(STRING_OR_NAN.sub(lambda match: match[1] or b"null", chunk) if b"NaN" in chunk else chunk)


def _refuse_bad_line(chunk: bytes, first: int, name: str) -> None:
    for line, text in enumerate(chunk.split(b"\n"), first):
        try:
            is_record = not text.strip() or isinstance(json.load(_standard(text), parse_constant=int), dict)
        except (ValueError, RecursionError):
            is_record = False
        if not is_record:
            raise ValueError(f"Line {line} of {name} is not a JSON object. JSON Lines has one whole object a line.")


def _by_position(cells: pl.DataFrame) -> pl.DataFrame:
    """Polars reads some names, such as * and ^a$, as patterns."""
    cells.columns = [str(at) for at in range(cells.width)]
    return cells
