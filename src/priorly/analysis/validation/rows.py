"""The rows to validate on: in memory where they are few or must be, or else read again for each pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from priorly.models.model import no_rows
from priorly.runtime.arrays import Array
from priorly.runtime.memory import require_memory
from priorly.tables.columns import Column, Text, Words, as_text, as_words
from priorly.tables.frame import Frame
from priorly.tables.labels import Labels, class_positions, union_of_classes
from priorly.tables.schema import Schema, find_columns
from priorly.tables.source import Examples, Kinds, Labelled
from priorly.tables.values import Name

T = TypeVar("T")
Batches = Iterator[Examples]

MOST_CELLS_HELD = 1 << 21  # a file of more is read again, so that memory does not grow with its rows


@dataclass(frozen=True)
class View(Labelled):
    """The batches of some other data, after a change such as leaving a fold out."""

    source: Labelled | Examples = field(kw_only=True)
    change: Callable[[Batches], Batches] = field(kw_only=True, default=iter)

    def read(self, kinds: Kinds, schema: Schema | None, consume: Callable[[Batches], T]) -> T:
        if isinstance(self.source, Examples):
            return consume(self.change(iter([self.source])))
        return self.source.read(kinds, schema, lambda batches: consume(self.change(batches)))


@dataclass(frozen=True)
class Survey:
    """What one pass over the data shows."""

    data: Labelled
    classes: Array
    n_rows: int
    unlabelled: int
    has_counts: bool  # the weights are whole numbers, and some row stands for several
    whole: Examples | None  # all the rows, if they are held

    @classmethod
    def of(cls, data: Labelled, kinds: Kinds, must_hold: bool) -> "Survey":
        def survey(batches: Batches) -> Survey:
            held: list[Examples] | None = []
            classes, n_rows, unlabelled, is_whole, heaviest = np.empty(0), 0, 0, True, 0.0
            for examples in batches:
                if not examples.table.n_columns:
                    raise ValueError("The table has no column to predict from.")
                own, cells = examples.labels.classes, (n_rows + examples.table.n_rows) * examples.table.n_columns
                classes = union_of_classes(classes, own) if len(classes) else own
                unlabelled += 0 if (gaps := examples.unlabelled()) is None else int(gaps.sum())
                if examples.weights is not None:
                    is_whole &= not (examples.weights % 1).any()
                    heaviest = max(heaviest, examples.weights.max(initial=0))
                if n_rows and must_hold:
                    require_memory(24 * cells, "Holding these rows", "Use a sample, or evaluate with --cv 10.")
                if held is not None:
                    held = [*held, examples] if must_hold or not n_rows or cells <= MOST_CELLS_HELD else None
                n_rows += examples.table.n_rows
            if not n_rows:
                raise no_rows()
            if unlabelled == n_rows:
                raise ValueError("No row has a label, so there is nothing to learn from.")
            whole = _joined(held, classes) if held else None
            return cls(data, classes, n_rows, unlabelled, bool(is_whole and heaviest > 1), whole)

        return data.read(kinds, None, survey)

    def without(self, name: Name) -> tuple["Survey", Column]:
        """A held table less one of its columns, and that column."""
        assert self.whole is not None
        table = self.whole.table
        (found,) = find_columns([name], table.names or range(table.n_columns))
        others = table.select([at for at in range(table.n_columns) if at != found])
        return replace(self, whole=replace(self.whole, table=others)), table.column(found)

    def view(self, change: Callable[[Batches], Batches] = iter) -> Labelled:
        return View(None, self.data.target or "", source=self.whole or self.data, change=change)


def _joined(batches: Sequence[Examples], classes: Array) -> Examples:
    if len(batches) == 1:
        return batches[0]
    first, tables = batches[0], [examples.table for examples in batches]
    columns = [_joined_column([table.column(at) for table in tables]) for at in range(first.table.n_columns)]
    codes = np.concatenate([np.r_[class_positions(own.labels.classes, classes), -1][own.labels[:]] for own in batches])
    labels = Labels(codes + 1, np.arange(-1, len(classes), dtype=np.int32), classes)
    weights = None if first.weights is None else np.concatenate([np.asarray(own.weights) for own in batches])
    return Examples(Frame(columns, first.table.names, len(codes)), labels, weights)


def _joined_column(parts: Sequence[Any]) -> Column:
    if any(isinstance(part, Text) for part in parts):
        import polars as pl

        return Text(pl.concat([as_text(part).strings.alias("") for part in parts]))
    if not any(isinstance(part, Words) for part in parts):
        return np.concatenate(parts)
    words, code_of = [as_words(part) for part in parts], dict[Any, int]()
    recoded = [np.array([code_of.setdefault(value, len(code_of)) for value in own.values], np.int32) for own in words]
    codes = np.concatenate([new[own.codes] for new, own in zip(recoded, words, strict=True)])
    return Words(codes, list(code_of), any(own.declared for own in words))
