"""The arguments and options that commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from priorly.cli.messages import progress_bar

if TYPE_CHECKING:
    from priorly.analysis.evaluation.figures import Question
    from priorly.models.decisions import Rule
    from priorly.tables.files import Files
    from priorly.tables.source import Labelled
    from priorly.tables.values import Value

Repeated = list[str] | None

Data = Annotated[
    list[str], Argument(metavar="DATA...", help="CSV, Excel, Parquet or other files; - is standard input.")
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file that `priorly fit` wrote.")]
Target = Annotated[str, Option("--target", metavar="COL", help="The column to predict.")]
TableOutput = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="A .csv, .parquet or .xlsx file, in place of the screen.")
]
Plot = Annotated[str | None, Option("--plot", metavar="FILE", help="Also draw it, as a .png, .svg or .pdf file.")]
Group = Annotated[str | None, Option("--group", metavar="COL", help="Keep rows with the same value in one fold.")]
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


def splits(text: str, sign: str) -> list[tuple[str, str]]:
    """Every way to cut a text in two at a sign."""
    return [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == sign]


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
            if ":" not in pair:
                raise ValueError(f"--cost takes ACTUAL:PREDICTED=X, and {pair!r} has no colon.")
            actual, predicted = max(splits(pair, ":"), key=lambda names: sum(name in classes for name in names))
            costs.setdefault(actual, {})[predicted] = cost
        return costs or None

    def rule(self, classes: Sequence["Value"]) -> "Rule":
        from priorly.models.decisions import Rule

        return Rule.of(classes, self.thresholds(), self.costs(classes))

    def question(self, positive: str | None = None) -> "Question":
        from priorly.analysis.evaluation.figures import Question

        return Question(self.thresholds(), self.costs if self.costs() else None, positive)
