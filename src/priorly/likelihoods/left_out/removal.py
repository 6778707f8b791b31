"""What the closed forms share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from priorly.likelihoods.base import Likelihood
from priorly.runtime.arrays import Flags, Floats
from priorly.tables.block import LabelledBlock

# A block's weights say how much of each row to take out. The answer is rows x classes of scores, as `Likelihood.score`
# would add them, and the rows for which they do not hold.
ClosedForm = Callable[[LabelledBlock], tuple[Floats, Flags | bool]]

ROUNDING = 1e-11
LEAST_LEFT = 1e-5  # of a spread: a row that holds more than the rest of it leaves too few digits, or none, behind


def less(total: ArrayLike, part: ArrayLike) -> Floats:
    """total - part, and exactly 0 where the part was all of it."""
    left = np.asarray(np.subtract(total, part))
    left[left <= ROUNDING * np.asarray(total)] = 0.0
    return left


def by_class(block: LabelledBlock) -> Floats:
    """rows x classes: the weight that is taken out of each class."""
    return block.weights[:, None] * (block.labels[:, None] == np.arange(block.n_classes))


def as_fitted(likelihood: Likelihood, block: LabelledBlock) -> Floats:
    """The scores with no row taken out."""
    scores = np.zeros((block.size, block.n_classes))
    likelihood.score(block, scores)
    return scores


def with_own(scores: Floats, block: LabelledBlock, own: Floats) -> Floats:
    """The scores, with that of each row's own class replaced."""
    scores[np.arange(block.size), block.labels] = own
    return scores


def none_at_all(block: LabelledBlock) -> tuple[Floats, bool]:
    return np.zeros((block.size, block.n_classes)), True
