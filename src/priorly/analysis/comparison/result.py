"""A comparison as plain data, and how it is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from priorly.analysis.evaluation.result import MOST_CLASSES_IN_A_MATRIX, Evaluation, decimals, rate
from priorly.results import Grid, Result, Shown
from priorly.runtime.notes import counted
from priorly.tables.values import Name, Value

MOST_CLASSES_SIDE_BY_SIDE = 3


@dataclass(frozen=True)
class Entry:
    """One model's place in a comparison."""

    name: str  # as `--model` takes it, for Priorly's own
    is_bayes: bool  # it is one of Priorly's own
    seconds: float  # to fit and score every fold
    behind: float  # its log-loss, less the best
    margin: float  # half the 95% interval of that difference, paired row by row
    is_within_noise: bool  # of the best, which is so itself
    evaluation: Evaluation
    learner: Any = field(repr=False)  # its recipe, for one of Priorly's own


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Models on the same folds. `comparison["lda"]` is one model's `Evaluation`.

    Attributes:
        target: The name of the column predicted, if it has one.
        classes: The order of the rows and columns of each confusion matrix.
        rows: How many rows were scored.
        method: How the rows were held out, in a sentence.
        ranking: The models that ran, from the least log-loss.
        skipped: The reason why each of the others did not.
        best: The name of the first.
        recommendation: Which to use, in a sentence.
        notes: What else to bear in mind.
    """

    target: Name | None
    classes: list[Value]
    rows: float
    method: str
    ranking: list[Entry]
    skipped: dict[str, str]
    best: str
    recommendation: str
    notes: list[str]

    def __getitem__(self, name: str) -> Evaluation:
        return {entry.name: entry.evaluation for entry in self.ranking}[name]

    def to_dict(self) -> dict[str, Any]:
        """Everything but each model's curves and cut-offs, which `comparison[name].to_dict()` has."""
        data = super().to_dict()
        for entry in data["ranking"]:
            for figures in entry["evaluation"]["by_class"].values():
                del figures["roc"], figures["deciles"], figures["thresholds"]
        return data

    def sections(self) -> Sequence[Grid | str]:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            by_reason.setdefault(reason, []).append(name)
        skipped = [f"Not run: {', '.join(names)}. {reason}" for reason, names in by_reason.items()]
        return [
            f"{counted(len(self.ranking), 'model')} on {counted(self.rows, 'row')}. {self.method}",
            self.ranking_grid(),
            *([self.confusion_grid()] if len(self.classes) <= MOST_CLASSES_IN_A_MATRIX else []),
            *map(self.threshold_grid, self.ranking[0].evaluation.threshold or ()),
            *filter(None, ["\n".join([*skipped, *self.notes])]),
            self.recommendation,
        ]

    def ranking_grid(self) -> Grid:
        """A row for each model."""
        first = self.ranking[0].evaluation
        has_costs = first.costs is not None
        header = ["model", "log-loss", "against the best", "accuracy", "AUC", "calibration error"]
        rows = []
        for entry in self.ranking:
            own = entry.evaluation
            figures = [rate(own.accuracy), decimals(own.auc), rate(own.calibration_error)]
            costs = [*[decimals(own.cost)] * has_costs, Shown(entry.seconds, f"{entry.seconds:.2f}")]
            rows.append([entry.name, decimals(own.log_loss), self._standing(entry), *figures, *costs])
        guessing = f"a log-loss of {first.baseline['log_loss']:.4f} and an accuracy of {first.baseline['accuracy']:.1%}"
        return Grid("", [*header, *["cost per row"] * has_costs, "seconds"], rows, f"Always guessing gets {guessing}.")

    def _standing(self, entry: Entry) -> str:
        return "best" if entry.name == self.best else "within noise" if entry.is_within_noise else "worse"

    def confusion_grid(self) -> Grid:
        """The confusion matrices side by side: a column for each model, and a row for each cell that any fills."""
        evaluations = [entry.evaluation for entry in self.ranking]
        rows: list[list[object]] = []
        for at, actual in enumerate(self.classes):
            for to, predicted in enumerate(self.classes):
                counts = [float(own.confusion[at, to]) for own in evaluations]
                if any(counts) or len(self.classes) <= MOST_CLASSES_SIDE_BY_SIDE:
                    rows.append([f"{actual} → {predicted}", *counts])
            if any(undecided := [float(own.undecided[at]) for own in evaluations]):
                rows.append([f"{actual} → undecided", *undecided])
        header = ["actual → predicted", *(entry.name for entry in self.ranking)]
        return Grid(f"Confusion matrices, predicting {evaluations[0].decision}", header, rows)

    def threshold_grid(self, label: Value) -> Grid:
        """What each model accepts, promises and delivers at a class's threshold."""
        cutoffs = {entry.name: entry.evaluation.at_threshold(label) for entry in self.ranking}
        rows = [[name, *map(rate, (own.accepted, own.promised, own.delivered))] for name, own in cutoffs.items()]
        title = f"Accepting rows as {label} at {cutoffs[self.best].cutoff:.10g} or more"
        return Grid(title, ["model", "accepted", "promised error", "delivered error"], rows)
