"""The arguments and options that commands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from priorly.cli.messages import progress_bar
from priorly.runtime.atomic import check_destination

if TYPE_CHECKING:
    from priorly.models.decisions import Rule
    from priorly.tables.files import Files
    from priorly.tables.source import Labelled
    from priorly.tables.values import Value

Repeated = list[str] | None

PICTURE_FORMATS = ".png", ".svg", ".pdf"
TABLE_FORMATS = ".csv", ".tsv", ".parquet", ".arrow", ".feather", ".jsonl", ".xlsx", ".xls"
KINDS_OF_FILE = {".priorly": "a model", ".html": "a web page", ".htm": "a web page", ".sql": "a query"}
KINDS_OF_FILE |= dict.fromkeys(PICTURE_FORMATS, "a picture or a PDF") | dict.fromkeys(TABLE_FORMATS, "a table")
KINDS_OF_FILE |= {".docx": "a Word document"}

Data = Annotated[
    list[str], Argument(metavar="DATA...", help="CSV, Excel, Parquet or other files; - is standard input.")
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file that `priorly fit` wrote.")]
Target = Annotated[str, Option("--target", metavar="COL", help="The column to predict.")]
TableOutput = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="A .csv, .parquet or .xlsx file, in place of the screen.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, Option("--jobs", "--n-jobs", metavar="N", help="Threads. By default, every core.")]
Seed = Annotated[int | None, Option("--seed", metavar="N", min=0, help="Seeds whatever is random.")]
Prior = Annotated[
    Repeated, Option("--prior", metavar="CLASS=P", help="A class's prior, in place of its share of rows.")
]


def pairs(option: str, form: str, items: Repeated) -> dict[str, str]:
    """NAME=VALUE items, split at the last '=', since only the name is the user's own text."""
    found: dict[str, str] = {}
    for item in items or ():
        name, sign, value = item.rpartition("=")
        if not sign:
            raise ValueError(f"{option} takes {form}, not {item!r}.")
        if name in found:
            raise ValueError(f"{option} gives {name!r} twice.")
        found[name] = value
    return found


def numbers(option: str, form: str, items: Repeated) -> dict[str, float] | None:
    """NAME=NUMBER items. 80% is 0.8."""
    found = {}
    for name, text in pairs(option, form, items).items():
        try:
            found[name] = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            raise ValueError(f"{option} takes {form}, and {text!r} is not a number.") from None
    return found or None


def priors(items: Repeated) -> dict[str, float] | None:
    return numbers("--prior", "CLASS=P", items)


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


@dataclass(frozen=True)
class Reading:
    """How to read the files."""

    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of an Excel workbook.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")] = None
    decimal: Annotated[str | None, Option(metavar="point|comma", help="The decimal mark, if in doubt.")] = None
    dates: Annotated[str | None, Option(metavar="day-first|month-first", help="The order of dates, if in doubt.")] = (
        None
    )

    @contextmanager
    def files(self, paths: Sequence[str]) -> Iterator["Files"]:
        from priorly.tables.files import Files

        if model := next((path for path in paths if path.lower().endswith(".priorly")), None):
            raise ValueError(f"{model} is a model, and a table is needed here. To see the model, use `priorly show`.")
        with progress_bar() as advance:
            yield Files(paths, self.sheet, self.encoding, self.decimal, self.dates, advance)


@dataclass(frozen=True)
class Columns:
    """Which columns to learn from, and as what."""

    weight: Annotated[str | None, Option(metavar="COL", help="How many rows each row stands for.")] = None
    drop: Annotated[Repeated, Option(metavar="COL", help="Leave a column out.")] = None
    categorical: Annotated[Repeated, Option(metavar="COL", help="Read a column as categories.")] = None
    numeric: Annotated[Repeated, Option(metavar="COL", help="Read a column as numbers.")] = None
    text: Annotated[Repeated, Option(metavar="COL", help="Read a column as free text.")] = None

    def labelled(self, files: "Files", target: Any) -> "Labelled":
        from priorly.tables.files import Request
        from priorly.tables.source import Labelled

        request = Request(**{name: getattr(self, name) or () for name in ("drop", "categorical", "numeric", "text")})  # type: ignore[arg-type]
        return Labelled(files, target, self.weight, request)


@dataclass(frozen=True)
class Deciding:
    """How to turn probabilities into a class."""

    threshold: Annotated[
        Repeated, Option(metavar="CLASS=P", help="Predict this class exactly when its probability is at least P.")
    ] = None
    cost: Annotated[
        Repeated, Option(metavar="ACTUAL:PREDICTED=X", help="What a mistake costs (1 if not given). Least cost wins.")
    ] = None

    def thresholds(self) -> dict[str, float] | None:
        return numbers("--threshold", "CLASS=P", self.threshold)

    def costs(self, classes: Sequence["Value"] = ()) -> dict[str, dict[str, float]] | None:
        """`classes` settles where to split a pair whose names hold colons themselves."""
        costs: dict[str, dict[str, float]] = {}
        for pair, cost in (numbers("--cost", "ACTUAL:PREDICTED=X", self.cost) or {}).items():
            splits = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == ":"]
            if not splits:
                raise ValueError(f"--cost takes ACTUAL:PREDICTED=X, and {pair!r} has no colon.")
            actual, predicted = max(splits, key=lambda names: sum(name in classes for name in names))
            costs.setdefault(actual, {})[predicted] = cost
        return costs or None

    def rule(self, classes: Sequence["Value"]) -> "Rule":
        from priorly.models.decisions import Rule

        return Rule.of(classes, self.thresholds(), self.costs(classes))
