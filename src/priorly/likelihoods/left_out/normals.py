"""One row fewer in the means and covariances of a discriminant.

Taking out a row of weight w, which lies d from the mean of its class of weight n, moves that mean by -d w / (n - w) and
takes d d' w n / (n - w) from the class's scatter. That is a change of rank one, unless shrinkage spreads it over the
diagonal or pooling mixes scatters in proportions that change. Then each row's covariances are factorised anew.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from priorly.likelihoods.covariance import covariance_of, oracle_shrinkage
from priorly.likelihoods.discriminant import Discriminant, Normals
from priorly.likelihoods.left_out.frequencies import still_seen
from priorly.likelihoods.left_out.removal import LEAST_LEFT, ClosedForm, by_class, less, none_at_all, with_own
from priorly.likelihoods.regularized import BlendedNormals
from priorly.likelihoods.whitening import Whitening
from priorly.runtime.arrays import Flags, Floats, ratio
from priorly.runtime.threads import spans
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.block import LabelledBlock

CELLS_AT_ONCE = 1 << 18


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

    def shrunk(self, covariances: Floats, whole_width: int) -> Floats:
        """In place, on width x width x rows."""
        diagonal = np.einsum("iir->ir", covariances)
        kept = (1 - self.to_sphere) * diagonal + self.to_sphere * diagonal.sum(axis=0) / whole_width
        covariances *= (1 - self.to_diagonal) * (1 - self.to_sphere) * (1 - self.to_identity)
        diagonal[:] = (1 - self.to_identity) * kept + self.to_identity
        return covariances


def _log_densities(covariances: Floats, deviations: Floats) -> tuple[Floats, Floats]:
    """Cholesky's method on width x width x rows, for all rows at once and carrying several deviations along."""
    width = len(covariances)
    factor, pivots = np.concatenate([covariances, deviations]), np.empty(covariances.shape[1:])
    for at in range(width):
        factor[at:, at] -= np.einsum("ijr,jr->ir", factor[at:, :at], factor[at, :at])
        pivots[at] = factor[at, at]
        factor[at:, at] /= np.sqrt(pivots[at])
    return -0.5 * ((factor[width:] ** 2).sum(axis=1) + np.log(pivots).sum(axis=0)), pivots


class Fewer:
    def __init__(self, own: Normals, tally: Tally) -> None:
        self.own, self.sizes, self.is_pooled = own, tally.sizes, own.family.is_pooled
        self.blends = [Blend.of(own, tally, k) for k in range(1 if self.is_pooled else len(own.classes))]
        self.whitenings = [own.whitening(k) for k in range(len(self.blends))]
        self.divisors = np.maximum(self.sizes.weight - self.sizes.unit * own.family.unbiased, 0)
        self.kept = self.whitenings[0].span.independent
        columns = own.used[self.kept]
        self.scatters = own.scatter.products[:, columns[:, None], columns, None]
        self.pooled = self.scatters.sum(axis=0)
        self.is_plain = all(blend == Blend(float(self.is_pooled)) for blend in self.blends)

        no_row = np.zeros((1, len(own.classes))), np.zeros((len(columns), 1)), np.zeros(1)
        whole = [self._covariances(k, *no_row) for k in range(len(self.blends))]
        self.pivots = [_log_densities(covariance, covariance[:0])[1] for covariance in whole]
        # The model may have had to mend a covariance in a way that no blend describes.
        self.is_faithful = all(
            (np.abs(ours[:, :, 0] - used) <= 1e-9 * np.sqrt(np.outer(used.diagonal(), used.diagonal()))).all()
            for ours, whitening in zip(whole, self.whitenings, strict=True)
            for used in [whitening.covariance[np.ix_(self.kept, self.kept)]]
        )

    def scores(self, block: LabelledBlock) -> tuple[Floats, Flags]:
        values, gaps = self.own.read(block)
        size = self.sizes.weight[block.labels]
        growth = size / less(size, block.weights)  # of the row's distance from its mean
        steps = values - self.own.means[block.labels]
        if not self.is_plain:
            scores, is_sure = self._factorised(block, values, steps, growth)
        elif self.is_pooled:
            scores, is_sure = self._linear(block, steps, growth)
        else:
            scores, is_sure = self._quadratic(block, values, growth)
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

    def _quadratic(self, block: LabelledBlock, values: Floats, growth: Floats) -> tuple[Floats, Flags]:
        scores = np.zeros((block.size, block.n_classes))
        self.own.score(block, scores)
        log_scales = np.array([whitening.log_scale for whitening in self.whitenings])[block.labels]
        divisor = self.divisors[block.labels]
        squares = -2 * (scores[np.arange(block.size), block.labels] + log_scales) / divisor
        left, fewer = 1 - block.weights * growth * squares, divisor - block.weights
        change = fewer * growth**2 * squares / left + np.log(left) + len(self.kept) * np.log(divisor / fewer)
        return with_own(scores, block, -log_scales - change / 2), left > LEAST_LEFT

    def _covariances(self, k: int, removed: Floats, steps: Floats, taken: Floats) -> Floats:
        """width x width x rows, from rows x classes of weight removed, and width x rows of steps."""
        blend, divisors = self.blends[k], np.maximum(self.divisors - removed, 0)
        rows = (self.sizes.weight[k] - removed[:, k]) / self.sizes.unit[k]
        pooling = blend.pooling + ratio(blend.borrowed_rows, rows + blend.borrowed_rows)
        of_own, of_pooled = ratio(1 - pooling, divisors[:, k]), ratio(pooling, divisors.sum(axis=1))
        covariances = steps[:, None] * (steps * -taken * (of_pooled + of_own * (removed[:, k] > 0)))
        covariances += self.pooled * of_pooled
        if not self.is_pooled:
            covariances += self.scatters[k] * of_own
        return blend.shrunk(covariances, len(self.own.raw_pooled))

    def _factorised(self, block: LabelledBlock, values: Floats, steps: Floats, growth: Floats) -> tuple[Floats, Flags]:
        scores, is_sure = np.empty((block.size, block.n_classes)), np.ones(block.size, bool)
        width, removed, means = len(self.kept), by_class(block), self.own.means[:, self.kept, None]
        for rows in spans(block.size, CELLS_AT_ONCE // (width * (width + block.n_classes))):
            own_steps, taken = np.ascontiguousarray(steps[rows][:, self.kept].T), block.weights[rows] * growth[rows]
            deviations = (values[rows][:, self.kept].T - means) * np.where(removed[rows].T, growth[rows], 1)[:, None]
            is_sure[rows] = (taken * own_steps**2 <= (1 - LEAST_LEFT) * self.pooled.diagonal().T).all(axis=0)
            for k, pivots in enumerate(self.pivots):
                classes = slice(None) if self.is_pooled else slice(k, k + 1)
                logs, fewer = _log_densities(self._covariances(k, removed[rows], own_steps, taken), deviations[classes])
                scores[rows, classes] = logs.T
                is_sure[rows] &= (fewer > LEAST_LEFT * pivots).all(axis=0)
        return scores, is_sure


def normals(family: Discriminant, own: Normals, tally: Tally) -> ClosedForm:
    if not len(own.used):
        return lambda block: (np.zeros((block.size, block.n_classes)), False)
    if (own.scatter.count < tally.sizes.weight[:, None, None] * (1 - 1e-12)).any():
        return none_at_all  # each pair of columns has rows of its own
    with np.errstate(all="ignore"):
        fewer = Fewer(own, tally)
    if not fewer.is_faithful:
        return none_at_all
    numbers, categories = tally.schema.split(own.columns)
    moments, offsets = cast(Scatter, tally.summaries[family.name]).moments(), tally.schema.offsets(categories)
    totals = (moments.count * moments.mean).sum(axis=0)[len(numbers) :]

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        scores, is_unsure = fewer.scores(block)
        codes = block.codes(categories)
        return scores, is_unsure | (still_seen(codes, offsets, totals, block.weights) != codes).any(axis=1)

    return form
