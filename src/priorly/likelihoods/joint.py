"""The exact-match table: the share of each class's rows that match in every known column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.base import Family, draw
from priorly.likelihoods.binned import Bins
from priorly.likelihoods.categorical import Frequencies
from priorly.likelihoods.counted_rows import CountedRows
from priorly.likelihoods.posterior import to_probabilities
from priorly.results import Grid
from priorly.runtime.arrays import Array, Floats, Ints, log
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.notes import counted
from priorly.summaries.base import Layout
from priorly.summaries.levels import LevelCounts
from priorly.summaries.rows import Cells
from priorly.summaries.tally import Tally
from priorly.summaries.values import count_values
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.hashing import factorize_rows
from priorly.tables.row_order import in_row_order
from priorly.tables.values import Name

MOST_EXACT_VALUES = 20
MOST_BINS = 10
ROWS_FOR_A_CELL = 5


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


@helper
def _first_above(column: Ints, code: int, start: int, stop: int) -> int:
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if column[middle] <= code else (start, middle)
    return start


@kernel(lambda queries, columns, *_: len(queries) * min(columns.size, 2000))
def _add_matches(queries: Ints, columns: Ints, labels: Ints, weights: Floats, out: Floats) -> None:
    """The cells are sorted, so each column narrows a range of them. Code 0 in a query matches anything."""
    width = queries.shape[1]
    stack = np.empty((width + 2, 3), np.int64)
    for row in range(len(queries)):
        query, last = queries[row], width
        while last and not query[last - 1]:
            last -= 1
        stack[0, 0], stack[0, 1], stack[0, 2], height = 0, 0, len(labels), 1
        while height:
            height -= 1
            depth, start, stop = stack[height, 0], stack[height, 1], stack[height, 2]
            while depth < last and start < stop:
                code = query[depth] if query[depth] else columns[depth, start]
                end = _first_above(columns[depth], code, start, stop)
                if query[depth]:
                    start = _first_above(columns[depth], code - 1, start, end)
                elif end < stop:
                    stack[height, 0], stack[height, 1], stack[height, 2] = depth, end, stop
                    height += 1
                depth, stop = depth + 1, end
            for cell in range(start, stop):
                out[row, labels[cell]] += weights[cell]


class SortedCells:
    """Distinct rows of codes with their class and weight, searchable with any of the columns left open."""

    def __init__(self, codes: Ints, labels: Ints, weights: Floats, n_classes: int) -> None:
        cell, first = factorize_rows(np.column_stack([codes, labels]))
        keys = np.column_stack([codes[first], labels[first]]).astype(">u4")  # big-endian, so bytes sort as numbers do
        order = np.argsort(keys.view(f"S{keys.strides[0]}")[:, 0])
        self.columns = np.ascontiguousarray(codes[first[order]].T)
        self.labels, self.n_classes = labels[first[order]], n_classes
        self.weights = np.bincount(cell, weights).astype(np.float64)[order]

    def matches(self, queries: Ints) -> Floats:
        """queries x classes: the weight of the rows that match."""
        query, first = factorize_rows(queries)
        out = np.zeros((len(first), self.n_classes))
        _add_matches(queries.take(first, axis=0), self.columns, self.labels, self.weights, out)
        return out.take(query, axis=0)


class Matches(CountedRows):
    """The imaginary rows of each cell are shared out as naive Bayes would, so a cell never seen gets its answer."""

    def __init__(self, family: Joint, cells: Cells, tally: Tally) -> None:
        super().__init__(family.columns, tally, family.alpha)
        self._is_category, n_classes = self.schema.is_category[self.columns], len(self.classes)
        numbers = cells.numbers + cells.steps / 2
        self.bins = self._choose_bins(numbers, cells, family.bins, float(tally.sizes.effective.sum()))
        codes = self._coded(numbers, cells.codes)
        self.cells = SortedCells(codes, cells.labels, cells.weights, n_classes)
        self.patterns = SortedCells(np.minimum(codes, 1), cells.labels, cells.weights, n_classes)

        self._offsets = np.cumsum([0, *(len(levels) + 1 for levels in self.levels())])
        margins = LevelCounts.of(codes, self._offsets, cells.labels, cells.weights, n_classes)
        self.naive = Frequencies(self.columns, tally, margins, self._offsets, family.alpha)
        if single := int((self.cells.weights <= tally.sizes.unit[self.cells.labels]).sum()):
            self.notes.append(
                f"{counted(single, 'cell')} of the table {'holds' if single == 1 else 'hold'} a single row, so the "
                "model and its file reveal training rows. Share it as you would the data."
            )

    def _choose_bins(self, numbers: Floats, cells: Cells, asked: int | None, rows: float) -> list[Bins]:
        found = [count_values(column, np.zeros(len(column), int), cells.weights, 1) for column in numbers.T]
        most_exact = asked or MOST_EXACT_VALUES
        n_binned = sum(len(values) > most_exact for values, _ in found)
        affordable = (rows / len(self.classes) / ROWS_FOR_A_CELL) ** (1 / max(n_binned, 1))
        most = asked or int(np.clip(affordable + 1e-9, 2, MOST_BINS))
        return [Bins.of(values, own[:, 0], most if len(values) > most_exact else most_exact) for values, own in found]

    def _coded(self, numbers: Floats, category_codes: Ints) -> Ints:
        codes, numbers = np.empty((len(numbers), len(self.columns)), np.int32), in_row_order(numbers.T)
        codes[:, self._is_category] = category_codes
        for column, bins, values in zip(np.flatnonzero(~self._is_category), self.bins, numbers, strict=True):
            codes[:, column] = bins.codes(values)
        return codes

    def codes(self, block: Block) -> Ints:
        numbers, categories = self.schema.split(self.columns)
        return self._coded(block.numbers(numbers)[0], block.codes(categories))

    def levels(self) -> list[Sequence[object]]:
        bins = iter(self.bins)
        levels, holds_dates = self.schema.levels, self.schema.holds_dates
        return [levels[at] if at in levels else next(bins).labels(holds_dates(at)) for at in self.columns]

    def logs(self, block: Block) -> Floats:
        cell, first = factorize_rows(codes := self.codes(block))
        return self.log_likelihoods(*self._count(codes.take(first, axis=0))).take(cell, axis=0)

    def count(self, block: Block) -> tuple[Floats, Floats, Floats]:
        return self._count(self.codes(block))

    def _count(self, codes: Ints) -> tuple[Floats, Floats, Floats]:
        naive = np.tile(log(self.shares), (len(codes), 1))
        self.naive.add_scores(codes, naive)
        to_probabilities(naive, log(self.shares))
        return self.cells.matches(codes), self.patterns.matches(np.minimum(codes, 1)), naive

    def remark(self, row: Block, term: int) -> str:
        codes, matched = self.codes(row)[0], self.count(row)[0].sum()
        entries = zip(self.names(), self.levels(), codes.tolist(), strict=True)
        cell = ", ".join(f"{name} = {levels[code - 1]}" for name, levels, code in entries if code) or "anything"
        fallback = "" if matched or not self.alpha else ", so naive Bayes answers"
        return f"{counted(matched, 'training row')} {'matches' if matched == 1 else 'match'} {cell}{fallback}"

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        cell, first = factorize_rows(self.cells.columns.T)
        counts = np.zeros((len(first), len(self.classes)))
        counts[cell, self.cells.labels] = self.cells.weights
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        coded = zip(self.levels(), self.cells.columns[:, first[order]], strict=True)
        columns = [np.array([None, *levels], object)[codes] for levels, codes in coded]
        rows = list(zip(*columns, *counts[order].T.tolist(), strict=True))
        yield "cells", Grid("Rows in each cell, the fullest first", [*self.names(), *self.classes], rows)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        own = self.cells.labels == np.arange(len(self.classes))[:, None]
        columns = list(self.cells.columns[:, draw(own * self.cells.weights, labels, random)])
        for column, bins in zip(np.flatnonzero(~self._is_category), self.bins, strict=True):
            columns[column] = bins.sample(columns[column], random)
        return columns
