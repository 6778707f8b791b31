"""What the count families share: a log-likelihood that is linear in the counts."""

from dataclasses import dataclass
from functools import cached_property
from operator import iadd
from typing import ClassVar

import numpy as np

from priorly.likelihoods.base import Family, Likelihood
from priorly.likelihoods.lines import line_leads
from priorly.results import Grid
from priorly.runtime.arrays import Floats, Ints, each_row
from priorly.summaries.base import Summary
from priorly.summaries.tally import Tally
from priorly.summaries.totals import Totals
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.counts import Counts, DenseCounts
from priorly.tables.table import Sparse


@dataclass(frozen=True)
class CountFamily(Family):
    summary_type: ClassVar[type[Summary]] = Totals
    keeps_sparse = works_in_place = True
    title: ClassVar[str]

    alpha: float | Floats = 1.0

    def read(self, block: Block) -> tuple[Counts, Counts | None]:
        """The counts, and the gaps."""
        return block.counts(self.columns, negative_is_error_of=self.title)

    def summarise(self, block: LabelledBlock) -> Summary:
        return self.added_up(block)[0]

    def added_up(self, block: LabelledBlock) -> tuple[Totals, Floats]:
        """With each row's total. Any bad cell of a dense table shows there, so only then need it be looked for."""
        by_class = block.labels, block.weights, block.n_classes
        if self.works_in_place and not isinstance(block.table, Sparse):
            sums, lengths = DenseCounts(block.cells(self.columns), len(self.columns)).sums(*by_class)
            if lengths.max() < block.largest:
                return Totals.of(sums, None, block), lengths
        counts, gaps = self.read(block)
        sums, lengths = counts.sums(*by_class)
        return Totals.of(sums, gaps, block), lengths


class LinearInCounts(Likelihood):
    """The sum over known columns of `at_zero` + count x (`at_one` - `at_zero`), both given as classes x columns.

    Either may hold -inf, and 0 x -inf must be 0. So the tables carry finite values, and beside them, only if needed,
    a second set of classes that counts the impossible events.
    """

    def __init__(
        self, family: CountFamily, totals: Totals, tally: Tally, at_one: Floats, at_zero: Floats | None
    ) -> None:
        super().__init__(family.columns, tally)
        self.family, self.totals, self.at_one, self.at_zero = family, totals, at_one, at_zero
        tables = [at_one] if at_zero is None else [at_one, at_zero]
        self._may_be_impossible = any(table.min() == -np.inf for table in tables)
        if self._may_be_impossible:
            tables = [np.vstack([np.where(np.isinf(table), 0.0, table), np.isinf(table)]) for table in tables]
        self._slopes = np.ascontiguousarray((tables[0] if at_zero is None else tables[0] - tables[1]).T)
        self._at_zero = None if at_zero is None else np.ascontiguousarray(tables[1].T)
        self._all_zero = np.empty(0) if at_zero is None else tables[1].sum(axis=1)

    def read(self, block: Block) -> tuple[Counts, Counts | None]:
        return block.once(self, lambda: self.family.read(block))

    def _resolved(self, sums: Floats) -> Floats:
        if not self._may_be_impossible:
            return sums
        finite, impossible = np.split(sums, 2, axis=-1)
        return np.where(impossible > 0, -np.inf, finite)

    def score(self, block: Block, out: Floats) -> None:
        counts, gaps = self.read(block)
        sums = np.zeros((block.size, self._slopes.shape[1])) if self._may_be_impossible else out
        counts.add_product(self._slopes, sums)
        if self._at_zero is not None:
            each_row(iadd, sums, self._all_zero)
            if gaps is not None:
                gaps.holding(-gaps.values).add_product(self._at_zero, sums)
        if self._may_be_impossible:
            out += self._resolved(sums)

    def split(self, block: Block) -> Floats:
        counts, gaps = self.read(block)
        with np.errstate(over="ignore"):
            terms = counts.dense()[:, :, None] * self._slopes
        if self._at_zero is not None:
            terms += self._at_zero if gaps is None else (1 - gaps.dense())[:, :, None] * self._at_zero
        return self._resolved(terms)

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        counts, gaps = self.read(block)
        if gaps is not None or self._may_be_impossible:
            return super().leads(block, own, rival)
        return line_leads(counts.dense(), *self._lines, own, rival)

    @cached_property
    def _lines(self) -> tuple[Floats, Floats]:
        at_zero = np.zeros(self.at_one.shape) if self.at_zero is None else self.at_zero
        return self.at_one - at_zero, at_zero

    def at_one_by_column(self) -> Floats:
        """columns x classes. Where it can be, this is the table that scoring has just brought into the cache."""
        return self._slopes if self.at_zero is None and not self._may_be_impossible else self.at_one.T.copy()

    def alpha(self, term: int) -> float:
        return float(np.broadcast_to(self.family.alpha, len(self.columns))[term])

    def rows(self, term: int) -> Floats:
        """The weight of each class's rows in which a column is known."""
        return np.broadcast_to(self.totals.rows, self.totals.sums.shape)[:, term]

    def by_column(self, title: str, estimate: str, estimates: Floats) -> Grid:
        """One table for all the columns: their totals and what was estimated from those."""
        header = ["column", *self.classes, *(f"{estimate} if {label}" for label in self.classes)]
        cells = np.vstack([self.totals.sums, estimates]).T.tolist()
        return Grid(title, header, [[name, *row] for name, row in zip(self.names(), cells, strict=True)])
