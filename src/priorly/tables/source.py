"""Whatever the user hands over, as a run of tables in memory."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from priorly.runtime.arrays import Flags, Floats, Rows
from priorly.tables.block import LabelledBlock
from priorly.tables.columns import Column, Text, Words, as_text
from priorly.tables.files import Batch, Files, Request
from priorly.tables.frame import Frame
from priorly.tables.hashing import KeyIndex
from priorly.tables.labels import UNLABELLED, Labels, read_weights
from priorly.tables.memory import as_table
from priorly.tables.partitions import computed, is_partitioned, side_by_side
from priorly.tables.prose import is_free_text
from priorly.tables.schema import Schema, find_columns
from priorly.tables.table import Table
from priorly.tables.values import Name

T = TypeVar("T")


def as_files(data: Any) -> Files | None:
    """The files that `data` names, if it does."""
    if isinstance(data, np.ndarray):
        return None
    if isinstance(data, str | PathLike):
        return Files([data])
    if isinstance(data, list | tuple) and data and all(isinstance(item, str | PathLike) for item in data):
        if isinstance(first := data[0], str) and " " in first and "." not in first[-9:-1] and not os.path.exists(first):  # noqa: PTH110
            raise ValueError("A list of strings is read as the paths of files. For texts, pass {'message': texts}.")
        return Files(data)
    return data if isinstance(data, Files) else None


@dataclass(frozen=True)
class Kinds:
    """Which columns are categories, where that is not left to their types."""

    default: str | None = None  # "number" or "category" for every column not named below; "text" for those of words
    categorical: Sequence[Name] = ()
    numeric: Sequence[Name] = ()
    text: Sequence[Name] = ()
    takes_text: bool = False  # or else free text is left out

    def texts(self, table: Table) -> tuple[int, ...]:
        """The positions of the columns of free text."""
        if self.default == "text":
            return tuple(at for at in range(table.n_columns) if isinstance(table.column(at), Words | Text))
        if not self.text and (self.default or not isinstance(table, Frame)):
            return ()
        names = table.names or range(table.n_columns)
        named, others = find_columns(self.text, names), {*find_columns([*self.categorical, *self.numeric], names)}
        return tuple(
            at for at in range(table.n_columns) if at in named or (at not in others and is_prose(table.column(at)))
        )

    def categories(self, table: Table, texts: Sequence[int] = ()) -> Flags:
        flags = np.full(table.n_columns, self.default == "category")
        names = table.names or range(table.n_columns)
        categorical, numeric = find_columns(self.categorical, names), find_columns(self.numeric, names)
        if not self.default:
            flags = table.holds_categories(skip={*categorical, *numeric, *texts})
        for position in (*categorical, *numeric):
            flags[position] = position in categorical
        return flags


def is_prose(column: Column) -> bool:
    if not isinstance(column, Words):
        return isinstance(column, Text)
    # Few columns pass this first test, which spares the others the real one and the wait for Polars.
    is_wordy = any(
        isinstance(value, str) and (value.count(" ") >= 4 or len(value.encode(errors="replace")) > len(value) + 8)
        for value in column.values
    )
    return is_wordy and not column.declared and is_free_text(as_text(column).strings)


@dataclass(frozen=True)
class Examples:
    """A table with its labels and weights."""

    table: Table
    labels: Labels
    weights: Floats | None

    def take(self, rows: Rows) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return Examples(self.table.take(rows), self.labels.take(rows), weights)

    def unlabelled(self) -> Flags | None:
        return self.labels[:] == UNLABELLED if self.labels.may_have_gaps else None

    def counted(self) -> Flags | None:
        """The rows with a label and some weight, or None for all."""
        counted = None if self.weights is None else self.weights > 0
        if (unlabelled := self.unlabelled()) is not None:
            counted = ~unlabelled if counted is None else counted & ~unlabelled
        return None if counted is None or counted.all() else counted

    def block(self, schema: Schema, index: KeyIndex | None, rows: slice) -> LabelledBlock:
        block = LabelledBlock(self.table, schema, index, rows)
        block.labels, block.n_classes = self.labels[rows], len(self.labels.classes)
        block.classes = self.labels.classes
        block.weights = np.ones(block.size) if self.weights is None else self.weights[rows]
        if self.labels.may_have_gaps:
            block.weights = np.where(block.labels == UNLABELLED, 0.0, block.weights)
            block.labels = np.maximum(block.labels, 0)
        return block


@dataclass(frozen=True)
class Labelled:
    """Rows to learn from or to test on. `y` and `weights` are values, or the names of columns of `X`."""

    X: Any
    y: Any
    weights: Any = None
    request: Request = field(default_factory=Request)  # a command's choices about a file's columns
    is_on_cluster: bool = False  # X is files, for Dask's workers to read

    @property
    def target(self) -> Name | None:
        name = self.y if _is_name(self.y) else getattr(self.y, "name", None)
        return name if isinstance(name, str | int) and name != "" else None

    @property
    def is_bare_array(self) -> bool:
        """Whether nothing here is a file or a frame, in which a missing label is an everyday thing."""
        if _is_name(self.y) or as_files(self.X):
            return False
        return hasattr(self.X, "chunks") if is_partitioned(self.X) else as_table(self.X).names is None

    def read(self, kinds: Kinds, schema: Schema | None, consume: Callable[[Iterator[Examples]], T]) -> T:
        """Hand the examples to `consume`, which may be called again if a file's late rows change a column's kind."""
        if self.y is None:
            raise ValueError(
                "Fitting requires y to be passed, but the target y is None. Give labels or a column's name."
            )
        files = as_files(self.X)
        if is_partitioned(self.X):
            parts = (computed(*part) for part in side_by_side(self.X, self.y, self.weights))
            return consume(_examples(as_table(X), y, weights) for X, y, weights in parts if X.shape[0])
        if files is None:
            return consume(iter([_examples(as_table(self.X), self.y, self.weights)]))
        request = replace(
            self.request,
            target=self.y if _is_name(self.y) else None,
            weight=self.weights if _is_name(self.weights) else None,
            schema=schema,
            default_kind=None if kinds.default == "text" else kinds.default,
            text=[*self.request.text, *kinds.text],
            takes_text=kinds.takes_text,
            categorical=[*self.request.categorical, *kinds.categorical],
            numeric=[*self.request.numeric, *kinds.numeric],
        )
        return files.read(request, lambda batches: consume(self._from_batches(batches)))

    def _from_batches(self, batches: Iterator[Batch]) -> Iterator[Examples]:
        given = [value if value is None or _is_name(value) else np.asarray(value) for value in (self.y, self.weights)]
        stop = 0
        for batch in batches:
            start, stop = stop, stop + batch.table.n_rows
            y, weights = (
                value[start:stop] if isinstance(value, np.ndarray) else own
                for value, own in zip(given, (batch.labels, batch.weights), strict=True)
            )
            yield _examples(batch.table, y, weights)
        if any(isinstance(value, np.ndarray) and len(value) != stop for value in given):
            raise ValueError(f"The files have {stop:,} rows, but there are more labels or weights than that.")


def _is_name(value: object) -> bool:
    return isinstance(value, str | Integral)


def _examples(table: Table, y: Any, weights: Any) -> Examples:
    named = {role: name for role, name in (("y", y), ("weights", weights)) if _is_name(name)}
    if table.names is None and not isinstance(weights, str):
        named.pop("weights", None)  # beside an array, a bare number is every row's weight
    if named:
        found = dict(zip(named, find_columns(named.values(), table.names or range(table.n_columns)), strict=True))
        y, weights = (
            table.column(found[role]) if role in found else given for role, given in (("y", y), ("weights", weights))
        )
        table = table.select([position for position in range(table.n_columns) if position not in found.values()])
    labels = Labels.read(y)
    if len(labels) != table.n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: {table.n_rows:,} rows but "
            f"{len(labels):,} labels."
        )
    return Examples(table, labels, None if weights is None else read_weights(weights, table.n_rows))
