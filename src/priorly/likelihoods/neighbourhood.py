"""Distances between rows, and the weight of each class within a distance."""

import math

import numpy as np

from priorly.likelihoods.covariance import NO_VARIANCE, correlations, covariance_of
from priorly.likelihoods.patterns import by_pattern
from priorly.likelihoods.tree import Tree
from priorly.runtime.arrays import Flags, Floats, Ints, ratio
from priorly.summaries.moments import Moments
from priorly.summaries.rows import KeptRows
from priorly.summaries.scatter import Scatter
from priorly.summaries.sizes import Sizes

METRICS = "standardized", "euclidean", "manhattan", "mahalanobis"


class Neighbourhoods:
    """The kept rows as points: numbers in the metric's units, then the codes of the categories."""

    def __init__(self, rows: KeptRows, sizes: Sizes, metric: str, taper: int) -> None:
        self.rows, self.n_classes, self.metric, self.taper = rows, len(sizes.weight), metric, taper
        one_class = np.zeros(len(rows.labels), np.int32)
        moments = Moments.of(rows.numbers, one_class, rows.weights, 1)
        self.centre, variances = moments.mean[0], ratio(moments.squares, moments.count)[0]
        # NaN makes a column a gap for everyone, and so no evidence.
        as_given = metric in ("euclidean", "manhattan")
        self.scales = np.where(moments.count[0] > 0, 1.0, np.nan) if as_given else ratio(1, np.sqrt(variances), np.nan)
        self.used = ~np.isnan(self.scales)
        self.varies = np.array([len(np.unique(codes[codes > 0])) > 1 for codes in rows.codes.T], bool)
        self.width = int(self.used.sum() + self.varies.sum())
        lengths = np.r_[(variances * self.scales**2)[self.used], np.full(self.varies.sum(), 0.5)]
        self.spread = float(np.sqrt(lengths).sum() if metric == "manhattan" else math.sqrt(lengths.sum()))
        # Stored numbers are off by a rounding error of their own size, which must not put a row outside the boundary.
        self._slack = 4e-16 * float(((np.abs(self.centre) + 8 * np.sqrt(variances)) * self.scales)[self.used].sum())
        self._scaled = self._scale(rows.numbers)
        if metric == "mahalanobis":
            scatter = Scatter.of_matrix(self._scaled, one_class, rows.weights, 1, pooled=True)
            everyone = Sizes(sizes.sums.sum(axis=1, keepdims=True))
            self.correlation = correlations(covariance_of(scatter, everyone, unbiased=False))[0]
        self._tree = self._tree_of(self._points(self._scaled, rows.codes, np.ones(self.used.sum(), bool)))

    def _scale(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (numbers - self.centre) * self.scales
        return scaled if self.used.all() else scaled.compress(self.used, axis=1)

    def _points(self, scaled: Floats, codes: Ints, known: Flags) -> Floats:
        """Mahalanobis distance is Euclidean once the known columns are whitened. A kept row's gap is at the mean."""
        if self.metric == "mahalanobis":
            variances, directions = np.linalg.eigh(self.correlation[np.ix_(known, known)])
            kept = variances > NO_VARIANCE
            with np.errstate(all="ignore"):
                scaled = np.nan_to_num(scaled[:, known]) @ (directions[:, kept] / np.sqrt(variances[kept]))
        return np.hstack([scaled, np.where(codes > 0, codes, np.nan)[:, self.varies]]) if codes.size else scaled

    def _tree_of(self, points: Floats) -> Tree:
        return Tree.of(points, self.rows.labels, self.rows.weights, self.n_classes)

    def remoteness(self) -> Floats:
        """How far each kept row is from the centre, with rare levels counting as far."""
        remoteness = np.nansum(self._scaled**2, axis=1)
        for codes in self.rows.codes.T:
            remoteness -= np.log(np.bincount(codes, self.rows.weights)[codes])
        return remoteness

    def within(self, numbers: Floats, codes: Ints, radii: Floats) -> Floats:
        """rows x radii x classes: the weight within each radius, tapered by the kernel."""
        scaled = self._scale(numbers)
        if self.metric != "mahalanobis":
            return self._search(self._tree, self._points(scaled, codes, self.used), radii)
        out = np.empty((len(numbers), len(radii), self.n_classes))
        for rows, own in by_pattern(~np.isnan(scaled.T)):
            tree = self._tree if own.all() else self._tree_of(self._points(self._scaled, self.rows.codes, own))
            out[rows] = self._search(tree, self._points(scaled[rows], codes[rows], own), radii)
        return out

    def _search(self, tree: Tree, points: Floats, radii: Floats) -> Floats:
        is_category = np.arange(points.shape[1]) >= points.shape[1] - self.varies.sum()
        squared, limits = self.metric != "manhattan", np.minimum(radii * (1 + 1e-12) + self._slack, 1e150)
        rings = tree.near(np.ascontiguousarray(points), is_category, squared, limits ** (1 + squared), self.taper)
        weights, moments = rings.cumsum(axis=1).transpose(2, 0, 1, 3)
        if not self.taper:
            return weights
        tapered = weights - moments / limits[:, None] ** self.taper
        return np.where(tapered > 1e-9 * weights, tapered, 0.0)
