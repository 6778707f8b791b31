"""A column's values in each class, beside what the model expects of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from priorly.analysis.pictures.drawn_rows import DrawnRows, cells_of, drawn_rows
from priorly.analysis.pictures.probes import owners, probe
from priorly.likelihoods.categorical import Frequencies
from priorly.likelihoods.discriminant import Normals
from priorly.likelihoods.gaussian import Bells
from priorly.likelihoods.kernel import KernelDensities
from priorly.likelihoods.poisson import Rates
from priorly.models.model import Model
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.runtime.notes import counted
from priorly.tables.block import Block
from priorly.tables.source import Labelled
from priorly.tables.values import Name, Value, written

MOST_ROWS = 60_000
MOST_LEVELS, MOST_BINS = 8, 30
FEWEST_SIGHTINGS = 5  # a level seen less often is not named, since it could point to a person


@dataclass(frozen=True)
class LevelFit:
    """Each is levels x classes, in shares of the class."""

    name: Name
    classes: list[Value]
    levels: list[str]
    observed: Floats
    fitted: Floats


@dataclass(frozen=True)
class NumberFit:
    """Each is points x classes, in densities."""

    name: Name
    classes: list[Value]
    edges: Floats
    observed: Floats
    points: Floats
    fitted: Floats
    is_implied: bool  # the model has no density of its own, so it shares out that of all rows by its probabilities
    is_date: bool = False


def fits(model: Model, data: Labelled, columns: Sequence[int]) -> list[LevelFit | NumberFit]:
    rows = drawn_rows(model, data, MOST_ROWS, cells_of(model, columns))
    found = []
    for column, values in zip(columns, rows.values.T, strict=True):
        known = ~np.isnan(values)
        own = DrawnRows(values[known], rows.labels[known], rows.weights[known], rows.sightings[known])
        found.append(_levels(model, column, own) if column in model.schema.levels else _numbers(model, column, own))
    return found


def _shares(counts: Floats) -> Floats:
    return ratio(counts, counts.sum(axis=0))


def _table(cells: Ints, size: int, rows: DrawnRows, model: Model) -> Floats:
    n_classes = len(model.labels)
    counts = np.bincount(cells * n_classes + rows.labels, rows.weights, size * n_classes)
    return counts.astype(np.float64).reshape(size, n_classes)


def _implied(model: Model, column: int, rows: DrawnRows, cells: Ints, size: int) -> Floats:
    """cells x classes: the rows shared among the classes by what the model makes of this column alone."""
    counts = np.zeros((size, len(model.labels)))
    if len(cells):
        distinct, back = np.unique(rows.values, return_inverse=True)
        posteriors = model.probabilities(probe(model, {column: distinct}), model.tally.sizes.shares.tolist())
        np.add.at(counts, cells, posteriors[back] * rows.weights[:, None])
    return _shares(counts)


def _likelihoods(model: Model, column: int, values: Floats) -> Floats:
    likelihood = owners(model)[column][0]

    def fill(block: Block, out: Floats) -> None:
        out[:] = np.reshape(likelihood.shared(block), (-1, 1))
        likelihood.score(block, out)

    with np.errstate(all="ignore"):
        return np.exp(model.by_rows(probe(model, {column: values}), model.prior.shape, fill, None))


def _levels(model: Model, column: int, rows: DrawnRows) -> LevelFit:
    levels, codes = model.schema.levels[column], rows.values.astype(np.int64) - 1
    counts = _table(codes, len(levels), rows, model)
    if isinstance(owners(model)[column][0], Frequencies) and levels:
        fitted = _likelihoods(model, column, np.arange(1.0, len(levels) + 1))
    else:
        fitted = _implied(model, column, rows, codes, len(levels))
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    is_common = np.bincount(codes, rows.sightings, len(levels))[order] >= FEWEST_SIGHTINGS
    named = np.sort(order[is_common][:MOST_LEVELS])
    names, tables = [written(levels[at]) for at in named], [_shares(counts), fitted]
    if rest := len(levels) - len(named):
        names.append(f"({counted(rest, 'other level')})")
        tables = [np.vstack([own[named], np.delete(own, named, axis=0).sum(axis=0)]) for own in tables]
    return LevelFit(model.schema.names[column], model.labels, names, *tables)


def edges_for(values: Floats) -> Floats:
    """Bins of equal width over all but the outer rows. Whole numbers fall in the middles of theirs."""
    low, high = np.quantile(values, [0.005, 0.995]) if len(values) else (0.0, 0.0)
    bins = int(np.clip(np.sqrt(len(values)), 5, MOST_BINS))
    if (values % 1 == 0).all() and max(-low, high) < 1e15:
        width = max(np.ceil((high - low) / (MOST_BINS if high - low < MOST_BINS else bins)), 1)
        return np.floor(low) - 0.5 + width * np.arange((np.ceil(high) - np.floor(low)) // width + 2)
    margin = (high - low) / bins / 2 or abs(low) / 2 or 0.5
    return np.linspace(low - margin, high + margin, bins + 1)


def densities(edges: Floats, rows: DrawnRows, model: Model) -> Floats:
    """bins x classes."""
    counts = _table(np.searchsorted(edges, rows.values, "right"), len(edges) + 1, rows, model)
    return ratio(_shares(counts)[1:-1], np.diff(edges)[:, None])


def _numbers(model: Model, column: int, rows: DrawnRows) -> NumberFit:
    edges, likelihood = edges_for(rows.values), owners(model)[column][0]
    is_implied = not isinstance(likelihood, Bells | KernelDensities | Normals | Rates)
    if is_implied:
        shares = _implied(model, column, rows, np.searchsorted(edges, rows.values, "right"), len(edges) + 1)
        points, fitted = (edges[1:] + edges[:-1]) / 2, ratio(shares[1:-1], np.diff(edges)[:, None])
    else:
        points = np.linspace(edges[0], edges[-1], 120)
        points = np.unique(np.round(np.maximum(points[1:-1], 0))) if isinstance(likelihood, Rates) else points
        fitted = _likelihoods(model, column, points)
    name, observed = model.schema.names[column], densities(edges, rows, model)
    return NumberFit(name, model.labels, edges, observed, points, fitted, is_implied, model.schema.holds_dates(column))
