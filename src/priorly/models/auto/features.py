"""Choosing bins, scales and differences."""

from dataclasses import replace

import numpy as np

from priorly.likelihoods.auto.coding import CODES, FIRST, GAP, UNKNOWN, Coding, Scale, differences_of
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.block import Block
from priorly.tables.schema import NUMBER

CLIPPED_SHARE = 0.002  # at each end
MOST_SLOTS = 2_000_000  # numbers x bins x classes, and numbers x bins x bins
FEWEST_BINS = 4
NEAR_COPY = 0.9  # the least correlation of two numbers whose difference is a feature
MOST_DIFFERENCES = 8
MOST_COMPARED = 300


@kernel()
def _find_edges(ordered: Floats, counts: Ints, targets: Floats, edges: Floats) -> None:
    """Halfway between two values, once each target's share has passed. A common value counts as one bin's worth."""
    mass, ends = np.empty(ordered.shape[1]), np.empty(ordered.shape[1], np.int64)
    for column in range(len(ordered)):
        values, distinct, total, start = ordered[column], 0, 0.0, 0
        for row in range(1, counts[column] + 1):
            if row == counts[column] or values[row] != values[start]:
                total += min(row - start, 1 + counts[column] / len(targets))
                mass[distinct], ends[distinct], distinct, start = total, row, distinct + 1, row
        passed = found = 0
        for at in range(distinct - 1):
            before = passed
            while passed < len(targets) and targets[passed] * total <= mass[at]:
                passed += 1
            if passed > before or distinct <= len(targets) + 1:
                below, above = values[ends[at] - 1], values[ends[at]]
                middle = below + (above - below) * (0.5 - 1e-8)  # a round number must not tie with it
                edges[column, found], found = middle if middle < above else below, found + 1


def _edges(ordered: Floats, counts: Ints, bins: int) -> Floats:
    even = np.arange(1, bins) / bins
    targets = (even + np.sin(even * np.pi / 2) ** 2) / 2  # finer in the tails
    edges = np.full((len(ordered), CODES), np.inf)
    _find_edges(ordered, counts, targets, edges)
    return edges


def _scale(ordered: Floats, counts: Ints) -> Scale:
    last = np.maximum(counts - 1, 0)
    cut = np.ceil(CLIPPED_SHARE * last - 0.1).astype(np.int64)
    places = np.c_[0 * last, cut, last // 2, last - cut, last]
    least, low, median, high, most = np.nan_to_num(np.take_along_axis(ordered, places, axis=1)).T
    low, high = np.where(low < high, low, least), np.where(low < high, high, most)
    width = np.where(high > low, high - low, 1.0)
    within = Scale(low, high, median, width, np.zeros(len(low))).values(ordered)  # squares of these cannot overflow
    mean, spread = within.mean(axis=1), within.std(axis=1)
    spread = np.where(spread > 0, spread, 1.0)
    fill = np.where((counts > 0) & (counts < ordered.shape[1]), -mean / spread, np.nan)
    return Scale(low.copy(), high.copy(), median + mean * width, spread * width, fill)


def choose_coding(block: Block, n_classes: int, dependence: bool) -> Coding:
    schema = block.schema
    numbers = np.flatnonzero(schema.kinds == NUMBER)
    cells = np.ascontiguousarray(block.numbers(numbers)[0].T)
    ordered = np.sort(cells, axis=1)
    counts = block.size - np.isnan(ordered).sum(axis=1)
    level_codes, filled = [], []
    for column, codes in zip(schema.categories.tolist(), block.codes(schema.categories).T, strict=True):
        sizes = np.bincount(codes, minlength=len(schema.levels[column]) + 1)
        level_codes.append(np.r_[UNKNOWN, FIRST + np.argsort(np.argsort(-sizes[1:], kind="stable"))].astype(np.int32))
        filled.append(block.size - sizes[0])
    known = np.r_[counts, filled]
    gap_codes = np.where((known > 0) & (known < block.size), GAP, UNKNOWN)
    room = MOST_SLOTS / max(len(numbers), 1)
    bins = int(np.clip(min(room / n_classes, np.sqrt(room)), FEWEST_BINS, CODES - FIRST))
    edges, no_differences = _edges(ordered, counts, bins), np.empty((0, 3), np.int64)
    coding = Coding(numbers, _scale(ordered, counts), no_differences, edges, schema.categories, level_codes, gap_codes)
    return _with_differences(coding, coding.scale.values(cells)) if dependence else coding


def _with_differences(coding: Coding, values: Floats) -> Coding:
    """What tells two near copies apart is too fine for their own bins to show."""
    values = values[:MOST_COMPARED]
    values = np.where(np.isnan(values), 0.0, values)
    correlations = np.triu(values @ values.T / values.shape[1], 1)
    first, second = np.nonzero((np.abs(correlations) > NEAR_COPY) & (np.abs(correlations) < 1 - 1e-9))
    if not len(first):
        return coding
    closest = np.argsort(-np.abs(correlations[first, second]).round(9), kind="stable")[:MOST_DIFFERENCES]
    differences = np.c_[first, second, np.sign(correlations[first, second])][closest].astype(np.int64)
    ordered, bins = np.sort(differences_of(values, differences), axis=1), int(coding.sizes[: len(values)].max()) - FIRST
    edges = np.vstack([coding.edges, _edges(ordered, np.full(len(ordered), ordered.shape[1]), max(bins, FEWEST_BINS))])
    gap_codes = np.insert(coding.gap_codes, len(coding.numbers), [UNKNOWN] * len(differences))
    return replace(coding, differences=differences, edges=edges, gap_codes=gap_codes)
