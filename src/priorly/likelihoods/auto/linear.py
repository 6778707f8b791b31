"""Linear discriminants: one covariance for all classes, over numbers and indicators."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, UNKNOWN, Coding
from priorly.likelihoods.auto.part import FoldedPart, Subject
from priorly.likelihoods.patterns import by_pattern
from priorly.runtime.arrays import Array, Flags, Floats, Ints, ratio
from priorly.runtime.kernels import kernel


@kernel(lambda inputs, codes, owners, lines, chosen, *_: len(inputs) * chosen.size)
def _add_lines(
    inputs: Floats, codes: Ints, owners: Ints, lines: Floats, chosen: Ints, places: Ints, out: Floats
) -> None:
    """Each input has some lines, as slope and height, of which each row has chosen a few."""
    for at in range(len(inputs)):
        own, own_codes = lines[at], codes[owners[at]]
        for side in range(chosen.shape[0]):
            piece = out[places[at], side]
            for row in range(chosen.shape[1]):
                line = np.uint64(chosen[side, row])
                piece[row] += (own[line, 0] * inputs[at, row] + own[line, 1]) * (own_codes[row] != UNKNOWN)


@dataclass(frozen=True, kw_only=True)
class LinearForms(FoldedPart):
    """A term for each shrinkage. The inputs are the values of `numbers`, then a look-up for each of `coded`.

    An unknown number is integrated out. An unknown category adds nothing, and leaves the other slopes as they are.
    """

    numbers: Ints
    coded: Ints  # features
    lookups: Floats  # coded x CODES, by short code
    shrinkages: Floats

    @cached_property
    def owners(self) -> Ints:
        """Each input's feature."""
        return np.r_[self.numbers, self.coded]

    def _inputs(self, cells: Cells) -> Floats:
        """inputs x rows, with 0 for the unknown."""
        values = cells.values[self.numbers]
        looked_up = self.lookups.take(cells.short_codes[self.coded] + CODES * np.arange(len(self.coded))[:, None])
        return np.vstack([np.where(np.isnan(values), 0.0, values), looked_up])

    def sums_of(self, cells: Cells) -> list[Floats]:
        roots = np.sqrt(cells.weights)
        inputs, members = self._inputs(cells) * roots, np.zeros((cells.n_classes, cells.size))
        members[cells.labels, np.arange(cells.size)] = roots
        return [members @ roots, members @ inputs.T, inputs @ inputs.T]

    @staticmethod
    def _moments(sums: list[Floats]) -> tuple[Floats, Floats]:
        """Each class's means, drawn a little towards the overall ones, and the covariance within classes."""
        count, total, products = sums
        within = ratio(products - total.T @ ratio(total, np.where(count > 1e-9, count, 0)[:, None]), count.sum())
        return total / (count[:, None] + 0.1), within

    def _slopes(self, means: Floats, covariance: Floats, shrinkages: Floats) -> Array:
        """terms x inputs x classes."""
        amounts = shrinkages[:, None, None]
        return np.linalg.solve((1 - amounts) * covariance + amounts * np.eye(len(covariance)), means.T[None])

    def evidence(self, sums: list[Floats], cells: Cells) -> Array:
        means, covariance = self._moments(sums)
        slopes = self._slopes(means, covariance, self.shrinkages).transpose(2, 0, 1)
        along = (slopes.reshape(-1, len(covariance)) @ self._inputs(cells)).reshape(*slopes.shape[:2], -1)
        return along - slopes @ means[..., None] / 2

    @cached_property
    def means(self) -> Floats:
        """classes x inputs."""
        return self._moments(self.sums)[0]

    @cached_property
    def slopes(self) -> Floats:
        """classes x inputs, weighted, for a row whose numbers are all known."""
        return self._slopes_over(np.ones(len(self.owners), bool))

    def _slopes_over(self, known: Flags) -> Floats:
        (means, covariance), used = self._moments(self.sums), self.weights > 0
        slopes = np.zeros(means.shape)
        each = self._slopes(means[:, known], covariance[np.ix_(known, known)], self.shrinkages[used])
        slopes[:, known] = np.tensordot(self.weights[used], each, 1).T
        return slopes

    def _groups(self, cells: Cells) -> Iterator[tuple[Ints | slice, Floats, Flags]]:
        """Rows that know the same numbers, with their slopes and which of their inputs are known."""
        known = cells.codes[self.owners] != UNKNOWN
        for rows, pattern in by_pattern(known | (self.owners >= len(cells.values))[:, None]):
            yield rows, self.slopes if pattern.all() else self._slopes_over(pattern), known[:, rows]

    def _read(self, cells: Cells) -> tuple[Floats, list[tuple[Ints | slice, Floats, Flags]]]:
        return cells.block.once(id(self), lambda: (self._inputs(cells), list(self._groups(cells))))

    def score(self, cells: Cells) -> Floats:
        (inputs, groups), out = self._read(cells), np.empty((len(self.means), cells.size))
        for rows, slopes, known in groups:
            out[:, rows] = slopes @ inputs[:, rows] - (slopes * self.means / 2) @ known
        return out

    def subjects(self, coding: Coding) -> list[Subject]:
        return [coding.subjects[feature] for feature in self.owners]

    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        (inputs, groups), firsts = self._read(cells), np.empty(cells.size, np.int64)
        for at, (rows, _, _) in enumerate(groups):
            firsts[rows] = at * len(self.means)
        slopes = np.vstack([own for _, own, _ in groups]).T
        lines = np.ascontiguousarray(np.stack([slopes, -slopes * np.tile(self.means.T, len(groups)) / 2], axis=2))
        _add_lines(inputs, cells.codes, self.owners, lines, classes + firsts, places, out)
