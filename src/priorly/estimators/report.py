"""The one-file report."""

import os
from typing import Any

from priorly.analysis.evaluation.figures import Question
from priorly.analysis.report import Report, report_on
from priorly.analysis.validation.splits import FOLDS, Validation
from priorly.estimators.base import Classifier, labelled
from priorly.estimators.diagnosis import recipe_of
from priorly.runtime.atomic import check_destination
from priorly.tables.source import as_files


def report(
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    *,
    model: Classifier | str | None = None,
    cv: Any = FOLDS,
    threshold: Any = None,
    costs: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    positive: Any = None,
    title: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Report:
    """Write one HTML file that says which model to use, how good it is, what drives it and what to distrust.

    Args:
        X: The table.
        y: Each row's class, or the name of the column that holds it.
        path: The file to write. It works offline, and holds no rows.
        model: The estimator to report on, or its name, such as `"lda"`. By default, the best Bayes classifier.
        cv: As in `evaluate`.
        threshold: Decides the confusion matrix, as in `predict`, and is where the slider starts.
        costs: The same, as `costs[actual][predicted]`.
        sample_weight: How many rows each row stands for, or the name of its column.
        groups: As in `cross_predict`.
        positive: The class that the slider and the summary are about, as in `evaluate`.
        title: The page's heading.
        random_state: Seeds the folds and the models.
        n_jobs: Threads. By default, every core that the process may use.

    Returns:
        What the page shows. It prints as the page's opening, and has the `comparison`, `evaluation` and `diagnosis`.
    """
    from priorly.render.report import write_report

    check_destination(path, files.resolved() if (files := as_files(X)) else ())
    recipe = None if model is None else recipe_of(model)
    validation, question = Validation(cv, random_state, groups), Question(threshold, costs, positive)
    found = report_on(labelled(X, y, sample_weight), recipe, validation, question, n_jobs)
    write_report(found, path, title)
    return found
