"""The regularised discriminant: from quadratic towards linear (pooling) and towards diagonal (shrinkage)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from priorly.likelihoods.covariance import correlations, towards_diagonal
from priorly.likelihoods.discriminant import Discriminant
from priorly.likelihoods.quadratic import OwnNormals
from priorly.likelihoods.regularized_choice import best_pooling, best_shrinkage
from priorly.likelihoods.whitening import Whitening
from priorly.results import Grid
from priorly.runtime.arrays import Floats, ratio
from priorly.summaries.shapes import ShapedScatter, Shapes
from priorly.summaries.tally import Tally
from priorly.tables.block import LabelledBlock
from priorly.tables.values import Name


@dataclass(frozen=True)
class Regularized(Discriminant):
    name = "regularized"
    summary_type = ShapedScatter  # type: ignore[assignment]
    is_pooled = False

    pooling: float | str = "auto"

    def summarise(self, block: LabelledBlock) -> ShapedScatter:  # type: ignore[override]
        return ShapedScatter(super().summarise(block), Shapes.of(block, block.schema.split(self.columns)[0]))

    def normals(self, summary: ShapedScatter, tally: Tally) -> "BlendedNormals":
        return BlendedNormals(self, summary, tally)


class BlendedNormals(OwnNormals):
    family: Regularized

    def __init__(self, family: Regularized, summary: ShapedScatter, tally: Tally) -> None:
        self.shapes = summary.shapes
        super().__init__(family, summary.scatter, tally)

    def regularise(self) -> tuple[Whitening, Iterator[Floats]]:
        shrinkage, pooling = self.family.shrinkage or 0.0, self.family.pooling
        self.pooling = self._best_pooling() if isinstance(pooling, str) else pooling
        self.shrinkage = self._best_shrinkage() if isinstance(shrinkage, str) else shrinkage
        pooled = self.sound(towards_diagonal(self.raw_pooled, self.shrinkage))
        if self.pooling and (raw := _correlation_norm(self.only_used(self.raw_pooled))):
            # If the pooled covariance needed more shrinkage to be sound, so does every blend with it.
            needed = 1 - _correlation_norm(pooled.covariance) / raw
            self.shrinkage = needed if needed > self.shrinkage + 1e-9 else self.shrinkage
        return pooled, (towards_diagonal(blend, self.shrinkage) for blend in self._blends())

    def _blends(self) -> Iterator[Floats]:
        return ((1 - self.pooling) * own + self.pooling * self.raw_pooled for own in self.raw_covariances())

    def _best_pooling(self) -> float:
        has_rows = self.sizes.weight > 0
        if has_rows.sum() < 2 or not len(self.used):
            return 1.0
        own = map(self.only_used, compress(self.raw_covariances(), has_rows))
        pooled, kurtosis = self.only_used(self.raw_pooled), self._excess_kurtosis()[has_rows]
        return best_pooling(pooled, own, self.means[has_rows], self.sizes.effective[has_rows], kurtosis, self.each)

    def _excess_kurtosis(self) -> Floats:
        """classes x design, and 0 without spread. An indicator's follows from its mean."""
        is_number, variances = self.design.codes == 0, self.moments.squares[:, self.used]
        kurtosis, shares = np.empty(self.means.shape), self.means[:, ~is_number]
        kurtosis[:, is_number] = self.shapes.kurtosis[:, self.design.slots[is_number]]
        kurtosis[:, ~is_number] = ratio(1.0, shares * (1 - shares)) - 3
        return np.where(variances > 0, kurtosis - 3, 0.0)

    def _best_shrinkage(self) -> float:
        rows = self.sizes.effective
        of_pooled = 1 / max(self.rows - np.count_nonzero(rows), 1)
        if self.pooling == 1:
            return best_shrinkage([self.only_used(self.raw_pooled)], np.ones(1), np.array([of_pooled]))
        leverages = self.pooling * of_pooled + (1 - self.pooling) / np.maximum(rows - 1, 1)
        return best_shrinkage(map(self.only_used, self._blends()), rows, leverages, self.each)

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        rows = [["pooling", self.pooling], ["shrinkage", self.shrinkage]]
        note = "Pooling runs from quadratic (0) to linear (1), and shrinkage from full correlations (0) to none (1)."
        yield "regularisation", Grid("Regularisation", ["setting", "value"], rows, note)
        yield from super().grids()


def _correlation_norm(covariance: Floats) -> float:
    return float(np.linalg.norm(np.triu(correlations(covariance)[0], 1)))
