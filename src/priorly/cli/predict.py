"""The command that scores a table."""

from typing import Annotated

from typer import Option

from priorly.cli.options import Data, Deciding, Jobs, ModelFile, Prior, Reading, Repeated, TableOutput, priors
from priorly.cli.outputs import check_output


def predict(
    model_file: ModelFile,
    data: Data,
    deciding: Deciding,
    reading: Reading,
    output: TableOutput = None,
    keep: Annotated[Repeated, Option(metavar="COL", help="Copy a column of the data to the output.")] = None,
    reasons: Annotated[
        int | None, Option(metavar="N", min=1, help="Add each row's N strongest reasons for its prediction.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="CLASS", help="Give the reasons against this class instead (3, unless --reasons).")
    ] = None,
    prior: Prior = None,
    jobs: Jobs = None,
) -> None:
    """Give each row a prediction, and a probability for each class.

    \b
    Examples:
      priorly predict loans.priorly applicants.csv
      priorly predict loans.priorly applicants.csv --keep id --threshold good=0.8 -o scored.xlsx
      priorly predict loans.priorly applicants.csv --reasons 3 --against good
    """
    from priorly.analysis.reasons import USUAL_COUNT, Reasoning
    from priorly.analysis.scored import Scoring
    from priorly.models import file
    from priorly.tables.files.writing import write_table

    model = file.load(model_file, jobs)
    wants_reasons = reasons is not None or against is not None
    reasoning = Reasoning(model, reasons or USUAL_COUNT, against, jobs) if wants_reasons else None
    scoring = Scoring(model, deciding.rule(model.labels), priors(prior), keep or (), jobs, reasoning)
    with reading.files(data) as files:
        check_output(output, [model_file, *files.resolved()])
        write_table(scoring.frames(files), output)
