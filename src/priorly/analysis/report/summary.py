"""A report's opening, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from priorly.analysis.comparison.result import Comparison, Entry
from priorly.analysis.diagnosis import Diagnosis
from priorly.analysis.diagnosis.findings import FINE, SERIOUS, UNDEFINED
from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.importance import Importance
from priorly.results import Grid, Result, figure
from priorly.runtime.notes import counted, listed

IN_WORDS = {
    "auto": "which chooses and weighs its own evidence",
    "naive": "which treats each column as separate evidence",
    "gaussian": "which treats each column as a separate bell curve",
    "multinomial": "which treats the columns as counts",
    "complement": "which treats the columns as counts",
    "bernoulli": "which treats each column as a separate yes or no",
    "categorical": "which treats each column as separate categories",
    "lda": "which draws straight borders between the classes",
    "qda": "which draws curved borders between the classes",
    "rda": "which draws gently curved borders between the classes",
    "joint": "which counts the rows that match exactly",
    "radius": "which counts the rows nearby",
}
MOST_DRIVERS = 4
FEW_ROWS = 30  # in a class
POORLY_CALIBRATED = 0.05
SELDOM_FOUND = 0.5


@dataclass(frozen=True, repr=False)
class Summary(Result):
    model: str
    quality: str
    drivers: str
    doubts: list[str]

    def sections(self) -> Sequence[Grid | str]:
        doubts = "\n".join(["What to distrust:", *(f"- {doubt}" for doubt in self.doubts)])
        return [f"Which model: {self.model}", f"How good: {self.quality}", f"What drives it: {self.drivers}", doubts]

    def grid(self) -> Grid:
        rows = [["model", self.model], ["quality", self.quality], ["drivers", self.drivers]]
        return Grid("", ["about", "answer"], rows + [["doubt", doubt] for doubt in self.doubts])


def summary_of(comparison: Comparison, entry: Entry, diagnosis: Diagnosis) -> Summary:
    doubts = list(_doubts(entry, diagnosis))
    doubts.append("These figures hold only for new rows that resemble these. They show association, not cause.")
    return Summary(_model(comparison, entry), _quality(entry.evaluation), _drivers(diagnosis.importance), doubts)


def _model(comparison: Comparison, entry: Entry) -> str:
    about = ", ".join(filter(None, [f"{entry.evaluation.model} ({entry.name})", IN_WORDS.get(entry.name.split()[0])]))
    tried = f"Of the {counted(len(comparison.ranking), 'model')} tried"
    if entry.name == comparison.best:
        close = [own.name for own in comparison.ranking[1:] if own.is_within_noise]
        return f"{about}. {tried}, it gave the best probabilities{f', though {_and(close)} came close' * bool(close)}."
    best = "logistic regression" if comparison.best == "logistic" else comparison.best
    lead = "but by so little that it may be chance" if entry.is_within_noise else "and by more than chance"
    return f"{about}. {tried}, {best} gave better probabilities, {lead}."


def _quality(found: Evaluation) -> str:
    low, high = found.intervals["accuracy"]
    rule = "" if found.threshold is None and found.costs is None else f", predicting {found.decision}"
    sentences = [
        f"On rows that it had not seen{rule}, it was right {found.accuracy:.1%} of the time (most likely between "
        f"{low:.1%} and {high:.1%}). Always guessing the commonest class gets {found.baseline['accuracy']:.1%}."
    ]
    own = found.by_class[found.positive]
    if own.recall is not None and own.precision is not None:
        sentences.append(
            f"It found {own.recall:.1%} of the rows of class {found.positive!r}, and was right about "
            f"{own.precision:.1%} of those that it put there."
        )
    if found.undecided.any():
        sentences.append(f"It left {found.undecided.sum() / found.rows:.1%} undecided, which count as not right.")
    return " ".join([*sentences, *found.verdicts()])


def _drivers(importance: Importance) -> str:
    if importance.reason:
        return f"That could not be measured. {importance.reason}"
    clear = [own for own in importance.columns if own.rise > 2 * own.error][:MOST_DRIVERS]
    if not clear:
        return "No one column clearly matters."
    first, *others = clear
    lead = f"{first.name!r} matters most ({first.share:.0%} of the importance)"
    return f"{lead}, then {_and([f'{own.name!r} ({own.share:.0%})' for own in others])}." if others else f"{lead}."


def _doubts(entry: Entry, diagnosis: Diagnosis) -> Iterator[str]:
    found, checks, name = entry.evaluation, diagnosis.assumptions, entry.name.split()[0]
    if checks.leakage.verdict not in (FINE, UNDEFINED):
        yield f"A column may give the answer away. {checks.leakage.finding} Check that it is known beforehand."
    if found.intervals.get("log_loss", (0, float("inf")))[1] >= found.baseline["log_loss"]:
        yield "Its probabilities are not clearly better than always guessing."
    if found.calibration_error > POORLY_CALIBRATED:
        points = f"{100 * found.calibration_error:.0f} percentage points"
        yield f"Its probabilities are off by {points} on average: do not take them at their word."
    if scarce := [label for label, own in found.by_class.items() if own.rows < FEW_ROWS]:
        yield f"There are fewer than {FEW_ROWS} rows of {listed(scarce)}, so the figures are rough."
    missed = {label: own.recall for label, own in found.by_class.items() if own.recall is not None}
    if min(missed.values()) < SELDOM_FOUND:
        label = min(missed, key=missed.__getitem__)
        yield (
            f"It misses {figure(100 * (1 - missed[label]), 3)}% of the rows of class {label!r}. A lower threshold "
            "finds more of them, with more false alarms."
        )
    if checks.gaps.verdict == SERIOUS:
        use = "The model relies on that, so gaps must go on arising as they do now." if name == "auto" else ""
        yield f"Missing values say something. {checks.gaps.finding} {use or 'This model ignores that.'}"
    assumed = {
        "treats the columns as independent": (checks.dependence, ("naive", "gaussian", "bernoulli", "categorical")),
        "assumes bell curves": (checks.normality, ("naive", "gaussian", "lda", "qda", "rda")),
        "assumes that the classes are equally spread": (checks.equal_covariances, ("lda",)),
    }
    for belief, (check, models) in assumed.items():
        if name in models and check.verdict == SERIOUS:
            yield f"The model {belief}, and the table disagrees: see the check of {check.title.lower()}."


def _and(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
