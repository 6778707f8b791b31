"""The list of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from priorly import __version__
from priorly.cli.assess import compare, evaluate
from priorly.cli.demo import demo
from priorly.cli.diagnose import diagnose
from priorly.cli.explain import explain, show
from priorly.cli.fit import fit, merge
from priorly.cli.groups import as_command
from priorly.cli.predict import predict
from priorly.cli.publish import report, sql
from priorly.cli.sample import sample

COMMANDS: list[Callable[..., None]] = [
    demo,
    fit,
    predict,
    explain,
    show,
    evaluate,
    compare,
    diagnose,
    report,
    sql,
    sample,
    merge,
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"priorly {__version__}")
        raise typer.Exit


def priorly(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Bayes classifiers for tables as they are, with the arithmetic behind each probability.

    \b
    Examples:
      priorly demo
      priorly fit loans.csv --target status -o loans.priorly
      priorly predict loans.priorly applicants.csv -o scored.csv
      priorly explain loans.priorly income=2400 home=rent
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=priorly,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for command in COMMANDS:
        app.command()(as_command(command))
    return app
