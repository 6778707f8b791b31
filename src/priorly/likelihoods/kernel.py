"""A Gaussian kernel density for each column and class, tabulated so that scoring never visits the training values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.base import Likelihood, draw
from priorly.likelihoods.binned import CountsValues
from priorly.likelihoods.gaussian import spreads
from priorly.results import Grid
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.summaries.moments import Moments
from priorly.summaries.sizes import Sizes
from priorly.summaries.tally import Tally
from priorly.summaries.values import ValueCounts
from priorly.tables.block import Block
from priorly.tables.values import Name

TOLERANCE = 2e-5  # in the log-density, or relative to it far in the tails
NEGLIGIBLE = 50.0  # a kernel this many nats below the nearest one is not added


@dataclass(frozen=True)
class Kernel(CountsValues):
    name = "kernel"

    unbiased: bool = False

    def estimate(self, summary: ValueCounts, tally: Tally) -> "KernelDensities":
        return KernelDensities(self, summary, tally)


@kernel(lambda at, centres, *_: len(at) * len(centres))
def _kernel_sums(at: Floats, centres: Floats, shares: Floats, nearest: Floats, first: Ints, last: Ints) -> Floats:
    """The logarithm of a mixture of unit bells, less its constant, and its slope."""
    out = np.empty((2, len(at)))
    for point in range(len(at)):
        total = moment = 0.0
        for centre in range(first[point], last[point]):
            z = centres[centre] - at[point]
            height = shares[centre] * math.exp(0.5 * (nearest[point] - abs(z)) * (nearest[point] + abs(z)))
            total += height
            moment += height * z
        out[0, point], out[1, point] = math.log(total) - 0.5 * nearest[point] ** 2, moment / total
    return out


class Density:
    """One class's log-density: cubic pieces, halved until each matches the exact sum at its middle."""

    def __init__(self, values: Floats, weights: Floats, bandwidth: float) -> None:
        from scipy.interpolate import CubicHermiteSpline

        self.origin, self.bandwidth = values[len(values) // 2], bandwidth
        self.centres, self._shares = (values - self.origin) / bandwidth, weights / weights.sum()
        beyond = 2.0 ** np.arange(12)
        knots = np.unique(np.r_[self.centres[0] - beyond, np.round(self.centres), self.centres[-1] + beyond])
        exact, unsure = self._exact(knots), np.arange(len(knots) - 1)
        while len(unsure):
            widths = knots[unsure + 1] - knots[unsure]
            middles, left, right = knots[unsure] + widths / 2, exact[:, unsure], exact[:, unsure + 1]
            found = self._exact(middles)
            height_error = np.abs((left[0] + right[0]) / 2 + widths * (left[1] - right[1]) / 8 - found[0])
            slope_error = np.abs(1.5 * (right[0] - left[0]) - widths * ((left[1] + right[1]) / 4 + found[1])) / 8
            wrong = np.maximum(height_error, slope_error) > TOLERANCE * np.maximum(1, -found[0] / 50)
            wrong &= (middles > knots[unsure]) & (middles < knots[unsure + 1])
            places = unsure[wrong] + 1
            knots, exact = np.insert(knots, places, middles[wrong]), np.insert(exact, places, found[:, wrong], axis=1)
            unsure = ((places + np.arange(len(places)))[:, None] - [1, 0]).ravel()
        self.spline = CubicHermiteSpline(knots, exact[0] - math.log(bandwidth * math.sqrt(2 * math.pi)), exact[1])

    def _exact(self, at: Floats) -> Floats:
        centres = self.centres
        above = np.minimum(np.searchsorted(centres, at), len(centres) - 1)
        nearest = np.minimum(np.abs(centres[above] - at), np.abs(centres[np.maximum(above - 1, 0)] - at))
        reach = np.hypot(nearest, math.sqrt(2 * NEGLIGIBLE))
        first = np.minimum(np.searchsorted(centres, at - reach), np.maximum(above - 1, 0))
        last = np.maximum(np.searchsorted(centres, at + reach), above + 1)
        return _kernel_sums(at, centres, self._shares, nearest, first, last)

    def log(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            at = (values - self.origin) / self.bandwidth
            inside = np.clip(at, self.spline.x[0], self.spline.x[-1])
            edge = np.clip(at, self.centres[0], self.centres[-1])  # past the knots, only its kernel is left
            return np.where(np.isnan(values), 0.0, self.spline(inside) - 0.5 * (at - inside) * (at + inside - 2 * edge))


def _quartile_range(values: Floats, rows: Floats) -> float:
    """As R and NumPy interpolate it, with each value repeated as often as its rows say."""
    ends = np.cumsum(rows)
    ranks = np.column_stack([ends - rows, np.maximum(ends - 1, ends - rows)]).ravel()
    low, high = np.interp(np.array([0.25, 0.75]) * (ends[-1] - 1), ranks, np.repeat(values, 2))
    return float(high - low)


def _bandwidths(values: Floats, counts: Floats, sizes: Sizes, unbiased: bool) -> Floats:
    """Silverman's rule for each class."""
    at, labels = np.nonzero(counts)
    moments = Moments.of(values[at, None], labels.astype(np.int32), counts[at, labels], counts.shape[1])
    deviations = np.sqrt(spreads(moments, sizes, unbiased)[1][:, 0])
    for k, rows in enumerate(counts.T / sizes.unit[:, None]):
        if rows.any():
            robust = _quartile_range(values[rows > 0], rows[rows > 0]) / 1.34
            deviations[k] = 0.9 * min(deviations[k], robust or math.inf) * max(rows.sum(), 1) ** -0.2
    return deviations


class KernelDensities(Likelihood):
    def __init__(self, family: Kernel, summary: ValueCounts, tally: Tally) -> None:
        super().__init__(family.columns, tally)
        self.values = [summary.centres(column) for column in range(len(self.columns))]
        self.rows = np.array([counts.sum(axis=0) for counts in summary.counts])
        # A class with no value in a column is given everyone's.
        self.counts = [np.where(own.any(axis=0), own, own.sum(axis=1, keepdims=True)) for own in summary.counts]
        self.bandwidths = np.zeros(self.rows.shape)
        self.densities: dict[tuple[int, int], Density] = {}
        for term, (values, counts) in enumerate(zip(self.values, self.counts, strict=True)):
            if len(values) > 1:
                self.bandwidths[term] = _bandwidths(values, counts, tally.sizes, family.unbiased)
                for k, own in enumerate(counts.T):
                    self.densities[term, k] = Density(values[own > 0], own[own > 0], self.bandwidths[term, k])

    def _log_densities(self, block: Block) -> Iterator[tuple[int, int, Floats]]:
        values = block.numbers(self.columns)[0]
        return ((term, k, density.log(values[:, term])) for (term, k), density in self.densities.items())

    def score(self, block: Block, out: Floats) -> None:
        for _, k, logs in self._log_densities(block):
            out[:, k] += logs

    def split(self, block: Block) -> Floats:
        out = np.zeros((block.size, len(self.columns), len(self.classes)))
        for term, k, logs in self._log_densities(block):
            out[:, term, k] = logs
        return out

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        for name, rows, bandwidths in zip(self.names(), self.rows, self.bandwidths, strict=True):
            yield name, self.by_class(name, {"rows": rows, "bandwidth": bandwidths})

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        return [
            random.normal(values[draw(counts.T, labels, random)], widths[labels])
            if len(values)
            else np.full(len(labels), np.nan)
            for values, counts, widths in zip(self.values, self.counts, self.bandwidths, strict=True)
        ]
