"""Evaluating a fitted model on a table, or a way of fitting by cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from priorly.analysis.evaluation.figures import GIVEN, HELD_OUT, TRAINING, Question, Trial, evaluation_of
from priorly.analysis.evaluation.outcomes import Scored
from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.validation import rivals
from priorly.analysis.validation.held_out import Learner, held_out, scored
from priorly.analysis.validation.rows import Batches, Survey
from priorly.analysis.validation.splits import Folds, Validation
from priorly.models.model import Model
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Array, Floats
from priorly.runtime.notes import counted, listed, note
from priorly.tables.source import Examples, Kinds, Labelled

ON_GIVEN_ROWS = "Scored as given: the figures are fair only if the model never saw these rows."
AS_IN_TRAINING = "Each class has exactly as many rows as in training, so check that these are other rows."
ON_TRAINING_ROWS = (
    "These are the rows that the model was trained on, so the figures flatter it. For fair ones, cross-validate "
    "(cv=10, or --cv 10)."
)


def evaluate(
    model: Model, data: Labelled, question: Question, priors: Any = None, n_jobs: int | None = None
) -> Evaluation:
    """A fitted model on a table, read once; or twice, if its classes are as large as those that the model learned."""
    question.rule(model.labels)
    trial = Trial(model.recipe.title, data.target or model.target, model.labels, GIVEN, ON_GIVEN_ROWS)

    def judge(batches: Batches) -> Evaluation:
        parts = _scored_batches(batches, model.classes, lambda own: model.log_probabilities(own.table, priors, n_jobs))
        return evaluation_of(parts, trial, question)

    result = data.read(model.recipe.kinds(), model.schema, judge)
    sizes = np.array([own.rows for own in result.by_class.values()])
    if not np.allclose(sizes, model.tally.sizes.weight, 1e-9, 0):
        return result
    if _was_trained_on(model, data, n_jobs):
        return replace(result, basis=TRAINING, method=ON_TRAINING_ROWS)
    # What a model chose from its rows may depend on their order, so other summaries prove nothing.
    return result if model.recipe.is_mergeable else replace(result, method=f"{ON_GIVEN_ROWS} {AS_IN_TRAINING}")


def evaluate_foreign(fitted: Any, data: Labelled, question: Question) -> Evaluation:
    """A fitted scikit-learn classifier on a table in memory."""
    survey, classes = Survey.of(data, Kinds(), must_hold=True), np.asarray(fitted.classes_)
    if (X := rivals.as_given(survey)) is None or survey.whole is None:
        raise ValueError(f"{type(fitted).__name__} needs its table as an array or a data frame.")
    parts = _scored_batches(iter([survey.whole]), classes, lambda _: rivals.log_probabilities(fitted, X, classes))
    trial = Trial(type(fitted).__name__, data.target, classes.tolist(), GIVEN, ON_GIVEN_ROWS)
    return evaluation_of(parts, trial, question)


def _scored_batches(batches: Batches, classes: Array, score: Callable[[Examples], Floats]) -> Iterator[Scored]:
    unlabelled = 0
    for examples in batches:
        if not examples.table.n_rows:
            continue
        part = scored(examples, np.arange(examples.table.n_rows), classes, score(examples))
        own = examples.labels[:]
        if len(unseen := np.unique(own[(part.labels < 0) & (own >= 0) & (part.weights > 0)])):
            raise ValueError(
                f"The table has labels that the model never saw: {listed(examples.labels.classes[unseen].tolist())}. "
                f"It knows {listed(classes.tolist())}. Leave those rows out, or fit on rows that include them."
            )
        unlabelled += int(np.count_nonzero(own < 0))
        yield part
    note_unlabelled(unlabelled)


def note_unlabelled(count: int) -> None:
    if count:
        note(f"Left out {counted(count, 'row')} with no label.")


def _was_trained_on(model: Model, data: Labelled, n_jobs: int | None) -> bool:
    """A model keeps no rows, but the same rows give the same summaries."""
    try:
        again = model.recipe.learn(data, model.tally, n_jobs)
    except ValueError:
        return False
    own, others = (list(_arrays(tally.summaries)) for tally in (model.tally, again))
    return len(own) == len(others) and all(map(_are_alike, own, others))


def _arrays(value: Any) -> Iterator[Array]:
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict):
        value = [value[name] for name in sorted(value)]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _arrays(item)
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f":
        yield value


def _are_alike(first: Array, second: Array) -> bool:
    """In any order, since some summaries list their rows."""
    if first.shape != second.shape:
        return False
    rounding = 1e-12 * np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(np.sort(first, axis=None), np.sort(second, axis=None), 1e-7, rounding, equal_nan=True)


def cross_evaluate(
    learner: Learner, data: Labelled, validation: Validation, question: Question, n_jobs: int | None = None
) -> Evaluation:
    folds = validation.folds(data, learner.kinds(), must_hold=not isinstance(learner, Recipe))
    trial = held_out_trial(learner, folds)
    question.rule(trial.classes)
    note_unlabelled(folds.survey.unlabelled)
    return held_out(learner, folds, lambda parts: evaluation_of(parts, trial, question), n_jobs)


def held_out_trial(learner: Learner, folds: Folds) -> Trial:
    survey = folds.survey
    return Trial(learner.title, survey.data.target, survey.classes.tolist(), HELD_OUT, folds.method, folds.repeats)
