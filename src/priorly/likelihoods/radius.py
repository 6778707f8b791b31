"""The radius neighbourhood: the share of each class's rows that lie near the query."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.counted_rows import CountedRows
from priorly.likelihoods.neighbourhood import Neighbourhoods
from priorly.results import Grid, figure
from priorly.runtime.arrays import Floats, Ints, log
from priorly.runtime.notes import counted
from priorly.runtime.threads import in_order, spans
from priorly.summaries.base import Layout
from priorly.summaries.rows import KeptRows
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.values import Name

KERNELS = {"uniform": 0, "triangular": 1, "epanechnikov": 2}  # a row counts 1 - (distance / radius) ** this
MOST_TRIAL_ROWS = 2048
RADII_PER_DOUBLING = 8
SEARCH_COST = 256  # as many cells as take about as long as one search, so that queries are shared among threads


@dataclass(frozen=True)
class Radius(Family):
    name = "radius"
    summary_type = KeptRows

    radius: float | str = "auto"
    metric: str = "standardized"
    kernel: str = "uniform"
    alpha: float = 1.0
    n_jobs: int | None = None

    def summarise(self, block: LabelledBlock) -> KeptRows:
        return KeptRows.of(block, self.columns)

    def summary_size(self, layout: Layout, n_rows: int) -> int:
        return 0  # it is as large as the rows it came from

    def scoring_size(self, layout: Layout) -> int:
        return len(self.columns) + SEARCH_COST

    def estimate(self, summary: KeptRows, tally: Tally) -> "Neighbours":
        return Neighbours(self, summary, tally)


class Neighbours(CountedRows):
    def __init__(self, family: Radius, rows: KeptRows, tally: Tally) -> None:
        super().__init__(family.columns, tally, family.alpha)
        self.family, self.rows, self.sizes = family, rows, tally.sizes
        self.space = Neighbourhoods(rows, tally.sizes, family.metric, KERNELS[family.kernel])
        self.radius = self._best_radius() if isinstance(family.radius, str) else float(family.radius)
        self.notes.append("This model holds its training rows, and so does its file. Share it as you would the data.")

    def _trial_rows(self) -> tuple[Ints, Floats]:
        """Rows to leave out, and how much each stands for. They are spread evenly through the classes, from the
        centre outwards, so neither the order of rows or columns nor their units changes which are taken."""
        rows = self.rows
        order = np.lexsort((self.space.remoteness(), rows.labels))
        ends = np.cumsum(rows.weights[order])
        if self.sizes.effective.sum() <= MOST_TRIAL_ROWS:
            return order, rows.weights[order] / ends[-1]
        marks = (np.arange(MOST_TRIAL_ROWS) + 0.5) / MOST_TRIAL_ROWS
        return order[np.searchsorted(ends, marks * ends[-1])], np.full(MOST_TRIAL_ROWS, 1 / MOST_TRIAL_ROWS)

    def left_out_weight(self, labels: Ints, weights: Floats) -> Floats:
        """rows x classes: one unit of each row's weight, or all of it if that is less."""
        return np.minimum(weights, 1.0)[:, None] * (labels[:, None] == np.arange(len(self.classes)))

    def _losses(self, trials: Ints, stands_for: Floats, radii: Floats) -> Floats:
        def total(span: slice) -> Floats:
            rows = trials[span]
            numbers, codes, labels = self.rows.numbers[rows], self.rows.codes[rows], self.rows.labels[rows]
            own = self.left_out_weight(labels, self.rows.weights[rows])[:, None]
            inside = np.maximum(self.space.within(numbers, codes, radii) - own, 0)
            inside += max(self.alpha, 1e-3) * self.shares
            right = inside[np.arange(len(rows)), :, labels] / inside.sum(axis=2)
            return -stands_for[span] @ log(right)

        return np.sum(list(in_order(total, spans(len(trials), 256), self.family.n_jobs)), axis=0)

    def _best_radius(self) -> float:
        """The least leave-one-out log-loss on a ladder of radii, climbed until the loss has turned for good."""
        spread, trials = self.space.spread or 1.0, self._trial_rows()
        ladder = spread * 2 ** (np.arange(-16 * RADII_PER_DOUBLING, 3 * RADII_PER_DOUBLING + 1) / RADII_PER_DOUBLING)
        # Start where a ball would hold a few dozen rows, were they spread evenly.
        start = spread * (32 / self.sizes.effective.sum()) ** (1 / max(self.space.width, 1))
        tried = max(int(np.searchsorted(ladder, start)), 2 * RADII_PER_DOUBLING)
        while True:
            losses = np.round(self._losses(*trials, ladder[:tried]), 9)
            best = len(losses) - 1 - int(losses[::-1].argmin())  # of equals, the widest
            if tried >= len(ladder) or (best < tried - RADII_PER_DOUBLING // 2 and losses[best] < losses[0]):
                return float(ladder[best])
            tried += RADII_PER_DOUBLING

    def count(self, block: Block) -> tuple[Floats, Floats, Floats]:
        numbers, categories = self.schema.split(self.columns)
        inside = self.space.within(block.numbers(numbers)[0], block.codes(categories), np.array([self.radius]))
        return inside[:, 0], self.sizes.weight, self.shares

    def remark(self, row: Block, term: int) -> str:
        inside, reach = self.count(row)[0].sum(), f"within a {self.family.metric} distance of {figure(self.radius)}"
        if not inside:
            return f"no training row lies {reach}, so the answer is the prior"
        weighted = "" if self.family.kernel == "uniform" else ", each counted less the farther it is"
        return f"{counted(float(f'{inside:.6g}'), 'training row')} {'lies' if inside == 1 else 'lie'} {reach}{weighted}"

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        family = self.family
        rows: list[list[object]] = [["radius", self.radius], ["metric", family.metric], ["kernel", family.kernel]]
        chosen = "The radius was chosen by leave-one-out log-loss." if family.radius == "auto" else ""
        yield "neighbourhood", Grid("Neighbourhood", ["setting", "value"], rows, chosen)
