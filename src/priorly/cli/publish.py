"""The commands that publish a model."""

from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

from priorly.cli.messages import print_result, tell
from priorly.cli.options import (
    PICTURE_FORMATS,
    Columns,
    Data,
    Deciding,
    Jobs,
    ModelFile,
    Prior,
    Reading,
    Repeated,
    Seed,
    Target,
    check_output,
    priors,
)
from priorly.cli.settings import Settings

Plot = Annotated[str | None, Option("--plot", metavar="FILE", help="Also draw it, as a .png, .svg or .pdf file.")]


def check_plot(plot: str | None, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, a picture that cannot be written."""
    if plot is not None and Path(plot).suffix.lower() not in PICTURE_FORMATS:
        raise ValueError(f"Cannot draw {plot} in that format. End its name in .png, .svg or .pdf.")
    check_output(plot, inputs)


def sql(
    model_file: ModelFile,
    table: Annotated[str, Option("--table", metavar="NAME", help="The table to score, such as risk.loans.")],
    deciding: Deciding,
    dialect: Annotated[
        str, Option(metavar="NAME", help="duckdb, sqlite, postgres, or any other of SQLGlot's (untested).")
    ] = "duckdb",
    keep: Annotated[Repeated, Option(metavar="COL", help="Copy a column of the table to the result.")] = None,
    prior: Prior = None,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="In place of the screen.")] = None,
) -> None:
    """Write a SELECT that scores a table inside a database.

    \b
    Example:
      priorly sql loans.priorly --table applicants --dialect postgres --keep id --threshold good=0.8
    """
    from priorly.models import file
    from priorly.render.sql import to_sql
    from priorly.runtime.atomic import replacing

    check_output(output, [model_file], ".sql")
    model = file.load(model_file)
    text = to_sql(model, table, dialect, deciding.rule(model.labels), keep or (), priors(prior))
    if output in (None, "-"):
        print(text)
        return
    with replacing(str(output)) as stream:
        stream.write(f"{text}\n".encode())


def report(
    data: Data,
    target: Target,
    settings: Settings,
    deciding: Deciding,
    columns: Columns,
    reading: Reading,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="The page to write. By default, a new file here.")
    ] = None,
    cv: Annotated[int, Option(metavar="K", min=2, help="Folds.")] = 10,
    group: Annotated[str | None, Option(metavar="COL", help="Keep rows with the same value in one fold.")] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The class that the page is about.")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
) -> None:
    """Write one HTML file that says which model to use, how good it is, what drives it and what to distrust.

    It is about the best Bayes classifier for the table, unless --model or a model's option chooses one.

    \b
    Examples:
      priorly report loans.csv --target status -o report.html
      priorly report loans.csv --target status --model lda --threshold good=0.8 -o report.html
    """
    from priorly.analysis.evaluation.figures import Question
    from priorly.analysis.report import report_on
    from priorly.analysis.validation.splits import Validation
    from priorly.render.report import write_report

    recipe, output = None if settings == Settings() else settings.recipe(seed), output or unused_page("report")
    if output == "-":
        raise ValueError("A report cannot go to standard output. Name a file with -o.")
    question = Question(deciding.thresholds(), deciding.costs if deciding.costs() else None, positive)
    with reading.files(data) as files:
        check_output(output, files.resolved(), ".html")
        found = report_on(columns.labelled(files, target), recipe, Validation(cv, seed or 0, group), question, jobs)
    write_report(found, output)
    print_result(found.summary)
    tell(f"Wrote the report as {output}")


def unused_page(stem: str) -> str:
    """A name that the user did not give must never replace a file."""
    names = (f"{stem}{f'-{number}' * (number > 1)}.html" for number in count(1))
    return next(name for name in names if not Path(name).exists())


COMMANDS: list[Callable[..., None]] = [report, sql]
