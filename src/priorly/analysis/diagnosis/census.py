"""The first read: how often each value of each column occurs in each class."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.binned import Binned
from priorly.likelihoods.categorical import Categorical
from priorly.models.fitting import fit
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.notes import counted, listed
from priorly.summaries.levels import LevelCounts
from priorly.summaries.tally import Tally
from priorly.summaries.values import ValueCounts
from priorly.tables.frame import WordAmongNumbers
from priorly.tables.schema import CATEGORY, NUMBER, Schema
from priorly.tables.source import Kinds, Labelled
from priorly.tables.values import Name, Value


@dataclass(frozen=True)
class Counting(Recipe):
    """Reads the columns as another recipe would, and only counts."""

    name = title = "diagnose"

    read_as: Kinds

    def kinds(self) -> Kinds:
        return self.read_as

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        families = Binned(np.flatnonzero(schema.kinds == NUMBER)), Categorical(np.flatnonzero(schema.kinds == CATEGORY))
        return {family.name: family for family in families if len(family.columns)}

    def families_in(self, tally: Tally) -> Mapping[str, Family]:
        return {}


@dataclass(frozen=True)
class ColumnCounts:
    position: int
    name: Name
    values: Floats | list[Value]  # the numbers, rising, or the levels
    counts: Floats  # values x classes
    gaps: Floats  # by class
    is_date: bool = False

    @property
    def is_category(self) -> bool:
        return isinstance(self.values, list)


@dataclass(frozen=True)
class Census:
    tally: Tally

    @classmethod
    def of(cls, data: Labelled, kinds: Kinds, n_jobs: int | None) -> "Census":
        try:
            tally = fit(Counting(kinds), data, n_jobs).tally
        except WordAmongNumbers as error:
            if kinds.default != "number":
                raise
            raise ValueError(f"{error} This model takes only numbers. For words, use auto, naive or lda.") from None
        classes = tally.classes[tally.sizes.weight > 0]
        if len(classes) < 2:
            raise ValueError(
                f"The target has only one class, {listed(classes.tolist())}, so there is nothing to tell apart."
            )
        return cls(tally.realign(classes))

    @property
    def schema(self) -> Schema:
        return self.tally.schema

    @cached_property
    def classes(self) -> list[Value]:
        return self.tally.classes.tolist()

    @cached_property
    def unit(self) -> float:
        """The weight that is worth one row in a test across classes: 1, or by Kish's rule if any is fractional."""
        sizes = self.tally.sizes
        return float(sizes.sums[1].sum() / sizes.weight.sum()) if sizes.is_fractional else 1.0

    @cached_property
    def columns(self) -> list[ColumnCounts]:
        """All but free text, in the table's order."""
        schema, summaries, weight = self.schema, self.tally.summaries, self.tally.sizes.weight
        found = []
        for at, column in enumerate(np.flatnonzero(schema.kinds == NUMBER).tolist()):
            numbers = cast(ValueCounts, summaries[Binned.name])
            gaps = weight - numbers.counts[at].sum(axis=0)
            gaps[gaps < 1e-10 * weight] = 0  # rounding error
            name, is_date = schema.names[column], schema.holds_dates(column)
            found.append(ColumnCounts(column, name, numbers.centres(at), numbers.counts[at], gaps, is_date))
        offsets: Ints = schema.offsets(schema.categories)
        for column, start, stop in zip(schema.categories.tolist(), offsets, offsets[1:], strict=False):
            counts = cast(LevelCounts, summaries[Categorical.name]).counts[:, start:stop].T
            found.append(ColumnCounts(column, schema.names[column], list(schema.levels[column]), counts[1:], counts[0]))
        return sorted(found, key=lambda own: own.position)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.tally.unlabelled:
            notes.append(f"Left out {counted(self.tally.unlabelled, 'row')} with no label.")
        if self.schema.texts:
            texts = listed(self.schema.names[column] for column in self.schema.texts)
            notes.append(f"Only importance covers free text: {texts}.")
        if self.tally.sizes.is_fractional:
            rows = self.tally.sizes.weight.sum() / self.unit
            notes.append(f"Some weights are fractional, so tests use Kish's effective sample size: {rows:,.1f} rows.")
        return notes
