"""A Poisson rate for each column and class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.linear_counts import CountFamily, LinearInCounts
from priorly.results import Grid, figure
from priorly.runtime.arrays import Array, Floats, Ints, log, ratio
from priorly.summaries.tally import Tally
from priorly.summaries.totals import Totals
from priorly.tables.block import Block
from priorly.tables.values import Name


@dataclass(frozen=True)
class Poisson(CountFamily):
    name = "poisson"
    title = "the poisson family"

    def estimate(self, summary: Totals, tally: Tally) -> "Rates":
        return Rates(self, summary, tally)


class Rates(LinearInCounts):
    """(total + alpha) / known rows. A class with no value in a column gets the rate of all rows."""

    def __init__(self, family: Poisson, totals: Totals, tally: Tally) -> None:
        overall = ratio(totals.sums.sum(axis=0) + family.alpha, totals.rows.sum(axis=0), 1.0)
        self.rates = ratio(totals.sums + family.alpha, totals.rows, overall)
        super().__init__(family, totals, tally, log(self.rates) - self.rates, -self.rates)

    def _log_factorials(self, block: Block) -> Floats:
        from scipy.special import gammaln

        return gammaln(self.family.read(block)[0].dense() + 1)

    def shared(self, block: Block) -> Floats:
        return -self._log_factorials(block).sum(axis=1)

    def split(self, block: Block) -> Floats:
        return super().split(block) - self._log_factorials(block)[:, :, None]

    def working(self, row: Block, term: int) -> list[str]:
        return [f"poisson({figure(rate)})" for rate in self.rates[:, term]]

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        for term, name in enumerate(self.names()):
            rows = {"rows": self.rows(term), "total": self.totals.sums[:, term], "rate": self.rates[:, term]}
            yield name, self.by_class(name, rows)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        return list(random.poisson(self.rates[labels]).T)
