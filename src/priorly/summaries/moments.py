"""Weight, mean and sum of squared deviations, by class and column."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick, ratio
from priorly.runtime.kernels import kernel
from priorly.summaries.base import Alignment, Layout, Summary


@kernel(lambda values, *_: 2 * values.size)
def _summarise(values: Floats, has_gaps: bool, labels: Ints, weights: Floats, out: Floats) -> None:
    """One pass, measuring from a value of each class: that keeps precision, and leaves a constant exactly constant."""
    n_classes, width = out.shape[1:]
    count, origin, first, second = out[0], out[1], np.zeros((n_classes, width)), out[2]
    total, heaviest = np.zeros(n_classes), np.zeros(n_classes)
    origin[:] = np.nan
    for row in range(len(labels)):
        label = np.uint64(labels[row])
        total[label] += weights[row]
        if weights[row] > heaviest[label]:  # a row of tiny weight could lie arbitrarily far from the mean
            heaviest[label] = weights[row]
            for column in range(width):
                origin[label, column] = values[row, column]
    for row in range(len(labels)):
        label, weight = np.uint64(labels[row]), weights[row]
        if weight == 0:
            continue
        if has_gaps:
            for column in range(width):
                value, start = values[row, column], origin[label, column]
                count[label, column] += weight if value == value else 0.0
                origin[label, column] = start if start == start else value
        for column in range(width):
            step = values[row, column] - origin[label, column]
            step = step if step == step else 0.0
            first[label, column] += weight * step
            second[label, column] += weight * step * step
    for k in range(n_classes):
        for column in range(width):
            if not has_gaps:
                count[k, column] = total[k]
            shift = first[k, column] / count[k, column] if count[k, column] else 0.0
            origin[k, column] = origin[k, column] + shift if count[k, column] else 0.0
            second[k, column] = max(second[k, column] - shift * first[k, column], 0.0)


@dataclass(frozen=True)
class Moments(Summary):
    """Each field is classes x columns, over the known values."""

    count: Floats
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats, has_gaps: bool, labels: Ints, weights: Floats, n_classes: int) -> "Moments":
        out = np.zeros((3, n_classes, values.shape[1]))
        _summarise(values, has_gaps, labels, weights, out)
        return cls(out[0], out[1], out[2])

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
        total = self.count.sum(axis=0)
        origin = self.mean[self.count.argmax(axis=0), np.arange(len(total))]
        mean = origin + ratio((self.count * (self.mean - origin)).sum(axis=0), total)
        return mean, ratio((self.squares + self.count * (self.mean - mean) ** 2).sum(axis=0), total)
