"""AutoBayes: choose on a sample, then count every row."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from priorly.engines.run import learn
from priorly.likelihoods.auto.design import Design
from priorly.likelihoods.auto.weighted import Weighted
from priorly.likelihoods.base import Family
from priorly.models.auto.reservoir import draw
from priorly.models.auto.scattered import draw_on_cluster
from priorly.models.parameters import check_choice, check_number
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Array
from priorly.runtime.threads import serial_blas
from priorly.summaries.tally import Tally
from priorly.tables.partitions import is_partitioned
from priorly.tables.schema import Schema
from priorly.tables.source import Kinds, Labelled, as_files


@dataclass(frozen=True)
class Auto(Recipe):
    name = "auto"
    title = "AutoBayes"
    is_mergeable = False

    dependence: bool = True
    random_state: int | None = 0
    priors: Any = None
    text: Any = None

    def __post_init__(self) -> None:
        check_choice("dependence", self.dependence, (False, True))
        check_number("random_state", self.random_state, whole=True, also=[None])
        if not all(isinstance(name, str | int) for name in self.kinds().text):
            raise ValueError(f"The 'text' parameter must be a column's name, or a list of them. Got {self.text!r}.")

    def kinds(self) -> Kinds:
        named = [] if self.text is None else self.text if isinstance(self.text, list) else [self.text]
        return Kinds(text=named, takes_text=True)

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return {Weighted.name: Weighted(np.arange(len(schema.names)))}

    def learn(self, data: Labelled, known: Tally | None, n_jobs: int | None) -> Tally:
        from priorly.models.auto.choice import choose  # only fitting waits for SciPy to load

        kinds, seed = self.kinds(), self.random_state
        drawn = draw_on_cluster(data, kinds, seed) if data.is_on_cluster or is_partitioned(data.X) else None
        drawn = drawn or data.read(kinds, None, lambda batches: draw(batches, kinds, seed, n_jobs))
        census = replace(drawn.census, plan=self.plan)
        if not census.sizes.weight.any():
            return census
        with serial_blas():
            design, is_counted = choose(drawn, self.dependence, np.random.default_rng(self.random_state), n_jobs)
        census = replace(census, summaries={Weighted.name: design}, is_from_files=as_files(data.X) is not None)
        if is_counted:
            return census
        counting = _Counting(chosen=(design, census.schema, census.classes))
        return replace(census, summaries=learn(data, counting, census, n_jobs).summaries)


@dataclass(frozen=True)
class _Counting(Auto):
    """The blueprint of the second pass."""

    chosen: tuple[Design, Schema, Array] | None = field(default=None, repr=False)

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return {Weighted.name: Weighted(np.arange(len(schema.names)), self.chosen)}
