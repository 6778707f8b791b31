"""The command that draws made-up rows."""

from typing import Annotated

from typer import Option

from priorly.cli.options import ModelFile, Seed, TableOutput
from priorly.cli.outputs import check_output


def sample(
    model_file: ModelFile,
    n: Annotated[int, Option("-n", "--rows", metavar="N", help="How many rows to draw.")] = 10,
    output: TableOutput = None,
    seed: Seed = None,
) -> None:
    """Draw made-up rows, with their classes, from a model.

    \b
    Example:
      priorly sample loans.priorly -n 1000 --seed 1 -o made-up.csv
    """
    from priorly.analysis.sampling import sampled_frames
    from priorly.models import file
    from priorly.tables.files.writing import write_table

    check_output(output, [model_file])
    write_table(sampled_frames(file.load(model_file), n, seed), output)
