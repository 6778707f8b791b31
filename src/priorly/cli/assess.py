"""The commands that judge models on data."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from priorly.cli.messages import print_result
from priorly.cli.options import (
    Columns,
    Data,
    Deciding,
    Group,
    Jobs,
    Json,
    Plot,
    Reading,
    Repeated,
    Seed,
    Target,
    priors,
)
from priorly.cli.outputs import check_plot
from priorly.cli.settings import Settings

if TYPE_CHECKING:
    from priorly.analysis.evaluation.figures import Question
    from priorly.analysis.evaluation.result import Evaluation
    from priorly.analysis.validation.splits import Validation
    from priorly.tables.files import Files

Positive = Annotated[
    str | None,
    Option(
        metavar="CLASS", help="The class whose gains and cut-offs to show. By default, a threshold's or a rare one."
    ),
]


@dataclass(frozen=True)
class HoldingOut:
    """How to cross-validate."""

    cv: Annotated[str | None, Option(metavar="K|loo", help="Folds (10 if not given), or leave-one-out.")] = None
    group: Group = None

    def validation(self, seed: int | None) -> "Validation":
        from priorly.analysis.validation.splits import FOLDS, LEAVE_ONE_OUT, Validation

        cv = (str(FOLDS) if self.cv is None else self.cv).lower()
        if cv != LEAVE_ONE_OUT and not (cv.isdecimal() and int(cv) >= 2):
            raise ValueError(f"--cv takes a number of folds, 2 or more, or loo for leave-one-out. Got {self.cv!r}.")
        return Validation(cv if cv == LEAVE_ONE_OUT else int(cv), seed or 0, self.group)


def evaluate(
    paths: Annotated[
        list[str], Argument(metavar="[MODEL] DATA...", help="A saved model and rows to test it on, or rows alone.")
    ],
    holding_out: HoldingOut,
    deciding: Deciding,
    settings: Settings,
    columns: Columns,
    reading: Reading,
    target: Annotated[
        str | None, Option("--target", metavar="COL", help="The column to predict. A saved model knows its own.")
    ] = None,
    positive: Positive = None,
    plot: Plot = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Say how often a model is wrong, and what each cut-off would deliver.

    \b
    Examples:
      priorly evaluate loans.priorly last_month.csv --threshold good=0.8
      priorly evaluate loans.csv --target status --model qda --cv 10
      priorly evaluate loans.csv --target status --cost bad:good=5
    """
    from priorly.analysis.evaluation import trials

    question, has_model = deciding.question(positive), _is_model(paths[0]) or (target is None and len(paths) > 1)
    if has_model and len(paths) == 1:
        raise ValueError(f"Name the rows to test the model on, as in: priorly evaluate {paths[0]} test.csv")
    if has_model and (holding_out != HoldingOut() or settings != Settings(prior=settings.prior)):
        raise ValueError(
            "A saved model is scored as it is. To cross-validate or to choose a model, leave it out, as in: "
            f"priorly evaluate {paths[1]} --target COL --model NAME --cv 10"
        )
    if not has_model and target is None:
        raise ValueError("Give a saved model before the data, or --target COL to cross-validate on the data alone.")
    with reading.files(paths[has_model:]) as files:
        check_plot(plot, [*paths[:has_model], *files.resolved()])
        if has_model:
            result = _of_saved(paths[0], files, target, columns, question, priors(settings.prior), jobs)
        else:
            data = columns.labelled(files, target)
            result = trials.cross_evaluate(settings.recipe(seed), data, holding_out.validation(seed), question, jobs)
    if plot is not None:
        from priorly.render.plots.sheets import save_evaluation

        save_evaluation(result, plot)
    print_result(result, as_json)


def _is_model(path: str) -> bool:
    from priorly.models.file import DOCUMENT

    if not Path(path).is_file():
        return path.endswith(".priorly")
    with Path(path).open("rb") as stream:
        return (start := stream.read(64)).startswith(b"PK") and DOCUMENT.encode() in start


def _of_saved(
    path: str,
    files: "Files",
    target: str | None,
    columns: Columns,
    question: "Question",
    given_priors: dict[str, float] | None,
    jobs: int | None,
) -> "Evaluation":
    from priorly.analysis.evaluation import trials
    from priorly.models import file
    from priorly.runtime.notes import listed
    from priorly.tables.values import positions

    model, dropped = file.load(path, jobs), columns.drop or []
    if target is None and model.target is None:
        raise ValueError(f"{path} does not say which column it predicts. Name it with --target.")
    if used := [name for name, at in zip(dropped, positions(dropped, model.schema.names), strict=True) if at >= 0]:
        raise ValueError(f"The saved model uses {listed(used)}. To do without, fit again with --drop.")
    data = columns.labelled(files, model.target if target is None else target)
    return trials.evaluate(model, data, question, given_priors, jobs)


def compare(
    data: Data,
    target: Target,
    holding_out: HoldingOut,
    deciding: Deciding,
    columns: Columns,
    reading: Reading,
    model: Annotated[
        Repeated, Option(metavar="NAMES", help="Run these in place of all that suit, as in lda,qda,logistic.")
    ] = None,
    against: Annotated[Repeated, Option(metavar="NAMES", help="Also run these, as in forest,boosting.")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Cross-validate every model that suits a table, and logistic regression, and recommend one.

    \b
    Examples:
      priorly compare loans.csv --target status
      priorly compare loans.csv --target status --threshold good=0.8 --against forest,boosting
    """
    from priorly.analysis.comparison import contest

    chosen, added = (
        [own.strip().lower() for item in items or () for own in item.split(",")] for items in (model, against)
    )
    validation, question = holding_out.validation(seed), deciding.question()
    with reading.files(data) as files:
        result = contest.compare(columns.labelled(files, target), validation, question, chosen or None, added, jobs)
    print_result(result, as_json)
