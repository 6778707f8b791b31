"""What the pictures of an evaluation take from it."""

from dataclasses import dataclass

import numpy as np

from priorly.analysis.evaluation.classes import ClassFigures
from priorly.analysis.evaluation.result import Evaluation
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats, ratio
from priorly.tables.values import Value


@dataclass(frozen=True)
class Confusion:
    """Actual x predicted, with a last column for the undecided if there are any."""

    counts: Floats
    shares: Floats  # of the actual class


def confusion(evaluation: Evaluation) -> Confusion:
    counts = np.column_stack([evaluation.confusion, *[evaluation.undecided] * bool(evaluation.undecided.any())])
    return Confusion(counts, ratio(counts, counts.sum(axis=1, keepdims=True)))


def classes_drawn(evaluation: Evaluation, label: object, most: int) -> dict[Value, ClassFigures]:
    """The class named, or else the positive one of two, or else the `most` commonest."""
    classes, figures = evaluation.classes, evaluation.by_class
    if label is None and len(classes) > 2:
        places = sorted(sorted(range(len(classes)), key=lambda k: -figures[classes[k]].rows)[:most])
    else:
        places = find_classes([evaluation.positive if label is None else label], classes)
    return {classes[k]: figures[classes[k]] for k in places}
