"""Linear, quadratic and regularised discriminant analysis."""

from typing import Any

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from priorly.analysis.discriminant_scores import canonical, canonical_scores, coefficients, decisions
from priorly.estimators.base import Generative, Updatable
from priorly.models.discriminants import LinearRecipe, QuadraticRecipe, RegularizedRecipe
from priorly.runtime.arrays import Floats
from priorly.tables.values import Name


class Discriminant(Updatable, Generative):
    """A multivariate normal for each class. Its variables are the numbers, and indicators of the categories."""

    def decision_function(self, X: Any) -> Floats:
        """Each class's score, rows x classes. For two classes, the log-odds of the second."""
        return decisions(self._model, X, self.n_jobs)

    @property
    def variables_(self) -> list[Name]:
        """Each number, and each level of a category but its first, as in `"job=fixed"`."""
        return list(self._likelihood.whole_design.names)

    @property
    def priors_(self) -> Floats:
        """The prior that the model uses."""
        return self.class_prior_

    @property
    def means_(self) -> Floats:
        """Classes x variables."""
        return self._likelihood.all_means.copy()


class LinearDiscriminantAnalysis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Discriminant):
    """All classes share one covariance, so the boundaries between them are flat.

    Args:
        solver: Accepted, and changes no answer.
        shrinkage: From 0 to 1, towards the mean variance, as in scikit-learn. "auto" shrinks only the correlations,
            by the OAS rule.
        priors: By class name or by position. By default, each class's share of the rows.
        n_components: How many directions `transform` gives. By default, all.
        store_covariance: Accepted. `covariance_` is always there.
        tol: Accepted, and changes no answer: rank is judged in correlation scale.
        covariance_estimator: Must be None.
        unbiased: Divide by rows - classes, as R, SAS and SPSS do.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = LinearRecipe

    def __init__(
        self,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: Any = None,
        n_components: int | None = None,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: None = None,
        *,
        unbiased: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_components = n_components
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator
        self.unbiased = unbiased
        self.n_jobs = n_jobs

    def transform(self, X: Any) -> Floats:
        """Discriminant scores, rows x directions. A gap stands at its expected value."""
        return canonical_scores(self._model, X, self.n_components, self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return len(self.explained_variance_ratio_)

    @property
    def coef_(self) -> Floats:
        """The slopes of `decision_function`: classes x variables, or one row for two classes."""
        return coefficients(self._model)[0]

    @property
    def intercept_(self) -> Floats:
        """The intercepts of `decision_function`."""
        return coefficients(self._model)[1]

    @property
    def covariance_(self) -> Floats:
        """The pooled covariance."""
        return self._likelihood.covariance(0)

    @property
    def xbar_(self) -> Floats:
        """The mean of the class means, weighted by the prior."""
        return canonical(self._model).centre

    @property
    def scalings_(self) -> Floats:
        """Variables x directions."""
        return canonical(self._model).scalings

    @property
    def explained_variance_ratio_(self) -> Floats:
        """Each direction's share of the spread between the classes."""
        return canonical(self._model).shares[: self.n_components]


class OwnCovariances(Discriminant):
    """Each class has a covariance of its own."""

    @property
    def covariance_(self) -> list[Floats]:
        """Each class's covariance, as it is used."""
        return [self._likelihood.covariance(k) for k in range(len(self.classes_))]

    @property
    def scalings_(self) -> list[Floats]:
        """For each class, its variance along each of its principal axes."""
        return [self._likelihood.principal_axes(k)[0] for k in range(len(self.classes_))]

    @property
    def rotations_(self) -> list[Floats]:
        """For each class, its principal axes as columns."""
        return [self._likelihood.principal_axes(k)[1] for k in range(len(self.classes_))]


class QuadraticDiscriminantAnalysis(OwnCovariances):
    """Each class has its own covariance, so the boundaries between them are curved.

    Args:
        solver: Accepted, and changes no answer.
        shrinkage: From 0 to 1, towards the class's mean variance, as in scikit-learn. "auto" shrinks only the
            correlations, by the OAS rule.
        priors: By class name or by position. By default, each class's share of the rows.
        reg_param: From 0 to 1, towards the identity matrix, as in scikit-learn.
        store_covariance: Accepted. `covariance_` is always there.
        tol: Accepted, and changes no answer: rank is judged in correlation scale.
        covariance_estimator: Must be None.
        unbiased: Divide by each class's rows - 1, as R, SAS and SPSS do.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = QuadraticRecipe

    def __init__(
        self,
        *,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: Any = None,
        reg_param: float = 0.0,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: None = None,
        unbiased: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.shrinkage = shrinkage
        self.priors = priors
        self.reg_param = reg_param
        self.store_covariance = store_covariance
        self.tol = tol
        self.covariance_estimator = covariance_estimator
        self.unbiased = unbiased
        self.n_jobs = n_jobs


class RegularizedDiscriminantAnalysis(OwnCovariances):
    """Between the quadratic discriminant, the linear one and naive Bayes. Neither setting depends on units.

    Args:
        pooling: From each class's own covariance (0) to the pooled one (1), or "auto".
        shrinkage: From full correlations (0) to none (1), or "auto".
        priors: By class name or by position. By default, each class's share of the rows.
        unbiased: Use the divisors of R, SAS and SPSS.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = RegularizedRecipe

    def __init__(
        self,
        pooling: float | str = "auto",
        shrinkage: float | str = "auto",
        *,
        priors: Any = None,
        unbiased: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.priors = priors
        self.unbiased = unbiased
        self.n_jobs = n_jobs

    @property
    def pooling_(self) -> float:
        """The pooling in use."""
        return float(self._likelihood.pooling)

    @property
    def shrinkage_(self) -> float:
        """The shrinkage in use."""
        return float(self._likelihood.shrinkage)
