"""A coin for each column and class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.linear_counts import CountFamily, LinearInCounts
from priorly.results import Grid, fraction
from priorly.runtime.arrays import Array, Ints, log, ratio
from priorly.summaries.tally import Tally
from priorly.summaries.totals import Totals
from priorly.tables.block import Block
from priorly.tables.counts import Counts, DenseCounts
from priorly.tables.values import Name


@dataclass(frozen=True)
class Bernoulli(CountFamily):
    name = "bernoulli"
    title = "BernoulliNB"
    works_in_place = False

    binarize: float | None = 0.0

    def read(self, block: Block) -> tuple[Counts, Counts | None]:
        counts, gaps = block.counts(self.columns)
        if self.binarize is not None and self.binarize < 0:  # even the cells that are not stored count as 1
            ones = (counts.dense() > self.binarize) & (True if gaps is None else gaps.dense() == 0)
            return DenseCounts(ones.astype(np.float64), counts.width), gaps
        if self.binarize is not None:
            return counts.holding(counts.values > self.binarize), gaps
        if (other := (counts.values != 0) & (counts.values != 1)).any():
            name = block.schema.names[self.columns[counts.column_of(int(other.argmax()))]]
            raise ValueError(
                f"Column {name!r} has {counts.values[other][0]:g}, but with binarize=None every value must be 0 or 1. "
                "Set binarize to the value above which a cell counts as 1."
            )
        return counts, gaps

    def estimate(self, summary: Totals, tally: Tally) -> "Coins":
        return Coins(self, summary, tally)


class Coins(LinearInCounts):
    """(ones + alpha) / (known rows + 2 alpha)."""

    def __init__(self, family: Bernoulli, totals: Totals, tally: Tally) -> None:
        rows, zeros = totals.rows + 2 * family.alpha, np.maximum(totals.rows - totals.sums, 0)
        self.chances = np.minimum(ratio(totals.sums + family.alpha, rows, 0.5), 1)
        self.one = 1 if family.binarize is None else int(family.binarize) + 1  # a value that counts as 1
        super().__init__(family, totals, tally, log(self.chances), log(ratio(zeros + family.alpha, rows, 0.5)))

    def working(self, row: Block, term: int) -> list[str]:
        ones, rows, alpha = self.totals.sums[:, term], self.rows(term), self.alpha(term)
        alike = ones if self.family.read(row)[0].dense()[0, term] else rows - ones
        return [fraction(*own, alpha, 2 * alpha) for own in zip(alike, rows, strict=True)]

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        yield "counts", self.by_column("Rows in which each column is 1", "likelihood", self.chances)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        return list((random.random((len(labels), len(self.columns))) < self.chances[labels]).T * self.one)
