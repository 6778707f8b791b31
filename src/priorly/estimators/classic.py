"""The five naive Bayes models that stand in for scikit-learn's."""

from typing import Any

import numpy as np

from priorly.estimators.base import Generative, Updatable
from priorly.models.classic import (
    BernoulliRecipe,
    CategoricalRecipe,
    ComplementRecipe,
    GaussianRecipe,
    MultinomialRecipe,
)
from priorly.runtime.arrays import Array, Floats, log


class GaussianNB(Updatable, Generative):
    """A bell curve for each column and class.

    Args:
        priors: By class name or by position. By default, each class's share of the rows.
        var_smoothing: A number adds that share of the largest column's variance to every variance, as in
            scikit-learn. None leaves variances exact, and only a class with no spread borrows from the others.
        unbiased: Divide variances by n - 1, as R, SAS and SPSS do.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = GaussianRecipe

    def __init__(
        self,
        *,
        priors: Any = None,
        var_smoothing: float | None = None,
        unbiased: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.unbiased = unbiased
        self.n_jobs = n_jobs

    @property
    def theta_(self) -> Floats:
        """Means, classes x columns."""
        return self._likelihood.mean.copy()

    @property
    def var_(self) -> Floats:
        """Variances, classes x columns."""
        return self._likelihood.variance.copy()

    @property
    def epsilon_(self) -> float:
        """What `var_smoothing` added to each variance."""
        return float(self._likelihood.added)


class Smoothed(Updatable):
    """Counts, smoothed by `alpha`."""

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the measurements that scikit-learn's checks use
        tags.input_tags.positive_only = self._recipe_type in (MultinomialRecipe, ComplementRecipe)
        return tags

    @property
    def class_log_prior_(self) -> Floats:
        """The logarithm of the prior."""
        return log(self._model.prior)


class Counting(Smoothed):
    """Smoothed totals of each column."""

    @property
    def feature_count_(self) -> Floats:
        """Each column's weighted total, classes x columns."""
        return self._likelihood.totals.sums.copy()

    @property
    def feature_log_prob_(self) -> Floats:
        """What one count of each column adds to each class's score, classes x columns."""
        return self._likelihood.at_one.copy()


class MultinomialNB(Counting, Generative):
    """Counts, such as those of words: each class rolls a die whose faces are the columns.

    Args:
        alpha: Added to every total: a number, or one for each column. 0 is safe.
        force_alpha: False raises an `alpha` below 1e-10 to that.
        fit_prior: False makes all classes equally likely beforehand.
        class_prior: By class name or by position.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = MultinomialRecipe


class ComplementNB(Counting):
    """Counts, with each class judged by how unlike all the other classes a row is. Suits classes of unequal size.

    Args:
        alpha: Added to every total: a number, or one for each column.
        force_alpha: False raises an `alpha` below 1e-10 to that.
        fit_prior: Has no effect: the method learns no prior.
        class_prior: By class name or by position. If given, it is used.
        norm: Scale each class's weights to sum to 1.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = ComplementRecipe

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        norm: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior, n_jobs=n_jobs
        )
        self.norm = norm

    @property
    def class_log_prior_(self) -> Floats:
        """The logarithm of the given prior, or else of each class's share of the rows, which scoring does not use."""
        is_learned = self.class_prior is None and self.fit_prior
        return log(self._model.tally.sizes.shares if is_learned else self._model.prior)

    @property
    def feature_all_(self) -> Floats:
        """Each column's weighted total over all classes."""
        return self._likelihood.totals.sums.sum(axis=0)


class BernoulliNB(Counting, Generative):
    """Flags: a coin for each column and class. A 0 is evidence too.

    Args:
        alpha: Added to the count of ones and to the count of zeros: a number, or one for each column.
        force_alpha: False raises an `alpha` below 1e-10 to that.
        binarize: A value above this counts as 1. With None, every value must be 0 or 1.
        fit_prior: False makes all classes equally likely beforehand.
        class_prior: By class name or by position.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = BernoulliRecipe

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior, n_jobs=n_jobs
        )
        self.binarize = binarize


class CategoricalNB(Smoothed, Generative):
    """Every column is a category. Its levels are the values that occur, whether codes or words.

    Args:
        alpha: Added to every count. 0 is safe.
        force_alpha: False raises an `alpha` below 1e-10 to that.
        fit_prior: False makes all classes equally likely beforehand.
        class_prior: By class name or by position.
        min_categories: The least number of levels, for all columns or for each. A column of codes gains the lowest
            codes that it lacks.
        n_jobs: Threads. By default, every core that the process may use.
    """

    _recipe_type = CategoricalRecipe

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        min_categories: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            alpha=alpha, force_alpha=force_alpha, fit_prior=fit_prior, class_prior=class_prior, n_jobs=n_jobs
        )
        self.min_categories = min_categories

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags

    def _by_column(self, slots: Floats) -> list[Floats]:
        return [own[:, 1:].copy() for own in np.split(slots, self._likelihood.offsets[1:-1], axis=1)]

    @property
    def categories_(self) -> list[list[Any]]:
        """For each column, its levels."""
        return [list(levels) for levels in self._model.schema.levels.values()]

    @property
    def n_categories_(self) -> Array:
        """For each column, how many levels it has."""
        return self._likelihood.n_levels.copy()

    @property
    def category_count_(self) -> list[Floats]:
        """For each column, its counts as classes x levels."""
        return self._by_column(self._likelihood.counts)

    @property
    def feature_log_prob_(self) -> list[Floats]:
        """For each column, its log-likelihoods as classes x levels."""
        return self._by_column(log(self._likelihood.chances))
