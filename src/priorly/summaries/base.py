"""The contract of a summary, and how one is carried over to other classes, columns and levels."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self, TypeVar

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.tables.schema import Schema


@dataclass(frozen=True)
class Layout:
    """The extent of a summary. It keeps its numbers first, then its categories, with one slot for each code."""

    n_classes: int
    n_numbers: int
    offsets: Ints

    @classmethod
    def of(cls, schema: Schema, columns: Ints, n_classes: int) -> "Layout":
        numbers, categories = schema.split(columns)
        return cls(n_classes, len(numbers), schema.offsets(categories))

    @property
    def n_categories(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_slots(self) -> int:
        return int(self.offsets[-1])


@dataclass(frozen=True)
class Alignment:
    """For each new class, number, category and code: where it stood before, or -1 if nowhere."""

    old: Layout
    classes: Ints
    numbers: Ints
    categories: Ints
    codes: list[Ints]

    @cached_property
    def slots(self) -> Ints:
        moved = [
            np.where(codes < 0, -1, self.old.offsets[category] + codes)
            for category, codes in zip(self.categories, self.codes, strict=True)
        ]
        return np.concatenate([np.empty(0, np.int64), *moved])


class Summary(ABC):
    """A frozen dataclass of weighted statistics. Its fields are what a model file stores."""

    kinds: ClassVar[dict[str, type["Summary"]]] = {}

    def __init_subclass__(cls) -> None:
        Summary.kinds[cls.__name__] = cls

    @abstractmethod
    def merge(self, other: Self) -> Self:
        """The summary of both sets of rows. The two have the same layout."""

    @abstractmethod
    def realign(self, alignment: Alignment) -> Self:
        """The same rows in another layout. A new column is all gaps."""

    @abstractmethod
    def known(self, layout: Layout) -> Floats:
        """The weight of the rows that have a value, in each column."""

    @abstractmethod
    def fits(self, layout: Layout) -> bool:
        """Whether this could be a summary with that layout. Kernels check no bounds, so loading a file asks."""


class Mergeable(Protocol):
    def merge(self, other: Self) -> Self: ...


M = TypeVar("M", bound=Mergeable)


def merge_all(items: Iterable[M]) -> M:
    """Merge in a balanced tree: few items are held at a time, and each row is copied only log n times."""
    stack: list[M] = []
    for count, item in enumerate(items, 1):
        for _ in range((count & -count).bit_length() - 1):
            item = stack.pop().merge(item)
        stack.append(item)
    while len(stack) > 1:
        stack[-2:] = [stack[-2].merge(stack[-1])]
    return stack[0]
