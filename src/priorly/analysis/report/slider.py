"""What the threshold slider shows at each of its stops."""

from dataclasses import dataclass

from priorly.analysis.evaluation.classes import RARE, Cutoff
from priorly.analysis.evaluation.result import Evaluation
from priorly.tables.values import Value

MOST_SLIDERS = 20


@dataclass(frozen=True)
class Stop:
    cutoff: Cutoff
    matrix: tuple[float, float, float, float]  # of the class, accepted and not; then of the rest, accepted and not


@dataclass(frozen=True)
class Slider:
    label: Value
    other: Value | None  # the other class, if there are two
    stops: list[Stop]
    start: int


def sliders(evaluation: Evaluation) -> list[Slider]:
    """The positive class first, and then the largest."""
    figures, positive = evaluation.by_class, evaluation.positive
    labels = sorted(figures, key=lambda label: (label != positive, -figures[label].rows))
    return [_slider(evaluation, label) for label in labels[:MOST_SLIDERS]]


def _slider(evaluation: Evaluation, label: Value) -> Slider:
    """Every hundredth; for a rare class, whose probabilities may all be tiny, also every hundredth of the rows."""
    own, others = evaluation.by_class[label], [other for other in evaluation.classes if other != label]
    start = (evaluation.threshold or {}).get(label, own.cheapest.cutoff if own.cheapest else 0.5)
    is_rare, rest = own.rows < RARE * evaluation.rows, evaluation.rows - own.rows
    kept = [at for at in own.cutoffs if is_rare or at.cutoff == start or 0 < round(at.cutoff, 2) == at.cutoff < 1]
    stops = [Stop(at, (at.hits, _left(own.rows, at.hits), at.misses, _left(rest, at.misses))) for at in kept]
    nearest = min(range(len(kept)), key=lambda at: abs(kept[at].cutoff - start))
    return Slider(label, others[0] if len(others) == 1 else None, stops, nearest)


def _left(whole: float, taken: float) -> float:
    return whole - taken if whole - taken > 1e-9 * whole else 0.0
