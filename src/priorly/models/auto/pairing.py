"""Finding the pairs of features whose joint table best explains the error that remains."""

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, FIRST
from priorly.likelihoods.auto.pairs import PairTables
from priorly.models.auto.survey import Survey
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel

MOST_FEATURES = 20
MOST_PAIRS = 12
MOST_BINS = 24
SHRINKAGE = 2.0
LONG_ODDS = 20  # against any pair at all, since a pair is chosen on the rows that go on to judge it


@kernel(lambda bins, pairs, errors, sums: len(pairs) * errors.size)
def _add_up(bins: Array, pairs: Ints, errors: Array, sums: Array) -> None:
    for pair in range(len(pairs)):
        down, across, own = bins[pairs[pair, 0]], bins[pairs[pair, 1]], sums[pair]
        for row in range(len(errors)):
            for at in range(errors.shape[1]):
                own[down[row], across[row], at] += errors[row, at]


def choose_pairs(cells: Cells, survey: Survey, features: Ints, chances: Array) -> PairTables | None:
    """Given classes x judged rows of probabilities. A gain is 2 x log Bayes factor, for a shift in each cell."""
    features, (n_classes, size) = features[:MOST_FEATURES], chances.shape
    most = int(np.clip((cells.weights.sum() / n_classes / 12) ** 0.36, 3, MOST_BINS))
    bins, pairs = survey.bins(features, most), np.transpose(np.triu_indices(len(features), 1)).copy()
    binned = bins.astype(np.uint8).take(cells.short_codes[features, :size] + CODES * np.arange(len(features))[:, None])
    errors = (cells.labels[:size] == np.arange(n_classes)[:, None]) - chances
    first = int(n_classes == 2)  # of two classes, one says it all
    both = np.vstack([errors[first:], (chances * (1 - chances))[first:]]) * cells.weights[:size]
    sums = np.zeros((len(pairs), FIRST + most, FIRST + most, len(both)), np.float32)
    _add_up(binned, pairs, np.ascontiguousarray(both.T, np.float32), sums)
    error, variance = np.split(sums, 2, axis=3)
    gains: Floats = (error**2 / (variance + SHRINKAGE) - np.log1p(variance / SHRINKAGE)).sum(axis=(1, 2, 3))
    best = np.argsort(-gains, kind="stable")[:MOST_PAIRS]
    best = pairs[best[gains[best] > 2 * np.log(LONG_ODDS * len(pairs))]]
    return PairTables(pairs=features[best], bins=bins[best], side=FIRST + most) if len(best) else None
