"""Writing results as CSV, Parquet or Excel, a frame at a time."""

import gzip
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from priorly.runtime.atomic import replacing

if TYPE_CHECKING:
    import polars as pl

OTHER_FORMATS = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".ndjson", ".arrow", ".feather", ".zip")


def write_table(frames: Iterable["pl.DataFrame"], path: str | None) -> None:
    """Write frames that have the same columns, in the format that the extension names, or to standard output."""
    from priorly.tables.files.writers import write_excel, write_parquet, write_text

    if path is None or path == "-":
        sys.stdout.flush()
        write_text(frames, sys.stdout.buffer, ",", sys.stdout.isatty())
        return
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in OTHER_FORMATS or (name.endswith(".gz") and suffix in (".parquet", ".pq", ".xlsx")):
        raise ValueError(f"Cannot write {path} in that format. End its name in .csv, .tsv, .csv.gz, .parquet or .xlsx.")
    separator = "\t" if suffix == ".tsv" else ","
    with replacing(path) as stream:
        if suffix in (".parquet", ".pq"):
            write_parquet(frames, stream, path)
        elif suffix == ".xlsx":
            write_excel(frames, stream, path)
        elif name.endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                write_text(frames, packed, separator, False)
        else:
            write_text(frames, stream, separator, stream.isatty())
