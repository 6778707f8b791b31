"""Leave-one-out: each likelihood's closed form, and a refit for the few rows that it does not cover."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from priorly.analysis.validation.rows import Survey
from priorly.analysis.validation.splits import TOO_FEW_ROWS, USE_K_FOLD
from priorly.engines.folds import each_left_out, tally_under
from priorly.likelihoods.base import Family
from priorly.likelihoods.left_out import closed_form, with_tuning_held
from priorly.likelihoods.left_out.removal import ClosedForm, less
from priorly.likelihoods.posterior import to_log_probabilities
from priorly.models import fitting
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Flags, Floats, Ints
from priorly.runtime.memory import require_memory
from priorly.runtime.threads import in_order, serial_blas, spans
from priorly.tables.block import Block
from priorly.tables.levels import level_index
from priorly.tables.schema import Schema
from priorly.tables.source import Examples, Kinds

MOST_REFITS = 5_000
ROWS_IN_A_RUN = 64


@serial_blas()
def leave_one_out(recipe: Recipe, survey: Survey, n_jobs: int | None) -> Floats:
    """rows x classes of log-probabilities. Of a row that stands for several, just one is left out."""
    if not recipe.is_mergeable:
        raise ValueError(
            f"{recipe.title} chooses its terms from its rows, so leave-one-out has no closed form. {USE_K_FOLD}"
        )
    assert survey.whole is not None
    examples, model = survey.whole, fitting.fit(recipe, survey.view(), n_jobs)
    table, sizes, n_classes = examples.table, model.tally.sizes, len(model.labels)
    if sizes.effective.sum() < 2:
        raise ValueError(TOO_FEW_ROWS)
    is_whole_row = examples.weights is None or sizes.is_fractional
    removed = examples if is_whole_row else replace(examples, weights=np.minimum(np.asarray(examples.weights), 1.0))
    require_memory(16 * table.n_rows * n_classes, "This result", USE_K_FOLD)
    index = level_index(table, model.schema)
    blocks, scores = spans(table.n_rows, model.block_size(table, n_classes)), np.zeros((table.n_rows, n_classes))

    families = model.recipe.families_in(model.completed).values()
    for family, likelihood in zip(families, model.likelihoods, strict=True):
        form = closed_form(family, likelihood, model.completed)

        def add(rows: slice, form: ClosedForm = form) -> Flags:
            block = removed.block(model.schema, index, rows)
            with np.errstate(all="ignore"):
                own, is_unsure = form(block)
            is_unsure = np.broadcast_to(is_unsure, block.size)
            own[is_unsure] = 0.0
            scores[rows] += own
            return is_unsure

        unsure = np.flatnonzero(np.concatenate(list(in_order(add, blocks, n_jobs))))
        if len(unsure) > MOST_REFITS:
            raise ValueError(
                f"Leave-one-out has no closed form for {len(unsure):,} of these rows, as with gaps in a covariance, "
                f"and that is too many to refit one by one. {USE_K_FOLD}"
            )
        if len(unsure):
            alone = Alone(recipe.title, with_tuning_held(family, likelihood))
            scores[unsure] += _refitted(alone, model.schema, examples, removed, unsure, n_jobs)

    def finish(rows: slice) -> None:
        block, own = removed.block(model.schema, index, rows), scores[rows]
        last = np.flatnonzero(less(sizes.weight[block.labels], block.weights) == 0)
        own += model.log_prior
        own[last, block.labels[last]] = -np.inf  # no other row is of its class
        to_log_probabilities(own, model.log_prior)

    list(in_order(finish, blocks, n_jobs))
    return scores


@dataclass(frozen=True)
class Alone:
    """The blueprint of one family of a model."""

    title: str
    family: Family

    def kinds(self) -> Kinds:
        return Kinds()

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return {self.family.name: self.family}

    def plan(self, schema: Schema) -> dict[str, Ints]:
        return {self.family.name: self.family.columns}


def _refitted(
    alone: Alone, kinds: Schema, examples: Examples, removed: Examples, rows: Ints, n_jobs: int | None
) -> Floats:
    """Each row's scores from the summary of the rows around it, merged with that of all the others."""
    weights = np.ones(examples.table.n_rows) if examples.weights is None else examples.weights.copy()
    runs = [rows[span] for span in spans(len(rows), ROWS_IN_A_RUN)]
    parts = [replace(examples.take(run), weights=weights[run]) for run in runs]
    weights[rows] = 0.0
    rest = tally_under(replace(examples, weights=weights), kinds, alone, n_jobs)
    outside = each_left_out([tally_under(part, kinds, alone, 1) for part in parts], rest)
    scores = []
    for run, part, others in zip(runs, parts, outside, strict=True):
        for at, row in enumerate(run.tolist()):
            left = np.array(part.weights)
            left[at] -= 1.0 if removed.weights is None else removed.weights[row]
            tally = others.merge(tally_under(replace(part, weights=left), kinds, alone, 1))
            index = level_index(part.table, tally.schema)
            scores.append(np.zeros((1, len(tally.classes))))
            likelihood = alone.family.estimate(tally.summaries[alone.family.name], tally)
            likelihood.score(Block(part.table, tally.schema, index, slice(at, at + 1)), scores[-1])
    return np.concatenate(scores)
