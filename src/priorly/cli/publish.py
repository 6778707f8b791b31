"""The commands that publish a model."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from priorly.cli.options import Deciding, ModelFile, Prior, Repeated, check_output, priors

PICTURE_FORMATS = ".png", ".svg", ".pdf"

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

    check_output(output, [model_file])
    model = file.load(model_file)
    text = to_sql(model, table, dialect, deciding.rule(model.labels), keep or (), priors(prior))
    if output in (None, "-"):
        print(text)
        return
    with replacing(str(output)) as stream:
        stream.write(f"{text}\n".encode())


COMMANDS: list[Callable[..., None]] = [sql]
