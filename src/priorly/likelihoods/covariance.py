"""From co-moments to covariances that can be inverted. Every judgement is made in correlation scale."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.runtime.cholesky import inverse_root
from priorly.summaries.scatter import Scatter
from priorly.summaries.sizes import Sizes

NO_VARIANCE = 1e-11  # the share of a column's variance below which what is left is rounding error


def correlations(covariance: Floats) -> tuple[Floats, Floats]:
    """The correlation matrix, with zeros for a column without spread, and the deviations."""
    deviations = np.sqrt(covariance.diagonal())
    inverse = ratio(1.0, deviations)
    return covariance * inverse * inverse[:, None], deviations


def covariance_of(scatter: Scatter, sizes: Sizes, unbiased: bool, of_class: int | None = None) -> Floats:
    """One class's covariance, or the one pooled over all classes."""
    classes = slice(None) if of_class is None else slice(of_class, of_class + 1)
    count, unit = scatter.count[classes], sizes.unit[classes, None, None]
    covariance = ratio(scatter.products[classes].sum(axis=0), np.maximum(count - unit * unbiased, 0).sum(axis=0))
    if not scatter.has_gaps or not count.size:
        return covariance
    rows = float(sizes.effective[classes].sum())
    missing = 1 - float(ratio(count.sum(axis=0).mean(), sizes.weight[classes].sum(), 1.0))
    if missing < 1e-12:
        return covariance
    return _well_conditioned(covariance, math.sqrt(len(covariance) * missing / max(rows, 1)))


def _well_conditioned(covariance: Floats, noise: float) -> Floats:
    """Pairwise covariances come from different rows, so they can claim less variance in some direction than they
    can know, even less than none. Raise such directions to the noise. Exact redundancies stay as they are."""
    correlation, deviations = correlations(covariance)
    if inverse_root(correlation - noise * np.eye(len(correlation))) is not None:  # a quick proof that none is low
        return covariance
    variances, directions = np.linalg.eigh(correlation)
    floor = min(max(noise, -variances[0]), 1.0)
    low = (variances < floor) & (np.abs(variances) > NO_VARIANCE)
    correlation += directions[:, low] * (floor - variances[low]) @ directions[:, low].T
    return correlations(correlation)[0] * deviations * deviations[:, None]


def towards_diagonal(covariance: Floats, amount: float) -> Floats:
    shrunk = covariance * (1 - amount)
    np.fill_diagonal(shrunk, covariance.diagonal())
    return shrunk


def oracle_shrinkage(covariance: Floats, rows: float) -> float:
    """Chen, Wiesel, Eldar and Hero's OAS intensity, for the correlation matrix."""
    correlation, deviations = correlations(covariance)
    width, squares = np.count_nonzero(deviations), float(np.vdot(correlation, correlation))
    return min(1.0, float(ratio(squares + width**2, (rows + 1) * (squares - width), 1.0)))


@dataclass(frozen=True)
class Span:
    """The directions in which a covariance has spread. Redundant columns are linear in the `independent` ones."""

    independent: Ints
    redundancies: Floats  # columns x redundancies, in correlation scale
    deviations: Floats

    @classmethod
    def of(cls, covariance: Floats) -> "Span":
        from scipy.linalg import lapack, solve_triangular

        correlation, deviations = correlations(covariance)
        width = len(covariance)
        factor, pivots, rank, _ = (
            lapack.dpstrf(correlation, tol=NO_VARIANCE) if width else (correlation, np.arange(0), 0, 0)
        )
        null = np.empty((width, width - rank))
        if rank < width:
            slopes = solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
            null[pivots - 1] = np.vstack([-slopes, np.eye(width - rank)])
        return cls(np.sort(pivots[:rank] - 1), null, deviations)

    @classmethod
    def whole(cls, covariance: Floats) -> "Span":
        return cls(np.arange(len(covariance)), np.empty((len(covariance), 0)), np.sqrt(covariance.diagonal()))

    def holds(self, differences: Floats) -> bool:
        """Whether these differences between rows keep to every redundancy."""
        scaled = differences / self.deviations
        broken = np.abs(scaled @ self.redundancies) / np.linalg.norm(self.redundancies, axis=0)
        return bool((broken <= 1e-5 + 1e-12 * np.abs(scaled).max(initial=0)).all())

    @cached_property
    def null(self) -> Floats:
        """The redundancies, made orthonormal."""
        return np.linalg.qr(self.redundancies)[0]

    @cached_property
    def projection(self) -> Floats:
        """columns x independent columns: the nearest row that keeps to the redundancies, so copies count equally."""
        onto = np.eye(len(self.null))[:, self.independent] - self.null @ self.null[self.independent].T
        return onto * self.deviations[self.independent] / self.deviations[:, None]
