"""One row fewer in the means and covariances of a discriminant.

Taking out a row of weight w, which lies d from the mean of its class of weight n, moves that mean by -d w / (n - w) and
takes d d' w n / (n - w) from the class's scatter. That is a change of rank one, unless shrinkage spreads it over the
diagonal or pooling mixes scatters in proportions that change. Then each row's covariances are factorised anew.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from priorly.likelihoods.covariance import covariance_of, oracle_shrinkage
from priorly.likelihoods.discriminant import Discriminant, Normals
from priorly.likelihoods.left_out.frequencies import still_seen
from priorly.likelihoods.left_out.removal import (
    LEAST_LEFT,
    ClosedForm,
    as_fitted,
    by_class,
    less,
    none_at_all,
    with_own,
)
from priorly.likelihoods.regularized import BlendedNormals
from priorly.likelihoods.whitening import Whitening
from priorly.runtime.arrays import Flags, Floats, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, load, spread, store
from priorly.runtime.threads import spans
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.block import LabelledBlock

CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Blend:
    """How a covariance comes from its class's and the pooled one, whatever the discriminant."""

    pooling: float = 0.0
    borrowed_rows: int = 0  # a singular class is pooled as if it had this many more rows
    to_diagonal: float = 0.0
    to_sphere: float = 0.0
    to_identity: float = 0.0

    @classmethod
    def of(cls, own: Normals, tally: Tally, k: int) -> "Blend":
        family, sizes = own.family, tally.sizes
        if isinstance(own, BlendedNormals) and (own.pooling or own.shrinkage):
            return cls(own.pooling, 0, own.shrinkage)
        raw = own.raw_pooled if family.is_pooled else covariance_of(own.scatter, sizes, family.unbiased, k)
        shrinkage, reg_param = family.shrinkage or 0.0, getattr(family, "reg_param", 0.0)
        if isinstance(shrinkage, str):
            amount = oracle_shrinkage(raw, own.rows if family.is_pooled else sizes.effective[k])
            return cls(float(family.is_pooled), 0, amount, 0.0, reg_param)
        if family.is_pooled or shrinkage or reg_param:
            return cls(float(family.is_pooled), 0, 0.0, shrinkage, reg_param)
        span = own.whitening(k).span
        return cls(0.0, 0 if Whitening.of(own.only_used(raw), span) else len(span.independent))

    def shrinking(self, whole_width: int) -> Floats:
        """What multiplies a covariance, a variance and the trace, and what is added to a variance."""
        kept = (1 - self.to_sphere) * (1 - self.to_identity)
        of_trace = self.to_sphere * (1 - self.to_identity) / whole_width
        return np.array([kept * (1 - self.to_diagonal), kept, of_trace, self.to_identity])


@kernel(lambda own, pooled, parts, *_: len(own) ** 3 * parts.shape[1])
def _factorise(
    own: Floats, pooled: Floats, parts: Floats, shrinking: Floats, vectors: Floats, squares: Floats, pivots: Floats
) -> None:
    """Each row's covariance is own, pooled and step step' in its three `parts`, shrunk. Give the pivots of its L D L',
    and the squared distances of some deviations. `vectors` holds the step and then those. Rows run along the lanes."""
    width, height = len(own), len(own) + len(squares)
    factor, scaled, inverses = np.empty((height, width, LANES)), np.empty((width, LANES)), np.empty((width, LANES))
    for start in range(0, parts.shape[1], LANES):
        count = parts.shape[1] - start
        a, b, c = load(parts, (0, start), count), load(parts, (1, start), count), load(parts, (2, start), count)
        trace = spread(0.0)
        for j in range(width):
            step = load(vectors, (0, j, start), count)
            variance = a * own[j, j] + b * pooled[j, j] + c * step * step
            trace = trace + variance
            store(factor, (j, j, 0), variance * shrinking[1])
            for i in range(j + 1, width):
                entry = a * own[j, i] + b * pooled[j, i] + c * step * load(vectors, (0, i, start), count)
                store(factor, (i, j, 0), entry * shrinking[0])
            for i in range(width, height):
                store(factor, (i, j, 0), load(vectors, (1 + i - width, j, start), count))
        for j in range(width):
            store(factor, (j, j, 0), load(factor, (j, j, 0)) + trace * shrinking[2] + shrinking[3])
            for k in range(j):
                store(scaled, (k, 0), load(factor, (j, k, 0)) * load(inverses, (k, 0)))
            for i in range(j, height):
                rest = load(factor, (i, j, 0))
                for k in range(j):
                    rest = rest - load(factor, (i, k, 0)) * load(scaled, (k, 0))
                store(factor, (i, j, 0), rest)
            store(pivots, (j, start), load(factor, (j, j, 0)), count)
            for lane in range(LANES):
                inverses[j, lane] = 1 / factor[j, j, lane]
        for i in range(width, height):
            distance = spread(0.0)
            for j in range(width):
                distance = distance + load(factor, (i, j, 0)) * load(factor, (i, j, 0)) * load(inverses, (j, 0))
            store(squares, (i - width, start), distance, count)


class Fewer:
    def __init__(self, own: Normals, tally: Tally) -> None:
        self.own, self.sizes, self.is_pooled = own, tally.sizes, own.family.is_pooled
        self.blends = [Blend.of(own, tally, k) for k in range(1 if self.is_pooled else len(own.classes))]
        self.whitenings = [own.whitening(k) for k in range(len(self.blends))]
        self.divisors = np.maximum(self.sizes.weight - self.sizes.unit * own.family.unbiased, 0)
        self.kept = self.whitenings[0].span.independent
        columns = own.used[self.kept]
        self.scatters = np.ascontiguousarray(own.scatter.products[:, columns[:, None], columns])
        self.pooled = self.scatters.sum(axis=0)
        self.is_plain = all(blend == Blend(float(self.is_pooled)) for blend in self.blends)
        self.fitted = [whitening.covariance[np.ix_(self.kept, self.kept)] for whitening in self.whitenings]

    def is_faithful(self, k: int) -> bool:
        """Whether, with no row taken out, a blend gives the model's own covariance: it may have had to mend that."""
        of_own, of_pooled, _ = self._parts(k, np.zeros((len(self.divisors), 1)), np.zeros(1))
        of_entry, of_variance, of_trace, added = self.blends[k].shrinking(len(self.own.raw_pooled))
        mixed, deviations = of_own * self.scatters[k] + of_pooled * self.pooled, np.sqrt(self.fitted[k].diagonal())
        shrunk = of_entry * mixed
        np.fill_diagonal(shrunk, of_variance * mixed.diagonal() + of_trace * mixed.trace() + added)
        return bool((np.abs(shrunk - self.fitted[k]) <= 1e-9 * deviations * deviations[:, None]).all())

    @cached_property
    def pivots(self) -> list[Floats]:
        return [np.linalg.cholesky(covariance).diagonal()[:, None] ** 2 for covariance in self.fitted]

    def scores(self, block: LabelledBlock) -> tuple[Floats, Flags]:
        values, gaps = self.own.read(block)
        size = self.sizes.weight[block.labels]
        growth = size / less(size, block.weights)  # of the row's distance from its mean
        steps = values - self.own.means[block.labels]
        if not self.is_plain:
            scores, is_sure = self._blended(block, values, steps, growth)
        elif self.is_pooled:
            scores, is_sure = self._linear(block, steps, growth)
        else:
            scores, is_sure = self._quadratic(block, growth)
        is_sure &= (growth * LEAST_LEFT < 1) & np.isfinite(scores @ np.ones(block.n_classes))
        return scores, ~is_sure if gaps is None else ~is_sure | gaps.missing.any(axis=1)

    def _linear(self, block: LabelledBlock, steps: Floats, growth: Floats) -> tuple[Floats, Flags]:
        """Sherman and Morrison's formula, in units in which the pooled scatter is the identity."""
        divisor = self.divisors.sum()
        matrix = self.whitenings[0].matrix / np.sqrt(divisor)
        means, whitened = (self.own.means - self.sizes.shares @ self.own.means) @ matrix, steps @ matrix
        labels, label = np.unique(block.labels, return_inverse=True)
        between = np.array([((means[own] - means) ** 2).sum(axis=1) for own in labels])[label]
        squares, towards = np.einsum("ij,ij->i", whitened, whitened), whitened @ means.T
        across = towards[np.arange(block.size), block.labels, None] - towards  # step . (own mean - each mean)
        along = with_own(squares[:, None] + across, block, growth * squares)
        distances = with_own(squares[:, None] + 2 * across + between, block, growth**2 * squares)
        taken = block.weights * growth
        left = 1 - taken * squares
        distances += (taken / left)[:, None] * along**2
        distances *= -0.5 * (divisor - block.weights)[:, None]
        return distances, (left > LEAST_LEFT) & (self.divisors[block.labels] >= block.weights)

    def _quadratic(self, block: LabelledBlock, growth: Floats) -> tuple[Floats, Flags]:
        scores = as_fitted(self.own, block)
        log_scales = np.array([whitening.log_scale for whitening in self.whitenings])[block.labels]
        divisor = self.divisors[block.labels]
        squares = -2 * (scores[np.arange(block.size), block.labels] + log_scales) / divisor
        left, fewer = 1 - block.weights * growth * squares, divisor - block.weights
        change = fewer * growth**2 * squares / left + np.log(left) + len(self.kept) * np.log(divisor / fewer)
        return with_own(scores, block, -log_scales - change / 2), left > LEAST_LEFT

    def _parts(self, k: int, removed: Floats, taken: Floats) -> Floats:
        """The `parts` of `_factorise` for one covariance, given classes x rows of the weight removed."""
        blend, divisors = self.blends[k], np.maximum(self.divisors[:, None] - removed, 0)
        rows = (self.sizes.weight[k] - removed[k]) / self.sizes.unit[k]
        pooling = blend.pooling + ratio(blend.borrowed_rows, rows + blend.borrowed_rows)
        of_own, of_pooled = ratio(1 - pooling, divisors[k]), ratio(pooling, divisors.sum(axis=0))
        return np.array([of_own, of_pooled, -taken * (of_pooled + of_own * (removed[k] > 0))])

    def _blended(self, block: LabelledBlock, values: Floats, steps: Floats, growth: Floats) -> tuple[Floats, Flags]:
        removed, taken, means = by_class(block).T.copy(), block.weights * growth, self.own.means[:, self.kept, None]
        scores, is_sure = np.empty((block.size, block.n_classes)), np.ones(block.size, bool)
        at_once = block.n_classes if self.is_pooled else 1
        for rows in spans(block.size, CELLS_AT_ONCE // (len(self.kept) * (1 + at_once))):
            vectors, columns = (
                np.empty((1 + at_once, len(self.kept), rows.stop - rows.start)),
                values[rows].T[self.kept],
            )
            vectors[0] = steps[rows].T[self.kept]
            is_sure[rows] = (vectors[0] ** 2 * ratio(1, self.pooled.diagonal()[:, None])).max(axis=0) * taken[
                rows
            ] < 1 - LEAST_LEFT
            for k, before in enumerate(self.pivots):
                classes = slice(k, k + at_once)
                np.subtract(columns, means[classes], out=vectors[1:])
                parts = self._parts(k, removed[:, rows], taken[rows])
                shrinking = self.blends[k].shrinking(len(self.own.raw_pooled))
                squares, pivots = np.empty((at_once, parts.shape[1])), np.empty(columns.shape)
                _factorise(self.scatters[k], self.pooled, parts, shrinking, vectors, squares, pivots)
                pivots /= before
                squares *= np.where(removed[classes, rows], growth[rows] ** 2, 1)
                scores[rows, classes] = -0.5 * (squares + np.log(pivots.prod(axis=0)) + np.log(before).sum()).T
                is_sure[rows] &= pivots.min(axis=0) > LEAST_LEFT
        return scores, is_sure


def normals(family: Discriminant, own: Normals, tally: Tally) -> ClosedForm:
    if not len(own.used):
        return lambda block: (np.zeros((block.size, block.n_classes)), False)
    if (own.scatter.count < tally.sizes.weight[:, None, None] * (1 - 1e-12)).any():
        return none_at_all  # each pair of columns has rows of its own
    fewer = Fewer(own, tally)
    if not all(map(fewer.is_faithful, range(len(fewer.blends)))):
        return none_at_all
    numbers, categories = tally.schema.split(own.columns)
    moments, offsets = cast(Scatter, tally.summaries[family.name]).moments(), tally.schema.offsets(categories)
    totals = (moments.count * moments.mean).sum(axis=0)[len(numbers) :]

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        scores, is_unsure = fewer.scores(block)
        codes = block.codes(categories)
        return scores, is_unsure | (still_seen(codes, offsets, totals, block.weights) != codes).any(axis=1)

    return form
