"""From scored rows to an evaluation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.analysis.evaluation.classes import ClassFigures, class_figures, worth_showing
from priorly.analysis.evaluation.histogram import Ladder
from priorly.analysis.evaluation.intervals import around_auc, around_share, margin_of_mean
from priorly.analysis.evaluation.outcomes import BRIER, LOSS, MOST_LOSS, Scored, outcomes_of
from priorly.analysis.evaluation.result import Evaluation
from priorly.models.decisions import Rule
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats
from priorly.runtime.notes import counted, listed
from priorly.tables.values import Name, Value

HELD_OUT, TRAINING, GIVEN = "held-out", "training", "given"


@dataclass(frozen=True)
class Question:
    """What the user wants judged, as given: classes are not known until the rows are read."""

    threshold: Any = None
    costs: Any = None  # or a function that gives them from the classes
    positive: Value | None = None

    def rule(self, classes: Sequence[Value]) -> Rule:
        find_classes([] if self.positive is None else [self.positive], classes)
        return Rule.of(classes, self.threshold, self.costs(classes) if callable(self.costs) else self.costs)


@dataclass(frozen=True)
class Trial:
    """Whose scores these are, and how they came about."""

    model: str
    target: Name | None
    classes: list[Value]
    basis: str
    method: str
    repeats: float = 1.0  # how often a row is tested, on average: testing it again is no new evidence


def evaluation_of(parts: Iterable[Scored], trial: Trial, question: Question) -> Evaluation:
    classes, rule = trial.classes, question.rule(trial.classes)
    cutoffs = [] if rule.thresholds is None else rule.thresholds.tolist()
    thresholds = {label: cutoff for label, cutoff in zip(classes, cutoffs, strict=False) if cutoff == cutoff}
    ladder = Ladder.of(thresholds.values())
    outcomes = outcomes_of(parts, rule, ladder)
    sizes, confusion = outcomes.confusion.sum(axis=1), outcomes.confusion[:, :-1]
    total, unit = float(sizes.sum()), outcomes.unit * trial.repeats
    by_class = {own: class_figures(outcomes, k, ladder, thresholds.get(own), unit) for k, own in enumerate(classes)}

    accuracy, means = min(float(confusion.trace()) / total, 1.0), outcomes.losses.mean[0].tolist()
    intervals = {"accuracy": around_share(accuracy, total / unit)}
    ranked = np.array([[own.auc, own.auc_error, own.rows] for own in by_class.values() if own.auc is not None])
    if len(ranked):  # the mean of the errors is exact for two classes, and at least the error of the mean for more
        auc, error, _ = ranked.mean(axis=0).tolist()
        intervals["auc"] = around_auc(auc, error, float(ranked[:, 2].min() / unit))
    for name, at in ("log_loss", LOSS), ("brier", BRIER):
        if (margin := margin_of_mean(outcomes.losses.squares[0, at] / total, total / unit)) < np.inf:
            intervals[name] = max(means[at] - margin, 0.0), means[at] + margin

    if question.positive is None:
        rarest = classes[-1 - int(np.where(worth_showing(sizes), sizes, np.inf)[::-1].argmin())]
        positive = next(iter(thresholds), rarest)
    else:
        positive = classes[find_classes([question.positive], classes)[0]]
    return Evaluation(
        model=trial.model,
        target=trial.target,
        classes=classes,
        basis=trial.basis,
        method=trial.method,
        rows=total,
        threshold=thresholds or None,
        costs=rule.costs,
        confusion=confusion,
        undecided=outcomes.confusion[:, -1],
        accuracy=accuracy,
        log_loss=means[LOSS] + 0.0,
        brier=means[BRIER],
        auc=float(ranked[:, 0].mean()) if len(ranked) else None,
        calibration_error=float(np.mean([own.calibration_error for own in by_class.values()])),
        cost=None if rule.costs is None else float((confusion * rule.costs).sum() / total),
        baseline=_guessing(sizes / total, rule),
        intervals=intervals,
        positive=positive,
        by_class=by_class,
        notes=list(_notes(by_class, float(outcomes.weights[2]))),
    )


def _guessing(shares: Floats, rule: Rule) -> dict[str, float]:
    present = shares[shares > 0]
    return {
        "accuracy": float(shares.max()),
        "auc": 0.5,
        "log_loss": float(-present @ np.log(present)) + 0.0,
        "brier": float(1 - shares @ shares) / (2 if len(shares) <= 2 else 1),
    } | ({} if rule.costs is None else {"cost": float((shares @ rule.costs).min())})


def _notes(by_class: Mapping[Value, ClassFigures], capped: float) -> Iterator[str]:
    if absent := [label for label, own in by_class.items() if not own.rows]:
        yield f"Recall, gains and AUC are undefined for {listed(absent)}: no row is of that class."
    if alone := [label for label, own in by_class.items() if own.specificity is None]:
        yield f"Specificity and AUC are undefined for {listed(alone)}: every row is of that class."
    if never := [label for label, own in by_class.items() if own.precision is None]:
        yield f"Precision is undefined for {listed(never)}: it was never predicted."
    if capped:
        yield (
            f"In {counted(capped, 'row')} the actual class got a probability of almost 0. The log-loss counts "
            f"{MOST_LOSS:.1f} for each, as scikit-learn does."
        )
