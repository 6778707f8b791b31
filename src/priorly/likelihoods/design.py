"""The columns of a covariance: each number, and an indicator for each level of a category but its first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.summaries.scatter import with_indicators
from priorly.tables.block import Block
from priorly.tables.schema import Schema
from priorly.tables.values import Name


@kernel()
def _add_to_owners(terms: Floats, owners: Ints, out: Floats) -> None:
    for row in range(terms.shape[0]):
        for k in range(terms.shape[2]):
            for at in range(len(owners)):
                out[row, np.uint64(owners[at]), k] += terms[row, at, k]


@dataclass(frozen=True)
class Design:
    """In the order of the table's columns."""

    schema: Schema
    columns: Ints
    slots: Ints  # where each stands in a scatter
    owners: Ints  # which of `columns` it comes from
    codes: Ints  # the level it indicates, or 0 for a number

    @classmethod
    def of(cls, schema: Schema, columns: Ints) -> "Design":
        is_category = schema.is_category[columns]
        n_numbers, offsets = int((~is_category).sum()), schema.offsets(columns[is_category])
        sizes = np.diff(offsets)
        owners = np.concatenate([np.flatnonzero(~is_category), np.repeat(np.flatnonzero(is_category), sizes)])
        codes = np.concatenate([np.zeros(n_numbers, int), np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)])
        slots = np.flatnonzero((codes > 1) | (np.arange(len(codes)) < n_numbers))
        slots = slots[np.argsort(owners[slots], kind="stable")]
        return cls(schema, columns, slots, owners[slots], codes[slots])

    def select(self, index: Ints) -> "Design":
        return Design(self.schema, self.columns, self.slots[index], self.owners[index], self.codes[index])

    @cached_property
    def names(self) -> list[Name]:
        names, levels = self.schema.names, self.schema.levels
        entries = zip(self.columns[self.owners].tolist(), self.codes.tolist(), strict=True)
        return [f"{names[column]}={levels[column][code - 1]}" if code else names[column] for column, code in entries]

    @cached_property
    def _kinds(self) -> tuple[Ints, Ints]:
        return self.schema.split(self.columns)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is just the columns, all of them numbers."""
        return len(self._kinds[0]) == len(self.slots) == len(self.columns)

    def read(self, block: Block) -> tuple[Floats, bool]:
        numbers, categories = self._kinds
        values, lacks_numbers = block.numbers(numbers)
        values, lacks_levels = with_indicators(block, values, categories)
        values = values if values.shape[1] == len(self.slots) else values.take(self.slots, axis=1)
        return values, lacks_numbers or lacks_levels

    def by_column(self, terms: Floats) -> Floats:
        """Add up rows x design x classes into rows x columns x classes."""
        if self.is_plain:
            return terms
        out = np.zeros((len(terms), len(self.columns), terms.shape[2]))
        _add_to_owners(np.ascontiguousarray(terms), self.owners, out)
        return out

    def columns_from(self, means: Floats, noise: Floats, random: np.random.Generator) -> list[Array]:
        """Sampled rows as numbers and codes. Normal noise cannot pick a level, so levels follow their shares."""
        columns: list[Array] = []
        for owner, column in enumerate(self.columns.tolist()):
            own = self.owners == owner
            if column not in self.schema.levels:
                columns.append((means[:, own] + noise[:, own])[:, 0])
            else:
                from_here_on = np.cumsum(means[:, own][:, ::-1], axis=1)
                later = (random.random((len(means), 1)) < from_here_on).sum(axis=1)
                columns.append(later + bool(self.schema.levels[column]))
        return columns
