"""The commands that show a model's arithmetic."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from priorly.cli.messages import print_result
from priorly.cli.options import Json, ModelFile, Plot, Prior, Reading, Repeated, priors, splits
from priorly.cli.outputs import check_plot

if TYPE_CHECKING:
    from priorly.tables.schema import Schema


def explain(
    model_file: ModelFile,
    reading: Reading,
    values: Annotated[Repeated, Argument(metavar="[COL=VALUE]...", help="What is known. The rest is unknown.")] = None,
    data: Annotated[str | None, Option("--data", metavar="DATA", help="Take the row from this file.")] = None,
    row: Annotated[
        int | None, Option(metavar="N", help="Which row of --data. The first under the header is 1.")
    ] = None,
    prior: Prior = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Work through Bayes' rule for one row. Values given beside --data replace that row's.

    \b
    Examples:
      priorly explain golf.priorly outlook=sunny wind=calm
      priorly explain loans.priorly --data applicants.csv --row 3 --plot why.png
    """
    from priorly.analysis import explanation
    from priorly.models import file
    from priorly.tables.row import row_of_files, typed_row

    if (data is None) != (row is None):
        raise ValueError("--data and --row go together: the file, and which of its rows (the first is 1).")
    check_plot(plot, [model_file, *filter(None, [data])])
    model, cells = file.load(model_file), {}
    if data is not None and row is not None:
        with reading.files([data]) as files:
            cells = row_of_files(files, model.schema, row)
    typed = _assignments(values or [], model.schema)
    if model.target in typed and model.target not in model.schema.names:
        raise ValueError(f"{model.target!r} is what the model predicts. Give only the other columns.")
    cells |= typed_row(typed, model.schema, reading.decimal, reading.dates)
    explained = explanation.explain(model, cells, priors(prior))
    if plot:
        from priorly.analysis.pictures.waterfall import waterfall
        from priorly.render.plots import evidence, sheets, style

        sheets.save(evidence.draw_waterfall(style.new_axes(), waterfall(explained)), plot)
    print_result(explained, as_json)


def _assignments(items: list[str], schema: "Schema") -> dict[Any, str]:
    """Either side may hold an '=', so split where the left is a column's name, or else at the first."""
    found: dict[Any, str] = {}
    for item in items:
        if "=" not in item:
            raise ValueError(f"Give each value as COL=VALUE, not {item!r}. To read a row from a file, use --data.")
        name, value = max(splits(item, "="), key=lambda split: schema.is_named and split[0] in schema.names)
        if name in found:
            raise ValueError(f"Column {name!r} is given twice.")
        found[name] = value
    return found


def show(model_file: ModelFile, plot: Plot = None, as_json: Json = False) -> None:
    """Print what a model learned: its priors and its tables. --plot draws its nomogram.

    \b
    Example:
      priorly show loans.priorly
    """
    from priorly.analysis.tables import tables
    from priorly.models import file

    check_plot(plot, [model_file])
    model = file.load(model_file)
    if plot:
        from priorly.analysis.pictures.nomogram import nomogram
        from priorly.render.plots import evidence, sheets, style

        sheets.save(evidence.draw_nomogram(style.new_axes(), nomogram(model)), plot)
    print_result(tables(model), as_json)
