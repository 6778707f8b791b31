"""The second read: how the columns vary, alone and together, within each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from priorly.analysis.diagnosis.census import Census, ColumnCounts
from priorly.likelihoods.design import Design
from priorly.runtime.arrays import Ints
from priorly.runtime.notes import listed
from priorly.runtime.threads import in_order, spans
from priorly.summaries.base import merge_all
from priorly.summaries.scatter import Scatter
from priorly.summaries.shapes import Shapes
from priorly.tables.block import LabelledBlock
from priorly.tables.levels import level_index
from priorly.tables.source import Examples
from priorly.tables.table import BLOCK_CELLS

MOST_LEVELS = 60
MOST_VARIABLES, MOST_PRODUCTS = 500, 2_000_000


@dataclass(frozen=True)
class Spreads:
    shapes: Shapes
    pairwise: Scatter  # of the variables, over all rows
    complete: Scatter  # of the listwise variables, over the rows that have them all

    def merge(self, other: "Spreads") -> "Spreads":
        return Spreads(
            self.shapes.merge(other.shapes), self.pairwise.merge(other.pairwise), self.complete.merge(other.complete)
        )


class Survey:
    """What the second read gathers, settled by the first. A variable is a number, or the indicator of a level."""

    def __init__(self, census: Census, strongest_first: Sequence[ColumnCounts]) -> None:
        self.census, self.notes = census, list[str]()
        varying = [own for own in strongest_first if len(own.values) > 1]
        self.numbers = np.array(sorted(own.position for own in varying if not own.is_category), int)
        self._leave_out([own for own in census.columns if len(own.values) < 2], "no two values differ")
        many = [own for own in varying if own.is_category and len(own.values) > MOST_LEVELS]
        self._leave_out(many, f"more than {MOST_LEVELS} levels")
        varying = [own for own in varying if not own.is_category or len(own.values) <= MOST_LEVELS]
        room = min(MOST_VARIABLES, int((MOST_PRODUCTS / len(census.classes)) ** 0.5))
        fitting = int((np.cumsum([len(own.values) - 1 if own.is_category else 1 for own in varying]) <= room).sum())
        self._leave_out(
            varying[fitting:], f"there is room for the {room} strongest variables, which flatters the tests"
        )
        chosen = sorted(varying[:fitting], key=lambda own: own.position)
        self.design = Design.of(census.schema, np.array([own.position for own in chosen], int))
        is_gappy = np.array([own.gaps.sum() > own.counts.sum() for own in chosen], bool)
        self.mostly_gaps = [own.name for own, flag in zip(chosen, is_gappy, strict=True) if flag]
        self.listwise: Ints = np.flatnonzero(~is_gappy[self.design.owners])

    def _leave_out(self, columns: Sequence[ColumnCounts], reason: str) -> None:
        if columns:
            self.notes.append(
                f"Statistics of several columns leave out {listed(own.name for own in columns)}: {reason}."
            )

    def of(self, examples: Examples, n_jobs: int | None) -> Spreads:
        """The examples have the census's columns and classes."""
        schema, table, width = self.census.schema, examples.table, len(self.design.slots)
        table.load(n_jobs)
        index = level_index(table, schema)
        cells = max(BLOCK_CELLS, 4 * len(self.census.classes) * width**2)
        blocks = spans(table.n_rows, cells // (1 + width + len(self.numbers)))
        return merge_all(in_order(lambda rows: self._of_block(examples.block(schema, index, rows)), blocks, n_jobs))

    def _of_block(self, block: LabelledBlock) -> Spreads:
        labels, weights, n_classes = block.labels, block.weights, block.n_classes
        values, has_gaps = self.design.read(block)
        pairwise = complete = Scatter.of_matrix(values, labels, weights, n_classes, pooled=False)
        if has_gaps or len(self.listwise) < values.shape[1]:
            values = values.take(self.listwise, axis=1)
            rows = ~np.isnan(values).any(axis=1)
            complete = Scatter.of_matrix(values[rows], labels[rows], weights[rows], n_classes, pooled=False)
        return Spreads(Shapes.of(block, self.numbers), pairwise, complete)
