"""What all parts share: choices made on a sample, sums over rows, and a weight for each term."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from priorly.likelihoods.auto.cells import Cells, Sample
from priorly.likelihoods.auto.coding import Coding
from priorly.runtime.arrays import Array, Floats, Ints, ratio
from priorly.summaries.chosen import Chosen

Subject = tuple[int, ...]  # the columns that a piece of evidence is about; none, for what belongs to no column


@dataclass(frozen=True, kw_only=True)
class Part(Chosen):
    """Terms that are estimated from the same sums. Evidence is a log-likelihood, less what all classes share."""

    sums: list[Floats] = field(default_factory=list)
    weights: Floats = field(default_factory=lambda: np.empty(0))

    @abstractmethod
    def sums_of(self, cells: Cells) -> list[Floats]:
        """Statistics that add up over rows."""

    def weighted(self, weights: Floats) -> Self:
        """With a weight for each term, and without whatever only terms of weight 0 need."""
        return replace(self, weights=weights)

    def merge(self, other: Self) -> Self:
        return replace(self, sums=[own + more for own, more in zip(self.sums, other.sums, strict=True)])

    @abstractmethod
    def score(self, cells: Cells) -> Floats:
        """classes x rows of weighted evidence."""

    @abstractmethod
    def subjects(self, coding: Coding) -> list[Subject]:
        """What each piece of `split` is about."""

    @abstractmethod
    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        """Add the score, in pieces, to these places of `out`: terms x some classes x rows. Each row names its own."""

    def is_safe(self, coding: Coding, n_classes: int) -> bool:
        """Whether kernels, which check no bounds, can be run on it."""
        return True


@dataclass(frozen=True, kw_only=True)
class FoldedPart(Part):
    """A part whose choices can be shared by all folds."""

    @abstractmethod
    def evidence(self, sums: list[Floats], cells: Cells) -> Array:
        """classes x terms x rows, as estimated from these sums."""

    def out_of_fold(self, sample: Sample) -> tuple[Self, Array]:
        """The part with the sample's sums, and the evidence on each judged row from the rows of other folds."""
        own = [self.sums_of(fold) for fold in sample.folds]
        total = [np.sum(each, axis=0) for each in zip(*own, strict=True)]
        others = ([whole - part for whole, part in zip(total, sums, strict=True)] for sums in own)
        evidence = list(map(self.evidence, others, sample.judged_folds))
        return replace(self, sums=total), np.concatenate(evidence, axis=2, dtype=np.float32)


def every_class(n_classes: int, n_rows: int) -> Ints:
    return np.repeat(np.arange(n_classes), n_rows).reshape(n_classes, n_rows)


def of_classes(scores: Floats, classes: Ints) -> Floats:
    """From all classes x rows, those that each row names."""
    return np.ascontiguousarray(scores).take(classes * scores.shape[1] + np.arange(scores.shape[1]))


def log_ratio(counts: Array, expected: Array, strength: float | Floats) -> Floats:
    """How much likelier a cell is in a class than expected, as if `strength` more rows had come out as expected."""
    return np.log((counts + strength) / (expected + strength))


def class_shares(by_class: Floats) -> Floats:
    """Along the first axis."""
    return ratio(by_class, by_class.sum(axis=0))
