"""Naive Bayes for mixed tables: a family for each column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.binned import Binned
from priorly.likelihoods.categorical import Categorical
from priorly.likelihoods.gaussian import Gaussian
from priorly.likelihoods.kernel import Kernel
from priorly.likelihoods.poisson import Poisson
from priorly.models.parameters import check_choice, check_number
from priorly.models.recipe import Recipe
from priorly.runtime.notes import unknown
from priorly.tables.schema import Position, Schema, find_columns
from priorly.tables.source import Kinds

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Gaussian, Categorical, Poisson, Binned, Kernel)}
MOST_BINS = 1000


@dataclass(frozen=True)
class Naive(Recipe):
    name = "naive"
    title = "NaiveBayes"
    shapes_summaries = ("families",)

    families: Any = None
    alpha: float = 1.0
    priors: Any = None
    unbiased: bool = False
    bins: int = 10

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha)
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
        if isinstance(self.families, str) and FAMILIES[self.families].takes_categories:
            return Kinds("category")
        chosen = self._chosen()
        categorical = [column for column, family in chosen.items() if FAMILIES[family].takes_categories]
        return Kinds(None, categorical, [column for column in chosen if column not in categorical])

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        if isinstance(self.families, list) and len(self.families) != len(schema.names):
            raise ValueError(f"There are {len(self.families)} families for {len(schema.names)} columns.")
        order, chosen = list(FAMILIES), self._chosen()
        choices = np.where(schema.is_category, order.index(Categorical.name), order.index(Gaussian.name))
        if isinstance(self.families, str):  # one name is for every column that can take it
            choices[schema.is_category == FAMILIES[self.families].takes_categories] = order.index(self.families)
        for column, family in zip(find_columns(chosen, schema.names), chosen.values(), strict=True):
            if schema.is_category[column] and not FAMILIES[family].takes_categories:
                raise ValueError(f"Column {schema.names[column]!r} holds categories, so it cannot be {family}.")
            choices[column] = order.index(family)
        used = np.flatnonzero(np.bincount(choices)).tolist()
        return {order[at]: self.configured(FAMILIES[order[at]], np.flatnonzero(choices == at)) for at in used}
