"""Tables in files, read as people save them, a batch of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from priorly.tables.columns import Column
from priorly.tables.files.paths import STANDARD_INPUT, Spool, expand
from priorly.tables.schema import Schema
from priorly.tables.table import Table
from priorly.tables.values import Name, Value

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class Request:
    """What a caller needs from the files."""

    target: Name | None = None
    weight: Name | None = None
    schema: Schema | None = None  # read exactly these columns, as these kinds; None works them out
    drop: Sequence[Name] = ()
    categorical: Sequence[Name] = ()
    numeric: Sequence[Name] = ()
    default_kind: str | None = None  # "number" or "category", for a model that takes only one kind
    keep: Sequence[Name] = ()
    text: Sequence[Name] = ()  # free text, besides the columns that are recognised as such
    takes_text: bool = False  # or else free text is left out
    classes: Sequence[Value] = ()  # the target's values as other files spell them


class NoRows(ValueError):
    """The files have a header and nothing else."""


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of the files."""

    table: Table  # the predictors
    labels: Column | None
    weights: Column | None
    kept: "list[pl.Series]"  # the `keep` columns, as they were written
    done: float  # about what share of the files has now been read


@dataclass(frozen=True)
class Files:
    """One table, in one or more files."""

    paths: Sequence[str | PathLike[str]]
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None  # one of DECIMAL_MARKS; None lets the file show it
    dates: str | None = None  # one of DATE_ORDERS; None lets the file show it
    progress: Callable[[int, int], None] | None = None  # bytes done, bytes in all; each pass starts again
    spool: Spool = field(default_factory=Spool, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        for option, value, choices in ("--decimal", self.decimal, DECIMAL_MARKS), ("--dates", self.dates, DATE_ORDERS):
            if value not in (None, *choices):
                raise ValueError(f"{option} must be {' or '.join(choices)}, not {value!r}.")

    def resolved(self) -> list[Path]:
        """The files that will be read, without standard input."""
        return [Path(name) for name in expand(self.paths) if name != STANDARD_INPUT]

    def batches(self, request: Request) -> Iterator[Batch]:
        """The rows under `request.schema`."""
        from priorly.tables.files.passes import score

        return score(self, request)

    def read(self, request: Request, consume: Callable[[Iterator[Batch]], T]) -> T:
        """Hand the rows to `consume`, and again from the start if late rows change what a column is."""
        from priorly.tables.files.passes import fit

        return fit(self, request, consume)
