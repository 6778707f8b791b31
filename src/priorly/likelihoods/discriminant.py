"""Discriminants: one multivariate normal for each class, over the numbers and the indicators of the categories."""

import math
from abc import abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from priorly.likelihoods.base import Family, Likelihood
from priorly.likelihoods.covariance import Span, covariance_of, oracle_shrinkage, towards_diagonal
from priorly.likelihoods.design import Design
from priorly.likelihoods.whitening import Gaps, Whitening
from priorly.results import Grid
from priorly.runtime.arrays import Array, Floats, Ints, ratio
from priorly.runtime.cholesky import NARROW_ROOT
from priorly.runtime.notes import listed
from priorly.runtime.threads import in_order, serial_blas
from priorly.summaries.base import Layout
from priorly.summaries.scatter import Scatter
from priorly.summaries.tally import Tally
from priorly.tables.block import Block, LabelledBlock
from priorly.tables.dates import shown_date
from priorly.tables.values import Name

T = TypeVar("T")

LOG_ROOT_TAU = 0.5 * math.log(2 * math.pi)
NARROW = 24  # up to this many variables, threads never come into it


@dataclass(frozen=True)
class Discriminant(Family):
    summary_type = Scatter
    when_too_large = (
        "Use naive Bayes (GaussianNB, or --model naive), or leave out columns: a category counts once for each level."
    )
    is_pooled: ClassVar[bool]

    unbiased: bool = False
    shrinkage: float | str | None = None
    n_jobs: int | None = None

    def summarise(self, block: LabelledBlock) -> Scatter:
        return Scatter.of(block, self.columns, self.is_pooled)

    def estimate(self, summary: Any, tally: Tally) -> "Normals":
        """LAPACK's own threads lose more than they gain here, as NumPy's and SciPy's wait on one another."""
        width = self.row_size(tally.layout(self.columns))
        if width > NARROW_ROOT:
            import scipy.linalg  # noqa: F401  (so that its threads are held back too)
        with serial_blas() if width > NARROW else nullcontext():
            return self.normals(summary, tally)

    @abstractmethod
    def normals(self, summary: Any, tally: Tally) -> "Normals": ...

    def row_size(self, layout: Layout) -> int:
        return layout.n_numbers + layout.n_slots

    def summary_size(self, layout: Layout, n_rows: int) -> int:
        return (1 if self.is_pooled else layout.n_classes) * self.row_size(layout) ** 2

    def regularised(self, covariance: Floats, rows: float) -> Floats:
        """What the user asked for. A number means what it does in scikit-learn: towards the mean variance."""
        if isinstance(self.shrinkage, str):
            return towards_diagonal(covariance, oracle_shrinkage(covariance, rows))
        if not self.shrinkage:
            return covariance
        sphere = np.eye(len(covariance)) * ratio(covariance.trace(), len(covariance))
        return (1 - self.shrinkage) * covariance + self.shrinkage * sphere


class Normals(Likelihood):
    """The class means and the pooled covariance, made sound. `design` has only the columns that can be evidence."""

    def __init__(self, family: Discriminant, scatter: Scatter, tally: Tally, keeps_constants: bool = False) -> None:
        super().__init__(family.columns, tally)
        self.family, self.sizes = family, tally.sizes
        self.whole_design = Design.of(tally.schema, self.columns)
        self.scatter = scatter.select(self.whole_design.slots)
        self.moments = moments = self.scatter.moments()
        centre, self.whole_variances = moments.overall()
        self.all_means = np.where(moments.count > 0, moments.mean, centre)
        self.used = np.flatnonzero((self.whole_variances > 0) | (keeps_constants and self.whole_variances.any()))
        self.design, self.means = self.whole_design.select(self.used), self.all_means.take(self.used, axis=1)
        self.rows = float(tally.sizes.effective.sum())
        self.raw_pooled = covariance_of(self.scatter, tally.sizes, family.unbiased)

    def each(self, task: Callable[[Floats], T], matrices: Iterable[Floats]) -> Iterator[T]:
        """`map`, on threads if the matrices are large."""
        is_wide = len(self.used) > NARROW and len(self.used) ** 2 * len(self.classes) > 8 * NARROW**2
        return in_order(task, list(matrices), self.family.n_jobs) if is_wide else map(task, matrices)

    def only_used(self, covariance: Floats) -> Floats:
        return covariance if len(self.used) == len(covariance) else covariance[np.ix_(self.used, self.used)]

    def sound(self, pooled: Floats) -> Whitening:
        """The pooled covariance itself, if it has spread in every direction in which the classes differ."""
        pooled = self.only_used(pooled).copy()
        flat = np.flatnonzero(pooled.diagonal() == 0)
        pooled[flat, flat] = self.whole_variances[self.used[flat]] / (self.rows + 1)
        if len(flat):
            names = listed(self.design.names[column] for column in flat)
            self.notes.append(f"No class has any spread in {names}, so a small one is assumed.")
        if whitening := Whitening.of(pooled, Span.whole(pooled), tolerance=1e-3):  # far from any redundancy
            return whitening
        span = Span.of(pooled)
        if span.holds(self.means - self.means[0]) and (whitening := Whitening.of(pooled, span)):
            return whitening
        amount = max(oracle_shrinkage(pooled, self.rows), 1e-6)
        self.notes.append(
            f"The rows do not vary in every direction within their classes, so correlations are shrunk by {amount:.2g}."
        )
        pooled = towards_diagonal(pooled, amount)
        whitening = Whitening.of(pooled, Span.whole(pooled))
        assert whitening is not None
        return whitening

    def read(self, block: Block) -> tuple[Floats, Gaps | None]:
        def read() -> tuple[Floats, Gaps | None]:
            values, has_gaps = self.design.read(block)
            return values, Gaps.of(values) if has_gaps else None

        return block.once(self, read)

    def log_root_taus(self, whitening: Whitening, gaps: Gaps | None) -> Floats | float:
        """The normal's constant: one factor for each direction that is left once the gaps are integrated out."""
        return LOG_ROOT_TAU * (whitening.matrix.shape[1] - (0 if gaps is None else gaps.missing.sum(axis=1)))

    def log_density_terms(self, whitening: Whitening, deviations: Floats, gaps: Gaps | None) -> Floats:
        """rows x design columns. Column j has -d[j] (precision @ d)[j] / 2 and its share of the constant."""
        known = np.ones((1, deviations.shape[1])) if gaps is None else 1.0 - gaps.missing
        constant = -whitening.log_scale - self.log_root_taus(whitening, gaps)
        if gaps is not None:
            constant = constant + whitening.complete(deviations, gaps)[:, 0]
        left_over = ratio(constant + known @ whitening.log_scales, known.sum(axis=1))
        terms = whitening.pulls(deviations, gaps)
        terms *= deviations / -2
        terms += left_over[:, None] - whitening.log_scales
        return terms if gaps is None else terms * known

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        values, gaps = self.read(block)
        leads = self.design.by_column(self.leads_of_whole_rows(values, own, rival)[:, :, None])[:, :, 0]
        if gaps is not None:
            leads[gaps.rows] = super().leads(block.take(gaps.rows), own[gaps.rows], rival[gaps.rows])
        return leads

    @abstractmethod
    def leads_of_whole_rows(self, values: Floats, own: Ints, rival: Ints) -> Floats:
        """rows x design."""

    @abstractmethod
    def whitening(self, k: int) -> Whitening: ...

    def covariance(self, k: int) -> Floats:
        """A class's covariance over the whole design, as it is used."""
        covariance = np.zeros(self.raw_pooled.shape)
        covariance[np.ix_(self.used, self.used)] = self.whitening(k).covariance
        return covariance

    def principal_axes(self, k: int) -> tuple[Floats, Floats]:
        """A class's variances along its principal axes, the largest first, and those axes as columns."""
        variances, axes = np.linalg.eigh(self.covariance(k))
        return np.maximum(variances[::-1], 0), axes[:, ::-1]

    def remark(self, row: Block, term: int) -> str:
        is_unseen = self.schema.is_category[self.columns[term]] and not row.codes(self.columns[[term]])[0, 0]
        return "never seen in training, so it is left out" if is_unseen else ""

    def by_design(self, title: str, values: Floats, dates: Container[Name] = ()) -> Grid:
        entries = zip(self.whole_design.names, values.T.tolist(), strict=True)
        rows = [[name, *(map(shown_date, row) if name in dates else row)] for name, row in entries]
        return Grid(title, ["column", *self.classes], rows)

    def grids(self) -> Iterator[tuple[Name, Grid]]:
        yield "means", self.by_design("Means", self.all_means, self.schema.habits.dates)
        variances = np.zeros(self.all_means.shape)
        variances[:, self.used] = [self.whitening(k).covariance.diagonal() for k in range(len(self.classes))]
        yield "deviations", self.by_design("Deviations", np.sqrt(variances))

    def sample(self, labels: Ints, random: np.random.Generator) -> Sequence[Array]:
        noise = np.zeros((len(labels), len(self.raw_pooled)))
        for k in np.unique(labels):
            whitening, rows = self.whitening(k), np.flatnonzero(labels == k)
            units = random.standard_normal((len(rows), whitening.matrix.shape[1]))
            noise[np.ix_(rows, self.used)] = units @ (whitening.covariance @ whitening.matrix).T
        return self.whole_design.columns_from(self.all_means[labels], noise, random)
