"""What a model expects of a table: its columns, and the levels of those that are categories."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from priorly.runtime.arrays import Flags, Ints
from priorly.runtime.notes import listed, unknown
from priorly.tables.table import Habits, Table
from priorly.tables.values import Name, Value, positions

KINDS = "a number", "a category", "free text"
NUMBER, CATEGORY, TEXT = range(3)


@dataclass(frozen=True)
class Schema:
    """In a block, level i of a category has the code i + 1; 0 is a gap or a level that is not listed."""

    names: Sequence[Name]  # a range, where columns are known by position alone
    levels: dict[int, list[Value]]  # by position, in rising order, for the categories
    texts: tuple[int, ...] = ()  # the positions of free text, which summaries lay out among the numbers
    habits: Habits = Table.habits
    indexes: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)  # see `levels.level_index`

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, (self.names, self.levels, self.texts, self.habits)  # without what is cached

    @property
    def is_named(self) -> bool:
        return not isinstance(self.names, range)

    @cached_property
    def is_category(self) -> Flags:
        flags = np.zeros(len(self.names), bool)
        flags[list(self.levels)] = True
        return flags

    @cached_property
    def kinds(self) -> Ints:
        """Each column's position in KINDS."""
        kinds = self.is_category.astype(np.int64)
        kinds[list(self.texts)] = TEXT
        return kinds

    @cached_property
    def categories(self) -> Ints:
        return np.flatnonzero(self.is_category)

    @cached_property
    def _slots(self) -> Ints:
        slots = np.zeros(len(self.names), np.int64)
        slots[self.categories] = [len(self.levels[column]) + 1 for column in self.categories.tolist()]
        return slots

    def holds_dates(self, column: int) -> bool:
        return self.names[column] in self.habits.dates

    def split(self, columns: Ints) -> tuple[Ints, Ints]:
        """The numbers and the categories among these columns."""
        flags = self.is_category[columns]
        return columns[~flags], columns[flags]

    def offsets(self, categories: Ints) -> Ints:
        """Lay the codes of several categories end to end, as slots: where each column starts, and then the total."""
        offsets = np.zeros(len(categories) + 1, np.int64)
        self._slots[categories].cumsum(out=offsets[1:])
        return offsets

    def select(self, columns: Ints) -> "Schema":
        kept = columns.tolist()
        levels = {new: self.levels[old] for new, old in enumerate(kept) if old in self.levels}
        texts = tuple(new for new, old in enumerate(kept) if old in self.texts)
        return Schema([self.names[column] for column in kept], levels, texts, self.habits)

    def conform(self, table: Table, model: str = "this model") -> Table:
        """The table's columns in this schema's order: by name if both sides have names, or else by position."""
        if table.names is None or not self.is_named:
            if table.n_columns != len(self.names):
                raise ValueError(
                    f"X has {table.n_columns} features, but {model} is expecting {len(self.names)} features as input."
                    + " For one row of a frame, pass frame.iloc[[row]]." * (table.n_columns == 1 < table.n_rows)
                )
            return table
        if table.names == self.names:
            return table
        found = positions(self.names, table.names)
        if -1 in found:
            raise missing_columns([name for name, at in zip(self.names, found, strict=True) if at < 0], table.names)
        return table.select(found)


def missing_columns(missing: Sequence[Name], present: Sequence[Name]) -> ValueError:
    return ValueError(
        f"The model needs {'a column' if len(missing) == 1 else 'the columns'} {listed(missing)}, but the table has "
        f"{listed(present, 20)}. If the values are unknown, add an empty column."
    )


class Position(int):
    """A column given by its place, whatever the columns are called."""


def find_columns(wanted: Iterable[object], names: Sequence[Name]) -> list[int]:
    """The positions of columns that a user named."""
    asked = list(wanted)
    found = positions(asked, names) if asked else []
    by_place = bool(asked) and all(isinstance(name, str) for name in names)  # then a number can only mean a place
    for at, name in enumerate(asked):
        if isinstance(name, Position) or (by_place and type(name) is int and found[at] < 0):
            assert isinstance(name, int)
            found[at] = name if 0 <= name < len(names) else -1
    if -1 in found:
        raise unknown("column", asked[found.index(-1)], names)
    return found
