"""Trying every part on held-out rows, and keeping those that earn a weight."""

from dataclasses import replace

import numpy as np

from priorly.likelihoods.auto.cells import Cells, Sample
from priorly.likelihoods.auto.columns import ColumnTables
from priorly.likelihoods.auto.design import Design, filled_in
from priorly.likelihoods.auto.part import FoldedPart, Part
from priorly.likelihoods.auto.phrases import WORDS, Phrases
from priorly.models.auto import candidates
from priorly.models.auto.features import choose_coding, with_differences
from priorly.models.auto.folding import as_rows, block_of, in_folds
from priorly.models.auto.growing import grow
from priorly.models.auto.pairing import choose_pairs
from priorly.models.auto.reservoir import Drawn
from priorly.models.auto.survey import Survey
from priorly.models.auto.weighing import Balance, Scales
from priorly.runtime.arrays import Array, Floats
from priorly.runtime.memory import require_memory
from priorly.runtime.notes import counted
from priorly.runtime.threads import in_order

MOST_JOINT = 128  # a wider table's features must each pass a test to be modelled together
USE = {"lin", "mix", "trees", "pairs", "diff"}

Tried = list[tuple[Part, Array]]


def choose(drawn: Drawn, dependence: bool, random: np.random.Generator, n_jobs: int | None) -> tuple[Design, bool]:
    """The design, and whether its sums are already those of all the rows."""
    schema, n_classes, n_rows = drawn.census.schema, len(drawn.census.classes), drawn.examples.table.n_rows
    what = f"AutoBayes on {counted(len(schema.names), 'column')} and {n_classes:,} classes"
    require_memory(48 * n_rows * len(schema.names), what, "Use naive Bayes, or for counts MultinomialNB.")
    block = block_of(drawn.examples, schema)
    coding = choose_coding(block, n_classes)
    cells = Cells.of(block, coding).labelled(block.labels, block.weights, n_classes)
    texts = np.array(schema.texts, np.int64)
    filled = filled_in(cells, coding, texts)
    if dependence and "diff" in USE:
        coding = with_differences(coding, cells.values)
    drawn = as_rows(drawn, cells, random)
    sample, units = in_folds(drawn, coding, random)
    parts = []
    if np.count_nonzero(drawn.census.sizes.weight) > 1:
        parts = _weighted_parts(sample, Survey.of(sample.cells, coding), dependence, random, n_jobs)
    return Design(coding, texts, parts, units, filled), drawn.is_whole


def _weighted_parts(
    sample: Sample, survey: Survey, dependence: bool, random: np.random.Generator, n_jobs: int | None
) -> list[Part]:
    cells, judged = sample.cells, slice(sample.n_judged)
    joint = (survey.usable if len(survey.usable) <= MOST_JOINT else survey.telling)[: MOST_JOINT * dependence]
    parts: list[FoldedPart] = [candidates.column_tables(survey, cells.n_classes)] if len(survey.usable) else []
    parts += [part for column in cells.block.schema.texts for part in candidates.phrases(cells, column)]
    parts += candidates.linear_forms(survey, joint) if "lin" in USE else []
    parts += candidates.mixtures(cells, joint, random) if "mix" in USE else []
    tried: Tried = list(in_order(lambda part: part.out_of_fold(sample), parts, n_jobs))
    if len(joint) > 1 and "trees" in USE:
        trees, unseen = grow(cells, survey.coding, joint, random, n_jobs)
        if len(trees.nodes) > len(trees.roots):
            tried.append(trees.out_of_bag(sample, unseen))
    if not tried:
        return []
    scales = Scales(cells.labels[judged], cells.weights[judged], cells.n_classes)
    balance = scales.balance(evidence := _from_first_class(tried))
    if len(joint) > 1 and "pairs" in USE and (pairs := choose_pairs(cells, survey, joint, balance.chances)):
        tried.append(pairs.out_of_fold(sample))
        balance = scales.balance(evidence := _from_first_class(tried), balance)
    return _kept(tried, balance, survey)


def _from_first_class(tried: Tried) -> Array:
    return np.concatenate([own[1:] - own[0] for _, own in tried], axis=1)


def _kept(tried: Tried, balance: Balance, survey: Survey) -> list[Part]:
    """The parts that have a weight. The offsets are shared out among the columns, so that the unknown adds nothing."""
    weights = np.split(balance.weights, np.cumsum([own.shape[1] for _, own in tried])[:-1])
    parts = [part.weighted(own) for (part, _), own in zip(tried, weights, strict=True)]
    used = {own for part in parts if part.weights.any() for own in part.subjects(survey.coding) if len(own) == 1}
    if not balance.weights.any():
        return []
    by_feature = (survey.strengths + 1e-9) * [own in used for own in survey.coding.subjects]
    by_text = {own[0]: by_feature.sum() or 1.0 for own in used if own not in survey.coding.subjects}
    if not used:
        by_feature[survey.usable[0]] = 1.0
    offsets: Floats = (balance.offsets - balance.offsets.mean()) / (by_feature.sum() + sum(by_text.values()))
    for at, part in enumerate(parts):
        if isinstance(part, ColumnTables) and by_feature.any():
            parts[at] = replace(part, offsets=np.outer(offsets, by_feature))
        elif isinstance(part, Phrases) and part.kind == WORDS and part.column in by_text:
            parts[at] = replace(part, offset=offsets * by_text[part.column])
        elif not part.weights.any():
            parts[at] = None
    return [part for part in parts if part]
