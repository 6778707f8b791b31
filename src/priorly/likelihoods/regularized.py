"""The regularised discriminant: from quadratic towards linear (pooling) and towards diagonal (shrinkage)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.covariance import oracle_shrinkage, towards_diagonal
from priorly.likelihoods.discriminant import Discriminant
from priorly.likelihoods.quadratic import OwnNormals
from priorly.likelihoods.whitening import Whitening
from priorly.results import Grid
from priorly.runtime.arrays import Floats
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.values import Name


@dataclass(frozen=True)
class Regularized(Discriminant):
    name = "regularized"
    is_pooled = False

    pooling: float | str = "auto"

    def estimate(self, summary: Scatter, tally: Tally) -> "BlendedNormals":
        return BlendedNormals(self, summary, tally)


class BlendedNormals(OwnNormals):
    family: Regularized

    def regularise(self) -> tuple[Whitening, Iterator[Floats]]:
        shrinkage, pooling = self.family.shrinkage or 0.0, self.family.pooling
        self.shrinkage = oracle_shrinkage(self.raw_pooled, self.rows) if isinstance(shrinkage, str) else shrinkage
        pooled = self.sound(towards_diagonal(self.raw_pooled, self.shrinkage))
        self.pooling = 0.5 if isinstance(pooling, str) else pooling
        blends = ((1 - self.pooling) * own + self.pooling * self.raw_pooled for own in self.raw_covariances())
        return pooled, (towards_diagonal(blend, self.shrinkage) for blend in blends)

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        rows = [["pooling", self.pooling], ["shrinkage", self.shrinkage]]
        note = "Pooling runs from quadratic (0) to linear (1), and shrinkage from full correlations (0) to none (1)."
        yield "regularisation", Grid("Regularisation", ["setting", "value"], rows, note)
        yield from super().grids()
