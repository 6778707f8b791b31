"""The two models that count rows: those that match exactly, and those within a radius."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from priorly.likelihoods.base import Family
from priorly.likelihoods.joint import Joint
from priorly.likelihoods.neighbourhood import METRICS
from priorly.likelihoods.radius import KERNELS, Radius
from priorly.models.naive import MOST_BINS
from priorly.models.parameters import check_choice, check_number
from priorly.models.recipe import Recipe
from priorly.tables.schema import Schema


@dataclass(frozen=True)
class JointRecipe(Recipe):
    name = "joint"
    title = "JointBayes"

    alpha: float = 1.0
    priors: Any = None
    bins: int | None = None

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha)
        check_number("bins", self.bins, 2, MOST_BINS, also=[None], whole=True)

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return self.over_all_columns(Joint, schema)


@dataclass(frozen=True)
class RadiusRecipe(Recipe):
    name = "radius"
    title = "RadiusBayes"

    radius: float | str = "auto"
    metric: str = "standardized"
    kernel: str = "uniform"
    alpha: float = 1.0
    priors: Any = None

    def __post_init__(self) -> None:
        check_number("radius", self.radius, also=["auto"])
        check_choice("metric", self.metric, METRICS)
        check_choice("kernel", self.kernel, KERNELS)
        check_number("alpha", self.alpha)

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return self.over_all_columns(Radius, schema)
