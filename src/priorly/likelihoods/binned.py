"""Numbers cut into bins of about equal weight, then treated as categories."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.categorical import Frequencies
from priorly.results import figure
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, bits_at_most, count_bits, load, padded
from priorly.summaries.base import Layout
from priorly.summaries.levels import LevelCounts
from priorly.summaries.tally import Tally
from priorly.summaries.values import MOST_VALUES, ValueCounts
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.dates import date_text


@kernel(lambda values, edges, *_: values.size * edges.shape[1])
def _find_bins(values: Floats, edges: Floats, codes: Ints) -> None:
    """Counting the edges below takes no branch, so for tens of bins it is quicker than a search."""
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            code = 0
            for at in range(0, edges.shape[1], LANES):
                code += count_bits(bits_at_most(load(edges, (column, at)), values[row, column]))
            codes[row, column] = code


@dataclass(frozen=True)
class Bins:
    """Bin i held the training values from `lows[i]` to `highs[i]`. Its code is i + 1."""

    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats, most: int) -> "Bins":
        """From sorted distinct values. If there are no more than `most`, each gets a bin of its own."""
        if len(values) <= most:
            return cls(values, values)
        below = np.cumsum(weights)[:-1] / weights.sum()
        distance = np.abs(below - np.arange(1, most)[:, None] / most)
        cuts = np.unique(np.round(distance, 9).argmin(axis=1))  # rounded, so that rounding errors break no ties
        return cls(values[np.r_[0, cuts + 1]], values[np.r_[cuts, -1]])

    @cached_property
    def edges(self) -> Floats:
        """Halfway between bins; a hair below, so that a value just halfway goes up whatever its unit."""
        gaps = self.lows[1:] - self.highs[:-1]
        return np.maximum(self.highs[:-1] + gaps * (0.5 - 1e-6), np.nextafter(self.highs[:-1], np.inf))

    def codes(self, values: Floats) -> Ints:
        return Binning([self]).codes(values[:, None])[:, 0]

    def labels(self, are_dates: bool = False) -> list[str]:
        text: Callable[[float], str] = date_text if are_dates else partial(figure, digits=6)
        ends = zip(self.lows.tolist(), self.highs.tolist(), strict=True)
        return [text(low) if low == high else f"{text(low)} to {text(high)}" for low, high in ends]

    def sample(self, codes: Ints, random: np.random.Generator) -> Floats:
        lows, highs = np.r_[np.nan, self.lows][codes], np.r_[np.nan, self.highs][codes]
        return lows + random.random(len(codes)) * (highs - lows)


class Binning:
    """The bins of several columns."""

    def __init__(self, bins: Sequence[Bins]) -> None:
        self._edges = np.full((len(bins), padded(max((len(own.lows) for own in bins), default=0))), np.nan)
        for edges, own in zip(self._edges, bins, strict=True):
            edges[: min(len(own.lows), 1)], edges[1 : len(own.lows)] = -np.inf, own.edges

    def codes(self, values: Floats) -> Ints:
        """rows x columns, with 0 for a gap."""
        codes = np.empty(values.shape, np.int32)
        _find_bins(np.ascontiguousarray(values), self._edges, codes)
        return codes


@dataclass(frozen=True)
class CountsValues(Family):
    """A family that is estimated from how often each value occurs."""

    summary_type = ValueCounts

    def summarise(self, block: LabelledBlock) -> ValueCounts:
        return ValueCounts.of(block.numbers(self.columns)[0], block.labels, block.weights, block.n_classes)

    def summary_size(self, layout: Layout, n_rows: int) -> int:
        return layout.n_classes * layout.n_numbers * min(n_rows, MOST_VALUES)


@dataclass(frozen=True)
class Binned(CountsValues):
    name = "binned"

    alpha: float = 1.0
    bins: int = 10

    def estimate(self, summary: ValueCounts, tally: Tally) -> "BinFrequencies":
        return BinFrequencies(self, summary, tally)


class BinFrequencies(Frequencies):
    def __init__(self, family: Binned, summary: ValueCounts, tally: Tally) -> None:
        self.bins, tables = [], []
        for column, counts in enumerate(summary.counts):
            values = summary.centres(column)
            self.bins.append(Bins.of(values, counts.sum(axis=1), family.bins))
            tables.append(np.zeros((len(self.bins[-1].lows) + 1, len(tally.classes))))
            np.add.at(tables[-1], self.bins[-1].codes(values), counts)
        self._binning, offsets = Binning(self.bins), np.cumsum([0, *map(len, tables)])
        super().__init__(family.columns, tally, LevelCounts(np.concatenate(tables).T), offsets, family.alpha)

    def codes(self, block: Block) -> Ints:
        return self._binning.codes(block.numbers(self.columns)[0])

    def levels(self, term: int) -> Sequence[object]:
        return self.bins[term].labels(self.schema.holds_dates(self.columns[term]))

    def remark(self, row: Block, term: int) -> str:
        code = self.codes(row)[0, term]
        return f"counted with {self.levels(term)[code - 1]}" if code else super().remark(row, term)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        return [
            bins.sample(codes, random) for bins, codes in zip(self.bins, super().sample(labels, random), strict=True)
        ]
