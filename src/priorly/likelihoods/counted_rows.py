"""What the exact-match table and the radius neighbourhood share: a likelihood that is a share of a class's rows."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from priorly.likelihoods.base import Likelihood
from priorly.results import fraction
from priorly.runtime.arrays import Floats, Ints, log, ratio
from priorly.summaries.tally import Tally
from priorly.tables.block import Block
from priorly.tables.values import Name


class CountedRows(Likelihood):
    """(the class's rows like this one + its part of `alpha` imaginary ones) / (its rows + its usual part of them)."""

    def __init__(self, columns: Ints, tally: Tally, alpha: float) -> None:
        super().__init__(columns, tally)
        self.alpha, self.shares = alpha, tally.sizes.shares

    @abstractmethod
    def count(self, block: Block) -> tuple[Floats, Floats, Floats]:
        """Each broadcasts to rows x classes: rows alike, rows that could have been, and shares of imaginary rows."""

    def log_likelihoods(self, alike: Floats, among: Floats, imaginary: Floats) -> Floats:
        if self.alpha:
            return log((alike + self.alpha * imaginary) * ratio(1, among + self.alpha * self.shares))
        # Most classes then have no row alike, and the logarithm of 0 is slow.
        return np.log(alike * ratio(1, among), out=np.full(alike.shape, -np.inf), where=alike > 0)

    def score(self, block: Block, out: Floats) -> None:
        out += self.split(block)[:, 0]

    def split(self, block: Block) -> Floats:
        return block.once(self, lambda: self.log_likelihoods(*self.count(block)))[:, None]

    def term_columns(self) -> list[list[int]]:
        return [self.columns.tolist()]

    def terms(self) -> Sequence[Name]:
        return ["all columns"]

    def working(self, row: Block, term: int) -> list[str]:
        alike, among, imaginary = (part.ravel() for part in self.count(row))
        return list(map(fraction, alike, among, self.alpha * imaginary, self.alpha * self.shares))
