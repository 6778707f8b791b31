"""From drawn rows to a sample in folds."""

from dataclasses import replace

import numpy as np

from priorly.likelihoods.auto.cells import Cells, Sample
from priorly.likelihoods.auto.coding import Coding
from priorly.models.auto.features import choose_coding
from priorly.models.auto.reservoir import Drawn, lowest, most_rows
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.tables.block import LabelledBlock
from priorly.tables.hashing import factorize_rows
from priorly.tables.levels import level_index
from priorly.tables.schema import Schema
from priorly.tables.source import Examples

FOLDS = 5
MOST_JUDGED_ROWS = 30_000
MOST_JUDGED_CELLS = 200_000  # rows x classes
FEWEST_JUDGED_ROWS = 1_000


def block_of(examples: Examples, schema: Schema) -> LabelledBlock:
    index = level_index(examples.table, schema)
    return examples.block(schema, index, slice(0, examples.table.n_rows))


def as_rows(drawn: Drawn, random: np.random.Generator) -> Drawn:
    """Write out a table of frequencies row by row, since a held-out cell would say nothing about itself.

    Such a table has whole weights, and most of its weight in cells that it lists once for each of several classes.
    Any other weighted row stays in one fold, where it cannot vouch for itself.
    """
    examples, schema = drawn.examples, drawn.census.schema
    if examples.weights is None or drawn.census.sizes.is_fractional or examples.weights.max() == 1 or schema.texts:
        return drawn
    block = block_of(examples, schema)
    codes = choose_coding(block, block.n_classes, False).read(block)[0]
    cell, labels = factorize_rows(codes.T)[0].astype(np.int64), examples.labels[:]
    listed = np.unique(cell * len(drawn.census.classes) + labels)
    is_shared = (np.bincount(listed // len(drawn.census.classes)) > 1)[cell]
    if examples.weights @ is_shared < examples.weights.sum() / 2 or len(listed) < len(cell) / 2:
        return drawn
    totals = np.bincount(labels, examples.weights)
    wanted = np.minimum(totals, np.maximum(totals * most_rows(schema) / totals.sum(), FEWEST_JUDGED_ROWS))
    times = examples.weights * ratio(wanted, totals)[labels]
    rows = np.repeat(np.arange(len(times)), np.floor(times + random.random(len(times))).astype(np.int64))
    return Drawn(drawn.census, replace(examples.take(rows), weights=None), is_whole=False)


def most_judged(n_classes: int) -> int:
    return min(MOST_JUDGED_ROWS, max(FEWEST_JUDGED_ROWS, MOST_JUDGED_CELLS // n_classes))


def fold_order(labels: Ints, n_classes: int, random: np.random.Generator) -> tuple[Ints, list[int], int]:
    """The rows in order of their folds, where the folds start, and how many of the folds are judged."""
    tickets = random.random(len(labels))
    by_class, is_judged = np.argsort(tickets + labels), lowest(tickets, labels, most_judged(n_classes))
    judged, rest = by_class[is_judged[by_class]], by_class[~is_judged[by_class]]
    folds = [judged[start::FOLDS] for start in range(min(FOLDS, len(judged)))]
    every = [*folds, rest] if len(rest) else folds
    return np.concatenate(every), np.cumsum([0, *map(len, every)]).tolist(), len(folds)


def in_folds(drawn: Drawn, dependence: bool, random: np.random.Generator) -> tuple[Sample, Coding, Floats]:
    """The sample, whose weights add up to the rows that they are worth; its coding; and the design's units."""
    n_classes, examples = len(drawn.census.classes), drawn.examples
    order, cuts, n_judged = fold_order(examples.labels[:], n_classes, random)
    examples = examples.take(order)
    weights = np.ones(len(order)) if examples.weights is None else examples.weights / examples.weights.max()
    weights *= weights.sum() / (weights @ weights)
    block = block_of(examples, drawn.census.schema)
    coding = choose_coding(block, n_classes, dependence)
    cells = Cells.of(block, coding).labelled(block.labels, weights, n_classes)
    given = np.bincount(cells.labels, examples.weights, n_classes)
    units = ratio(np.bincount(cells.labels, weights, n_classes), drawn.census.sizes.weight)
    # All classes grow alike in the second pass, so that a rare class's counts are smoothed as they were judged.
    growth = 1 / ratio(given, drawn.census.sizes.weight).max()
    return Sample(cells, cuts, n_judged), coding, np.where(units > 0, units * growth, 1.0)
