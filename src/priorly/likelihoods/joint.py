"""The exact-match table: the share of each class's rows that match in every known column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from priorly.likelihoods.base import Family, draw
from priorly.likelihoods.binned import Binning, Bins
from priorly.likelihoods.categorical import Frequencies
from priorly.likelihoods.cell_index import CellIndex
from priorly.likelihoods.counted_rows import CountedRows
from priorly.likelihoods.posterior import probabilities_of
from priorly.results import Grid
from priorly.runtime.arrays import Array, Floats, Ints, each_row, log
from priorly.runtime.notes import counted
from priorly.summaries.base import Layout
from priorly.summaries.levels import LevelCounts
from priorly.summaries.rows import Cells
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.columns import as_keys
from priorly.tables.hashing import factorize, factorize_rows
from priorly.tables.values import Name

MOST_EXACT_VALUES = 20
MOST_BINS = 10
ROWS_FOR_A_CELL = 5
FEW_ROWS = 1000


@dataclass(frozen=True)
class Joint(Family):
    name = "joint"
    summary_type = Cells

    alpha: float = 1.0
    bins: int | None = None

    def summarise(self, block: LabelledBlock) -> Cells:
        return Cells.of(block, self.columns)

    def summary_size(self, layout: Layout, n_rows: int) -> int:
        return 0  # it is never larger than the rows it came from

    def estimate(self, summary: Cells, tally: Tally) -> "Matches":
        return Matches(self, summary, tally)


class Matches(CountedRows):
    """The imaginary rows of each cell are shared out as naive Bayes would, so a cell never seen gets its answer."""

    def __init__(self, family: Joint, cells: Cells, tally: Tally) -> None:
        super().__init__(family.columns, tally, family.alpha)
        self._is_category, n_classes = self.schema.is_category[self.columns], len(self.classes)
        self._numbers, self._categories = self.schema.split(self.columns)
        numbers = cells.numbers + cells.steps / 2 if cells.steps.any() else cells.numbers
        self.bins = self._choose_bins(numbers, cells.weights, family.bins, float(tally.sizes.effective.sum()))
        self._binning = Binning(self.bins)
        codes = self._coded(numbers, cells.codes)
        self.cells, self._sizes = CellIndex(codes, cells.labels, cells.weights, n_classes), tally.sizes.weight
        self._has_gaps = not codes.min(initial=1)
        self._offsets = np.cumsum([0, *(len(levels) + 1 for levels in self.levels())])
        margins = LevelCounts.of(codes, self._offsets, cells.labels, cells.weights, n_classes)
        self.naive = Frequencies(self.columns, tally, margins, self._offsets, family.alpha)
        if single := int((self.cells.weights <= tally.sizes.unit[self.cells.labels]).sum()):
            self.notes.append(
                f"{counted(single, 'cell')} of the table {'holds' if single == 1 else 'hold'} a single row, so the "
                "model and its file reveal training rows. Share it as you would the data."
            )

    @cached_property
    def patterns(self) -> CellIndex:
        """Which columns the training rows have."""
        return CellIndex(np.minimum(self.cells.codes, 1), self.cells.labels, self.cells.weights, len(self.classes))

    def _choose_bins(self, numbers: Floats, weights: Floats, asked: int | None, rows: float) -> list[Bins]:
        codes, first = factorize(as_keys(numbers))
        weights = np.bincount(codes.ravel(), weights.repeat(codes.shape[1]), len(first)).astype(np.float64)
        owners, values = first % max(codes.shape[1], 1), numbers.take(first) + 0.0
        order = np.lexsort((values, owners))
        order = order[~np.isnan(values[order])]
        ends = np.bincount(owners[order], minlength=codes.shape[1]).cumsum().tolist()
        found = [order[start:end] for start, end in pairwise([0, *ends])]
        most_exact = asked or MOST_EXACT_VALUES
        n_binned = sum(len(own) > most_exact for own in found)
        affordable = (rows / len(self.classes) / ROWS_FOR_A_CELL) ** (1 / max(n_binned, 1))
        most = asked or min(max(int(affordable + 1e-9), 2), MOST_BINS)
        return [Bins.of(values[own], weights[own], most if len(own) > most_exact else most_exact) for own in found]

    def _coded(self, numbers: Floats, levels: Ints) -> Ints:
        binned = self._binning.codes(numbers)
        if not (binned.shape[1] and levels.shape[1]):
            return binned if binned.shape[1] else levels
        codes = np.empty((len(binned), len(self.columns)), np.int32)
        codes[:, self._is_category], codes[:, ~self._is_category] = levels, binned
        return codes

    def codes(self, block: Block) -> Ints:
        return block.once(
            (self, "codes"), lambda: self._coded(block.numbers(self._numbers)[0], block.codes(self._categories))
        )

    def levels(self) -> list[Sequence[object]]:
        bins = iter(self.bins)
        levels, holds_dates = self.schema.levels, self.schema.holds_dates
        return [levels[at] if at in levels else next(bins).labels(holds_dates(at)) for at in self.columns]

    def repeats(self, block: Block) -> tuple[Ints, Ints] | None:
        if block.size < FEW_ROWS or len(self.cells.labels) > block.size * len(self.classes) / 2:
            return None
        return factorize_rows(self.codes(block))

    def count(self, block: Block) -> tuple[Floats, Floats, Floats]:
        codes, imaginary = self.codes(block), self.shares
        if self.alpha:
            each_row(np.copyto, naive := np.empty((block.size, len(self.shares))), log_shares := log(self.shares))
            self.naive.add_scores(codes, naive)
            imaginary = probabilities_of(naive, log_shares, np.empty(naive.shape))
        among = self.patterns.matches(np.minimum(codes, 1)) if self._has_gaps else self._sizes
        return self.cells.matches(codes), among, imaginary

    def remark(self, row: Block, term: int) -> str:
        codes, matched = self.codes(row)[0], self.count(row)[0].sum()
        entries = zip(self.names(), self.levels(), codes.tolist(), strict=True)
        cell = ", ".join(f"{name} = {levels[code - 1]}" for name, levels, code in entries if code) or "anything"
        fallback = "" if matched or not self.alpha else ", so naive Bayes answers"
        return f"{counted(matched, 'training row')} {'matches' if matched == 1 else 'match'} {cell}{fallback}"

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        sorted_codes, labels, weights = self.cells.in_order
        cell, first = factorize_rows(sorted_codes.T)
        counts = np.zeros((len(first), len(self.classes)))
        counts[cell, labels] = weights
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        coded = zip(self.levels(), sorted_codes[:, first[order]], strict=True)
        columns = [np.array([None, *levels], object)[codes] for levels, codes in coded]
        rows = list(zip(*columns, *counts[order].T.tolist(), strict=True))
        yield "cells", Grid("Rows in each cell, the fullest first", [*self.names(), *self.classes], rows)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        codes, own_labels, weights = self.cells.in_order
        columns = list(codes[:, draw((own_labels == np.arange(len(self.classes))[:, None]) * weights, labels, random)])
        for column, bins in zip(np.flatnonzero(~self._is_category), self.bins, strict=True):
            columns[column] = bins.sample(columns[column], random)
        return columns
