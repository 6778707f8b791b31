"""Naive Bayes for mixed tables: a family for each column."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.binned import Binned
from priorly.likelihoods.categorical import Categorical
from priorly.likelihoods.gaussian import Gaussian
from priorly.likelihoods.kernel import Kernel
from priorly.likelihoods.poisson import Poisson
from priorly.likelihoods.redundancy import Redundancy
from priorly.likelihoods.text import BagOfWords
from priorly.models.parameters import check_choice, check_number
from priorly.models.recipe import Recipe
from priorly.runtime.notes import listed, unknown
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.schema import CATEGORY, KINDS, NUMBER, TEXT, Position, Schema, find_columns
from priorly.tables.source import Kinds

FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (Gaussian, Categorical, Poisson, Binned, Kernel, BagOfWords)
}
USUAL_FAMILIES = Gaussian.name, Categorical.name, BagOfWords.name  # for each of the KINDS
MOST_BINS = 1000
MOST_NOTES = 10


@dataclass(frozen=True)
class Naive(Recipe):
    name = "naive"
    title = "NaiveBayes"
    shapes_summaries = ("families", "max_correlation")

    families: Any = None
    alpha: float = 1.0
    max_correlation: float | None = None
    priors: Any = None
    unbiased: bool = False
    bins: int = 10

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha)
        check_number("max_correlation", self.max_correlation, 0, 1, also=[None])
        check_choice("unbiased", self.unbiased, (False, True))
        check_number("bins", self.bins, 2, MOST_BINS, whole=True)
        if not isinstance(self.families, dict | list | str | None):
            raise ValueError(
                f"families must map columns to families, as in {{'age': 'kernel'}}. Got {self.families!r}."
            )
        for family in [self.families] if isinstance(self.families, str) else self._chosen().values():
            if not isinstance(family, str) or family not in FAMILIES:
                raise unknown("family", family, FAMILIES)

    def _chosen(self) -> dict[Any, str]:
        """The families given column by column."""
        if isinstance(self.families, list):
            return {Position(at): family for at, family in enumerate(self.families)}
        return self.families if isinstance(self.families, dict) else {}

    def kinds(self) -> Kinds:
        if isinstance(self.families, str):
            return Kinds((None, "category", "text")[_kind_of(self.families)], takes_text=True)
        chosen = self._chosen().items()
        numeric, categorical, text = ([at for at, own in chosen if _kind_of(own) == kind] for kind in range(len(KINDS)))
        return Kinds(None, categorical, numeric, text, takes_text=True)

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        if isinstance(self.families, list) and len(self.families) != len(schema.names):
            raise ValueError(f"There are {len(self.families)} families for {len(schema.names)} columns.")
        order, chosen, usual = list(FAMILIES), self._chosen(), list(USUAL_FAMILIES)
        if isinstance(self.families, str):  # one name is for every column that can take it
            usual[_kind_of(self.families)] = self.families
        choices = np.array([order.index(family) for family in usual])[schema.kinds]
        for column, family in zip(find_columns(chosen, schema.names), chosen.values(), strict=True):
            if (kind := schema.kinds[column]) != _kind_of(family):
                raise ValueError(f"Column {schema.names[column]!r} is {KINDS[kind]}, so its family cannot be {family}.")
            choices[column] = order.index(family)
        used = np.flatnonzero(np.bincount(choices)).tolist()
        families = {order[at]: self.configured(FAMILIES[order[at]], np.flatnonzero(choices == at)) for at in used}
        if self.max_correlation is not None and len(schema.texts) < len(schema.names):
            families |= self.over_all_columns(Redundancy, schema)
        return families

    def completed(self, tally: Tally) -> Tally:
        """Without the less useful of each pair of columns that are too correlated."""
        if self.max_correlation is None or Redundancy.name not in tally.summaries:
            return tally
        plan, names = self.plan(tally.schema), tally.schema.names
        scatter = cast(Scatter, tally.summaries[Redundancy.name])
        repeats = Redundancy(plan.pop(Redundancy.name)).repeats(scatter, tally, self.max_correlation)
        kept = {name: np.setdiff1d(columns, list(repeats)).astype(np.int64) for name, columns in plan.items()}
        notes = [
            f"Left out {names[column]!r}: within the classes, its correlation with {names[other]!r} is {strength:.2f}."
            for column, (other, strength) in sorted(repeats.items())
        ]
        if len(notes) > MOST_NOTES:
            notes = [f"Left out {listed(names[column] for column in sorted(repeats))}: each repeats another column."]
        return replace(tally.narrowed({name: own for name, own in kept.items() if len(own)}), notes=notes)

    def families_in(self, tally: Tally) -> Mapping[str, Family]:
        if self.max_correlation is None:
            return self.families_of(tally.schema)
        return {name: self.configured(FAMILIES[name], own) for name, own in tally.plan(tally.schema).items()}


def _kind_of(family: str) -> int:
    return TEXT if FAMILIES[family].takes_text else CATEGORY if FAMILIES[family].takes_categories else NUMBER
