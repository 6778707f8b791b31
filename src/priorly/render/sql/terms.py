"""Each likelihood's `score` as SQL: one expression for each class."""

import math
from collections.abc import Iterable, Sequence
from functools import singledispatch

import numpy as np

from priorly.likelihoods.base import Likelihood
from priorly.likelihoods.bernoulli import Bernoulli
from priorly.likelihoods.binned import BinFrequencies, Bins
from priorly.likelihoods.categorical import Frequencies
from priorly.likelihoods.gaussian import Bells
from priorly.likelihoods.kernel import Density, KernelDensities
from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.likelihoods.radius import Neighbours
from priorly.render.sql.expressions import (
    IMPOSSIBLE,
    Sql,
    at_most,
    below,
    cases,
    double,
    equal,
    looked_up,
    minus,
    or_else,
    over,
    piecewise,
    squared,
    times,
    total,
)
from priorly.render.sql.rows import Rows
from priorly.runtime.arrays import log
from priorly.runtime.notes import listed


@singledispatch
def scores(likelihood: Likelihood, rows: Rows) -> list[Sql]:
    """What the likelihood adds to each class's score. None is NULL, unless `rows` has been told why."""
    texts = [rows.schema.names[column] for column in likelihood.columns.tolist() if column in rows.schema.texts]
    if texts:
        raise free_text(texts)
    raise ValueError(f"There is no SQL for a {likelihood.family_name or type(likelihood).__name__} likelihood.")


def free_text(names: Sequence[object]) -> ValueError:
    return ValueError(f"SQL cannot score free text. Fit the model again without {listed(names)} (--drop).")


def by_class(terms: Iterable[Sequence[Sql]], likelihood: Likelihood) -> list[Sql]:
    """Add up terms x classes."""
    table = list(terms)
    return [total(term[k] for term in table) for k in range(len(likelihood.classes))]


@scores.register
def _(likelihood: Neighbours, rows: Rows) -> list[Sql]:
    raise ValueError("RadiusBayes searches its stored training rows, which SQL cannot express. Use auto, naive or rda.")


@scores.register
def _(bells: Bells, rows: Rows) -> list[Sql]:
    def term(column: int, means: list[float], variances: list[float]) -> list[Sql]:
        x = rows.bounded(column, math.sqrt(min(variances)))
        rows.square_overflows(column, math.sqrt(2 * max(variances)))
        return [
            or_else(minus(-math.log(2 * math.pi * own) / 2, squared(times(minus(x, mean), (2 * own) ** -0.5))), 0.0)
            for mean, own in zip(means, variances, strict=True)
        ]

    curves = zip(bells.columns.tolist(), bells.mean.T.tolist(), bells.variance.T.tolist(), strict=True)
    telling = [own for own in curves if len({*zip(*own[1:], strict=True)}) > 1 and min(own[2]) > 0]
    return by_class((term(*own) for own in telling), bells)


def frequency_scores(frequencies: Frequencies, codes: Sequence[Sql]) -> list[Sql]:
    tables = np.split(log(frequencies.chances), frequencies.offsets[1:-1], axis=1)
    terms = ([looked_up(code, own) for own in table.tolist()] for code, table in zip(codes, tables, strict=True))
    return by_class(terms, frequencies)


@scores.register
def _(frequencies: Frequencies, rows: Rows) -> list[Sql]:
    return frequency_scores(frequencies, [rows.code(column) for column in frequencies.columns.tolist()])


@scores.register
def _(frequencies: BinFrequencies, rows: Rows) -> list[Sql]:
    pairs = zip(frequencies.columns.tolist(), frequencies.bins, strict=True)
    return frequency_scores(frequencies, [binned(rows, column, bins) for column, bins in pairs])


def binned(rows: Rows, column: int, bins: Bins) -> Sql:
    return rows.bin(column, bins.edges.tolist()) if len(bins.lows) else rows.query.name("bin", 0)


@scores.register
def _(likelihood: LinearInCounts, rows: Rows) -> list[Sql]:
    family, at_one = likelihood.family, likelihood.at_one
    at_zero = np.zeros(at_one.shape) if likelihood.at_zero is None else likelihood.at_zero

    def term(column: int, ones: list[float], zeros: list[float]) -> list[Sql]:
        x, pairs = rows.number(column), zip(ones, zeros, strict=True)
        if not isinstance(family, Bernoulli):
            rows.unanswerable.append(below(x, 0.0))
            return [or_else(_line(rows.bounded(column, 1.0), *pair), 0.0) for pair in pairs]
        if family.binarize is None:
            rows.unanswerable.append(equal(cases((0.0, 0), (1.0, 0), otherwise=1, of=or_else(x, 0.0)), 1))
        cut = float(family.binarize or 0)
        side = rows.query.name("side", cases((at_most(x, cut), 1), (below(cut, x), 2), otherwise=0))
        return [looked_up(side, [0.0, zero, one]) for one, zero in pairs]

    return by_class(map(term, likelihood.columns.tolist(), at_one.T.tolist(), at_zero.T.tolist()), likelihood)


def _line(count: Sql, at_one: float, at_zero: float) -> Sql:
    if at_one == -math.inf:
        return double(cases((below(0.0, count), IMPOSSIBLE), (equal(count, 0.0), at_zero)))
    return total([times(at_one - at_zero, count), *[at_zero] * bool(at_zero)])


@scores.register
def _(likelihood: KernelDensities, rows: Rows) -> list[Sql]:
    terms: dict[int, list[Sql]] = {}
    for (term, _), density in likelihood.densities.items():
        column, widths = int(likelihood.columns[term]), likelihood.bandwidths[term]
        x = rows.bounded(column, float(widths.min()))
        if term not in terms:
            rows.square_overflows(column, math.sqrt(2) * float(widths.max()))
        at = rows.query.name("at", over(minus(x, float(density.origin)), float(density.bandwidth)))
        terms.setdefault(term, []).append(or_else(_log_density(at, density), 0.0))
    return by_class(terms.values(), likelihood)


def _log_density(at: Sql, density: Density) -> Sql:
    """Cubic pieces, and past the outer knots the one kernel that is left."""
    knots = density.spline.x.tolist()

    def cubic(knot: float, coefficients: list[float]) -> Sql:
        value: Sql = coefficients[0]
        for own in coefficients[1:]:
            value = total([times(value, minus(at, knot)), own])
        return value

    def tail(knot: float, centre: float) -> Sql:
        return minus(float(density.spline(knot)), times(times(0.5, minus(at, knot)), total([at, knot - 2 * centre])))

    low, high = density.centres[[0, -1]].tolist()
    inner = map(cubic, knots, density.spline.c.T.tolist())
    return piecewise(at, knots, [tail(knots[0], low), *inner, tail(knots[-1], high)])
