"""Made-up runs of each class's die, on the faces that differ most."""

from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.models.model import Model
from priorly.models.parameters import check_number
from priorly.runtime.arrays import Floats
from priorly.tables.values import Name, Value

MOST_FACES = 12


@dataclass(frozen=True)
class Runs:
    classes: list[Value]
    faces: list[Name]
    counts: Floats  # classes x runs x faces
    means: Floats  # of those, classes x faces


def runs(model: Model, n: int, random_state: int | None) -> Runs:
    check_number("n", n, 1, 1000, whole=True)
    dice = next((own for own in model.likelihoods if isinstance(own, LinearInCounts)), None)
    if dice is None:
        raise ValueError("Runs are drawn from a count model: MultinomialNB, BernoulliNB or the poisson family.")
    faces = np.sort(np.argsort(-np.ptp(np.exp(dice.at_one), axis=0), kind="stable")[:MOST_FACES])
    random, names, counts = np.random.default_rng(random_state), dice.names(), []
    for k in range(len(model.labels)):
        drawn = dice.sample(np.full(n, k), random)
        counts.append(np.column_stack([drawn[face] for face in faces]))
    return Runs(model.labels, [names[face] for face in faces], np.array(counts, float), np.mean(counts, axis=1))
