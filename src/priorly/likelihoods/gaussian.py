"""A bell curve for each column and class."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.base import Family, Likelihood
from priorly.results import Grid, figure
from priorly.runtime.arrays import Array, Floats, Ints, ratio
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import LANES, Lanes, bits_at_most, if_known, lesser, load, spread, store
from priorly.runtime.notes import listed
from priorly.runtime.tiles import to_tile
from priorly.summaries.moments import Moments
from priorly.summaries.sizes import Sizes
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.dates import shown_date
from priorly.tables.values import Name

TILE = 2 * LANES


@dataclass(frozen=True)
class Gaussian(Family):
    name = "gaussian"
    summary_type = Moments
    works_in_place = True

    unbiased: bool = False
    var_smoothing: float | None = None

    def summarise(self, block: LabelledBlock) -> Moments:
        return Moments.of_block(block, self.columns)

    def estimate(self, summary: Moments, tally: Tally) -> "Bells":
        return Bells(self, summary, tally)


@helper
def _log_bell(values: Lanes, mean: Lanes | float, scale: Lanes | float, peak: Lanes | float) -> Lanes:
    z = (values - mean) * scale
    return if_known(z, peak - z * z)


@kernel(lambda values, curves, out: (len(values) + TILE) * curves.size)
def _add_log_densities(values: Floats, curves: Floats, out: Floats) -> bool:
    """`out` is rows x terms x classes, with one term in all or one a column. Returns whether all were finite.

    A tile of rows is turned on its side, so that the arithmetic runs along rows whatever the table's shape.
    """
    (n_rows, width), (n_terms, n_classes) = values.shape, out.shape[1:]
    tile, sums, least = np.zeros((width, TILE)), np.empty(TILE), spread(0.0)
    for start in range(0, n_rows, TILE):
        size = min(TILE, n_rows - start)
        to_tile(values, start, size, tile)
        for term in range(n_terms):
            for k in range(n_classes):
                a = b = spread(0.0)
                for at in range(term, width - n_terms + term + 1):
                    own = np.uint64(at)
                    mean, scale, peak = curves[0, k, own], curves[1, k, own], curves[2, k, own]
                    a = a + _log_bell(load(tile, (at, 0)), mean, scale, peak)
                    b = b + _log_bell(load(tile, (at, LANES)), mean, scale, peak)
                least = lesser(a + b, least)
                store(sums, (0,), a)
                store(sums, (LANES,), b)
                for row in range(size):
                    out[np.uint64(start + row), term, k] += sums[row]
    return not bits_at_most(least, -np.inf)


@kernel()
def _subtract_bells(values: Floats, curves: Floats, own: Ints, rival: Ints, out: Floats) -> None:
    for row in range(len(values)):
        for at in range(0, values.shape[1], LANES):
            left = values.shape[1] - at
            cells, lead = load(values, (row, at), left), spread(0.0)
            for k in rival[row], own[row]:
                mean, scale = load(curves, (0, k, at), left), load(curves, (1, k, at), left)
                lead = _log_bell(cells, mean, scale, load(curves, (2, k, at), left)) - lead
            store(out, (row, at), lead, left)


def spreads(moments: Moments, sizes: Sizes, unbiased: bool, added: float = 0.0) -> tuple[Floats, Floats, Array]:
    """Means and variances, classes x columns, and where a class had no spread of its own.

    Such a class borrows: it is given one more row, which has the variance pooled over all classes. Where no class has
    any spread, that is the column's whole variance shared among its rows. Only a constant column keeps variance 0.
    """
    count, unit = moments.count, sizes.unit[:, None]
    divisor = count - unit if unbiased else count
    variance = ratio(moments.squares, divisor) + added
    borrowed = (variance == 0) | (count == 0)
    if not borrowed.any():
        return moments.mean, variance, borrowed
    mean, whole = moments.overall()
    rows = count / unit
    pooled = ratio(moments.squares.sum(axis=0), np.maximum(divisor, 0).sum(axis=0))
    pooled = np.where(pooled > 0, pooled, whole / (rows.sum(axis=0) + 1))
    variance = np.where(count == 0, whole + added, np.where(borrowed, pooled / (rows + 1), variance))
    return np.where(count == 0, mean, moments.mean), variance, borrowed & (count > 0) & (whole > 0)


class Bells(Likelihood):
    def __init__(self, family: Gaussian, moments: Moments, tally: Tally) -> None:
        super().__init__(family.columns, tally)
        self.count = moments.count
        self.added = family.var_smoothing * moments.overall()[1].max() if family.var_smoothing else 0.0
        self.mean, self.variance, borrowed = spreads(moments, tally.sizes, family.unbiased, self.added)
        if borrowed.any():
            names = [self.schema.names[column] for column in self.columns[borrowed.any(axis=0)]]
            self.notes.append(f"A class has no spread in {listed(names)}, so it borrows a little from the others.")

        twice = np.where(self.variance > 0, 2 * self.variance, 1 / math.pi)  # a constant gets a density of 1
        curves = np.array([self.mean, (self.variance > 0) / np.sqrt(twice), -0.5 * np.log(math.pi * twice)])
        # A curve that all classes share is no evidence, and far from it would drown the evidence in rounding.
        is_shared = (curves == curves[:, :1]).all(axis=(0, 1))
        self._all_curves, self._curves, self._shared_curves = curves, curves * ~is_shared, curves[:, :1] * is_shared
        self._has_shared = bool(is_shared.any())

    def score(self, block: Block, out: Floats) -> None:
        is_finite = _add_log_densities(block.cells(self.columns), self._curves, out[:, None])
        if self._has_shared or not is_finite:  # an infinite cell shows there, if its column is evidence
            block.numbers(self.columns)

    def shared(self, block: Block) -> Floats | float:
        if not self._shared_curves.any():
            return 0.0
        out = np.zeros((block.size, 1, 1))
        _add_log_densities(block.numbers(self.columns)[0], self._shared_curves, out)
        return out[:, 0, 0]

    def split(self, block: Block) -> Floats:
        out = np.zeros((block.size, len(self.columns), len(self.classes)))
        _add_log_densities(block.numbers(self.columns)[0], self._all_curves, out)
        return out

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        out = np.empty((block.size, len(self.columns)))
        if self._has_shared:
            block.numbers(self.columns)
        _subtract_bells(block.cells(self.columns), self._curves, own, rival, out)
        return out

    def working(self, row: Block, term: int) -> list[str]:
        curves = zip(self.mean[:, term], np.sqrt(self.variance[:, term]), strict=True)
        if self.schema.holds_dates(self.columns[term]):
            return [f"bell({shown_date(mean).text} ± {figure(days)} days)" if days else "" for mean, days in curves]
        return [f"bell({figure(mean)} ± {figure(deviation)})" if deviation else "" for mean, deviation in curves]

    def remark(self, row: Block, term: int) -> str:
        return "" if self.variance[:, term].any() else "it never varied in training, so it is no evidence"

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        columns = zip(self.names(), self.count.T, self.mean.T, np.sqrt(self.variance).T, strict=True)
        for name, rows, mean, deviation in columns:
            if name in self.schema.habits.dates:
                mean = np.array(list(map(shown_date, mean.tolist())), object)
            yield name, self.by_class(name, {"rows": rows, "mean": mean, "deviation": deviation})

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        return list(random.normal(self.mean[labels], np.sqrt(self.variance)[labels]).T)
