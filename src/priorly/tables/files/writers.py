"""Frames as the bytes of CSV, Parquet or Excel."""

import gzip
from collections.abc import Iterable, Iterator
from io import BytesIO, RawIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import IO, Any, cast

import polars as pl

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL = 1_048_576, 16_384, 32_767
EXCEL_OPTIONS = {
    "constant_memory": True,
    "nan_inf_to_errors": True,
    "remove_timezone": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
}

FORMULA = r"^(?:[\t\r]|[\s\x00]*[-+=@＝＋－＠])"
HARMLESS = r"^\s*(?:[-+]+|[-+][$€£]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)? ?[%€]?)\s*$"  # a sign alone, or a number
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


class _Through(RawIOBase):
    """A stream that keeps its error, such as that of a closed pipe or a full disk, which Polars would reword."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile) -> None:
        self._stream, self.error = stream, cast(OSError | None, None)

    def write(self, data: Any) -> int:
        try:
            return self._stream.write(data)
        except OSError as error:
            self.error = error
            raise


def write_text(frames: Iterable[pl.DataFrame], stream: IO[bytes] | gzip.GzipFile, separator: str, shown: bool) -> None:
    for number, frame in enumerate(frames):
        header = [] if number else [pl.DataFrame([frame.columns], orient="row")]
        for part in *header, _flat(frame):
            defused, through = part.with_columns(_defused(pl.col(pl.String), shown)), _Through(stream)
            try:
                defused.write_csv(cast(IO[bytes], through), include_header=False, separator=separator)
            except OSError as error:
                raise through.error or error from None
        stream.flush()


def _defused(text: pl.Expr, shown: bool) -> pl.Expr:
    """Text that neither a spreadsheet nor a terminal acts on."""
    text = text.str.replace_all(CONTROL, "\ufffd") if shown else text
    is_formula = text.str.contains(FORMULA) & ~text.str.contains(HARMLESS)
    return pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Columns by position, with strings for whatever a cell of CSV or Excel cannot hold."""
    return pl.DataFrame([_plain(column).alias(str(at)) for at, column in enumerate(frame.get_columns())])


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def write_parquet(frames: Iterable[pl.DataFrame], stream: IO[bytes], path: str) -> None:
    # Polars cannot append to Parquet, but it can stream many files into one, widening types where they differ.
    with TemporaryDirectory(prefix="priorly-") as folder:
        parts = []
        for number, frame in enumerate(frames):
            part, packed = Path(folder, f"{number}.parquet"), BytesIO()
            frame.write_parquet(packed, compression="lz4", statistics=False)
            part.write_bytes(packed.getbuffer())
            parts.append(pl.scan_parquet(part, glob=False))
        try:
            pl.concat(parts or [pl.LazyFrame()], how="vertical_relaxed", parallel=False).sink_parquet(stream)
        except pl.exceptions.PolarsError as error:
            raise OSError(f"Could not write {path}: {error}") from None


def write_excel(frames: Iterable[pl.DataFrame], stream: IO[bytes], path: str) -> None:
    import xlsxwriter

    packed = BytesIO()
    try:
        with (
            TemporaryDirectory(prefix="priorly-") as folder,
            xlsxwriter.Workbook(packed, {**EXCEL_OPTIONS, "tmpdir": folder}) as book,
        ):
            sheet = book.add_worksheet()
            for row, cells in enumerate(_excel_rows(frames, path)):
                for column, cell in enumerate(cells):
                    # A cell that is written as a string is never a formula, whatever it starts with.
                    (sheet.write_string if isinstance(cell, str) else sheet.write)(row, column, cell)
    except xlsxwriter.exceptions.FileCreateError as error:
        cause = error.args[0]
        clear_frames(cause.__traceback__)  # or its half-written archive complains when the process ends
        raise cause from None
    stream.write(packed.getbuffer())


def _excel_rows(frames: Iterable[pl.DataFrame], path: str) -> Iterator[tuple[object, ...]]:
    header: tuple[str, ...] = ()
    parts, rows = [], 1
    for frame in frames:  # gathered first, so that too many are refused before the slow part
        header, rows, part = tuple(frame.columns), rows + frame.height, _flat(frame)
        longest = part.select(pl.max_horizontal(0, pl.col(pl.String).str.len_chars().max())).item()
        for count, limit, what in (
            (rows - 1, EXCEL_ROWS - 1, "rows"),
            (frame.width, EXCEL_COLUMNS, "columns"),
            (longest, EXCEL_CELL, "characters in a cell"),
        ):
            if count > limit:
                raise ValueError(
                    f"Excel holds at most {limit:,} {what}, and {path} needs more. Write .csv or .parquet."
                )
        parts.append(part)
    yield header
    for part in parts:
        for cells in part.with_columns(pl.selectors.float().fill_nan(None)).iter_rows():
            # Excel keeps 15 digits, so a longer identifier survives only as text.
            yield tuple(str(cell) if isinstance(cell, int) and abs(cell) >= 10**15 else cell for cell in cells)
