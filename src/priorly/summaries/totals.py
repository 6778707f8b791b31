"""The total of each column of counts, in each class."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, pick
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.moments import Moments
from priorly.summaries.sizes import Sizes
from priorly.tables.block import LabelledBlock
from priorly.tables.counts import Counts


@dataclass(frozen=True)
class Totals(Summary):
    """`sums` is classes x columns. So is `rows`, the weight of the known cells, or classes x 1 without gaps."""

    sums: Floats
    rows: Floats

    @classmethod
    def of(cls, sums: Floats, gaps: Counts | None, block: LabelledBlock) -> "Totals":
        rows = Sizes.of(block).weight[:, None]
        if gaps is not None:
            rows = np.maximum(rows - gaps.by_class(block.labels, block.weights, block.n_classes), 0)
        return cls(sums, rows)

    def merge(self, other: "Totals") -> "Totals":
        return Totals(self.sums + other.sums, self.rows + other.rows)

    def realign(self, alignment: Alignment) -> "Totals":
        sums, rows = pick(self.sums, alignment.classes), pick(self.rows, alignment.classes)
        if rows.shape[1] > 1 or (alignment.numbers < 0).any():
            rows = pick(np.broadcast_to(rows, sums.shape), alignment.numbers, 1)
        return Totals(pick(sums, alignment.numbers, 1), rows)

    def known(self, layout: Layout) -> Floats:
        return np.broadcast_to(self.rows.sum(axis=0), layout.n_numbers)

    def fits(self, layout: Layout) -> bool:
        shape = layout.n_classes, layout.n_numbers
        return self.sums.shape == shape and self.rows.shape in (shape, (layout.n_classes, 1))


@dataclass(frozen=True)
class Runs(Summary):
    """Column totals, and the moments of each row's own total, which sampling needs."""

    totals: Totals
    lengths: Moments

    def merge(self, other: "Runs") -> "Runs":
        return Runs(self.totals.merge(other.totals), self.lengths.merge(other.lengths))

    def realign(self, alignment: Alignment) -> "Runs":
        lengths = (pick(field, alignment.classes) for field in vars(self.lengths).values())
        return Runs(self.totals.realign(alignment), Moments(*lengths))

    def known(self, layout: Layout) -> Floats:
        return self.totals.known(layout)

    def fits(self, layout: Layout) -> bool:
        return self.totals.fits(layout) and self.lengths.fits(Layout(layout.n_classes, 1, layout.offsets))
