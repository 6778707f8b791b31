"""The two halves of every family: what to summarise, and the likelihood estimated from that."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from priorly.results import Grid
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.summaries.base import Layout, Summary
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.values import Name


@dataclass(frozen=True)
class Family(ABC):
    """A kind of likelihood over some columns. Further fields are its settings, named as the model's parameters are."""

    name: ClassVar[str]
    summary_type: ClassVar[type[Summary]]
    takes_categories: ClassVar[bool] = False
    takes_text: ClassVar[bool] = False
    keeps_sparse: ClassVar[bool] = False
    works_in_place: ClassVar[bool] = False  # it summarises a block's numbers without a copy of them
    when_too_large: ClassVar[str] = "Leave out some columns, or join some classes."

    columns: Ints

    @abstractmethod
    def summarise(self, block: LabelledBlock) -> Summary: ...

    @abstractmethod
    def estimate(self, summary: Any, tally: Tally) -> "Likelihood": ...

    def summary_size(self, layout: Layout, n_rows: int) -> int:
        """About how many numbers a summary holds."""
        return layout.n_classes * (layout.n_numbers + layout.n_slots)

    def row_size(self, layout: Layout) -> int:
        """About how many numbers a row takes while it is worked on."""
        return len(self.columns)

    def scoring_size(self, layout: Layout) -> int:
        """The same while it is scored, or more if that is slow, so that a few rows are still shared among threads."""
        return self.row_size(layout)


@kernel()
def _subtract(logs: Floats, own: Ints, rival: Ints, out: Floats) -> None:
    for row in range(logs.shape[0]):
        ahead, behind = np.uint64(own[row]), np.uint64(rival[row])
        for term in range(logs.shape[1]):
            out[row, term] = logs[row, term, ahead] - logs[row, term, behind]


class Likelihood(ABC):
    """P(these columns | class). Its logarithm is `score` + `shared`, and also the sum of the terms of `split`."""

    family_name: str = ""  # set by the recipe that estimates it

    def __init__(self, columns: Ints, tally: Tally) -> None:
        self.columns, self.schema, self.classes = columns, tally.schema, tally.classes.tolist()
        self.notes: list[str] = []

    @abstractmethod
    def score(self, block: Block, out: Floats) -> None:
        """Add each row's log-likelihood under each class to `out`, less whatever `shared` gives."""

    def repeats(self, block: Block) -> tuple[Ints, Ints] | None:
        """Where many rows score alike and that is quick to tell: each row's group, and each group's first row."""
        return None

    def shared(self, block: Block) -> Floats | float:
        """The part of each row's log-likelihood that is the same for every class, so that predictions can skip it."""
        return 0.0

    @abstractmethod
    def split(self, block: Block) -> Floats:
        """rows x terms x classes of log-likelihoods."""

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        """rows x terms: `split` in each row's own class, less that in its rival. A family may skip the others.

        It may also leave a bad cell for `score` to name, if the leads of that row are not finite.
        """
        logs = np.ascontiguousarray(self.split(block))
        out = np.empty(logs.shape[:2])
        _subtract(logs, own, rival, out)
        return out

    def terms(self) -> Sequence[Name]:
        """What each term of `split` is about."""
        return self.names()

    def term_columns(self) -> list[list[int]]:
        """The positions of the columns behind each term."""
        return [[column] for column in self.columns.tolist()]

    def working(self, row: Block, term: int) -> list[str]:
        """For one row, the arithmetic behind a term in each class, such as '3/9'."""
        return [""] * len(self.classes)

    def remark(self, row: Block, term: int) -> str:
        """Anything else that a reader of that term should know."""
        return ""

    @abstractmethod
    def grids(self) -> Iterator[tuple[Name, Grid]]:
        """What was learned, as named tables."""

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        """Draw each column for rows of these classes: numbers, or a category's codes."""
        raise ValueError("This model does not describe how rows arise, so it cannot be sampled. Use naive or rda.")

    def names(self) -> list[Name]:
        return [self.schema.names[column] for column in self.columns.tolist()]

    def by_class(self, title: object, rows: dict[str, Floats], note: str = "") -> Grid:
        """A small table with a column for each class."""
        return Grid(str(title), ["", *self.classes], [[name, *row.tolist()] for name, row in rows.items()], note)


def draw(weights: Floats, labels: Ints, random: np.random.Generator) -> Ints:
    """For each label, an outcome drawn by its class's row of `weights`."""
    outcomes = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        rows = labels == label
        outcomes[rows] = random.choice(weights.shape[1], rows.sum(), p=weights[label] / weights[label].sum())
    return outcomes
