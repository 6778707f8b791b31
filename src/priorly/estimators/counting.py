"""The two classifiers that count rows."""

from typing import Any

from priorly.estimators.base import Generative, Updatable
from priorly.models.counting import JointRecipe, RadiusRecipe


class JointBayes(Updatable, Generative):
    """The Bayes classifier read straight off a table: it counts the rows that match in every known column.

    It assumes no independence, so it needs many rows for each combination of values. Cells of one row reveal that row.

    Args:
        alpha: Imaginary rows in each cell, shared among the classes as naive Bayes would.
        priors: By class name or by position. By default, each class's share of the rows.
        bins: The most bins that a number is cut into. By default a number with up to 20 values is matched exactly,
            and any other is cut into 2 to 10 bins, as the rows afford.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = JointRecipe

    def __init__(
        self, alpha: float = 1.0, *, priors: Any = None, bins: int | None = None, n_jobs: int | None = None
    ) -> None:
        self.alpha = alpha
        self.priors = priors
        self.bins = bins
        self.n_jobs = n_jobs


class RadiusBayes(Updatable):
    """Prior, likelihood and evidence from the training rows within a radius, boundary included.

    The model and its file hold the training rows.

    Args:
        radius: A distance, or "auto" for the one of least leave-one-out log-loss.
        metric: `standardized`, `euclidean`, `manhattan` or `mahalanobis`. Different levels are one unit apart.
        kernel: `uniform` counts every row inside once. `triangular` and `epanechnikov` count far rows less.
        alpha: Imaginary rows in each neighbourhood, shared among the classes by their sizes.
        priors: By class name or by position. By default, each class's share of the rows.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = RadiusRecipe

    def __init__(
        self,
        radius: float | str = "auto",
        metric: str = "standardized",
        kernel: str = "uniform",
        alpha: float = 1.0,
        *,
        priors: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.radius = radius
        self.metric = metric
        self.kernel = kernel
        self.alpha = alpha
        self.priors = priors
        self.n_jobs = n_jobs

    @property
    def radius_(self) -> float:
        """The radius in use."""
        return self._likelihood.radius
