"""A die for each class, whose faces are the columns; and its complement, which scores a class by all the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.linear_counts import CountFamily, LinearInCounts
from priorly.results import Grid, figure, fraction
from priorly.runtime.arrays import Array, Floats, Ints, log, ratio
from priorly.summaries.moments import Moments
from priorly.summaries.tally import Tally
from priorly.summaries.totals import Runs, Totals
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.values import Name


@dataclass(frozen=True)
class Multinomial(CountFamily):
    name = "multinomial"
    title = "MultinomialNB"
    summary_type = Runs

    def summarise(self, block: LabelledBlock) -> Runs:
        totals, lengths = self.added_up(block)
        return Runs(totals, Moments.of(lengths[:, None], block.labels, block.weights, block.n_classes))

    def estimate(self, summary: Runs, tally: Tally) -> "Dice":
        return Dice(self, summary, tally)


def _log_shares(counts: Floats) -> Floats:
    """Overwrites each class's counts with the logarithms of their shares. A class with none gets equal shares."""
    totals = counts.sum(axis=1, keepdims=True)
    counts[totals[:, 0] == 0] = 1.0
    counts /= np.where(totals > 0, totals, counts.shape[1])
    with np.errstate(divide="ignore"):
        return np.log(counts, out=counts)


def _unseen_left_out(logs: Floats, family: CountFamily, totals: Totals) -> Floats:
    """Without smoothing, a column that no class ever had would rule them all out. It is no evidence instead."""
    if np.min(family.alpha) == 0:
        logs[:, totals.sums.sum(axis=0) + family.alpha == 0] = 0.0
    return logs


class Dice(LinearInCounts):
    """(column total + alpha) / the sum of those. The multinomial coefficient is the same for all, and is left out."""

    def __init__(self, family: Multinomial, runs: Runs, tally: Tally) -> None:
        logs = _unseen_left_out(_log_shares(runs.totals.sums + family.alpha), family, runs.totals)
        super().__init__(family, runs.totals, tally, logs, None)
        self.lengths = runs.lengths

    def _chances(self) -> Floats:
        return np.exp(_log_shares(self.totals.sums + self.family.alpha))

    def working(self, row: Block, term: int) -> list[str]:
        count = self.family.read(row)[0].dense()[0, term]
        added = float(np.broadcast_to(self.family.alpha, len(self.columns)).sum())
        shares = [fraction(own[term], own.sum(), self.alpha(term), added) for own in self.totals.sums]
        return [share if count == 1 else f"({share})^{figure(count)}" for share in shares]

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        yield "counts", self.by_column("The total of each column", "likelihood", self._chances())

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        # Totals have their class's mean and variance: a gamma draw, rounded up or down at random.
        mean, variance = self.lengths.mean[labels, 0], ratio(self.lengths.squares, self.lengths.count)[labels, 0]
        varied = random.gamma(ratio(mean**2, variance), ratio(variance, mean))
        lengths = np.floor(np.where(variance > 0, varied, mean) + random.random(len(labels))).astype(np.int64)
        return list(random.multinomial(lengths, self._chances()[labels]).T)


@dataclass(frozen=True)
class Complement(CountFamily):
    name = "complement"
    title = "ComplementNB"

    norm: bool = False

    def estimate(self, summary: Totals, tally: Tally) -> "ComplementWeights":
        return ComplementWeights(self, summary, tally)


class ComplementWeights(LinearInCounts):
    """A count speaks for a class as much as it is rare in the others. These are scores, not a distribution."""

    def __init__(self, family: Complement, totals: Totals, tally: Tally) -> None:
        others = np.maximum(totals.sums.sum(axis=0) - totals.sums, 0) + family.alpha
        weights = _unseen_left_out(-_log_shares(others), family, totals)
        if family.norm:
            weights /= np.maximum(np.where(np.isinf(weights), 0, weights).sum(axis=1, keepdims=True), 1e-300)
        if np.min(family.alpha) == 0:  # a column that only one class has rules out the rest
            exclusive = np.isinf(weights)
            weights = np.where(exclusive.any(axis=0), log(exclusive.astype(float)), weights)
        super().__init__(family, totals, tally, weights, None)

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        yield "counts", self.by_column("The total of each column", "weight", self.at_one)
