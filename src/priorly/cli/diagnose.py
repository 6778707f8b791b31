"""The command that examines a table."""

from typing import Annotated

from typer import Option

from priorly.cli.messages import print_result
from priorly.cli.options import Columns, Data, Jobs, Json, Reading, Seed, Target
from priorly.cli.settings import Settings
from priorly.runtime.notes import unknown

PARTS = "importance", "assumptions", "evidence", "discriminant"


def diagnose(
    data: Data,
    target: Target,
    columns: Columns,
    settings: Settings,
    reading: Reading,
    only: Annotated[str | None, Option(metavar="PART", help=f"Print one of: {', '.join(PARTS)}.")] = None,
    enter: Annotated[float, Option(metavar="P", help="Stepwise: a variable enters at this p-value.")] = 0.05,
    remove: Annotated[
        float | None, Option(metavar="P", help="Stepwise: it leaves above this one. By default, twice --enter.")
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Show which columns matter, and check the assumptions.

    Prints each column's importance to the model, checks of the assumptions, information value and weight of evidence,
    and the discriminant tables of SPSS and SAS.

    \b
    Examples:
      priorly diagnose loans.csv --target status
      priorly diagnose loans.csv --target status --model lda --drop branch
      priorly diagnose loans.csv --target status --only assumptions
    """
    from priorly.analysis import diagnosis

    if only not in (None, *PARTS):
        raise unknown("part", only, PARTS)
    recipe = settings.recipe(seed)
    with reading.files(data) as files:
        result = diagnosis.diagnose(columns.labelled(files, target), recipe, seed or 0, jobs, enter, remove)
    print_result(getattr(result, only) if only else result, as_json)
