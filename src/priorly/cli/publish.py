"""The commands that publish a model."""

from typing import Annotated

from typer import Option

from priorly.cli.messages import print_result, tell
from priorly.cli.options import (
    Columns,
    Data,
    Deciding,
    Group,
    Jobs,
    ModelFile,
    Prior,
    Reading,
    Repeated,
    Seed,
    Target,
    priors,
)
from priorly.cli.outputs import check_file_output, check_output, unused_name
from priorly.cli.settings import Settings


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
    group: Group = None,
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
    from priorly.analysis.report import report_on
    from priorly.analysis.validation.splits import Validation
    from priorly.render.report import write_report

    recipe, output = None if settings == Settings() else settings.recipe(seed), output or unused_name("report", ".html")
    question = deciding.question(positive)
    with reading.files(data) as files:
        check_file_output(output, files.resolved(), ".html")
        found = report_on(columns.labelled(files, target), recipe, Validation(cv, seed or 0, group), question, jobs)
    write_report(found, output)
    print_result(found.summary)
    tell(f"Wrote the report as {output}")
