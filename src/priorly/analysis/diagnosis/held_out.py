"""Importance measured on rows of the sample that the model did not learn from."""

import numpy as np

from priorly.analysis.diagnosis.sample import Sample
from priorly.analysis.importance import Importance, affordable_rows, brier_rises, ranked
from priorly.models.fitting import fit
from priorly.models.model import Model
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.tables.columns import Words
from priorly.tables.labels import class_positions
from priorly.tables.source import Labelled

FOLDS = 5
MOST_REPEATS = 20


def held_out_importance(sample: Sample, recipe: Recipe, seed: int, n_jobs: int | None) -> Importance:
    """The recipe is fitted to four fifths of the rows, in turn, until enough of the others have been scored."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(sample.labels))
    folds = np.empty(len(order), int)
    folds[np.argsort(sample.labels[order], kind="stable")] = np.arange(len(order)) % FOLDS
    rises, weights, scored = [], [], 0
    for fold in range(folds.max() + 1):
        model = _fit(sample, recipe, np.sort(order[folds != fold]), n_jobs)
        enough = affordable_rows(model)
        rows, repeats = order[folds == fold][:enough], int(np.clip(enough // len(order), 1, MOST_REPEATS))
        weights.append(own := sample.weights[rows])
        donors = random.choice(len(rows), (repeats, len(rows)), p=own / own.sum())
        truth = class_positions(sample.tally.classes, model.classes)[sample.labels[rows]]
        base = model.base(_priors(sample, model))
        rises.append(brier_rises(model, sample.table.take(rows), truth, donors, base, n_jobs))
        if (scored := scored + len(rows)) >= 0.8 * enough:
            break
    names = sample.tally.schema.names
    return ranked(recipe.title, names, np.concatenate(rises), np.concatenate(weights))


def _fit(sample: Sample, recipe: Recipe, rows: Ints, n_jobs: int | None) -> Model:
    weights = sample.weights[rows] if sample.tally.sizes.is_fractional else None
    labels = Words(sample.labels[rows], sample.tally.classes.tolist(), declared=True)
    return fit(recipe, Labelled(sample.table.take(rows), labels, weights), n_jobs)


def _priors(sample: Sample, model: Model) -> Floats | None:
    """The whole table's shares, in place of a prior that was learned from the sample's."""
    if model.recipe.given_priors() is not None or not np.allclose(model.prior, model.tally.sizes.shares):
        return None
    weights = sample.tally.sizes.weight[class_positions(model.classes, sample.tally.classes)]
    return ratio(weights, weights.sum())
