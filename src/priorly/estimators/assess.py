"""Judging models on data: `cross_predict`, `evaluate` and `compare`."""

from collections.abc import Mapping
from typing import Any

from sklearn.exceptions import NotFittedError

from priorly.analysis.comparison import contest
from priorly.analysis.comparison.result import Comparison
from priorly.analysis.evaluation import trials
from priorly.analysis.evaluation.figures import Question
from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.validation import held_out
from priorly.analysis.validation.rivals import Foreign, require_probabilities
from priorly.analysis.validation.splits import FOLDS, Validation
from priorly.estimators.base import Classifier, by_name, labelled
from priorly.runtime.arrays import Floats
from priorly.tables.source import Labelled


def cross_predict(
    model: Any,
    X: Any,
    y: Any,
    cv: Any = FOLDS,
    groups: Any = None,
    sample_weight: Any = None,
    *,
    random_state: int | None = 0,
) -> Floats:
    """Each row's probabilities from a model that never saw it: rows x classes, with the classes sorted.

    Args:
        model: A classifier, which is left as it is, or a name such as `"lda"`. Only its parameters are used.
        X: The table.
        y: Each row's class, or the name of the column that holds it.
        cv: A number of shuffled, stratified folds; `"loo"` for leave-one-out, which holds the priors, bins, scales and
            tuned values fixed; or a scikit-learn splitter that tests every row once.
        groups: Each row's group, or the name of its column. A group's rows stay in one fold.
        sample_weight: How many rows each row stands for, or the name of its column.
        random_state: Seeds the folds.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> from priorly import LinearDiscriminantAnalysis, cross_predict
        >>> X, y = load_iris(return_X_y=True)
        >>> int((cross_predict(LinearDiscriminantAnalysis(), X, y).argmax(axis=1) != y).sum())
        3
    """
    model, data, validation = by_name(model), labelled(X, y, sample_weight), Validation(cv, random_state, groups)
    return held_out.cross_predict(_learner(model), data, validation, _threads(model))


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    cv: Any = None,
    threshold: Any = None,
    costs: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    priors: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
) -> Evaluation:
    """How often a model is wrong, how good its probabilities are, and what each cut-off would deliver.

    Args:
        model: A fitted classifier; or with `cv`, any classifier, which is left as it is, or a name such as `"lda"`.
        X: The table.
        y: Each row's class, or the name of the column that holds it.
        cv: As in `cross_predict`, but any splitter will do. Without it, the fitted model is scored on the rows.
        threshold: Decides the confusion matrix, as in `predict`.
        costs: The same, as `costs[actual][predicted]`. They also give each cut-off its cost.
        sample_weight: How many rows each row stands for, or the name of its column.
        groups: As in `cross_predict`.
        priors: For a fitted model, as in `predict_proba`.
        positive: The class whose deciles and cut-offs to show. By default the one with a threshold, or the rarest (of
            several, the rarest that has 10 rows).
        random_state: Seeds the folds.
    """
    data = Labelled(X, y, sample_weight) if cv is None else labelled(X, y, sample_weight)
    model, question = by_name(model), Question(threshold, costs, positive)
    require_probabilities(model)
    if priors is not None and (cv is not None or not isinstance(model, Classifier)):
        raise ValueError("priors are for a fitted Priorly model. With cv, give them to the model itself.")
    if cv is not None:
        validation = Validation(cv, random_state, groups)
        return trials.cross_evaluate(_learner(model), data, validation, question, _threads(model))
    if groups is not None:
        raise ValueError("groups keep rows together in folds, so they need cv, as in cv=5.")
    if not hasattr(model, "classes_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Fit it first, or pass cv=10.")
    if isinstance(model, Classifier):
        return trials.evaluate(model._model, data, question, priors, model.n_jobs)
    return trials.evaluate_foreign(model, data, question)


def compare(
    X: Any,
    y: Any,
    *,
    models: Any = None,
    against: Any = (),
    cv: Any = FOLDS,
    threshold: Any = None,
    costs: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    positive: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Every model that suits the table, and logistic regression, on the same folds and ranked by log-loss.

    Args:
        X: The table.
        y: Each row's class, or the name of the column that holds it.
        models: The models to run in place of the usual ones, given as `against` is.
        against: More models: a list, or a mapping from the names to show. Each is any scikit-learn classifier, or a
            name: `"forest"`, `"boosting"`, `"logistic"`, or one of Priorly's, such as `"lda"`.
        cv: As in `evaluate`.
        threshold: Decides the confusion matrices, as in `predict`.
        costs: The same, as `costs[actual][predicted]`.
        sample_weight: How many rows each row stands for, or the name of its column.
        groups: As in `cross_predict`.
        positive: As in `evaluate`.
        random_state: Seeds the folds and the models given by name.
        n_jobs: Threads. By default, every core that the process may use.
    """
    data, validation = labelled(X, y, sample_weight), Validation(cv, random_state, groups)
    chosen = None if models is None else _learners(models)
    return contest.compare(data, validation, Question(threshold, costs, positive), chosen, _learners(against), n_jobs)


def _learner(model: Any) -> held_out.Learner:
    return model._recipe() if isinstance(model, Classifier) else Foreign(type(model).__name__, model)


def _learners(models: Any) -> contest.Models:
    if isinstance(models, Mapping):
        return {name: model if isinstance(model, str) else _learner(model) for name, model in models.items()}
    if isinstance(models, str):
        return [name.strip() for name in models.split(",")]
    listed = [] if models is None else models if isinstance(models, list | tuple) else [models]
    return [model if isinstance(model, str) else _learner(model) for model in listed]


def _threads(model: Any) -> int | None:
    return model.n_jobs if isinstance(model, Classifier) else None
