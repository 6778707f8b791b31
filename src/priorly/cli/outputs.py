"""The names of the files that commands write."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from priorly.runtime.atomic import check_destination

PICTURE_FORMATS = ".png", ".svg", ".pdf"
TABLE_FORMATS = ".csv", ".tsv", ".parquet", ".arrow", ".feather", ".jsonl", ".xlsx", ".xls"
KINDS_OF_FILE = {".priorly": "a model", ".html": "a web page", ".htm": "a web page", ".sql": "a query"}
KINDS_OF_FILE |= dict.fromkeys(PICTURE_FORMATS, "a picture or a PDF") | dict.fromkeys(TABLE_FORMATS, "a table")
KINDS_OF_FILE |= {".docx": "a Word document"}


def check_output(output: str | None, inputs: Iterable[str | Path], extension: str = "") -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input.

    One that has only one format, that of `extension`, must not be named as another: it could replace someone's data.
    """
    if output is None or output == "-":
        return
    check_destination(output, inputs, " with -o")
    if extension and (named := KINDS_OF_FILE.get(Path(output).suffix.lower())) not in (None, KINDS_OF_FILE[extension]):
        raise ValueError(
            f"{output} is a name for {named}, but this writes {KINDS_OF_FILE[extension]}. End it in {extension}."
        )


def check_file_output(output: str, inputs: Iterable[str | Path], extension: str) -> None:
    """The same, for what can only be a file."""
    if output == "-":
        raise ValueError(f"{KINDS_OF_FILE[extension].capitalize()} cannot go to standard output. Name a file with -o.")
    check_output(output, inputs, extension)


def check_plot(plot: str | None, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, a picture that cannot be written."""
    if plot is not None and Path(plot).suffix.lower() not in PICTURE_FORMATS:
        raise ValueError(f"Cannot draw {plot} in that format. End its name in .png, .svg or .pdf.")
    check_output(plot, inputs)


def unused_name(stem: str, extension: str) -> str:
    """A name that the user did not give must never replace a file."""
    names = (f"{stem}{f'-{number}' * (number > 1)}{extension}" for number in count(1))
    return next(name for name in names if not Path(name).exists())
