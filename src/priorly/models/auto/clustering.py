"""Mixtures to try, with components from k-means within each class."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from priorly.likelihoods.auto.cells import Sample
from priorly.likelihoods.auto.mixtures import Mixtures, by_class, nearest
from priorly.likelihoods.auto.part import Part
from priorly.runtime.arrays import Array, Floats, Ints

COMPONENTS_AND_SHRINKAGES = (1, (0.002, 0.1)), (3, (0.02,)), (10, (0.02,))
MOST_NUMBERS = 40
MOST_CELLS = 2_000_000  # of all the covariances
ROWS_A_COMPONENT = 40
ROWS_TO_CLUSTER = 100  # for each component
ROUNDS = 5
FEWEST_ROWS = 5
NOWHERE = 1e6  # no row is nearest to a centre there


def mixture_trials(
    sample: Sample, features: Ints, random: np.random.Generator
) -> Iterator[Callable[[], tuple[Part, Array]]]:
    """Tasks that each give what `out_of_fold` does."""
    cells, before = sample.cells, 0
    numbers = features[features < len(cells.values)][: min(MOST_NUMBERS, int(np.sqrt(MOST_CELLS / cells.n_classes)))]
    sizes = np.bincount(cells.labels, minlength=cells.n_classes)
    for most, shrinkages in COMPONENTS_AND_SHRINKAGES if len(numbers) else ():
        owners = np.repeat(np.arange(cells.n_classes), np.clip(sizes // ROWS_A_COMPONENT, 1, most))
        if len(owners) == before or len(owners) * len(numbers) ** 2 > MOST_CELLS:
            return
        centres, before = np.zeros((len(owners), len(numbers))), len(owners)
        part = Mixtures(numbers=numbers, centres=centres, owners=owners, shrinkages=np.array(shrinkages))
        yield partial(part.out_of_fold, sample) if most == 1 else partial(_out_of_fold, part, sample, *random.spawn(1))


def _out_of_fold(part: Mixtures, sample: Sample, random: np.random.Generator) -> tuple[Part, Array]:
    """Each fold has clusters of its own: a row that had helped to place a centre would vouch for itself."""
    cells, counts = sample.cells, np.bincount(part.owners).tolist()
    folds = np.repeat(np.arange(len(sample.cuts) - 1), np.diff(sample.cuts))
    classes = by_class(cells, part.numbers)
    folds_by_class = [folds[cells.labels == k] for k in range(cells.n_classes)]

    def without(fold: int) -> Mixtures:
        kept = [own != fold for own in folds_by_class]
        others = [(rows.compress(own, axis=0), roots[own]) for (rows, roots), own in zip(classes, kept, strict=True)]
        centres = [_centres(rows[:, :-1], count, random) for (rows, _), count in zip(others, counts, strict=True)]
        placed = replace(part, centres=np.vstack(centres))
        return replace(placed, sums=placed.sums_by_class(others))

    trained = map(without, range(sample.n_judged_folds))
    evidence = [own.evidence(own.sums, fold) for own, fold in zip(trained, sample.judged_folds, strict=True)]
    return without(-1), np.concatenate(evidence, axis=2)


def _centres(rows: Floats, count: int, random: np.random.Generator) -> Floats:
    if count == 1 or len(rows) < count:
        return np.zeros((count, rows.shape[1]))
    some = rows[random.choice(len(rows), min(len(rows), ROWS_TO_CLUSTER * count), replace=False)]
    centres = some[:count]
    for _ in range(ROUNDS):
        members = np.eye(count)[nearest(some, centres)].T
        centres = members @ some / (members.sum(axis=1, keepdims=True) + 0.5)
    # The mean of an outlier or two would put them in the model's file.
    sizes = np.minimum(members.sum(axis=1), np.bincount(nearest(some, centres), minlength=count))
    centres[sizes < min(FEWEST_ROWS, sizes.max())] = NOWHERE
    return centres
