"""Making models: from rows, from a model and more rows, and from two models."""

from dataclasses import replace
from typing import Any

from priorly.models.model import Model, no_rows
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Array
from priorly.runtime.notes import listed
from priorly.runtime.threads import thread_count
from priorly.summaries.tally import Tally
from priorly.tables.frame import WordAmongNumbers
from priorly.tables.labels import Labels, class_positions
from priorly.tables.source import Labelled


def fit(recipe: Recipe, data: Labelled, n_jobs: int | None = None) -> Model:
    return update(None, recipe, data, None, n_jobs)


def update(model: Model | None, recipe: Recipe, data: Labelled, classes: Any, n_jobs: int | None) -> Model:
    """The model of the rows that `model` has seen and of these. `classes`, if given, are the only ones allowed."""
    if n_jobs is not None:
        thread_count(n_jobs)
    declared = _declared_classes(model, classes)
    if model:
        _refuse_changes(model.recipe, recipe, recipe.shapes_summaries, "Call fit to start again.")
    tally = _learn(recipe, data, model.tally if model else None, n_jobs)
    if not len(tally.classes) and not tally.unlabelled:
        raise no_rows()
    if declared is not None:
        tally = _within(declared, tally)
    if model:
        tally = replace(model.tally, plan=recipe.plan).merge(tally)
    require_rows(tally)
    return Model(recipe, tally, model.target if model else data.target, declared is not None, n_jobs)


def require_rows(tally: Tally) -> None:
    if not len(tally.classes):
        raise ValueError("No row has a label, so there is nothing to learn from.")
    if not tally.sizes.weight.any():
        raise ValueError("Every row's weight is zero, so there is nothing to learn from.")


def _learn(recipe: Recipe, data: Labelled, known: Tally | None, n_jobs: int | None) -> Tally:
    try:
        tally = recipe.learn(data, known, n_jobs)
    except WordAmongNumbers as error:
        if not recipe.default_kind:
            raise
        raise ValueError(
            f"{error} {recipe.title} takes only numbers. For a table with words, use NaiveBayes (--model naive)."
        ) from None
    if tally.unlabelled and data.is_bare_array:
        raise ValueError(f"Input y contains NaN or None: {tally.unlabelled:,} of the rows have no label. Remove them.")
    return tally


def _declared_classes(model: Model | None, classes: Any) -> Array | None:
    earlier = model.classes if model and model.is_closed else None
    if classes is None:
        return earlier
    declared = Labels.read(list(classes) if isinstance(classes, set | range) else classes).classes
    if earlier is not None and declared.tolist() != earlier.tolist():
        raise ValueError(f"`classes={classes!r}` is not the same as on last call to partial_fit, was: {earlier!r}")
    if model:
        _within(declared, model.tally)
    return declared


def _within(classes: Array, tally: Tally) -> Tally:
    outside = tally.classes[class_positions(tally.classes, classes) < 0]
    if len(outside):
        raise ValueError(f"The target label(s) {outside} in y do not exist in the initial classes {classes}")
    return tally.realign(classes)


def merge(first: Model, second: Model, n_jobs: int | None = None) -> Model:
    """The model of both models' rows."""
    if first.recipe.name != second.recipe.name:
        raise ValueError(f"A {first.recipe.title} model cannot be merged with a {second.recipe.title} model.")
    if not first.recipe.is_mergeable:
        raise ValueError(
            f"{first.recipe.title} models cannot be merged exactly: each chose its terms from its own rows. Fit one on "
            "all the files together, or fit the parts with --model naive or lda."
        )
    _refuse_changes(first.recipe, second.recipe, first.recipe.parameter_names(), "Fit both with the same settings.")
    if len({first.target, second.target} - {None}) > 1:
        raise ValueError(f"The models predict different targets, {listed([first.target, second.target])}.")
    target = second.target if first.target is None else first.target
    return Model(first.recipe, first.tally.merge(second.tally), target, first.is_closed and second.is_closed, n_jobs)


def _refuse_changes(first: Recipe, second: Recipe, names: tuple[str, ...], way_out: str) -> None:
    for name in names:
        if (before := getattr(first, name)) != (after := getattr(second, name)):
            raise ValueError(
                f"Rows summarised with {name}={before!r} cannot join rows with {name}={after!r}. {way_out}"
            )
