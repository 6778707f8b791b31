"""Linear, quadratic and regularised discriminant analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from priorly.likelihoods.base import Family, Likelihood
from priorly.likelihoods.design import Design
from priorly.likelihoods.linear import Linear
from priorly.likelihoods.quadratic import Quadratic
from priorly.likelihoods.regularized import Regularized
from priorly.models.parameters import check_choice, check_number
from priorly.models.recipe import Recipe
from priorly.runtime.notes import counted
from priorly.summaries.tally import Tally
from priorly.tables.schema import Schema


@dataclass(frozen=True)
class DiscriminantRecipe(Recipe):
    family: ClassVar[type[Family]]

    shrinkage: float | str | None = None
    priors: Any = None
    unbiased: bool = False

    def __post_init__(self) -> None:
        check_number("shrinkage", self.shrinkage, 0, 1, also=["auto", None])
        check_choice("unbiased", self.unbiased, (False, True))

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return self.over_all_columns(self.family, schema)


@dataclass(frozen=True)
class DropIn(DiscriminantRecipe):
    """With the parameters that scikit-learn's two discriminants share."""

    solver: str = "svd"
    store_covariance: bool = False
    tol: float = 1e-4
    covariance_estimator: None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("solver", self.solver, ("svd", "lsqr", "eigen"))
        check_choice("store_covariance", self.store_covariance, (False, True))
        check_number("tol", self.tol)
        if self.covariance_estimator is not None:
            raise ValueError(
                "covariance_estimator is not supported: it needs the rows, and this model keeps only their summary. "
                "Use shrinkage='auto', or RegularizedDiscriminantAnalysis."
            )


@dataclass(frozen=True)
class LinearRecipe(DropIn):
    name = "lda"
    title = "LinearDiscriminantAnalysis"
    family = Linear

    n_components: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("n_components", self.n_components, 1, also=[None], whole=True)

    def estimate(self, tally: Tally, n_jobs: int | None) -> list[Likelihood]:
        if self.n_components:
            width = len(Design.of(tally.schema, self.plan(tally.schema)[Linear.name]).slots)
            if self.n_components > (most := min(width, len(tally.classes) - 1)):
                raise ValueError(
                    f"n_components cannot be larger than min(n_features, n_classes - 1). That is {most}, for "
                    f"{counted(width, 'variable')} and {counted(len(tally.classes), 'class', 'classes')}."
                )
        return super().estimate(tally, n_jobs)


@dataclass(frozen=True)
class QuadraticRecipe(DropIn):
    name = "qda"
    title = "QuadraticDiscriminantAnalysis"
    family = Quadratic

    reg_param: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("reg_param", self.reg_param, 0, 1)


@dataclass(frozen=True)
class RegularizedRecipe(DiscriminantRecipe):
    name = "rda"
    title = "RegularizedDiscriminantAnalysis"
    family = Regularized

    shrinkage: float | str | None = "auto"
    pooling: float | str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("pooling", self.pooling, 0, 1, also=["auto"])
