"""Trees as likelihoods: P(leaf | class), which is a product of one conditional chance for each step down."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from priorly.likelihoods.auto.cells import Cells, Sample
from priorly.likelihoods.auto.coding import UNKNOWN, Coding
from priorly.likelihoods.auto.part import Part, Subject, class_shares, every_class, log_ratio
from priorly.runtime.arrays import Array, Flags, Floats, Ints, ratio
from priorly.runtime.kernels import kernel

FEATURE, MASK, CHILD = range(3)
CLIMBERS = 1024
STRENGTHS = 0.01, 0.2, 2.0


@kernel(lambda codes, roots, nodes, leaves: 8 * leaves.size)
def _descend(codes: Array, roots: Ints, nodes: Ints, leaves: Ints) -> None:
    """All rows take one step at a time, which leaves no branch to mispredict."""
    moving = np.empty(codes.shape[1], np.uint32)
    for tree in range(len(roots)):
        at, count = leaves[tree], len(moving) if nodes[roots[tree], CHILD] else 0
        for row in range(len(moving)):
            at[row], moving[row] = roots[tree], row
        while count:
            left = np.uint64(0)
            for place in range(count):
                row = moving[place]
                node = np.uint64(at[row])
                child = nodes[node, CHILD] + ((nodes[node, MASK] >> codes[np.uint64(nodes[node, FEATURE]), row]) & 1)
                at[row], moving[left] = child, row
                left += np.uint64(nodes[np.uint64(child), CHILD] > 0)
            count = int(np.int64(left))


@kernel()
def _count(leaves: Ints, labels: Ints, weights: Floats, nodes: Ints, counts: Floats) -> None:
    for tree in range(leaves.shape[0]):
        for row in range(leaves.shape[1]):
            counts[np.uint64(leaves[tree, row]), np.uint64(labels[row])] += weights[row]
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, CHILD]
        if child > 0:
            for k in range(counts.shape[1]):
                counts[node, k] = counts[child, k] + counts[child + 1, k]


@kernel(lambda leaves, table, out: len(leaves) * out.size)
def _add_leaves(leaves: Ints, table: Floats, out: Floats) -> None:
    for tree in range(leaves.shape[0]):
        for row in range(leaves.shape[1]):
            for k in range(table.shape[1]):
                out[row, k] += table[np.uint64(leaves[tree, row]), k]


@kernel(lambda codes, roots, nodes, places, shares, steps, classes, out: 8 * len(roots) * classes.size)
def _add_steps(
    codes: Array, roots: Ints, nodes: Ints, places: Ints, shares: Floats, steps: Floats, classes: Ints, out: Floats
) -> None:
    """Credit each step to its feature's place. Past an unknown, a row goes both ways, in the training rows' shares."""
    waiting, reaches = np.empty(len(nodes) + 1, np.int64), np.empty(len(nodes) + 1)
    for root in roots:
        for row in range(codes.shape[1]):
            waiting[0], reaches[0], count = root, 1.0, 1
            while count:
                count -= 1
                node, reach = np.uint64(waiting[count]), reaches[count]
                while nodes[node, CHILD] > 0:
                    feature, child = np.uint64(nodes[node, FEATURE]), nodes[node, CHILD]
                    if codes[feature, row] == UNKNOWN:
                        waiting[count], reaches[count] = child + 1, reach * shares[child + 1]
                        node, reach, count = np.uint64(child), reach * shares[child], count + 1
                        continue
                    node = np.uint64(child + ((nodes[node, MASK] >> codes[feature, row]) & 1))
                    for side in range(len(classes)):
                        out[np.uint64(places[feature]), side, row] += reach * steps[node, np.uint64(classes[side, row])]


@kernel(lambda leaves, ways, steps, classes, out: 8 * len(leaves) * classes.size)
def _climb(leaves: Ints, ways: Ints, steps: Floats, classes: Ints, out: Floats) -> None:
    """Credit each step from a leaf up to the root to its place. Some rows step together, as in `_descend`.

    A node's way is its step's place, and its parent, or 0 if that is a root. A root's own step is 0.
    """
    rows, nodes = np.empty(CLIMBERS, np.uint32), np.empty(CLIMBERS, np.uint32)
    for start in range(0, leaves.shape[1], CLIMBERS):
        for tree in range(len(leaves)):
            count = min(CLIMBERS, leaves.shape[1] - start)
            for at in range(count):
                rows[at], nodes[at] = start + at, leaves[tree, np.uint64(start + at)]
            while count:
                left = np.uint64(0)
                for at in range(count):
                    row, node = rows[at], nodes[at]
                    place, parent = ways[node, 0], ways[node, 1]
                    first, second = steps[node, classes[row, 0]], steps[node, classes[row, 1]]
                    out[row, place, 0] += first
                    out[row, place, 1] += second
                    for side in range(2, classes.shape[1]):  # reasons need only two, and are spared the loop
                        out[row, place, side] += steps[node, classes[row, side]]
                    rows[left], nodes[left] = row, parent
                    left += np.uint64(parent > 0)
                count = int(np.int64(left))


@dataclass(frozen=True, kw_only=True)
class Trees(Part):
    """A term for each strength of smoothing: the mean over the trees of the leaf's log-likelihood."""

    roots: Ints
    nodes: Ints  # (FEATURE, MASK, CHILD): a row goes to CHILD + the MASK's bit at its short code. A leaf's CHILD is 0

    def _leaves(self, codes: Array) -> Ints:
        leaves = np.empty((len(self.roots), codes.shape[1]), np.int32)
        _descend(codes, self.roots, self.nodes, leaves)
        return leaves

    def _counts(self, leaves: Ints, cells: Cells) -> Floats:
        """nodes x classes."""
        counts = np.zeros((len(self.nodes), cells.n_classes))
        _count(leaves, cells.labels, cells.weights, self.nodes, counts)
        return counts

    def sums_of(self, cells: Cells) -> list[Floats]:
        return [self._counts(self._leaves(cells.short_codes), cells)]

    def out_of_bag(self, sample: Sample, unseen: Flags) -> tuple[Self, Array]:
        """As `out_of_fold`, but a row's evidence is from the trees that grew without it, with itself uncounted."""
        cells, judged = sample.cells, slice(sample.n_judged)
        leaves = self._leaves(cells.short_codes)
        counts, labels, unseen = self._counts(leaves, cells), cells.labels[judged], unseen[:, judged]
        leaves = np.where(unseen, leaves[:, judged], 0)  # a root gives no evidence
        logs = np.concatenate([self._log_ratios(counts, strength) for strength in STRENGTHS], axis=1)
        totals = np.zeros((len(labels), len(STRENGTHS), cells.n_classes))
        _add_leaves(leaves, logs, totals.reshape(len(labels), -1))
        own = counts.take(leaves * cells.n_classes + labels).astype(np.float32)
        without = np.maximum(own - unseen * cells.weights[judged].astype(np.float32), 0)
        for at, strength in enumerate(STRENGTHS):
            totals[np.arange(len(labels)), at, labels] += log_ratio(without, own, strength).sum(axis=0)
        return replace(self, sums=[counts]), (totals.T / np.maximum(unseen.sum(axis=0), 1)).astype(np.float32)

    def _log_ratios(self, counts: Floats, strength: float) -> Floats:
        return log_ratio(counts, np.outer(counts @ np.ones(counts.shape[1]), class_shares(counts[0])), strength)

    @cached_property
    def table(self) -> Floats:
        """nodes x classes: the weighted evidence of getting this far."""
        terms = zip(self.weights / len(self.roots), STRENGTHS, strict=True)
        return np.asarray(sum(weight * self._log_ratios(self.sums[0], own) for weight, own in terms if weight))

    @cached_property
    def parents(self) -> Ints:
        """A root is its own."""
        parents, forks = np.arange(len(self.nodes)), np.flatnonzero(self.nodes[:, CHILD])
        parents[self.nodes[forks, CHILD]] = parents[self.nodes[forks, CHILD] + 1] = forks
        return parents

    @cached_property
    def steps(self) -> Floats:
        """nodes x classes: the weighted evidence of the step from the parent."""
        return self.table - self.table[self.parents]

    @cached_property
    def shares(self) -> Floats:
        """Each node's share of its parent's rows."""
        rows = self.sums[0].sum(axis=1)
        return ratio(rows, rows[self.parents], 0.5)

    @cached_property
    def features(self) -> Ints:
        return np.unique(self.nodes[self.nodes[:, CHILD] > 0, FEATURE])

    @cached_property
    def _ways(self) -> Ints:
        places = np.searchsorted(self.features, self.nodes[self.parents, FEATURE]).clip(max=len(self.features) - 1)
        return np.column_stack([places, self.parents * (self.parents[self.parents] != self.parents)]).astype(np.uint32)

    def _add_steps(self, codes: Array, classes: Ints, places: Ints, out: Floats) -> None:
        _add_steps(np.ascontiguousarray(codes), self.roots, self.nodes, places, self.shares, self.steps, classes, out)

    def _read(self, cells: Cells) -> tuple[Ints, Flags]:
        """trees x rows of leaves, and the rows that have an unknown. Those stay at a root, which is no evidence."""

        def read() -> tuple[Ints, Flags]:
            leaves, is_partial = self._leaves(codes), (codes[self.features] == UNKNOWN).any(axis=0)
            leaves[:, is_partial] = self.roots[0]
            return leaves, is_partial

        codes = cells.short_codes
        return cells.block.once(id(self), read)

    def score(self, cells: Cells) -> Floats:
        (leaves, is_partial), codes = self._read(cells), cells.short_codes
        _add_leaves(leaves, self.table, out := np.zeros((cells.size, self.table.shape[1])))
        if size := int(is_partial.sum()):
            classes, sums = every_class(out.shape[1], size), np.zeros((1, out.shape[1], size))
            self._add_steps(codes[:, is_partial], classes, np.zeros(len(codes), np.int64), sums)
            out[is_partial] = sums[0].T
        return out.T

    def subjects(self, coding: Coding) -> list[Subject]:
        return [coding.subjects[feature] for feature in self.features]

    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        (leaves, is_partial), by_feature = self._read(cells), np.zeros(len(cells.codes), np.int64)
        by_feature[self.features] = np.arange(len(self.features))
        by_row = np.zeros((cells.size, len(places), len(classes)))
        _climb(leaves, self._ways, self.steps, classes.T.astype(np.uint32, "C"), by_row)
        if size := int(is_partial.sum()):
            sums = np.zeros((len(places), len(classes), size))
            self._add_steps(cells.short_codes[:, is_partial], classes.compress(is_partial, axis=1), by_feature, sums)
            by_row[is_partial] = sums.transpose(2, 0, 1)
        for place, piece in zip(places, by_row.transpose(1, 2, 0), strict=True):
            out[place] += piece

    def is_safe(self, coding: Coding, n_classes: int) -> bool:
        size, (features, _, children) = len(self.nodes), self.nodes.T
        forks = np.flatnonzero(children)
        reached = np.sort(np.r_[self.roots, children[forks], children[forks] + 1])
        return (
            np.array_equal(reached, np.arange(size))
            and bool((children[forks] > forks).all())
            and 0 <= features.min() <= features.max() < len(coding.sizes)
            and self.table.shape == (size, n_classes)
        )
