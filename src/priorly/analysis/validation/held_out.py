"""Each tested row's log-probabilities, from a model that was fitted without it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Protocol, TypeVar

import numpy as np

from priorly.analysis.evaluation.outcomes import Scored
from priorly.analysis.validation.left_out import leave_one_out
from priorly.analysis.validation.rows import Batches
from priorly.analysis.validation.splits import TOO_FEW_ROWS, USE_K_FOLD, Folds, Validation
from priorly.engines.folds import Split, each_left_out, fold_tallies, threads_for
from priorly.models import fitting
from priorly.models.model import Model
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Array, Floats, Ints, pick
from priorly.runtime.memory import require_memory
from priorly.runtime.notes import note
from priorly.runtime.threads import in_order
from priorly.tables.source import Examples, Kinds, Labelled
from priorly.tables.values import positions

T = TypeVar("T")

FOLDS_AT_ONCE = 16


class Rival(Protocol):
    """A classifier from elsewhere. It needs its rows in memory."""

    @property
    def title(self) -> str: ...

    def kinds(self) -> Kinds: ...

    def held_out(self, folds: Folds) -> Iterator[Scored]: ...


Learner = Recipe | Rival


def scored(examples: Examples, rows: Ints, classes: Array, logs: Floats) -> Scored:
    labels = np.array([*positions(examples.labels.classes.tolist(), classes.tolist()), -1])[examples.labels[:]]
    return Scored(rows, labels, np.ones(len(rows)) if examples.weights is None else examples.weights, logs)


def held_out(learner: Learner, folds: Folds, consume: Callable[[Iterator[Scored]], T], n_jobs: int | None) -> T:
    """Hand the scored rows to `consume`, which may be called again, as in `Labelled.read`."""
    survey = folds.survey
    if not isinstance(learner, Recipe):
        if folds.is_leave_one_out:
            raise ValueError(f"{learner.title} has no closed form for leave-one-out. {USE_K_FOLD}")
        return consume(learner.held_out(folds))
    if folds.is_leave_one_out:
        assert survey.whole is not None
        logs = leave_one_out(learner, survey, n_jobs)
        return consume(iter([scored(survey.whole, np.arange(survey.n_rows), survey.classes, logs)]))
    # Rows in memory are one batch, so each model is needed only once.
    models = _models(learner, folds, n_jobs) if survey.whole else list(_models(learner, folds, n_jobs))

    def score(batches: Batches) -> Iterator[Scored]:
        start = 0
        for examples, splits in folds.cut(batches):
            yield from _scored_batch(examples, start, splits, iter(models), survey.classes, n_jobs)
            start += examples.table.n_rows

    return survey.view().read(learner.kinds(), None, lambda batches: consume(score(batches)))


def _models(recipe: Recipe, folds: Folds, n_jobs: int | None) -> Iterator[tuple[int, Model]]:
    if not (recipe.is_mergeable and folds.is_partition):
        for fold in range(folds.count):
            if folds.splits is None or len(folds.splits[fold].test):
                yield fold, fitting.fit(recipe, folds.training(fold), n_jobs)
        return
    survey = folds.survey
    tallies = survey.view().read(
        recipe.kinds(), None, lambda batches: fold_tallies(folds.cut(batches), recipe, survey.classes, n_jobs)
    )
    if len(tallies) < 2:
        raise ValueError(TOO_FEW_ROWS)
    for fold, tally in zip(tallies, each_left_out(list(tallies.values())), strict=True):
        fitting.require_rows(tally)
        yield fold, Model(recipe, tally, n_jobs=n_jobs)


def _scored_batch(
    examples: Examples,
    start: int,
    splits: list[Split],
    models: Iterator[tuple[int, Model]],
    classes: Array,
    n_jobs: int | None,
) -> Iterator[Scored]:
    among, within = threads_for(examples, len(splits), n_jobs)

    def score(own: tuple[int, Model]) -> Scored:
        split, model = splits[own[0]], own[1]
        tested = split.tested(examples)
        logs = model.log_probabilities(tested.table, None, within)
        if model.labels != classes.tolist():
            logs = pick(logs, np.array(positions(classes.tolist(), model.labels)), 1, -np.inf)
        return scored(tested, split.test + start, classes, logs)

    wanted = (own for own in models if len(splits[own[0]].test))
    while some := list(islice(wanted, 1 if among == 1 else FOLDS_AT_ONCE)):
        yield from in_order(score, some, among)


def cross_predict(learner: Learner, data: Labelled, validation: Validation, n_jobs: int | None = None) -> Floats:
    """rows x classes of probabilities."""
    folds = validation.folds(data, learner.kinds(), not isinstance(learner, Recipe), divides_weights=False)
    if not folds.tests_each_once:
        raise ValueError(
            "cross_predict needs a splitter that tests every row exactly once. For one that does not, such as "
            "TimeSeriesSplit or ShuffleSplit, use evaluate or compare."
        )
    shape = folds.survey.n_rows, len(folds.survey.classes)
    require_memory(8 * shape[0] * shape[1], "This result", "Use evaluate, which keeps no rows.")

    def in_table_order(parts: Iterable[Scored]) -> Floats:
        out, whole_row = np.empty(shape), f"V{8 * shape[1]}"  # rows move much faster as single items
        for part in parts:
            with np.errstate(under="ignore"):
                out.view(whole_row).put(part.rows, np.exp(part.logs, order="C").view(whole_row))
        return out

    probabilities = held_out(learner, folds, in_table_order, n_jobs)
    if folds.is_leave_one_out:
        note(folds.method)
    return probabilities
