"""A recipe: a model's parameters, and the families that they call for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from priorly.engines.run import learn
from priorly.likelihoods.base import Family, Likelihood
from priorly.models.parameters import as_plain
from priorly.models.priors import read_priors
from priorly.runtime.arrays import Floats, Ints
from priorly.summaries.tally import Tally
from priorly.tables.schema import TEXT, Schema
from priorly.tables.source import Kinds, Labelled

F = TypeVar("F", bound=Family)


@dataclass(frozen=True)
class Recipe(ABC):
    """Its fields are the parameters of the estimator of the same `title`. `__post_init__` checks them."""

    name: ClassVar[str]  # on the command line and in the model file
    title: ClassVar[str]
    default_kind: ClassVar[str | None] = None
    is_mergeable: ClassVar[bool] = True  # its tally of some rows does not depend on any others
    shapes_summaries: ClassVar[tuple[str, ...]] = ()  # parameters that cannot change once rows are summarised

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        return cls(**{name: as_plain(value) for name, value in parameters.items()})

    @classmethod
    def parameter_names(cls) -> tuple[str, ...]:
        return cls.__match_args__

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameter_names()}

    def kinds(self) -> Kinds:
        return Kinds(self.default_kind)

    @abstractmethod
    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        """What to summarise, by the name that its summary has in a tally."""

    def plan(self, schema: Schema) -> dict[str, Ints]:
        return {name: family.columns for name, family in self.families_of(schema).items()}

    def configured(self, family: type[F], columns: Ints, **settings: Any) -> F:
        """A family with the settings that this recipe has parameters for."""
        shared = {name: getattr(self, name) for name in family.__match_args__ if name in self.parameter_names()}
        return family(columns, **shared | settings)

    def over_all_columns(self, family: type[Family], schema: Schema, **settings: Any) -> dict[str, Family]:
        """But for free text."""
        if len(schema.texts) == len(schema.names):
            raise ValueError(f"{self.title} cannot use free text, and there is no other column. Use auto or naive.")
        columns = np.flatnonzero(schema.kinds != TEXT) if schema.texts else np.arange(len(schema.names))
        return {family.name: self.configured(family, columns, **settings)}

    def learn(self, data: Labelled, known: Tally | None, n_jobs: int | None) -> Tally:
        """The tally of the data, with its columns matched to those of `known`."""
        return learn(data, self, known, n_jobs)

    def completed(self, tally: Tally) -> Tally:
        """The tally to estimate from, with the levels that the parameters declare and the columns that they keep."""
        return tally

    def families_in(self, tally: Tally) -> Mapping[str, Family]:
        """The families to estimate from a completed tally."""
        return self.families_of(tally.schema)

    def estimate(self, tally: Tally, n_jobs: int | None) -> list[Likelihood]:
        likelihoods = []
        for name, family in self.families_in(tally).items():
            if hasattr(family, "n_jobs"):
                family = replace(family, n_jobs=n_jobs)  # type: ignore[call-arg]
            likelihoods.append(family.estimate(tally.summaries[name], tally))
            likelihoods[-1].family_name = family.name
        return likelihoods

    def remarks(self) -> list[str]:
        """Notes on the parameters themselves."""
        return []

    def given_priors(self) -> Any:
        return getattr(self, "priors", None)

    def prior(self, tally: Tally) -> Floats:
        given = self.given_priors()
        return tally.sizes.shares if given is None else read_priors(given, tally.classes.tolist(), tally.sizes.shares)

    def prior_scale(self, prior: Floats) -> float:
        """What the prior is multiplied by in a joint probability."""
        return 1.0
