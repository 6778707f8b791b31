"""Naive Bayes for mixed tables."""

from typing import Any

from priorly.estimators.base import Generative, Updatable
from priorly.models.naive import Naive


class NaiveBayes(Updatable, Generative):
    """Naive Bayes for a table as it is: numbers, words and gaps, with no encoding, imputing or scaling.

    Args:
        families: The likelihood of each column, as in `{"visits": "poisson"}`: `gaussian` (the default for numbers),
            `categorical` (for words), `text` (for free text), `poisson`, `binned` or `kernel`. One name alone is for
            every column that can take it.
        alpha: Added to every count. 0 gives a textbook's numbers.
        max_correlation: Of two columns whose correlation within the classes is above this, keep the more useful.
        priors: By class name or by position. By default, each class's share of the rows.
        unbiased: Divide variances by n - 1, as R, SAS and SPSS do.
        bins: The most bins that a `binned` column is cut into.
        n_jobs: Threads. By default, every core that the process may use.

    Examples:
        >>> from priorly import NaiveBayes
        >>> table = {"sky": ["sun", "sun", "rain", "rain", "sun"], "play": ["yes", "yes", "no", "yes", "no"]}
        >>> model = NaiveBayes(alpha=0).fit(table, "play")
        >>> round(model.explain({"sky": "sun"}).posterior["yes"], 3)
        0.667
    """

    _recipe_type = Naive

    def __init__(
        self,
        families: Any = None,
        alpha: float = 1.0,
        max_correlation: float | None = None,
        *,
        priors: Any = None,
        unbiased: bool = False,
        bins: int = 10,
        n_jobs: int | None = None,
    ) -> None:
        self.families = families
        self.alpha = alpha
        self.max_correlation = max_correlation
        self.priors = priors
        self.unbiased = unbiased
        self.bins = bins
        self.n_jobs = n_jobs
