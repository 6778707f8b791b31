"""The linear discriminant: all classes share one covariance."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from operator import isub

import numpy as np

from priorly.likelihoods.discriminant import Discriminant, Normals
from priorly.likelihoods.lines import line_leads
from priorly.likelihoods.whitening import Gaps, Whitening
from priorly.results import Grid
from priorly.runtime.arrays import Floats, Ints, each_row, ratio
from priorly.runtime.products import add_product
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.block import Block
from priorly.tables.values import Name

LARGEST_SAFE_SCORE = 1e3  # its rounding error is about 1e-13


@dataclass(frozen=True)
class Linear(Discriminant):
    name = "linear"
    is_pooled = True

    def normals(self, summary: Scatter, tally: Tally) -> "SharedNormals":
        return SharedNormals(self, summary, tally)


@dataclass(frozen=True)
class Canonical:
    """The directions that separate the classes best: scores are (row - centre) @ scalings, over the whole design."""

    centre: Floats
    scalings: Floats
    spreads: Floats  # the variance of the class means along each, in units of the variance within classes

    @property
    def shares(self) -> Floats:
        return ratio(self.spreads, self.spreads.sum())


class SharedNormals(Normals):
    def __init__(self, family: Linear, scatter: Scatter, tally: Tally) -> None:
        super().__init__(family, scatter, tally)
        self.pooled = self.sound(family.regularised(self.raw_pooled, self.rows))
        self._centre_on(tally.sizes.shares)

    def _centre_on(self, shares: Floats) -> None:
        self.centre = shares @ self.means
        self.offsets = self.means - self.centre
        whitened = self.offsets @ self.pooled.matrix
        self.slopes = whitened @ self.pooled.matrix.T
        self._slopes_by_column = np.ascontiguousarray(self.slopes.T)
        self.intercepts = -(whitened**2).sum(axis=1) / 2
        self._intercepts_from_zero = self.intercepts - self.slopes @ self.centre
        self._is_far_from_zero = (np.abs(self.slopes) @ np.abs(self.centre)).max() > LARGEST_SAFE_SCORE

    def centred_on(self, prior: Floats) -> "SharedNormals":
        """The same likelihood, with `score` measured from the prior-weighted mean."""
        other = copy(self)
        other._centre_on(prior)
        return other

    def whitening(self, k: int) -> Whitening:
        return self.pooled

    def score(self, block: Block, out: Floats) -> None:
        is_plain, scores = self.design.is_plain, np.empty(out.shape)
        values = block.cells(self.columns) if is_plain else self.read(block)[0]
        with np.errstate(all="ignore"):
            if self._is_far_from_zero:  # the product would lose digits
                each_row(isub, values := values.copy(), self.centre)
            each_row(np.copyto, scores, self.intercepts if self._is_far_from_zero else self._intercepts_from_zero)
            add_product(values, self._slopes_by_column, scores)
            values, gaps = (values, None) if is_plain and block.vouch_for(self.columns, scores) else self.read(block)
            if gaps is not None:
                gappy = values.take(gaps.rows, axis=0) - self.centre
                own = self.pooled.complete(gappy, gaps.alone, self.slopes)[:, 1:] + self.intercepts
                add_product(gappy, self._slopes_by_column, own)
                scores[gaps.rows] = own
            out += scores

    def shared(self, block: Block) -> Floats:
        values, gaps = self.read(block)
        with np.errstate(all="ignore"):
            return self.log_density_terms(self.pooled, values - self.centre, gaps).sum(axis=1)

    def split(self, block: Block) -> Floats:
        values, gaps = self.read(block)
        slopes = self.slopes.T if gaps is None else self._slopes_without(gaps)
        with np.errstate(all="ignore"):
            deviations = values - self.centre
            shared = self.log_density_terms(self.pooled, deviations, gaps)
            return self.design.by_column(slopes * (deviations[:, :, None] - self.offsets.T / 2) + shared[:, :, None])

    def leads_of_whole_rows(self, values: Floats, own: Ints, rival: Ints) -> Floats:
        return line_leads(values, self.slopes, -self.slopes * (self.centre + self.offsets / 2), own, rival)

    def _slopes_without(self, gaps: Gaps) -> Floats:
        """rows x design x classes: the slopes of the discriminant over just the columns that each row has."""
        _, first, pattern = np.unique(gaps.patterns, return_index=True, return_inverse=True)
        missing = gaps.missing[gaps.rows[first], None, :]
        offsets = np.where(missing, np.nan, self.offsets).reshape(len(first) * len(self.classes), len(self.centre))
        self.pooled.complete(offsets := np.ascontiguousarray(offsets), own_gaps := Gaps.of(offsets))
        own = self.pooled.pulls(offsets, own_gaps).reshape(len(first), *self.offsets.shape) * ~missing
        slopes = np.tile(self.slopes.T, (len(gaps.missing), 1, 1))
        slopes[gaps.rows] = own[pattern].transpose(0, 2, 1)
        return slopes

    def coefficients(self, prior: Floats) -> tuple[Floats, Floats]:
        """Slopes (classes x whole design) and intercepts of the scores, measured from the prior-weighted mean."""
        own, slopes = self.centred_on(prior), np.zeros(self.all_means.shape)
        slopes[:, self.used] = own.slopes
        return slopes, own._intercepts_from_zero

    def canonical(self, prior: Floats) -> Canonical:
        """Each direction's sign makes its largest standardised coefficient positive."""
        whitened = (self.means - prior @ self.means) @ self.pooled.matrix
        _, roots, directions = np.linalg.svd(np.sqrt(prior)[:, None] * whitened, full_matrices=False)
        count = min(len(self.classes) - 1, len(self.raw_pooled))
        found = min(count, len(roots))
        own = self.pooled.matrix @ directions[:found].T
        if found:
            own *= np.sign(own[np.abs(own * self.pooled.span.deviations[:, None]).argmax(axis=0), np.arange(found)])
        scalings = np.zeros((len(self.raw_pooled), count))
        scalings[self.used, :found] = own
        return Canonical(prior @ self.all_means, scalings, np.pad(roots[:found] ** 2, (0, count - found)))

    def project(self, block: Block, centre: Floats, axes: Floats) -> Floats:
        """(row - centre) @ axes, both over the whole design. A gap stands at its expected value."""
        values, gaps = self.read(block)
        deviations = values - centre[self.used]
        if gaps is not None:
            self.pooled.complete(deviations, gaps)
        return deviations @ axes[self.used]

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        yield from super().grids()
        yield (
            "slopes",
            self.by_design("What one more unit adds to each class's score", self.coefficients(self.sizes.shares)[0]),
        )
