"""The likelihood of AutoBayes: the product of its parts, told by column and by small groups of columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import GAP, UNKNOWN
from priorly.likelihoods.auto.design import Design
from priorly.likelihoods.auto.part import Subject, every_class
from priorly.likelihoods.auto.phrases import Phrases
from priorly.likelihoods.auto.shown import grids_of
from priorly.likelihoods.base import Family, Likelihood
from priorly.likelihoods.text import CELLS_PER_TEXT, telling_words
from priorly.results import Grid
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.summaries.base import Layout
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.labels import class_positions
from priorly.tables.levels import level_index
from priorly.tables.row_order import in_row_order
from priorly.tables.schema import Schema
from priorly.tables.values import Name

SHAPE = "numbers together"  # the term for what a density says that belongs to no one column
FEW_LEVELS = 100


def _are_phrases(levels: Sequence[object]) -> bool:
    some = levels[:: len(levels) // FEW_LEVELS]
    return sum(" " in str(level) for level in some) > len(some) / 2


@dataclass(frozen=True)
class Weighted(Family):
    """To summarise, it needs a design, with the schema and the classes that the design is laid out by."""

    name = "weighted"
    summary_type = Design
    takes_categories = takes_text = True

    chosen: tuple[Design, Schema, Array] | None = field(default=None, repr=False)

    def summarise(self, block: LabelledBlock) -> Design:
        assert self.chosen
        design, schema, classes = self.chosen
        index = block.index
        if schema.levels != block.schema.levels:
            index = level_index(block.table, schema)
        cells = Cells.of(Block(block.table, schema, index, block.rows), design.coding)
        labels = class_positions(block.classes, classes)[block.labels]
        return design.counted(cells.labelled(np.maximum(labels, 0), block.weights * (labels >= 0), len(classes)))

    def summary_size(self, layout: Layout, n_rows: int) -> int:
        return sum(own.size for part in self.chosen[0].parts for own in part.sums) if self.chosen else 0

    def row_size(self, layout: Layout) -> int:
        return 2 * len(self.columns) + CELLS_PER_TEXT + 4 * layout.n_classes

    def estimate(self, summary: Design, tally: Tally) -> "WeightedProduct":
        return WeightedProduct(self, summary, tally)


class WeightedProduct(Likelihood):
    """Each class's likelihood is relative to that of all classes together, so it is not a density to sample from."""

    def __init__(self, family: Weighted, design: Design, tally: Tally) -> None:
        super().__init__(family.columns, tally)
        self.design, self.coding, self.parts = design, design.coding, design.parts
        subjects = [part.subjects(self.coding) for part in self.parts]
        groups = sorted({own for each in subjects for own in each if len(own) != 1}, key=lambda own: (not own, own))
        self.subjects: list[Subject] = [*((column,) for column in self.columns.tolist()), *groups]
        place = {subject: at for at, subject in enumerate(self.subjects)}
        self._places = [[place[own] for own in each] for each in subjects]
        self._names, taken = self.names(), set(self.names())
        for group in groups:
            name = " & ".join(str(self.schema.names[column]) for column in group) or SHAPE
            while name in taken:
                name += "_"
            taken.add(name)
            self._names.append(name)
        for column, levels in self.schema.levels.items():
            if len(levels) > max(FEW_LEVELS, tally.sizes.effective.sum() / 2) and _are_phrases(levels):
                self.notes.append(
                    f"Column {self.schema.names[column]!r} is read as a category, but its values seldom repeat. "
                    "To use its words, name it in text=[...] (--text)."
                )
        if not self.parts and len(self.classes) > 1:
            self.notes.append(
                "No column predicts the class on held-out rows, so every row will get the prior. "
                "NaiveBayes (--model naive) uses the columns regardless."
            )

    def _cells(self, block: Block) -> Cells:
        return block.once(self, lambda: Cells.of(block, self.coding))

    def score(self, block: Block, out: Floats) -> None:
        for part in self.parts:
            out += part.score(self._cells(block)).T

    def _split(self, block: Block, classes: Ints) -> Floats:
        out = np.zeros((len(self.subjects), *classes.shape))
        for part, places in zip(self.parts, self._places, strict=True):
            part.split(self._cells(block), classes, np.array(places, np.int64), out)
        return out

    def split(self, block: Block) -> Floats:
        return self._split(block, every_class(len(self.classes), block.size)).transpose(2, 0, 1)

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        both = self._split(block, np.array([own, rival]))
        return in_row_order((both[:, 0] - both[:, 1]).T)

    def terms(self) -> Sequence[Name]:
        return self._names

    def term_columns(self) -> list[list[int]]:
        in_densities = {column for places in self._places if self._is_density(places) for column in places[:-1]}
        return [list(subject) or sorted(in_densities) for subject in self.subjects]

    def _is_density(self, places: list[int]) -> bool:
        return bool(places) and not self.subjects[places[-1]]

    def remark(self, row: Block, term: int) -> str:
        if term >= len(self.columns):
            return ""
        cells = self._cells(row)
        if term not in self.schema.texts:
            code = cells.codes[self.coding.subjects.index((term,)), 0]
            remarks = {UNKNOWN: "never seen in training, so it is left out", GAP: "it is empty, which is evidence too"}
            return remarks.get(code, "")
        tokens, parts = row.tokens(term), [own for own in self.parts if isinstance(own, Phrases) and own.column == term]
        _, first, word = np.unique(tokens.keys, return_index=True, return_inverse=True)
        logs = np.zeros((len(first), len(self.classes)))
        for part in parts:
            np.add.at(logs, word, part.by_token(cells))
        return telling_words(tokens.spelled(first), logs, self.classes)

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        return grids_of(self.design, self.schema, self.classes, dict(zip(self.subjects, self._names, strict=True)))
