"""How far each number is from normal in each class: its skewness and kurtosis."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick, ratio
from priorly.runtime.kernels import kernel
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.moments import Moments
from priorly.summaries.scatter import Scatter
from priorly.tables.block import LabelledBlock


@kernel()
def _add_powers(values: Floats, labels: Ints, weights: Floats, means: Floats, scales: Floats, out: Floats) -> None:
    for row in range(len(labels)):
        label, weight = np.uint64(labels[row]), weights[row]
        if weight == 0:
            continue
        for column in range(values.shape[1]):
            step = (values[row, column] - means[label, column]) * scales[label, column]
            step = step if step == step else 0.0
            cube = weight * step * step * step
            out[0, label, column] += cube
            out[1, label, column] += cube * step


def _deviations(moments: Moments) -> Floats:
    return np.sqrt(ratio(moments.squares, moments.count))


@dataclass(frozen=True)
class Shapes(Summary):
    """classes x numbers. They are kept standardised, since fourth powers could overflow; without spread they are 0."""

    moments: Moments
    skewness: Floats
    kurtosis: Floats  # 3 for a normal

    @classmethod
    def of(cls, block: LabelledBlock, numbers: Ints) -> "Shapes":
        values = block.numbers(numbers)[0]
        moments = Moments.of(values, block.labels, block.weights, block.n_classes)
        sums = np.zeros((2, *moments.mean.shape))
        _add_powers(values, block.labels, block.weights, moments.mean, ratio(1.0, _deviations(moments)), sums)
        return cls(moments, *ratio(sums, moments.count))

    def merge(self, other: "Shapes") -> "Shapes":
        whole = self.moments.merge(other.moments)
        return Shapes(whole, *(self._part_of(whole) + other._part_of(whole)))

    def _part_of(self, whole: Moments) -> Floats:
        """What these rows add to the skewness and the kurtosis of more rows."""
        share, unit = ratio(self.moments.count, whole.count), _deviations(whole)
        shift = ratio((self.moments.mean - whole.mean) * (share > 0), unit)
        scale = ratio(_deviations(self.moments), unit)
        third = scale**3 * self.skewness
        fourth = scale**4 * self.kurtosis + 4 * shift * third + 6 * (shift * scale) ** 2 + shift**4
        return share * np.stack([third + 3 * shift * scale**2 + shift**3, fourth])

    def realign(self, alignment: Alignment) -> "Shapes":
        fields = (
            pick(pick(field, alignment.classes), alignment.numbers, 1) for field in (self.skewness, self.kurtosis)
        )
        return Shapes(self.moments.realign(alignment), *fields)

    def known(self, layout: Layout) -> Floats:
        return self.moments.known(layout)

    def fits(self, layout: Layout) -> bool:
        return self.moments.fits(layout) and self.skewness.shape == self.kurtosis.shape == self.moments.mean.shape


@dataclass(frozen=True)
class ShapedScatter(Summary):
    """Each class's co-moments, and the shapes that say how far to trust them."""

    scatter: Scatter
    shapes: Shapes

    def merge(self, other: "ShapedScatter") -> "ShapedScatter":
        return ShapedScatter(self.scatter.merge(other.scatter), self.shapes.merge(other.shapes))

    def realign(self, alignment: Alignment) -> "ShapedScatter":
        return ShapedScatter(self.scatter.realign(alignment), self.shapes.realign(alignment))

    def moments(self) -> Moments:
        return self.scatter.moments()

    def known(self, layout: Layout) -> Floats:
        return self.scatter.known(layout)

    def fits(self, layout: Layout) -> bool:
        return self.scatter.fits(layout) and self.shapes.fits(layout)
