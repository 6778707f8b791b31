"""A table of frequencies for each column and class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from priorly.likelihoods.base import Family, Likelihood, draw
from priorly.results import Grid, fraction, worked
from priorly.runtime.arrays import Array, Floats, Ints, log, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, aligned, load, padded, store
from priorly.summaries.levels import LevelCounts
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.values import Name

TILE = 32


@dataclass(frozen=True)
class Categorical(Family):
    name = "categorical"
    summary_type = LevelCounts
    takes_categories = True

    alpha: float = 1.0
    min_categories: int | list[int] | None = None

    def summarise(self, block: LabelledBlock) -> LevelCounts:
        offsets = block.schema.offsets(self.columns)
        return LevelCounts.of(block.codes(self.columns), offsets, block.labels, block.weights, block.n_classes)

    def estimate(self, summary: LevelCounts, tally: Tally) -> "Frequencies":
        offsets = tally.schema.offsets(self.columns)
        return Frequencies(self.columns, tally, summary, offsets, self.alpha, self.min_categories or 0)


@kernel(lambda codes, offsets, table, out: codes.size * table.shape[1])
def _add_looked_up(codes: Ints, offsets: Ints, table: Floats, out: Floats) -> None:
    """A tile of rows is summed apart, since a load of lanes would wait for the store of the row before."""
    n_classes, tile = out.shape[1], np.empty((TILE, table.shape[1]))
    for start in range(0, len(codes), TILE):
        size = min(TILE, len(codes) - start)
        for row in range(size):
            for k in range(0, n_classes, LANES):
                sums = load(out, (start + row, k), n_classes - k)
                for column in range(codes.shape[1]):
                    sums += load(table, (offsets[column] + codes[np.uint64(start + row), column], k))
                store(tile, (row, k), sums)
        for row in range(size):
            for k in range(0, n_classes, LANES):
                store(out, (start + row, k), load(tile, (row, k)), n_classes - k)


@kernel(lambda codes, *_: codes.size)
def _subtract_looked_up(codes: Ints, offsets: Ints, table: Floats, own: Ints, rival: Ints, out: Floats) -> None:
    for row in range(codes.shape[0]):
        ahead, behind = np.uint64(own[row]), np.uint64(rival[row])
        for column in range(codes.shape[1]):
            slot = np.uint64(offsets[column] + codes[row, column])
            out[row, column] = table[slot, ahead] - table[slot, behind]


class Frequencies(Likelihood):
    """(count + alpha) / (known rows + alpha x levels). Code 0, a gap or an unseen level, has likelihood 1."""

    def __init__(
        self,
        columns: Ints,
        tally: Tally,
        summary: LevelCounts,
        offsets: Ints,
        alpha: float,
        least_levels: ArrayLike = 0,
    ) -> None:
        super().__init__(columns, tally)
        self.counts, self.offsets, self.alpha = summary.counts, offsets, alpha
        slots = np.diff(offsets)
        self.known, self.n_levels = summary.known_by_class(offsets), np.maximum(slots - 1, least_levels)
        totals = np.repeat(self.known + alpha * self.n_levels, slots, axis=1)
        self.chances = ratio(self.counts + alpha, totals, np.repeat(ratio(1, self.n_levels), slots))
        self.chances[:, offsets[:-1]] = 1.0
        self._table = aligned(offsets[-1], padded(len(self.classes)))
        self._table[:, : len(self.classes)] = log(self.chances).T

    def codes(self, block: Block) -> Ints:
        return block.codes(self.columns)

    def levels(self, term: int) -> Sequence[object]:
        return self.schema.levels[self.columns[term]]

    def score(self, block: Block, out: Floats) -> None:
        self.add_scores(self.codes(block), out)

    def add_scores(self, codes: Ints, out: Floats) -> None:
        _add_looked_up(codes, self.offsets, self._table, out)

    def split(self, block: Block) -> Floats:
        return self._table[:, : len(self.classes)].take(self.codes(block) + self.offsets[:-1], axis=0)

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        out = np.empty((block.size, len(self.columns)))
        _subtract_looked_up(self.codes(block), self.offsets, self._table, own, rival, out)
        return out

    def _fractions(self, term: int, code: int) -> list[str]:
        counts = zip(self.counts[:, self.offsets[term] + code], self.known[:, term], strict=True)
        return [fraction(*own, self.alpha, self.alpha * self.n_levels[term]) if own[1] else "" for own in counts]

    def working(self, row: Block, term: int) -> list[str]:
        code = self.codes(row)[0, term]
        return self._fractions(term, code) if code else super().working(row, term)

    def remark(self, row: Block, term: int) -> str:
        return "" if self.codes(row)[0, term] else "never seen in training, so it is left out"

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        for term, name in enumerate(self.names()):
            header = [name, *self.classes, *(f"likelihood if {label}" for label in self.classes)]
            rows: list[list[object]] = []
            for code, level in enumerate(self.levels(term), 1):
                slot = self.offsets[term] + code
                likelihoods = map(worked, self.chances[:, slot], self._fractions(term, code))
                rows.append([level, *self.counts[:, slot].tolist(), *likelihoods])
            yield name, Grid(str(name), header, rows)

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        tables = [table[:, 1:] for table in np.split(self.chances, self.offsets[1:-1], axis=1)]
        return [draw(table, labels, random) + 1 if table.size else np.zeros(len(labels), int) for table in tables]
