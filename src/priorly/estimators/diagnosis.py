"""`diagnose`: which columns matter, the discriminant tables, and whether the assumptions hold."""

from typing import Any

from priorly.analysis import diagnosis
from priorly.estimators.base import Classifier, by_name
from priorly.models.catalogue import DEFAULT
from priorly.models.parameters import as_plain, check_number
from priorly.models.recipe import Recipe
from priorly.tables.source import Labelled


def diagnose(
    X: Any,
    y: Any,
    model: Any = None,
    sample_weight: Any = None,
    *,
    enter: float = 0.05,
    remove: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> diagnosis.Diagnosis:
    """Examine a table before trusting a model of it. The rows are read twice, and need not fit in memory.

    Args:
        X: The table: an array, a data frame, or the path of one or more files.
        y: Each row's class, or the name of the column of `X` that holds it.
        model: The model whose use of the columns is their importance: a Priorly estimator, or a name such as "lda".
            Only its parameters are used, since it is fitted anew to hold rows out. By default, AutoBayes.
        sample_weight: How many rows each row stands for, or the name of the column that holds that.
        enter: The p-value at which stepwise selection takes a variable in.
        remove: The p-value above which it takes one out again: by default twice `enter`, and 1 for never.
        random_state: Seeds importance. Nothing else is random.
        n_jobs: Threads. By default, every core.

    Returns:
        A result with the parts `importance`, `assumptions`, `evidence` (information value and weight of evidence) and
        `discriminant` (the tables of SPSS and SAS). A statistic that does not exist on these rows says why.
    """
    seed = as_plain(random_state) or 0
    check_number("random_state", seed, whole=True)
    data = Labelled(X, y, sample_weight)
    return diagnosis.diagnose(data, recipe_of(model), seed, n_jobs, as_plain(enter), as_plain(remove))


def recipe_of(model: Any) -> Recipe:
    model = by_name(DEFAULT if model is None else model)
    if not isinstance(model, Classifier):
        raise ValueError(f"model must be a Priorly estimator or its name, such as 'lda', not {type(model).__name__}.")
    return model._recipe()
