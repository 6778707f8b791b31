"""The model that chooses and weights its own likelihoods."""

from typing import Any

from priorly.estimators.base import Classifier
from priorly.models.auto.recipe import Auto


class AutoBayes(Classifier):
    """A prior times a weighted product of likelihoods, for numbers, categories, gaps and free text. It needs no tuning.

    Each weight is fitted on held-out rows, so repeated or useless evidence counts for little and the probabilities
    are calibrated. A large table is read twice: for a sample that chooses the terms, and then to count every row.

    Args:
        dependence: Also model columns together. False gives a plain scorecard, with one term a column.
        random_state: The seed of the sample, its folds and the trees. None draws a new one.
        priors: By class name or by position. By default, each class's share of the rows.
        text: Columns to read as free text although their cells are short, such as titles. Sentences need no naming.
        n_jobs: Threads. By default, every core that the process may use. The model does not depend on it.

    Examples:
        >>> from priorly import AutoBayes
        >>> from sklearn.datasets import load_wine
        >>> X, y = load_wine(return_X_y=True)
        >>> AutoBayes().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
        True
    """

    _recipe_type = Auto

    def __init__(
        self,
        dependence: bool = True,
        random_state: int | None = 0,
        *,
        priors: Any = None,
        text: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.dependence = dependence
        self.random_state = random_state
        self.priors = priors
        self.text = text
        self.n_jobs = n_jobs
