"""A covariance as the map that turns deviations into independent unit normals, and its marginals over gaps."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.likelihoods.covariance import NO_VARIANCE, Span, correlations
from priorly.likelihoods.patterns import by_pattern
from priorly.runtime.arrays import Flags, Floats, Ints
from priorly.runtime.cholesky import inverse_root
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import LANES, load, spread, total
from priorly.tables.hashing import factorize_rows

REDUNDANCY_PRECISION = 1e8  # how firmly a gap is tied to the columns that determine it


@dataclass(frozen=True)
class Gaps:
    """The rows of a block that have gaps, with equal patterns side by side."""

    rows: Ints
    patterns: Ints
    missing: Flags  # for all the block's rows

    @classmethod
    def of(cls, values: Floats) -> "Gaps":
        missing = np.isnan(values)
        rows = np.flatnonzero(missing) // max(values.shape[1], 1)
        rows = rows[np.diff(rows, prepend=-1) > 0]
        patterns = factorize_rows(np.packbits(missing.take(rows, axis=0), axis=1))[0]
        order = np.argsort(patterns)
        return cls(rows[order], patterns[order], missing)

    @cached_property
    def alone(self) -> "Gaps":
        """The gaps of a block that holds just `rows`, in that order."""
        return Gaps(np.arange(len(self.rows)), self.patterns, self.missing[self.rows])


@helper
def _solve_lower(factor: Floats, vector: Floats, size: int) -> None:
    for i in range(size):
        rest = vector[i]
        for j in range(i):
            rest -= factor[i, j] * vector[j]
        vector[i] = rest / factor[i, i]


@kernel(lambda deviations, rows, *_: len(rows) * deviations.shape[1] ** 2)
def _complete(
    deviations: Floats, rows: Ints, patterns: Ints, missing: Flags, precision: Floats, slopes: Floats, out: Floats
) -> None:
    """Put its conditional mean in each gap. With Q the precision among a row's gaps, subtract log det Q / 2 from
    out[row, 0], and add s' inverse(Q) s / 2 to out[row, 1 + i] for the part s of each slopes[i] that is in gaps."""
    width = deviations.shape[1]
    gaps, factor, work = np.empty(width, np.uint64), np.empty((width, width)), np.empty(width)
    changes, size = np.empty(out.shape[1]), 0
    for place in range(len(rows)):
        row = deviations[rows[place]]
        if place == 0 or patterns[place] != patterns[place - 1]:
            size = 0
            for column in range(width):
                gaps[size] = column
                size += int(missing[rows[place], column])
            changes[:] = 0.0
            for i in range(size):  # Cholesky, a row at a time
                for j in range(i):
                    factor[i, j] = precision[gaps[i], gaps[j]]
                _solve_lower(factor, factor[i], i)
                rest = precision[gaps[i], gaps[i]]
                for j in range(i):
                    rest -= factor[i, j] * factor[i, j]
                factor[i, i] = math.sqrt(max(rest, 1e-16 * precision[gaps[i], gaps[i]]))
                changes[0] -= math.log(factor[i, i])
            for k in range(len(slopes)):
                for i in range(size):
                    work[i] = slopes[k, gaps[i]]
                _solve_lower(factor, work, size)
                for i in range(size):
                    changes[1 + k] += 0.5 * work[i] * work[i]
        for k in range(len(changes)):
            out[rows[place], k] = changes[k]
        for i in range(size):
            row[gaps[i]] = 0.0
        for i in range(size):
            pull = spread(0.0)
            for at in range(0, width, LANES):
                pull += load(precision, (gaps[i], at), width - at) * load(row, (at,), width - at)
            work[i] = -total(pull)
        _solve_lower(factor, work, size)
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                work[i] -= factor[j, i] * work[j]
            work[i] /= factor[i, i]
            row[gaps[i]] = work[i]


@dataclass(frozen=True)
class Whitening:
    """`deviations @ matrix` has the identity as its covariance. Without redundant columns it is upper triangular."""

    covariance: Floats
    span: Span
    matrix: Floats
    log_scale: float  # half the log-determinant

    @classmethod
    def of(cls, covariance: Floats, span: Span, tolerance: float = 100) -> "Whitening | None":
        """None if, within the span, the other columns leave one less than NO_VARIANCE / tolerance of its spread."""
        is_whole = len(span.independent) == len(covariance)
        own = covariance if is_whole else covariance[np.ix_(span.independent, span.independent)]
        if not len(own):
            return cls(covariance, span, np.empty((len(covariance), 0)), 0.0)
        correlation, deviations = correlations(own)
        inverse = inverse_root(correlation)
        if inverse is None or np.einsum("ij,ij->i", inverse, inverse).max() * NO_VARIANCE > tolerance:
            return None
        log_scale = float(np.log(deviations / inverse.diagonal()).sum())
        inverse /= deviations[:, None]
        return cls(covariance, span, inverse if is_whole else span.projection @ inverse, log_scale)

    @cached_property
    def precision(self) -> Floats:
        return self.matrix @ self.matrix.T

    @cached_property
    def _tied_precision(self) -> Floats:
        ties = self.span.null / self.span.deviations[:, None]
        return self.precision + REDUNDANCY_PRECISION * ties @ ties.T if ties.size else self.precision

    def complete(self, deviations: Floats, gaps: Gaps, slopes: Floats | None = None) -> Floats:
        """Integrate the gaps out: fill them in place, and return what that adds to each row's log-density.

        The first column of the result applies to a normal centred on 0. For one centred on m, the row of `slopes`
        that holds precision @ m gives a further column to add.
        """
        slopes = np.empty((0, len(self.matrix))) if slopes is None else slopes
        changes = np.zeros((len(deviations), 1 + len(slopes)))
        _complete(deviations, gaps.rows, gaps.patterns, gaps.missing, self._tied_precision, slopes, changes)
        return changes

    def pulls(self, completed: Floats, gaps: Gaps | None) -> Floats:
        """deviations @ the precision of the columns that each row has.

        A filled gap pulls only if other columns determine it, and that pull is passed on to them.
        """
        pulls, null, scales = completed @ self.precision, self.span.null, self.span.deviations
        for rows, known in by_pattern(~gaps.missing.T) if gaps is not None and null.size else ():
            own = null[~known]
            passed = np.linalg.solve(own.T @ own + 1e-12 * np.eye(own.shape[1]), own.T)
            pulls[rows] -= (pulls[rows] * scales)[:, ~known] @ (null @ passed).T / scales
        return pulls

    @cached_property
    def log_scales(self) -> Floats:
        """Each column's share of `log_scale`. One that is uncorrelated with the rest gets just its own deviation."""
        correlation, deviations = correlations(self.covariance)
        variances, directions = np.linalg.eigh(correlation)
        return np.log(deviations) + directions**2 @ np.log(np.where(variances > NO_VARIANCE, variances, 1.0)) / 2
