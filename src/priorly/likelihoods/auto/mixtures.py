"""Student-t densities over the numbers: one for each class, or a mixture of several."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import Coding
from priorly.likelihoods.auto.part import FoldedPart, Subject, of_classes
from priorly.likelihoods.patterns import by_pattern
from priorly.runtime.arrays import Array, Flags, Floats, Ints, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.threads import spans

TAIL = 8  # degrees of freedom
CACHED_CELLS = 1 << 17


@kernel()
def _add_shares(
    steps: Floats, along: Floats, spreads: Floats, pulls: Floats, weights: Floats, sides: Ints, rows: Ints, out: Floats
) -> None:
    """Move one component's share of each number out of the last place, which holds what is left."""
    for at in range(len(rows)):
        side, row = np.uint64(sides[at]), np.uint64(rows[at])
        pull, weight, moved = pulls[row], weights[row], 0.0
        for number in range(len(spreads)):
            share = pull * steps[at, number] * along[at, number] - weight * spreads[number]
            out[side, row, number] += share
            moved += share
        out[side, row, len(spreads)] -= moved


class Densities:
    """Components in the order of their classes, of which class k has those from `firsts[k]` on."""

    def __init__(self, owners: Ints, shares: Floats, means: Floats, covariances: Floats) -> None:
        self.owners, self.shares, self.means, self.covariances = owners, shares, means, covariances
        self.firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        roots = np.linalg.cholesky(covariances)
        self.whitening = np.linalg.inv(roots)
        self.heights = np.log(shares) - np.log(roots.diagonal(0, 1, 2)).sum(axis=1)

    def over(self, known: Flags) -> "Densities":
        """With the other numbers integrated out."""
        if known.all():
            return self
        return Densities(self.owners, self.shares, self.means[:, known], self.covariances[:, known][:, :, known])

    def _distances(self, values: Array) -> Array:
        """components x rows, squared, in the precision of the values."""
        (count, width), size = self.means.shape, values.shape[1]
        affine = np.concatenate([self.whitening, -self.whitening @ self.means[..., None]], axis=2, dtype=values.dtype)
        values, out = np.vstack([values, np.ones(size, values.dtype)]), np.empty((count, size), values.dtype)
        for rows in spans(size, 512):
            for some in spans(count, CACHED_CELLS // (512 * (width + 1))):
                white = (affine[some].reshape(-1, width + 1) @ values[:, rows]).reshape(
                    some.stop - some.start, width, -1
                )
                np.einsum("gpn,gpn->gn", white, white, out=out[some, rows])
        return out

    def _falls(self, distances: Array) -> Array:
        return np.log1p(distances / TAIL) * (-(TAIL + self.means.shape[1]) / 2)

    def _mixed(self, logs: Array) -> Array:
        """classes x rows, from components x rows."""
        if len(self.firsts) == len(self.owners):
            return logs
        out = np.empty((len(self.firsts), logs.shape[1]), logs.dtype)
        for k, own in enumerate(np.split(logs, self.firsts[1:])):
            best = own.max(axis=0)
            out[k] = best + np.log(np.exp(np.maximum(own - best, -80)).sum(axis=0))
        return out

    def logs(self, values: Array) -> Array:
        """classes x rows."""
        return self._mixed(self._falls(self._distances(values)) + self.heights[:, None].astype(values.dtype))

    def split(self, values: Floats, classes: Ints) -> Floats:
        """(numbers + 1) x each row's classes x rows. Each number has its share of the distance, and its own spread."""
        distances = self._distances(values)
        falls = self._falls(distances)
        total = self._mixed(logs := falls + self.heights[:, None])
        responsibilities = np.exp(np.maximum(logs - total[self.owners], -80))
        pulls, spreads = responsibilities * ratio(falls, distances), np.log(self.covariances.diagonal(0, 1, 2)) / 2
        by_row, precisions = np.ascontiguousarray(values.T), self.whitening.transpose(0, 2, 1) @ self.whitening
        out = np.zeros((*classes.shape, len(values) + 1))
        for k, (first, end) in enumerate(pairwise([*self.firsts.tolist(), len(self.owners)])):
            sides, rows = np.nonzero(classes == k)
            own = by_row.take(rows, axis=0)
            for at in range(first, end):
                steps = own - self.means[at]
                _add_shares(
                    steps, steps @ precisions[at], spreads[at], pulls[at], responsibilities[at], sides, rows, out
                )
        out[..., -1] += of_classes(total, classes)
        return out.transpose(2, 0, 1)


def by_class(cells: Cells, numbers: Ints) -> list[tuple[Floats, Floats]]:
    """For each class: its rows x (values, then 1), with the mean for the unknown, and the roots of their weights."""
    order, rows = np.argsort(cells.labels, kind="stable"), np.ones((cells.size, len(numbers) + 1))
    rows[:, :-1] = cells.values[numbers].T[order]
    rows[np.isnan(rows)] = 0.0
    cuts = np.bincount(cells.labels, minlength=cells.n_classes).cumsum()[:-1]
    return list(zip(np.split(rows, cuts), np.split(np.sqrt(cells.weights[order]), cuts), strict=True))


def nearest(rows: Floats, centres: Floats) -> Ints:
    return (rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)


@dataclass(frozen=True, kw_only=True)
class Mixtures(FoldedPart):
    """A term for each shrinkage. A row is counted in the component of its class whose centre is nearest."""

    numbers: Ints
    centres: Floats
    owners: Ints  # each component's class, rising
    shrinkages: Floats

    def sums_of(self, cells: Cells) -> list[Floats]:
        return self.sums_by_class(by_class(cells, self.numbers))

    def sums_by_class(self, classes: list[tuple[Floats, Floats]]) -> list[Floats]:
        """Given each class's part of `by_class`."""
        products = np.empty((len(self.owners), len(self.numbers) + 1, len(self.numbers) + 1))
        ends = np.bincount(self.owners).cumsum().tolist()
        for (rows, roots), first, end in zip(classes, [0, *ends], ends, strict=False):
            groups = nearest(rows[:, :-1], self.centres[first:end]) if end - first > 1 else None
            rows = rows * roots[:, None]
            for at, own in enumerate(products[first:end]):
                members = rows if groups is None else rows.compress(groups == at, axis=0)
                np.dot(members.T, members, out=own)
        return [products]

    def _densities(self, sums: list[Floats], shrinkages: Floats) -> list[Densities]:
        count, total, width = np.maximum(sums[0][:, -1, -1], 0), sums[0][:, -1, :-1], len(self.numbers)
        means = total / (count[:, None] + 1e-6)
        scatter = sums[0][:, :-1, :-1] - total[:, :, None] * means[:, None]
        pooled = ratio(scatter.sum(axis=0), count.sum())
        own = (scatter + width / 2 * pooled) / (count + width / 2)[:, None, None]
        shares = (count + 1e-6) / np.bincount(self.owners, count + 1e-6)[self.owners]
        return [Densities(self.owners, shares, means, (1 - by) * own + by * np.eye(width)) for by in shrinkages]

    def evidence(self, sums: list[Floats], cells: Cells) -> Array:
        values = cells.values[self.numbers].astype(np.float32)
        return np.stack([own.logs(values) for own in self._densities(sums, self.shrinkages)], axis=1)

    @cached_property
    def terms(self) -> list[tuple[float, Densities]]:
        """Those that have a weight."""
        used = self.weights > 0
        return list(zip(self.weights[used].tolist(), self._densities(self.sums, self.shrinkages[used]), strict=True))

    def _groups(self, cells: Cells) -> Iterator[tuple[Ints | slice, Flags, float, Densities, Floats]]:
        values = cells.values[self.numbers]
        for rows, known in by_pattern(~np.isnan(values)):
            for weight, densities in self.terms if known.any() else ():
                yield rows, known, weight, densities.over(known), values[:, rows][known]

    def score(self, cells: Cells) -> Floats:
        out = np.zeros((self.owners[-1] + 1, cells.size))
        for rows, _, weight, densities, values in self._groups(cells):
            out[:, rows] += weight * densities.logs(values)
        return out

    def subjects(self, coding: Coding) -> list[Subject]:
        return [*(coding.subjects[feature] for feature in self.numbers), ()]

    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        for rows, known, weight, densities, values in self._groups(cells):
            pieces = densities.split(values, classes[:, rows])
            for place, piece in zip(places[np.r_[known, True]], pieces, strict=True):
                out[place][:, rows] += weight * piece
