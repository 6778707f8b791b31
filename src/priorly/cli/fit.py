"""The commands that write a model file."""

from contextlib import nullcontext
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from priorly.cli.messages import print_result, tell
from priorly.cli.options import Columns, Data, Jobs, Json, Reading, Seed, Target
from priorly.cli.outputs import check_file_output, unused_name
from priorly.cli.settings import Settings

if TYPE_CHECKING:
    from priorly.models.model import Model


def fit(
    data: Data,
    target: Target,
    settings: Settings,
    columns: Columns,
    reading: Reading,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="MODEL", help="Where to save it. By default, a new file here.")
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Have this Dask cluster's workers read the files.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn a model from a table, and save it.

    \b
    Examples:
      priorly fit loans.csv --target status -o loans.priorly
      priorly fit loans.xlsx --target status --model lda --drop branch
      priorly fit golf.csv --target play --model naive --alpha 0
    """
    from priorly.engines.scheduler import connected
    from priorly.models import fitting

    recipe = settings.recipe(seed)
    with reading.files(data) as files, connected(scheduler) if scheduler else nullcontext():
        inputs = files.resolved()
        stem = inputs[0].name.partition(".")[0] if len(inputs) == 1 else ""
        output = output or unused_name(stem or "model", ".priorly")
        check_file_output(output, inputs, ".priorly")
        model = fitting.fit(recipe, replace(columns.labelled(files, target), is_on_cluster=bool(scheduler)), jobs)
    _save(model, output, as_json)


def merge(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Models with the same settings and columns.")],
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="Where to save the result.")],
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Join models fitted apart into the model of all their rows.

    \b
    Example:
      priorly merge monday.priorly tuesday.priorly -o week.priorly
    """
    from priorly.models import file, fitting

    check_file_output(output, models, ".priorly")
    if len({Path(path).resolve() for path in models}) < len(models):
        raise ValueError("A model is named twice, so its rows would count twice.")
    loaded = (file.load(path, jobs) for path in models)
    _save(reduce(lambda first, second: fitting.merge(first, second, jobs), loaded), output, as_json)


def _save(model: "Model", output: str, as_json: bool) -> None:
    from priorly.analysis.tables import overview
    from priorly.models import file

    file.save(model, output)
    print_result(overview(model), as_json)
    for note in model.notes:
        tell(f"Note: {note}")
    tell(f"Saved the model as {output}")
