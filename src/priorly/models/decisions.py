"""From probabilities to a decision: the likeliest class, thresholds by class, or the least expected cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.models.parameters import as_plain
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.values import Value

UNDECIDED = -1
ROUNDING = 1e-12  # a posterior of exactly 3/5 reaches a threshold of 0.6, however its last bit fell


@kernel()
def _first_best(scores: Floats, out: Ints) -> None:
    """NumPy's argmax is slow along short rows."""
    for row in range(len(scores)):
        best, place = scores[row, 0], 0
        for k in range(1, scores.shape[1]):
            is_better = scores[row, k] > best
            best, place = scores[row, k] if is_better else best, k if is_better else place
        out[row] = place


@dataclass(frozen=True)
class Rule:
    thresholds: Floats | None = None  # NaN for a class that has none
    costs: Floats | None = None  # actual x predicted

    @classmethod
    def of(cls, classes: Sequence[Value], threshold: Any = None, costs: Any = None) -> "Rule":
        if threshold is not None and costs is not None:
            raise ValueError("Give a threshold or costs, not both: costs already imply their own thresholds.")
        if threshold is not None:
            return cls(thresholds=_thresholds(as_plain(threshold), classes))
        return cls(costs=None if costs is None else _costs(costs, classes))

    @property
    def is_likeliest(self) -> bool:
        return self.thresholds is None and self.costs is None

    @property
    def may_abstain(self) -> bool:
        return self.thresholds is not None and not np.isnan(self.thresholds).any()

    @property
    def least_posteriors(self) -> Floats:
        """What reaches each threshold."""
        assert self.thresholds is not None
        return self.thresholds * (1 - ROUNDING)

    def decide(self, log_posteriors: Floats) -> Ints:
        """Each row's class position, or UNDECIDED. Logarithms still rank classes whose posteriors underflow."""
        if self.is_likeliest:
            _first_best(log_posteriors, likeliest := np.empty(len(log_posteriors), np.int64))
            return likeliest
        with np.errstate(under="ignore"):
            posteriors = np.exp(log_posteriors)
        if self.costs is not None:
            return (posteriors @ self.costs).argmin(axis=1)
        reached, is_free = posteriors >= self.least_posteriors, np.isnan(self.least_posteriors)
        allowed = np.where(reached.any(axis=1, keepdims=True), reached, is_free)
        best = np.where(allowed, np.maximum(log_posteriors, -1e300), -np.inf).argmax(axis=1)
        return np.where(allowed.any(axis=1), best, UNDECIDED)


def _thresholds(given: Any, classes: Sequence[Value]) -> Floats:
    if not isinstance(given, dict):
        raise ValueError(f"A threshold names its class, as in {{{classes[-1]!r}: 0.8}}. Got {given!r}.")
    for label, value in given.items():
        if type(value) not in (int, float) or not 0 <= value <= 1:
            raise ValueError(f"The threshold for {label!r} must be a probability from 0 to 1. Got {value!r}.")
    thresholds = np.full(len(classes), np.nan)
    thresholds[find_classes(given, classes)] = list(given.values())
    return thresholds


def _costs(costs: Any, classes: Sequence[Value]) -> Floats:
    """A pair that is left out costs 0 if it is right, and 1 if it is wrong."""
    given = as_plain(costs.to_dict("index") if hasattr(costs, "columns") else costs)
    matrix = 1 - np.eye(len(classes))
    for actual, row in _by_class(given, classes):
        for predicted, cost in _by_class(row, classes):
            if type(cost) not in (int, float) or not math.isfinite(cost):
                pair = f"predicting {classes[predicted]!r} for {classes[actual]!r}"
                raise ValueError(f"The cost of {pair} must be a finite number. Got {cost!r}.")
            matrix[actual, predicted] = cost
    return matrix


def _by_class(given: Any, classes: Sequence[Value]) -> list[tuple[int, Any]]:
    if isinstance(given, dict):
        return list(zip(find_classes(given, classes), given.values(), strict=True))
    if isinstance(given, list) and len(given) == len(classes):
        return list(enumerate(given))
    example = {classes[0]: {classes[-1]: 5}}
    raise ValueError(f"Costs are given as costs[actual][predicted], such as {example}. Got {given!r}.")
