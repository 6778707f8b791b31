"""Co-moments of all columns, with categories as indicators. Over gaps they are pairwise."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, aligned, bits_at_most, if_known, load, lowest_bit, padded, spread, store
from priorly.runtime.memory import require_memory
from priorly.runtime.products import square
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.moments import Moments
from priorly.summaries.sizes import Sizes
from priorly.tables.block import Block, LabelledBlock


def with_indicators(block: Block, values: Floats, categories: Ints) -> tuple[Floats, bool]:
    """The values, then an indicator for each slot; and whether any category has a gap.

    A gap makes all of its category's indicators NaN. So slot 0 is otherwise always 0, which is exactly what the
    indicator of a level not yet seen would have been: merging copies it for such levels.
    """
    has_gaps = False
    if not len(categories):
        return values, has_gaps
    codes, offsets = block.codes(categories), block.schema.offsets(categories) + values.shape[1]
    matrix = np.zeros((block.size, offsets[-1]))
    matrix[:, : values.shape[1]] = values
    np.put_along_axis(matrix, codes + offsets[:-1], 1.0, axis=1)
    for column in np.flatnonzero(codes.min(axis=0) == 0):
        matrix[codes[:, column] == 0, offsets[column] : offsets[column + 1]] = np.nan
        has_gaps = True
    return matrix, has_gaps


@kernel()
def _centre(values: Floats, labels: Ints, weights: Floats, means: Floats, places: Ints, out: Floats) -> None:
    """Deviations times the roots of the weights, with 0 for a gap. Any `places` say where each class's go next."""
    width = values.shape[1]
    for row in range(len(labels)):
        label, place, root = labels[row], row, np.sqrt(weights[row])
        if len(places):
            place = places[np.uint64(label)]
            places[np.uint64(label)] += 1
        for at in range(0, width, LANES):
            step = load(values, (row, at), width - at) - load(means, (label, at), width - at)
            store(out, (place, at), if_known(step, step * root), width - at)


@kernel(lambda values, *_: values.size * (1 + values.shape[1] / LANES))
def _sum_beside_gaps(values: Floats, labels: Ints, weights: Floats, means: Floats, out: Floats) -> None:
    """[k, j, 0, i] is the weight of the rows of class k that have i but lack j, and [k, j, 1, i] their deviations in i.

    The last j is for all the rows. It is added up in the same order, so that it cancels exactly where it should.
    """
    width = values.shape[1]
    lacking = np.empty(width + 1, np.int64)
    for row in range(len(labels)):
        label, weight, lacking[0], count = labels[row], weights[row], width, 1
        for at in range(0, width, LANES):
            gaps = bits_at_most(load(values, (row, at), width - at), np.inf) ^ (2**LANES - 1)
            while gaps:
                lacking[count], count, gaps = at + lowest_bit(gaps), count + 1, gaps & (gaps - 1)
        for at in range(0, width, LANES):
            step = load(values, (row, at), width - at) - load(means, (label, at), width - at)
            known, moment = if_known(step, spread(weight)), if_known(step, step * weight)
            for entry in range(count):
                column = lacking[entry]
                store(out, (label, column, 0, at), load(out, (label, column, 0, at)) + known)
                store(out, (label, column, 1, at), load(out, (label, column, 1, at)) + moment)


@dataclass(frozen=True)
class Scatter(Summary):
    """Entry [k, i, j] is over the rows of class k in which both i and j are known.

    Without gaps, `count` is classes x 1 x 1 and `mean` (of column i) classes x columns x 1. If `pooled`, the centred
    `products` of all classes are added together.
    """

    count: Floats
    mean: Floats
    products: Floats
    pooled: bool

    @classmethod
    def of(cls, block: LabelledBlock, columns: Ints, pooled: bool) -> "Scatter":
        numbers, categories = block.schema.split(columns)
        values = with_indicators(block, block.cells(numbers), categories)[0]
        moments = Moments.of(values, block.labels, block.weights, block.n_classes).checked(block, numbers)
        return cls._around(moments, Sizes.of(block).weight, values, block.labels, block.weights, pooled)

    @classmethod
    def of_matrix(cls, values: Floats, labels: Ints, weights: Floats, n_classes: int, pooled: bool) -> "Scatter":
        values, totals = np.ascontiguousarray(values), np.bincount(labels, weights, n_classes).astype(float)
        return cls._around(Moments.of(values, labels, weights, n_classes), totals, values, labels, weights, pooled)

    @classmethod
    def _around(
        cls, moments: Moments, totals: Floats, values: Floats, labels: Ints, weights: Floats, pooled: bool
    ) -> "Scatter":
        n_classes, width = moments.mean.shape
        centred, products = np.empty(values.shape), np.empty((1 if pooled else n_classes, width, width))
        sizes = np.array([len(labels)]) if pooled else np.bincount(labels, minlength=n_classes)
        starts = sizes.cumsum() - sizes
        _centre(values, labels, weights, moments.mean, starts[: 0 if pooled else None].copy(), centred)
        for own, start, size in zip(products, starts.tolist(), sizes.tolist(), strict=True):
            square(centred[start : start + size], own)
        if (moments.count == totals[:, None]).all():
            return cls(moments.count[:, :1, None], moments.mean[:, :, None], products, pooled)
        require_memory(64 * n_classes * width**2, f"Covariances over gaps in {width:,} columns", "Use naive Bayes.")
        beside = aligned(n_classes, width + 1, 2, padded(width))
        _sum_beside_gaps(values, labels, weights, moments.mean, beside)
        count, sums = (beside[:, -1:, :, :width] - beside[:, :-1, :, :width]).transpose(2, 0, 3, 1)
        count = np.minimum(count, count.transpose(0, 2, 1), order="C")
        shift = np.ascontiguousarray(ratio(sums, count))
        shift[:, np.arange(width), np.arange(width)] = 0.0
        moved = shift * sums.transpose(0, 2, 1)
        products -= moved.sum(axis=0) if pooled else moved
        return cls(count, moments.mean[:, :, None] + shift, products, pooled)

    def merge(self, other: "Scatter") -> "Scatter":
        count, step = self.count + other.count, other.mean - self.mean
        move = step * ratio(other.count, count)
        if self.pooled and count.shape[1] == 1:
            between = ((move * self.count)[:, :, 0].T @ step[:, :, 0])[None]
        else:
            between = move * self.count * step.transpose(0, 2, 1)
            between = between.sum(axis=0, keepdims=True) if self.pooled else between
        between += self.products
        between += other.products
        return Scatter(count, self.mean + move, between, self.pooled)

    def realign(self, alignment: Alignment) -> "Scatter":
        old = alignment.old
        gap_slots = np.repeat(pick(old.offsets, alignment.categories, fill=-1), [len(c) for c in alignment.codes])
        slots = np.where(alignment.slots < 0, gap_slots, alignment.slots)
        moved = self.select(np.concatenate([alignment.numbers, np.where(slots < 0, -1, slots + old.n_numbers)]))
        count, mean = pick(moved.count, alignment.classes), pick(moved.mean, alignment.classes)
        return Scatter(
            count, mean, moved.products if self.pooled else pick(moved.products, alignment.classes), self.pooled
        )

    def select(self, index: Ints) -> "Scatter":
        """Some of the columns. -1 stands for a column of gaps."""
        if np.array_equal(index, np.arange(self.mean.shape[1])):
            return self

        def in_pairs(field: Floats) -> Floats:
            return pick(pick(np.broadcast_to(field, (len(field), *self.products.shape[1:])), index, 1), index, 2)

        if self.has_gaps or (index < 0).any():
            return Scatter(in_pairs(self.count), in_pairs(self.mean), in_pairs(self.products), self.pooled)
        return Scatter(self.count, self.mean[:, index], in_pairs(self.products), self.pooled)

    @property
    def has_gaps(self) -> bool:
        return self.count.shape[1] != 1

    def moments(self) -> Moments:
        """Each column on its own. Pooled squares are all put in the first class."""
        mean = self.mean.diagonal(0, 1, 2) if self.has_gaps else self.mean[:, :, :1].reshape(self.mean.shape[:2])
        count = self.count.diagonal(0, 1, 2) if self.has_gaps else self.count[:, 0].repeat(mean.shape[1], axis=1)
        squares = np.zeros(count.shape)
        squares[: len(self.products)] = self.products.diagonal(0, 1, 2)
        return Moments(count, mean, squares)

    def known(self, layout: Layout) -> Floats:
        return self.moments().known(layout)[np.r_[: layout.n_numbers, layout.n_numbers + layout.offsets[:-1]]]

    def fits(self, layout: Layout) -> bool:
        k, width = layout.n_classes, layout.n_numbers + layout.n_slots
        pairwise, complete = ((k, width, width),) * 2, ((k, 1, 1), (k, width, 1))
        has_products = self.products.shape == (1 if self.pooled else k, width, width)
        return has_products and (self.count.shape, self.mean.shape) in (pairwise, complete)
