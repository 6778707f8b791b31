"""Priors that a user gives, by class name or by position."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from priorly.models.parameters import as_plain
from priorly.runtime.arrays import Floats, ratio
from priorly.runtime.notes import listed, unknown
from priorly.tables.values import Value, positions

ROUNDING = 2e-3  # 0.333 three times is meant as 1


def find_classes(wanted: Iterable[object], classes: Sequence[Value]) -> list[int]:
    """The positions of classes that a user named."""
    asked = list(wanted)
    found = positions(asked, classes)
    if -1 in found:
        raise unknown("class", asked[found.index(-1)], classes)
    if len(set(found)) < len(found):
        raise ValueError(f"A class is named twice in {listed(asked)}.")
    return found


def read_priors(priors: Any, classes: Sequence[Value], shares: Floats) -> Floats:
    """Classes that a mapping leaves out share the rest as their rows do. A class without rows is impossible."""
    given = as_plain(priors)
    values = list(given.values()) if isinstance(given, dict) else given
    if not isinstance(values, list) or any(type(value) not in (int, float) for value in values):
        raise ValueError(f"Priors must be numbers, in a list or in a mapping from class to prior. Got {priors!r}.")
    if not all(value >= 0 for value in values):
        raise ValueError(f"Priors must be non-negative. Got {listed(values)}.")
    if isinstance(given, dict):
        named, prior = find_classes(given, classes), shares.copy()
        prior[named] = 0
        prior = ratio(prior * max(1 - sum(values), 0), prior.sum())
        prior[named] = values
    elif len(values) == len(classes):
        prior = np.array(values, float)
    else:
        raise ValueError(f"Number of priors must match number of classes. Got {len(values)} for {listed(classes)}.")
    if not abs(prior.sum() - 1) <= ROUNDING:
        raise ValueError(f"The sum of the priors should be 1. Got {listed(values)}, which add up to {prior.sum():g}.")
    prior *= shares > 0
    if not prior.any():
        raise ValueError("The priors allow only classes that have no rows.")
    return prior / prior.sum()
