"""Growing trees, each on its own random part of the rows."""

import math

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, FIRST, GAP, Coding
from priorly.likelihoods.auto.trees import CHILD, FEATURE, MASK, Trees
from priorly.runtime.arrays import Array, Flags, Floats, Ints
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.threads import in_order, spans

TREES = 24
TREES_A_TASK = 6
LARGEST_BAG = 20_000
TRIED_SHARE = 0.45
MOST_TRIED = 16
SMALLEST_LEAF = 3
MOST_LEAVES = 2_000
MOST_LEAF_CELLS = 60_000  # leaves x classes
DEEPEST = 24
LEAST_GAIN = 2.0  # chi-squared
LUCK = 0.5  # the chi-squared that each further level gains just by being sorted
DRAWS = 1 << 12


@helper
def _order_codes(totals: Floats, counts: Floats, size: int, is_ordered: bool, k: int, coin: int, order: Ints) -> int:
    """List the codes that occur: bins in order, with the gap at either end, or levels by the share of class k."""
    found = 0
    for code in range(FIRST if is_ordered and coin else GAP, size):
        order[found] = code
        found += totals[code] > 0
    if is_ordered and coin and totals[GAP] > 0:
        order[found], found = GAP, found + 1
    for place in range(0 if is_ordered else found):
        code, at = order[place], place
        while at and counts[order[at - 1], k] * totals[code] > counts[code, k] * totals[order[at - 1]]:
            order[at], at = order[at - 1], at - 1
        order[at] = code
    return found


@helper
def _mask(order: Ints, found: int, cut: int, is_ordered: bool, is_right_larger: bool) -> np.int64:
    """The codes that go right. One that does not occur here goes with its neighbours, or else with most rows."""
    mask = np.int64(-1 if is_right_larger else 0)
    if is_ordered:
        first = FIRST if order[cut - 1] == GAP else (order[cut - 1] + order[cut] + 1) // 2
        mask = (mask & 3) | (np.int64(0) if order[cut] == GAP else np.int64(-1) << first)
    for at in range(found):
        bit = np.int64(1) << order[at]
        mask = mask | bit if at >= cut else mask & ~bit
    return mask


@kernel(lambda codes, sizes, n_ordered, features, tried, labels, weights, k, bags, *_: 12 * tried * bags.size)
def _grow(
    codes: Array,
    sizes: Ints,
    n_ordered: int,
    features: Ints,
    tried: int,
    labels: Ints,
    weights: Floats,
    n_classes: int,
    bags: Ints,
    smallest: float,
    draws: Ints,
    roots: Ints,
    nodes: Ints,
) -> int:
    """Split each node where the best of a few random features gives the largest chi-squared. Returns the nodes used."""
    counts, totals, order = np.zeros((CODES, n_classes)), np.zeros(CODES), np.empty(CODES + 1, np.int64)
    shares, scales, surplus = np.empty(n_classes), np.empty(n_classes), np.empty(n_classes)
    waiting, spare = np.empty((2 * DEEPEST + 2, 4), np.int64), np.empty(bags.shape[1], np.uint32)
    own_labels, own_weights = np.empty(bags.shape[1], np.uint32), np.empty(bags.shape[1])
    used = drawn = 0
    for tree in range(len(bags)):
        roots[tree], n_waiting = used, 1
        waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3], used = used, 0, bags.shape[1], 0, used + 1
        while n_waiting:
            n_waiting -= 1
            node, start, stop, depth = waiting[n_waiting]
            rows, total = bags[tree, start:stop], 0.0
            shares[:] = 0.0
            for at in range(len(rows)):
                own_labels[at], own_weights[at] = labels[rows[at]], weights[rows[at]]
                shares[own_labels[at]] += own_weights[at]
                total += own_weights[at]
            if total < 2 * smallest or shares[own_labels[0]] >= total or depth == DEEPEST or used + 2 > len(nodes):
                continue
            for k in range(n_classes):
                shares[k] /= total
                scales[k] = 1 / (shares[k] + 1e-9)
            best, varied = LEAST_GAIN, 0
            for turn in range(len(features)):
                draw, drawn = draws[drawn % DRAWS], drawn + 1
                other = turn + (draw >> 1) % (len(features) - turn)
                feature, features[other] = features[other], features[turn]
                features[turn], column, is_ordered = feature, codes[feature], feature < n_ordered
                for at in range(len(rows)):
                    code = column[rows[at]]
                    counts[code, own_labels[at]] += own_weights[at]
                    totals[code] += own_weights[at]
                k = own_labels[(draw >> 8) % len(rows)]
                found = _order_codes(totals, counts, sizes[feature], is_ordered, k, draw & 1, order)
                left, cut, cut_left, luck = 0.0, 0, 0.0, 0.0 if is_ordered else LUCK * (found - 2)
                surplus[:] = 0.0
                for at in range(found):
                    code, squares = np.uint64(order[at]), 0.0
                    for k in range(n_classes):
                        surplus[k] += counts[code, k] - totals[code] * shares[k]
                        squares += surplus[k] * surplus[k] * scales[k]
                        counts[code, k] = 0.0
                    left, totals[code] = left + totals[code], 0.0
                    if squares * total > (best + luck) * left * (total - left) and min(left, total - left) >= smallest:
                        best, cut, cut_left = squares * total / (left * (total - left)) - luck, at + 1, left
                if 0 < cut < found:
                    nodes[node, FEATURE], nodes[node, CHILD] = feature, used
                    nodes[node, MASK] = _mask(order, found, cut, is_ordered, 2 * cut_left < total)
                varied += found > 1
                if varied == tried:
                    break
            if nodes[node, CHILD]:
                column, mask, lefts, rights = codes[nodes[node, FEATURE]], nodes[node, MASK], 0, 0
                for row in rows:
                    rows[lefts] = spare[rights] = row
                    goes_right = (mask >> column[row]) & 1
                    lefts, rights = lefts + 1 - goes_right, rights + goes_right
                for at in range(rights):
                    rows[lefts + at] = spare[at]
                for side, (first, end) in enumerate(((start, start + lefts), (start + lefts, stop))):
                    entry = waiting[n_waiting + side]
                    entry[0], entry[1], entry[2], entry[3] = used + side, first, end, depth + 1
                used, n_waiting = used + 2, n_waiting + 2
    return used


def _bags(n_rows: int, random: np.random.Generator) -> Flags:
    """trees x rows. Trees come in fours that leave out different quarters, so every row is left out of some."""
    size, is_in = min(LARGEST_BAG, 3 * n_rows // 4), np.empty((TREES, n_rows), bool)
    for four in is_in.reshape(-1, 4, n_rows):
        places = random.permutation(n_rows)
        for quarter, own in enumerate(four):
            start = quarter * n_rows // 4
            own[:] = ((places >= start) & (places < start + size)) | (places < start + size - n_rows)
    return is_in


def grow(
    cells: Cells, emphasis: Floats, coding: Coding, features: Ints, random: np.random.Generator, n_jobs: int | None
) -> tuple[Trees, Flags]:
    """The trees, and trees x rows of whether a tree grew without the row. `emphasis` says which rows matter most."""
    is_in, weights = _bags(cells.size, random), cells.weights * emphasis
    bags = np.array([own.nonzero()[0] for own in is_in], np.uint32)
    by_class = cells.labels, weights / weights.mean(), cells.n_classes
    layout = cells.short_codes, np.minimum(coding.sizes, CODES), len(coding.edges)
    tried = min(MOST_TRIED, math.ceil(TRIED_SHARE * len(features)))
    smallest = max(SMALLEST_LEAF, bags.shape[1] / min(MOST_LEAVES, MOST_LEAF_CELLS / cells.n_classes)) - 1e-9

    def some_trees(task: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
        bags, draws = task
        room = 2 * len(bags) * math.ceil(bags.shape[1] / smallest)
        roots, nodes = np.empty(len(bags), np.int64), np.zeros((room, 3), np.int64)
        return roots, nodes[: _grow(*layout, features.copy(), tried, *by_class, bags, smallest, draws, roots, nodes)]

    tasks = [(bags[some], random.integers(1 << 40, size=DRAWS)) for some in spans(TREES, TREES_A_TASK)]
    grown, first = list(in_order(some_trees, tasks, n_jobs)), 0
    for roots, nodes in grown:
        roots += first
        nodes[:, CHILD] += first * (nodes[:, CHILD] > 0)
        first += len(nodes)
    roots, nodes = map(np.concatenate, zip(*grown, strict=True))
    return Trees(roots=roots, nodes=nodes), ~is_in
