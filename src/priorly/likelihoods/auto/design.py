"""The summary of AutoBayes: the parts that a sample chose, with their sums over all the rows."""

from dataclasses import dataclass, replace

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import GAP, UNKNOWN, Coding
from priorly.likelihoods.auto.columns import ColumnTables
from priorly.likelihoods.auto.linear import LinearForms
from priorly.likelihoods.auto.mixtures import Mixtures
from priorly.likelihoods.auto.pairs import PairTables
from priorly.likelihoods.auto.part import Part
from priorly.likelihoods.auto.phrases import Phrases
from priorly.likelihoods.auto.trees import Trees
from priorly.runtime.arrays import Floats, Ints
from priorly.summaries.base import Layout
from priorly.summaries.chosen import Chosen

PARTS = ColumnTables, PairTables, Trees, LinearForms, Mixtures, Phrases


@dataclass(frozen=True)
class Design(Chosen):
    coding: Coding
    texts: Ints  # columns
    parts: list[Part]
    units: Floats  # by class, what a row of weight 1 counts as in the parts' sums
    filled: Floats  # by column, the weight of the rows that have a value

    def counted(self, cells: Cells) -> "Design":
        """With the sums of these rows in place of its own."""
        scaled = replace(cells, weights=cells.weights * self.units[cells.labels])
        parts = [replace(part, sums=part.sums_of(scaled)) for part in self.parts]
        return replace(self, parts=parts, filled=filled_in(cells, self.coding, self.texts))

    def merge(self, other: "Design") -> "Design":
        parts = [own.merge(more) for own, more in zip(self.parts, other.parts, strict=True)]
        return replace(self, parts=parts, filled=self.filled + other.filled)

    def known(self, layout: Layout) -> Floats:
        return self.filled[np.r_[np.sort(np.r_[self.coding.numbers, self.texts]), self.coding.categories]]

    def fits(self, layout: Layout) -> bool:
        coding = self.coding
        columns = np.sort(np.r_[coding.numbers, self.texts, coding.categories])
        return (
            np.array_equal(columns, np.arange(layout.n_numbers + layout.n_categories))
            and [len(own) for own in coding.level_codes] == np.diff(layout.offsets).tolist()
            and self.filled.shape == columns.shape
            and coding.is_safe()
            and all(np.isfinite(own).all() for part in self.parts for own in (part.weights, *part.sums))
            and all(type(part) in PARTS and part.is_safe(coding, layout.n_classes) for part in self.parts)
        )


def filled_in(cells: Cells, coding: Coding, texts: Ints) -> Floats:
    has_value = np.einsum("fn,n->f", (cells.codes != UNKNOWN) & (cells.codes != GAP), cells.weights)
    filled = np.empty(len(cells.block.schema.names))
    filled[coding.numbers], filled[coding.categories] = has_value[: len(coding.numbers)], has_value[len(coding.edges) :]
    filled[texts] = [cells.weights @ (cells.block.tokens(column).lengths > 0) for column in texts.tolist()]
    return filled
