"""Finding columns that repeat one another's evidence: those that go together within the classes."""

from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.covariance import NO_VARIANCE, correlations, covariance_of
from priorly.likelihoods.design import Design
from priorly.likelihoods.linear import Linear
from priorly.runtime.arrays import Floats, ratio
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally


@dataclass(frozen=True)
class Redundancy(Linear):
    """Gathers what a linear discriminant would, but only to choose columns by."""

    name = "redundancy"
    when_too_large = "Leave out max_correlation, or leave out columns: a category counts once for each level."

    def repeats(self, scatter: Scatter, tally: Tally, most: float) -> dict[int, tuple[int, float]]:
        """For each column to leave out: the more useful one that it repeats, and their correlation."""
        design = Design.of(tally.schema, self.columns)
        scatter = scatter.select(design.slots)
        moments, rows = scatter.moments(), float(tally.sizes.effective.sum())
        centre, whole = moments.overall()
        offsets = np.sqrt(ratio(moments.count, moments.count.sum(axis=0))) * (moments.mean - centre)
        # A trace of the spread between classes lets two columns that each give the class away count as copies.
        within = covariance_of(scatter, tally.sizes, unbiased=False) + 1e-9 * offsets.T @ offsets
        correlation, deviations = correlations(within)
        offsets = ratio(offsets, deviations) * (whole > 0)
        owned = np.zeros((len(self.columns), len(within)))
        for owner in range(len(self.columns)):
            own = np.flatnonzero(design.owners == owner)
            whitening, owned[owner, own] = _whitening(correlation[np.ix_(own, own)])
            correlation[own] = whitening.T @ correlation[own]
            correlation[:, own], offsets[:, own] = correlation[:, own] @ whitening, offsets[:, own] @ whitening
        ranks = owned.sum(axis=1)
        # Pearson's r for two numbers, the correlation ratio for a number and a category, Cramér's V for two categories.
        strength = np.sqrt(np.minimum(ratio(owned @ correlation**2 @ owned.T, np.minimum.outer(ranks, ranks)), 1))
        by_chance = ranks * (len(tally.classes) - 1) / np.maximum(rows - ranks, 1)
        usefulness = owned @ (offsets**2).sum(axis=0) - by_chance
        kept: list[int] = []
        found = {}
        for at in np.argsort(-np.round(np.arcsinh(usefulness), 7), kind="stable").tolist():
            if kept and strength[at, kept].max() > most + 1e-9:
                nearest = kept[strength[at, kept].argmax()]
                found[int(self.columns[at])] = int(self.columns[nearest]), float(strength[at, nearest])
            else:
                kept.append(at)
        return found


def _whitening(correlation: Floats) -> tuple[Floats, Floats]:
    """What makes one column's variables uncorrelated, and which of the results have any spread."""
    variances, directions = np.linalg.eigh(correlation)
    has_spread = variances > NO_VARIANCE
    return directions * has_spread / np.sqrt(np.maximum(variances, NO_VARIANCE)), has_spread.astype(float)
