"""Class labels and row weights, checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Flags, Floats, Ints, Rows
from priorly.runtime.kernels import kernel
from priorly.runtime.notes import listed
from priorly.tables.columns import Column, Words, as_column, as_words
from priorly.tables.values import Value, written

MOST_CLASSES = 10_000
MOST_SPARSE_CLASSES = 1_000  # more whole numbers than this, most of them rare, are amounts and not classes
UNLABELLED = -1


@dataclass(frozen=True)
class Labels:
    """Row i is of class `classes[lookup[codes[i]]]`."""

    codes: Ints
    lookup: Ints  # UNLABELLED for a gap
    classes: Array

    @classmethod
    def read(cls, y: Any) -> "Labels":
        words = _as_labels(as_column(_one_dimensional(y, "y")))
        values = words.values
        if words.declared:  # a categorical type may list classes that no row has
            used = np.bincount(words.codes, minlength=len(values)).tolist()
            values = [value if count else None for value, count in zip(values, used, strict=True)]
        classes = as_classes(values, getattr(y, "dtype", None))
        if len(classes) > MOST_SPARSE_CLASSES and classes.dtype.kind in "iuf" and len(words) < 10 * len(classes):
            raise _continuous(f"{len(classes):,} different numbers in {len(words):,} rows")
        position = {label: at for at, label in enumerate(classes.tolist())}
        return cls(words.codes, np.array([position.get(value, UNLABELLED) for value in values], np.int32), classes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Ints:
        """The class positions of some rows."""
        return self.lookup.take(self.codes[rows])

    def take(self, rows: Rows) -> "Labels":
        return Labels(self.codes[rows], self.lookup, self.classes)

    @property
    def may_have_gaps(self) -> bool:
        return UNLABELLED in self.lookup.tolist()


@kernel()
def _mark(numbers: Ints, is_seen: Flags) -> None:
    """The last flag is for any number that has none of its own."""
    for number in numbers:
        is_seen[min(np.uint64(number), np.uint64(len(is_seen) - 1))] = True


def _as_labels(column: Column) -> Words:
    """Classes numbered from 0 are their own codes."""
    if isinstance(column, np.ndarray) and column.dtype == np.int64 and column.flags.c_contiguous and len(column):
        _mark(column, is_seen := np.zeros(MOST_SPARSE_CLASSES, bool))
        if not is_seen[-1]:
            seen = np.flatnonzero(is_seen)
            return Words(column, np.where(is_seen[: seen[-1] + 1], np.arange(seen[-1] + 1), seen[0]).tolist())
    return as_words(column)


def as_classes(values: Sequence[Value | None], dtype: object = None) -> Array:
    """The distinct labels, sorted, in the user's own NumPy type where there is one."""
    labels = {value for value in values if value is not None}
    words = [label for label in labels if isinstance(label, str)]
    if 0 < len(words) < len(labels):
        number = next(label for label in labels if not isinstance(label, str))
        raise ValueError(f"The labels mix strings and numbers, such as {min(words)!r} and {number!r}. Use one type.")
    for label in labels:
        if isinstance(label, float) and not label.is_integer():
            raise _continuous(f"values such as {label:g}")
    if len(labels) > MOST_CLASSES:
        raise ValueError(
            f"The target has {len(labels):,} different values, and the limit is {MOST_CLASSES:,} classes. "
            "Such a target is usually continuous or an identifier, not a class."
        )
    if isinstance(dtype, np.dtype) and dtype.kind in "biufU":
        return np.array(sorted(labels), dtype)
    return np.array(sorted(labels), object if words else None)


def _continuous(evidence: str) -> ValueError:
    return ValueError(
        f"Unknown label type: this target is continuous ({evidence}): a number to predict, not a class. "
        "Cut it into ranges first, or use a regression model."
    )


def class_positions(wanted: Array, among: Array) -> Ints:
    """Where each wanted class stands, or -1."""
    position = {label: at for at, label in enumerate(among.tolist())}
    return np.array([position.get(label, -1) for label in wanted.tolist()], np.int32)


def union_of_classes(first: Array, second: Array) -> Array:
    if first.tolist() == second.tolist() or not len(second):
        return first
    return as_classes([*first.tolist(), *second.tolist()], first.dtype if first.dtype == second.dtype else None)


def read_weights(weights: Any, n_rows: int) -> Floats:
    column = as_column(_one_dimensional(np.full(n_rows, weights) if np.isscalar(weights) else weights, "sample_weight"))
    if isinstance(column, Words):
        if words := [value for value in column.values if isinstance(value, str)]:
            raise ValueError(f"Weights must be numbers, not {listed(words, 3)}.")
        column = np.array(column.values, float)[column.codes]
    values = np.ascontiguousarray(column, np.float64)
    if len(values) != n_rows:
        raise ValueError(f"There are {len(values):,} weights for {n_rows:,} rows. Give one weight for each row.")
    if n_rows and not (values.min() >= 0 and values.max() < 1e100):
        value = values[~((values >= 0) & (values < 1e100))][0]
        fault = "missing" if np.isnan(value) else f"{'negative' if value < 0 else 'too large'} ({written(value)})"
        raise ValueError(f"A weight is {fault}. Weights count rows, so each must be a finite number, 0 or more.")
    return values


def _one_dimensional(values: Any, what: str) -> Any:
    if isinstance(values, Words):
        return values
    if isinstance(values, list | tuple):
        if not values or np.ndim(values[0]) == 0:
            return values
        values = np.array(values, object)
    elif not hasattr(values, "shape") and not hasattr(values, "__arrow_c_stream__"):
        values = np.asarray(values)
    shape: Any = getattr(values, "shape", (0,))
    if len(shape) == 2 and shape[1] == 1:
        return np.asarray(values)[:, 0]
    if len(shape) != 1:
        raise ValueError(f"{what} should be a 1d array, one value for each row, but it has shape {shape}.")
    return values
