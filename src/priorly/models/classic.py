"""The five naive Bayes models that take one kind of column, with scikit-learn's parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any, ClassVar

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.bernoulli import Bernoulli
from priorly.likelihoods.categorical import Categorical
from priorly.likelihoods.gaussian import Gaussian
from priorly.likelihoods.multinomial import Complement, Multinomial
from priorly.models.parameters import check_choice, check_number
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Floats
from priorly.summaries.tally import Tally
from priorly.tables.levels import MOST_LEVELS
from priorly.tables.schema import Schema
from priorly.tables.values import sorted_values

LEAST_ALPHA = 1e-10


@dataclass(frozen=True)
class GaussianRecipe(Recipe):
    name = "gaussian"
    title = "GaussianNB"
    default_kind = "number"

    priors: Any = None
    var_smoothing: float | None = None
    unbiased: bool = False

    def __post_init__(self) -> None:
        check_number("var_smoothing", self.var_smoothing, also=[None])
        check_choice("unbiased", self.unbiased, (False, True))

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return self.over_all_columns(Gaussian, schema)


@dataclass(frozen=True)
class Smoothed(Recipe):
    """Counts, smoothed by `alpha`."""

    default_kind = "number"
    family: ClassVar[type[Family]]

    alpha: float | list[float] = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: Any = None

    def __post_init__(self) -> None:
        check_choice("force_alpha", self.force_alpha, (False, True))
        check_choice("fit_prior", self.fit_prior, (False, True))
        if not isinstance(self.alpha, list):
            check_number("alpha", self.alpha)
        elif not all(type(value) in (int, float) and 0 <= value < math.inf for value in self.alpha):
            raise ValueError("All values in alpha must be greater than 0. (A value of exactly 0 is allowed too.)")

    def remarks(self) -> list[str]:
        if self.force_alpha or np.min(self.alpha) >= LEAST_ALPHA:
            return []
        return [
            f"alpha too small will result in numeric errors, setting alpha = {LEAST_ALPHA:.1e}. "
            "Use force_alpha=True to keep it: the logarithms here are safe at 0."
        ]

    def smoothing(self, n_columns: int) -> float | Floats:
        least = 0.0 if self.force_alpha else LEAST_ALPHA
        if not isinstance(self.alpha, list):
            return max(float(self.alpha), least)
        if len(self.alpha) != n_columns:
            raise ValueError(
                f"When alpha is an array, it should contains `n_features`. Got {len(self.alpha)} elements instead of "
                f"{n_columns}."
            )
        return np.maximum(self.alpha, least)

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return self.over_all_columns(self.family, schema, alpha=self.smoothing(len(schema.names)))

    def given_priors(self) -> Any:
        return self.class_prior

    def learns_prior(self) -> bool:
        return self.fit_prior

    def prior(self, tally: Tally) -> Floats:
        if self.class_prior is not None or self.learns_prior():
            return super().prior(tally)
        return (tally.sizes.weight > 0) / np.count_nonzero(tally.sizes.weight)


@dataclass(frozen=True)
class MultinomialRecipe(Smoothed):
    name = "multinomial"
    title = "MultinomialNB"
    family = Multinomial


@dataclass(frozen=True)
class ComplementRecipe(Smoothed):
    """The method has no prior: its weights already allow for the sizes of the classes. A given one is used."""

    name = "complement"
    title = "ComplementNB"
    family = Complement

    norm: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("norm", self.norm, (False, True))

    def learns_prior(self) -> bool:
        return False

    def prior_scale(self, prior: Floats) -> float:
        return 1.0 if self.class_prior is not None else 1 / prior.max()


@dataclass(frozen=True)
class BernoulliRecipe(Smoothed):
    name = "bernoulli"
    title = "BernoulliNB"
    family = Bernoulli
    shapes_summaries = ("binarize",)

    binarize: float | None = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("binarize", self.binarize, -math.inf, also=[None])


@dataclass(frozen=True)
class CategoricalRecipe(Smoothed):
    name = "categorical"
    title = "CategoricalNB"
    family = Categorical
    default_kind = "category"

    min_categories: int | list[int] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("alpha", self.alpha)
        for least in self.min_categories if isinstance(self.min_categories, list) else [self.min_categories]:
            if isinstance(least, list):
                raise ValueError("'min_categories' should have shape (columns,): one whole number for each column.")
            check_number("min_categories", least, 1, MOST_LEVELS, also=[None], whole=True)

    def completed(self, tally: Tally) -> Tally:
        """A column of codes with too few levels gains the lowest codes that it lacks."""
        if self.min_categories is None:
            return tally
        width, levels = len(tally.schema.names), dict(tally.schema.levels)
        if isinstance(self.min_categories, list) and len(self.min_categories) != width:
            raise ValueError(f"'min_categories' should have shape ({width},): one whole number for each column.")
        for column, least in enumerate(np.broadcast_to(self.min_categories, width).tolist()):
            seen = set(levels[column])
            if not any(isinstance(level, str | bool) for level in seen):
                unseen = islice((code for code in count() if code not in seen), max(least - len(seen), 0))
                levels[column] = sorted_values([*seen, *unseen])
        return tally.realign(tally.classes, replace(tally.schema, levels=levels, indexes={}))
