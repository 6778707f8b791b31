"""How often each value of each number column occurs in each class."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.grid import EXACT, finest_step, snapped
from priorly.tables.columns import as_keys
from priorly.tables.hashing import factorize

MOST_VALUES = 4096


def count_values(values: Floats, labels: Ints, weights: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """The distinct known values that have weight, sorted, and their weights as values x classes."""
    codes, first = factorize(as_keys(values)[:, None])
    cells = codes[:, 0].astype(np.int64) * n_classes + labels
    counts = np.bincount(cells, weights, len(first) * n_classes).reshape(len(first), n_classes).astype(np.float64)
    distinct = values[first] + 0.0
    order = np.argsort(distinct)
    order = order[~np.isnan(distinct[order]) & counts[order].any(axis=1)]
    return distinct[order], counts[order]


@dataclass(frozen=True)
class ValueCounts(Summary):
    """For each column: sorted values, their weights (values x classes), and the step of the grid that they are on."""

    values: list[Floats]
    counts: list[Floats]
    steps: Floats

    @classmethod
    def of(cls, numbers: Floats, labels: Ints, weights: Floats, n_classes: int) -> "ValueCounts":
        columns = np.where(weights > 0, numbers.T, np.nan)
        steps = [finest_step(column, EXACT, MOST_VALUES) for column in columns]
        found = [count_values(snapped(*on), labels, weights, n_classes) for on in zip(columns, steps, strict=True)]
        return cls([values for values, _ in found], [counts for _, counts in found], np.array(steps))

    def merge(self, other: "ValueCounts") -> "ValueCounts":
        merged = ValueCounts([], [], np.maximum(self.steps, other.steps))
        for column, step in enumerate(merged.steps):
            both = np.concatenate([self.values[column], other.values[column]])
            merged.steps[column] = finest_step(both, step, MOST_VALUES)
            values, codes = np.unique(snapped(both, merged.steps[column]), return_inverse=True)
            counts = np.zeros((len(values), self.counts[column].shape[1]))
            np.add.at(counts, codes, np.concatenate([self.counts[column], other.counts[column]]))
            merged.values.append(values)
            merged.counts.append(counts)
        return merged

    def realign(self, alignment: Alignment) -> "ValueCounts":
        values, counts = [*self.values, np.empty(0)], [*self.counts, np.empty((0, alignment.old.n_classes))]
        return ValueCounts(
            [values[column] for column in alignment.numbers],  # -1 finds the empty entry at the end
            [pick(counts[column], alignment.classes, 1) for column in alignment.numbers],
            pick(self.steps, alignment.numbers),
        )

    def known(self, layout: Layout) -> Floats:
        return np.array([counts.sum() for counts in self.counts])

    def fits(self, layout: Layout) -> bool:
        shapes = [(*values.shape, layout.n_classes) for values in self.values]
        return self.steps.shape == (len(shapes),) == (layout.n_numbers,) and shapes == [c.shape for c in self.counts]

    def centres(self, column: int) -> Floats:
        """The values themselves, or the middles of their cells."""
        return self.values[column] + self.steps[column] / 2
