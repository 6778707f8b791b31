"""The quadratic discriminant: each class has a covariance of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.likelihoods.covariance import covariance_of
from priorly.likelihoods.discriminant import Discriminant, Normals
from priorly.likelihoods.distances import Distances
from priorly.likelihoods.whitening import Whitening
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.notes import listed
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.block import Block

GAPPY_SHARE = 5  # once one row in so many has a gap, setting those aside costs less than scoring them twice


@dataclass(frozen=True)
class Quadratic(Discriminant):
    name = "quadratic"
    is_pooled = False

    reg_param: float = 0.0

    def regularised(self, covariance: Floats, rows: float) -> Floats:
        covariance = super().regularised(covariance, rows)
        if not self.reg_param:
            return covariance
        return (1 - self.reg_param) * covariance + self.reg_param * np.eye(len(covariance))

    def normals(self, summary: Scatter, tally: Tally) -> "OwnNormals":
        # Shrinking towards each class's own mean variance turns even a constant column into evidence.
        return OwnNormals(self, summary, tally, keeps_constants=bool(self.shrinkage) and self.shrinkage != "auto")


class OwnNormals(Normals):
    def __init__(self, family: Discriminant, scatter: Scatter, tally: Tally, keeps_constants: bool = False) -> None:
        super().__init__(family, scatter, tally, keeps_constants)
        self.pooled, covariances = self.regularise()
        self.own, borrowers = [], []
        whitened = self.each(lambda own: (own, Whitening.of(own, self.pooled.span)), map(self.only_used, covariances))
        for label, rows, (covariance, whitening) in zip(self.classes, self.sizes.effective, whitened, strict=True):
            if whitening is None and rows:
                # As if the class had one more row for each direction, spread like those of all classes.
                share = len(self.pooled.span.independent) / (rows + len(self.pooled.span.independent))
                whitening = Whitening.of((1 - share) * covariance + share * self.pooled.covariance, self.pooled.span)
                borrowers.append(label)
            self.own.append(whitening or self.pooled)
        if borrowers:
            self.notes.append(
                f"The rows of {listed(borrowers)} do not vary in every direction, so they borrow some covariance from "
                "the other classes."
            )

    def raw_covariances(self) -> Iterator[Floats]:
        for k, is_empty in enumerate(self.moments.count == 0):
            covariance = covariance_of(self.scatter, self.sizes, self.family.unbiased, k)
            if np.count_nonzero(is_empty):  # no value at all: as wide as everyone
                covariance[is_empty, is_empty] = self.whole_variances[is_empty]
            yield covariance

    def regularise(self) -> tuple[Whitening, Iterator[Floats]]:
        """The pooled covariance and each class's, as the user's settings have them."""
        own = map(self.family.regularised, self.raw_covariances(), self.sizes.effective)
        return self.sound(self.family.regularised(self.raw_pooled, self.rows)), own

    def whitening(self, k: int) -> Whitening:
        return self.own[k]

    @cached_property
    def _distances(self) -> tuple[Distances, Floats]:
        return Distances([own.matrix for own in self.own]), np.array([own.log_scale for own in self.own])

    def score(self, block: Block, out: Floats) -> None:
        (values, gaps), (distances, log_scales) = self.read(block), self._distances
        with np.errstate(all="ignore"):
            if gaps is None or len(gaps.rows) * GAPPY_SHARE < len(values):
                squares = distances.squared(values, self.means)
            else:
                squares, whole = np.empty(out.shape, order="F"), np.delete(np.arange(len(values)), gaps.rows)
                squares[whole] = distances.squared(values.take(whole, axis=0), self.means)
            if gaps is not None:
                gappy, origin = values[gaps.rows], np.zeros((1, values.shape[1]))
                for k, whitening in enumerate(self.own):
                    deviations = gappy - self.means[k]
                    changes = whitening.complete(deviations, gaps.alone)[:, 0]
                    squares[gaps.rows, k] = distances.squared(deviations, origin, slice(k, k + 1))[:, 0] - 2 * changes
            squares *= 0.5
            squares += log_scales
            out -= squares

    def shared(self, block: Block) -> Floats | float:
        return -self.log_root_taus(self.pooled, self.read(block)[1])

    @cached_property
    def _terms(self) -> tuple[Distances, list[Floats]]:
        at_mean = [self.log_density_terms(own, np.zeros((1, len(self.used))), None)[0] for own in self.own]
        return Distances([own.precision / -2 for own in self.own]), at_mean

    def leads_of_whole_rows(self, values: Floats, own: Ints, rival: Ints) -> Floats:
        leads, (precisions, constants) = np.zeros(values.shape), self._terms
        for k, mean in enumerate(self.means):  # each row needs only two of the classes
            precisions.add_leads(values, own, rival, k, mean, constants[k], leads)
        return leads

    def split(self, block: Block) -> Floats:
        values, gaps = self.read(block)
        with np.errstate(all="ignore"):
            terms = [
                self.log_density_terms(own, values - mean, gaps) for own, mean in zip(self.own, self.means, strict=True)
            ]
            return self.design.by_column(np.stack(terms, axis=2))
