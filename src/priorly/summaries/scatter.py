"""Co-moments of all columns, with categories as indicators. Over gaps they are pairwise."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, bits_at_most, if_known, load, store
from priorly.runtime.memory import require_memory
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.moments import Moments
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
def _count_rows(labels: Ints, weights: Floats, sizes: Ints, totals: Floats) -> None:
    for row in range(len(labels)):
        sizes[np.uint64(labels[row])] += 1
        totals[np.uint64(labels[row])] += weights[row]


@kernel()
def _centre_by_class(
    values: Floats, labels: Ints, roots: Floats, means: Floats, has_gaps: bool, ends: Ints, order: Ints, out: Floats
) -> None:
    """Each class's rows go together, between its two `ends`. Those with gaps go last, and the ends meet at them."""
    width = values.shape[1]
    for row in range(len(labels)):
        label, known = labels[row], 2**LANES - 1
        for at in range(0, width * has_gaps, LANES):
            known &= bits_at_most(load(values, (row, at), width - at), np.inf)
        is_last = int(known != 2**LANES - 1)
        place = ends[is_last, label] - is_last
        ends[is_last, label], order[place] = place + 1 - is_last, row
        for at in range(0, width, LANES):
            step = load(values, (row, at), width - at) - load(means, (label, at), width - at)
            store(out, (place, at), if_known(step, step * roots[row]), width - at)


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
        return cls._around(moments, values, block.labels, block.weights, pooled)

    @classmethod
    def of_matrix(cls, values: Floats, labels: Ints, weights: Floats, n_classes: int, pooled: bool) -> "Scatter":
        values = np.ascontiguousarray(values)
        return cls._around(Moments.of(values, labels, weights, n_classes), values, labels, weights, pooled)

    @classmethod
    def _around(cls, moments: Moments, values: Floats, labels: Ints, weights: Floats, pooled: bool) -> "Scatter":
        n_classes, width = moments.mean.shape
        order, roots, centred = np.empty(len(labels), np.int64), np.sqrt(weights), np.empty(values.shape)
        sizes, totals = np.zeros(n_classes, np.int64), np.zeros(n_classes)
        _count_rows(labels, weights, sizes, totals)
        has_gaps, stops = not (moments.count == totals[:, None]).all(), sizes.cumsum()
        ends = np.array([stops - sizes, stops])
        _centre_by_class(values, labels, roots, moments.mean, has_gaps, ends, order, centred)
        classes = list(map(slice, (stops - sizes).tolist(), stops.tolist()))
        products = np.empty((1 if pooled else n_classes, width, width))
        for own, rows in zip(products, [slice(None)] if pooled else classes, strict=True):
            np.matmul(centred[rows].T, centred[rows], out=own)
        if not has_gaps:
            return cls(moments.count[:, :1, None], moments.mean[:, :, None], products, pooled)

        require_memory(64 * n_classes * width**2, f"Covariances over gaps in {width:,} columns", "Use naive Bayes.")
        count, mean = np.empty((2, n_classes, width, width))
        roots = roots.take(order)
        for k, (rows, middle) in enumerate(zip(classes, ends[0].tolist(), strict=True)):
            whole, gappy = slice(rows.start, middle), slice(middle, rows.stop)
            present = ~np.isnan(values.take(order[gappy], axis=0)) * roots[gappy, None]
            count[k] = present.T @ present + roots[whole] @ roots[whole]
            sums = centred[gappy].T @ present + (roots[whole] @ centred[whole])[:, None]
            shift = ratio(sums, count[k])
            np.fill_diagonal(shift, 0.0)
            mean[k] = moments.mean[k, :, None] + shift
            products[0 if pooled else k] -= shift * sums.T
        return cls(count, mean, products, pooled)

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

        def square(field: Floats) -> Floats:
            return pick(pick(np.broadcast_to(field, (len(field), *self.products.shape[1:])), index, 1), index, 2)

        if self.has_gaps or (index < 0).any():
            return Scatter(square(self.count), square(self.mean), square(self.products), self.pooled)
        return Scatter(self.count, self.mean[:, index], square(self.products), self.pooled)

    @property
    def has_gaps(self) -> bool:
        return self.count.shape[1] != 1

    def moments(self) -> Moments:
        """Each column on its own. Pooled squares are all put in the first class."""
        shape = (len(self.count), *self.products.shape[1:])
        count, mean = (np.broadcast_to(field, shape).diagonal(0, 1, 2) for field in (self.count, self.mean))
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
