"""An evaluation as plain data, and how it is laid out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.analysis.evaluation.classes import ClassFigures, Cutoff
from priorly.results import Grid, Result, Shown, figure
from priorly.runtime.arrays import Floats
from priorly.runtime.notes import counted
from priorly.tables.values import Name, Value

UNDEFINED = "undefined"
MOST_CLASSES_IN_A_MATRIX = 20
MOST_CONFUSIONS = 20


def rate(share: float | None) -> Shown | str:
    """A percentage that does not round a small share to 0."""
    if share is None:
        return UNDEFINED
    if 0 < share < 1e-6:
        return Shown(share, "<0.0001%")
    return Shown(share, f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{share:.1%}")


def decimals(value: float | None) -> Shown | str:
    return UNDEFINED if value is None else Shown(value, f"{value:.4f}")


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """How well a model did. Counts are sums of weights, and a figure that the rows leave undefined is None.

    Attributes:
        model: The model's name.
        target: The name of the column predicted, if it has one.
        classes: The order of the rows and columns of `confusion`.
        basis: `held-out` if cross-validated, `training` for the model's own training rows, or else `given`.
        method: The same in a sentence.
        rows: How many rows were scored.
        threshold: The thresholds by class that the decisions follow.
        costs: The costs that they follow, actual x predicted.
        confusion: Actual classes in rows, predicted ones in columns.
        undecided: For each actual class, the rows that reached no threshold. They count as not right.
        accuracy: The share predicted rightly.
        log_loss: The mean of -log(the probability given to the actual class).
        brier: The mean squared error of the probabilities, halved for two classes.
        auc: The area under the ROC curve, averaged over each class against the rest.
        calibration_error: The mean gap between predicted and observed shares, over deciles and classes.
        cost: The mean cost of a row.
        baseline: The same figures for always guessing: the commonest class, with the classes' shares as probabilities.
        intervals: 95% intervals for `accuracy`, `auc`, `log_loss` and `brier`.
        positive: The class whose deciles and cut-offs are shown.
        by_class: Each class against the rest.
        notes: What to bear in mind, and why any figure is undefined.
    """

    model: str
    target: Name | None
    classes: list[Value]
    basis: str
    method: str
    rows: float
    threshold: dict[Value, float] | None
    costs: Floats | None
    confusion: Floats
    undecided: Floats
    accuracy: float
    log_loss: float
    brier: float
    auc: float | None
    calibration_error: float
    cost: float | None
    baseline: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    positive: Value
    by_class: dict[Value, ClassFigures]
    notes: list[str]

    def sections(self) -> Sequence[Grid | str]:
        about = f"{self.model} on {counted(self.rows, 'row')}. {self.method}"
        shown = list(dict.fromkeys([self.positive, *(self.threshold or ())]))
        if len(self.classes) == 2 and self.threshold is None and self.costs is None:
            shown = self.classes  # either may be the one that is accepted
        return [
            about,
            self.headline_grid(),
            self.confusion_grid(),
            self.class_grid(),
            self.decile_grid(),
            *map(self.threshold_grid, shown),
            *filter(None, ["\n".join(self.verdicts()), "\n".join(self.notes)]),
        ]

    def headline_grid(self) -> Grid:
        """The main figures, each beside its interval and what guessing would get."""
        titles = {"accuracy": "accuracy", "auc": "AUC", "log_loss": "log-loss", "brier": "Brier score"}
        titles |= {"calibration_error": "calibration error"} | ({} if self.cost is None else {"cost": "cost per row"})
        rows = []
        for name, title in titles.items():
            shown = rate if name in ("accuracy", "calibration_error") else decimals
            others = *self.intervals.get(name, (None, None)), self.baseline.get(name)
            rows.append([title, shown(getattr(self, name)), *(None if own is None else shown(own) for own in others)])
        return Grid("", ["figure", "value", "95% from", "to", "always guessing"], rows)

    @property
    def decision(self) -> str:
        """The rule behind the confusion matrix, in words."""
        if self.threshold:
            return ", ".join(f"{label} at {cutoff:.10g} or more" for label, cutoff in self.threshold.items())
        return "the likeliest class" if self.costs is None else "the class of least expected cost"

    def confusion_grid(self) -> Grid:
        """The confusion matrix, or its largest mistakes if it is too large to read."""
        if len(self.classes) > MOST_CLASSES_IN_A_MATRIX:
            wrong = self.confusion * ~np.eye(len(self.classes), dtype=bool)
            pairs = np.argwhere(wrong)[np.argsort(-wrong[wrong > 0], kind="stable")[:MOST_CONFUSIONS]].tolist()
            rows = [[self.classes[own], self.classes[other], float(wrong[own, other])] for own, other in pairs]
            return Grid(f"The commonest mistakes, predicting {self.decision}", ["actual", "predicted", "rows"], rows)
        header, cells = ["", *(f"predicted {label}" for label in self.classes)], self.confusion
        if self.undecided.any():
            header, cells = [*header, "undecided"], np.column_stack([cells, self.undecided])
        rows = [[f"actual {label}", *row] for label, row in zip(self.classes, cells.tolist(), strict=True)]
        return Grid(f"Confusion matrix, predicting {self.decision}", header, rows)

    def class_grid(self) -> Grid:
        """Precision, recall, specificity and AUC by class."""
        rows = [
            [label, own.rows, rate(own.precision), rate(own.recall), rate(own.specificity), decimals(own.auc)]
            for label, own in self.by_class.items()
        ]
        return Grid("By class", ["class", "rows", "precision", "recall", "specificity", "AUC"], rows)

    def decile_grid(self, label: Value | None = None) -> Grid:
        """Calibration, gains and lift for a class: by default, `positive`."""
        label = self.positive if label is None else label
        rows = [
            [at, rate(own.predicted), rate(own.observed), rate(own.gain), _times(own.lift)]
            for at, own in enumerate(self.by_class[label].deciles, 1)
        ]
        title = f"Calibration and gains for {label}, from its likeliest tenth of the rows"
        return Grid(title, ["decile", "predicted", "observed", "found so far", "lift"], rows)

    def threshold_grid(self, label: Value | None = None) -> Grid:
        """What each cut-off for a class accepts, promises and delivers: by default, for `positive`."""
        label = self.positive if label is None else label
        figures, has_costs = self.by_class[label], self.costs is not None
        header = ["cut-off", "accepted", "promised error", "delivered error", "recall"] + ["cost per row"] * has_costs
        rows = [
            [own.cutoff, *map(rate, (own.accepted, own.promised, own.delivered, own.recall))]
            + [decimals(own.cost)] * has_costs
            for own in figures.thresholds
        ]
        return Grid(f"Accepting rows as {label} when its probability is at least the cut-off", header, rows)

    def at_threshold(self, label: Value) -> Cutoff:
        """The row of a class's threshold table for the threshold that it was given."""
        return next(own for own in self.by_class[label].thresholds if own.cutoff == (self.threshold or {})[label])

    def verdicts(self) -> Iterator[str]:
        """What the given thresholds deliver, or which cut-off is cheapest, in sentences."""
        for label in self.threshold or ():
            own = self.at_threshold(label)
            if own.promised is None:
                yield f"No row reaches {own.cutoff:.10g} for {label}."
                continue
            accepted, promised, delivered = (
                _text(rate(share)) for share in (own.accepted, own.promised, own.delivered)
            )
            yield (
                f"At {own.cutoff:.10g}, {accepted} of the rows are accepted as {label}. The model promises that "
                f"{promised} of those are wrong, and {delivered} are."
            )
        if (cheapest := self.by_class[self.positive].cheapest) and cheapest.cost is not None and self.cost is not None:
            yield (
                f"The cheapest cut-off for {self.positive} on these rows is {cheapest.cutoff:.10g}, at "
                f"{figure(cheapest.cost)} a row. Going by least expected cost comes to {figure(self.cost)}."
            )


def _times(lift: float | None) -> Shown | str:
    return UNDEFINED if lift is None else Shown(lift, f"{lift:.2f}")


def _text(cell: Shown | str) -> str:
    return cell if isinstance(cell, str) else cell.text
