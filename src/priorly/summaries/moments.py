"""Weight, mean and sum of squared deviations, by class and column."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, aligned, greater, if_known, load, padded, spread, store, total
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.tables.block import LabelledBlock

COUNT, MEAN, SQUARES, STEPS = range(4)
MODEST = 1e100


@kernel()
def _summarise(values: Floats, labels: Ints, weights: Floats, out: Floats) -> None:
    """One pass, measuring from a value of each class: that keeps precision, and leaves a constant exactly constant.

    That value is from a heavy row, since one of tiny weight could lie arbitrarily far from the mean.
    """
    n_classes, width = out.shape[1], values.shape[1]
    heaviest, lacking = np.zeros(n_classes), np.zeros(n_classes, np.int64)
    out[MEAN], most, settled = np.nan, spread(0.0), 0
    for row in range(0, len(weights), LANES):
        most = greater(most, load(weights, (row,), len(weights) - row))
    heavy = total(most) / (16 * LANES)
    for row in range(len(labels)):
        label, weight = np.uint64(labels[row]), min(weights[row], heavy)
        if settled == n_classes:
            break
        if weight > heaviest[label] or (lacking[label] and weight):
            lacking[label] = 0
            for column in range(width):
                value, origin = values[row, column], out[MEAN, label, column]
                if value == value and (weight > heaviest[label] or origin != origin):
                    out[MEAN, label, column] = origin = value
                lacking[label] += origin != origin
            heaviest[label] = max(weight, heaviest[label])
            settled += heaviest[label] == heavy and not lacking[label]
    for row in range(len(labels)):
        label, weight = labels[row], weights[row]
        for at in range(0, width, LANES):
            step = load(values, (row, at), width - at) - load(out, (MEAN, label, at))
            counted, step = if_known(step, spread(weight)), if_known(step, step)
            store(out, (COUNT, label, at), load(out, (COUNT, label, at)) + counted)
            store(out, (STEPS, label, at), load(out, (STEPS, label, at)) + counted * step)
            store(out, (SQUARES, label, at), load(out, (SQUARES, label, at)) + counted * step * step)
    for k in range(n_classes):
        for column in range(width):
            steps, origin = out[STEPS, k, column], out[MEAN, k, column]
            shift = steps / out[COUNT, k, column] if steps else 0.0
            out[MEAN, k, column] = origin + shift if origin == origin else 0.0
            out[SQUARES, k, column] = max(out[SQUARES, k, column] - shift * steps, 0.0)


@dataclass(frozen=True)
class Moments(Summary):
    """Each field is classes x columns, over the known values."""

    count: Floats
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats, labels: Ints, weights: Floats, n_classes: int) -> "Moments":
        out = aligned(4, n_classes, padded(values.shape[1]))
        _summarise(np.ascontiguousarray(values, np.float64), labels, np.ascontiguousarray(weights), out)
        return cls(*np.array(out[:STEPS, :, : values.shape[1]]))

    @classmethod
    def of_block(cls, block: LabelledBlock, columns: Ints) -> "Moments":
        values = block.cells(columns)
        return cls.of(values, block.labels, block.weights, block.n_classes).checked(block, columns)

    def checked(self, block: LabelledBlock, columns: Ints) -> "Moments":
        """Any cell too large shows in the moments, so only then need the block be read again, to name it."""
        if not np.abs(self.mean).max(initial=0) + self.squares.max(initial=0) < MODEST:
            block.numbers(columns)
        return self

    def merge(self, other: "Moments") -> "Moments":
        count, step = self.count + other.count, other.mean - self.mean
        move = step * ratio(other.count, count)
        return Moments(count, self.mean + move, self.squares + other.squares + step * move * self.count)

    def realign(self, alignment: Alignment) -> "Moments":
        fields = (self.count, self.mean, self.squares)
        return Moments(*(pick(pick(field, alignment.classes), alignment.numbers, 1) for field in fields))

    def known(self, layout: Layout) -> Floats:
        return self.count.sum(axis=0)

    def fits(self, layout: Layout) -> bool:
        return self.count.shape == self.mean.shape == self.squares.shape == (layout.n_classes, layout.n_numbers)

    def overall(self) -> tuple[Floats, Floats]:
        """Each column's mean and variance over all classes. A constant column's variance is exactly 0."""
        rows = self.count.sum(axis=0)
        origin = self.mean[self.count.argmax(axis=0), np.arange(len(rows))]
        mean = origin + ratio((self.count * (self.mean - origin)).sum(axis=0), rows)
        return mean, ratio((self.squares + self.count * (self.mean - mean) ** 2).sum(axis=0), rows)
