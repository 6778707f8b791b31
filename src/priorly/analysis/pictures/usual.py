"""The values that a column of numbers usually takes, as far as a model or some rows can tell."""

from functools import singledispatch
from itertools import accumulate

import numpy as np

from priorly.likelihoods.auto.weighted import WeightedProduct
from priorly.likelihoods.base import Likelihood
from priorly.likelihoods.bernoulli import Coins
from priorly.likelihoods.binned import BinFrequencies
from priorly.likelihoods.discriminant import Normals
from priorly.likelihoods.gaussian import Bells
from priorly.likelihoods.joint import Matches
from priorly.likelihoods.kernel import KernelDensities
from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.likelihoods.radius import Neighbours
from priorly.runtime.arrays import Floats, ratio

DEVIATIONS = 2.0  # each side of a class's mean
POINTS = 50


@singledispatch
def usual_values(likelihood: Likelihood, at: int) -> Floats:
    """Rising values that span what one of a likelihood's number columns held in training."""
    raise ValueError(f"A {likelihood.family_name} likelihood cannot be drawn.")


def round_step(span: float, parts: int) -> float:
    """1, 2 or 5 times a power of ten, that cuts the span into at most this many parts."""
    power = 10.0 ** np.floor(np.log10(span / parts))
    return next(float(power * own) for own in (1, 2, 5, 10) if power * own * parts >= span * (1 - 1e-9))


def between(low: float, high: float) -> Floats:
    """Round values."""
    if not high > low:
        return np.array([low], float)
    step = round_step(high - low, POINTS)
    return np.unique(np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0)


def _around(means: Floats, variances: Floats) -> Floats:
    reach = DEVIATIONS * np.sqrt(variances)
    return between((means - reach).min(), (means + reach).max())


def bulk(values: Floats, weights: Floats | None = None) -> Floats:
    """Across all but the outer hundredths, or each value if there are few."""
    known = ~np.isnan(values)
    if len(distinct := np.unique(values[known])) <= POINTS // 4:
        return distinct
    own = None if weights is None else weights[known]
    return between(*np.quantile(values[known], [0.01, 0.99], weights=own, method="inverted_cdf"))


@usual_values.register
def _(bells: Bells, at: int) -> Floats:
    return _around(bells.mean[:, at], bells.variance[:, at])


@usual_values.register
def _(normals: Normals, at: int) -> Floats:
    slot = int(np.searchsorted(normals.whole_design.owners, at))
    return _around(normals.all_means[:, slot], normals.raw_pooled[slot, slot])


@usual_values.register
def _(likelihood: KernelDensities, at: int) -> Floats:
    return bulk(likelihood.values[at], likelihood.counts[at].sum(axis=1))


@usual_values.register
def _(likelihood: BinFrequencies, at: int) -> Floats:
    return (likelihood.bins[at].lows + likelihood.bins[at].highs) / 2


@usual_values.register
def _(likelihood: LinearInCounts, at: int) -> Floats:
    if isinstance(likelihood, Coins):
        return np.array([0 if likelihood.one > 0 else likelihood.one - 2, likelihood.one], float)
    mean = ratio(likelihood.totals.sums[:, at], likelihood.rows(at)).max()
    return np.unique(np.round(between(0, max(mean + DEVIATIONS * np.sqrt(mean), 1))))


@usual_values.register
def _(likelihood: WeightedProduct, at: int) -> Floats:
    coding = likelihood.coding
    feature = int(np.flatnonzero(coding.numbers == likelihood.columns[at])[0])
    edges, ends = coding.edges[feature], np.array([coding.scale.low[feature], coding.scale.high[feature]])
    edges = edges[np.isfinite(edges)]
    if len(edges) > POINTS // 4:
        return between(edges[0], edges[-1])
    # Where each value has a bin of its own, the edges lie within a hair of halfway between them.
    values = np.array(list(accumulate(edges, lambda value, edge: 2 * edge - value, initial=ends[0])))
    values = np.round(values, 5 - int(np.ceil(np.log10(np.ptp(ends) or 1.0)))) + 0.0
    are_found = abs(values[-1] - ends[1]) <= 1e-4 * np.ptp(ends) and (np.diff(values) > 0).all()
    return values if are_found else np.unique(np.r_[ends, (edges[1:] + edges[:-1]) / 2])


def _among_numbers(likelihood: Likelihood, at: int) -> int:
    return int((~likelihood.schema.is_category[likelihood.columns[:at]]).sum())


@usual_values.register
def _(likelihood: Matches, at: int) -> Floats:
    bins = likelihood.bins[_among_numbers(likelihood, at)]
    return (bins.lows + bins.highs) / 2


@usual_values.register
def _(likelihood: Neighbours, at: int) -> Floats:
    return bulk(likelihood.rows.numbers[:, _among_numbers(likelihood, at)], likelihood.rows.weights)
