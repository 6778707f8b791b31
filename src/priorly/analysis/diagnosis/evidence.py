"""What each column says about the class by itself: Cramér's V, information value and weight of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import chdtrc

from priorly.analysis.diagnosis.census import Census, ColumnCounts
from priorly.analysis.diagnosis.findings import SIGNIFICANT, Undefined, p_value
from priorly.likelihoods.binned import Bins
from priorly.results import Grid, Result, Shown, percent
from priorly.runtime.arrays import Floats
from priorly.tables.values import written

BINS = 10
MAIN_COLUMNS, MOST_COLUMNS_SHOWN = 3, 60  # whose weights of evidence a whole diagnosis prints, and this part alone
MANY_LEVELS, FEW_ROWS = 20, 5
STRENGTHS = {0.5: "very strong", 0.3: "strong", 0.1: "medium", 0.02: "weak", 0.0: "none"}  # credit scoring's scale
GAP, RARE = "(gap)", "(rare levels)"


def association(counts: Floats) -> tuple[float, float]:
    """Cramér's V of a table of counts, and the p-value of Pearson's chi-square."""
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    if min(counts.shape) < 2:
        return 0.0, 1.0
    shares = counts / counts.sum()
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    per_row, (height, width) = float(((shares - expected) ** 2 / expected).sum()), counts.shape
    return (per_row / (min(height, width) - 1)) ** 0.5, float(
        chdtrc((height - 1) * (width - 1), per_row * counts.sum())
    )


@dataclass(frozen=True)
class BinnedColumn:
    column: ColumnCounts
    labels: list[str]
    counts: Floats  # bins x classes
    unit: float
    strength: float
    p: float

    @classmethod
    def of(cls, column: ColumnCounts, unit: float) -> "BinnedColumn":
        counts, sizes = column.counts, column.counts.sum(axis=1)
        if isinstance(column.values, list):
            is_rare = (sizes < FEW_ROWS * unit) & (len(sizes) > MANY_LEVELS)
            labels = [*(written(column.values[at]) for at in np.flatnonzero(~is_rare)), RARE]
            counts = np.vstack([counts[~is_rare], counts[is_rare].sum(axis=0)])
        else:
            bins = Bins.of(column.values, sizes, BINS)
            labels = bins.labels(column.is_date)
            counts = np.add.reduceat(counts, np.searchsorted(column.values, bins.lows))
        labels, counts = [*labels, GAP], np.vstack([counts, column.gaps])
        filled = np.flatnonzero(counts.any(axis=1))
        return cls(column, [labels[at] for at in filled], counts[filled], unit, *association(counts / unit))

    def weights_of_evidence(self) -> tuple[Floats, Floats]:
        """For two classes, each bin's weight of evidence and its part of the information value."""
        counts = self.counts + 0.5 * self.unit * (self.counts == 0).any(axis=1, keepdims=True)
        first, second = (counts / self.counts.sum(axis=0)).T
        weights = np.log(second / first)
        return weights, (second - first) * weights

    @property
    def information(self) -> float:
        return float(self.weights_of_evidence()[1].sum())


def strongest_first(census: Census) -> list[BinnedColumn]:
    binned = [BinnedColumn.of(column, census.unit) for column in census.columns]
    return sorted(binned, key=lambda own: -round(own.information if len(census.classes) == 2 else own.strength, 10))


@dataclass(frozen=True, repr=False)
class Evidence(Result):
    """Each column taken alone, whatever the model. The strongest come first."""

    columns: Grid | Undefined
    weight_of_evidence: Grid | Undefined

    @classmethod
    def of(cls, binned: Sequence[BinnedColumn], census: Census) -> "Evidence":
        if not binned:
            reason = "There is only free text."
            return cls(Undefined("Each column alone", reason), Undefined("Weight of evidence", reason))
        return cls(_columns(binned, census), _weights_of_evidence(binned, census))

    def main_sections(self) -> Sequence[Grid | str]:
        return self._sections(MAIN_COLUMNS)

    def sections(self) -> Sequence[Grid | str]:
        return self._sections(MOST_COLUMNS_SHOWN)

    def _sections(self, most: int) -> Sequence[Grid | str]:
        if isinstance(whole := self.weight_of_evidence, Undefined):
            return [*self.columns.sections(), *whole.sections()]
        grids = [
            Grid(f"{whole.title}: {name}", whole.header[1:], [row[1:] for row in rows])
            for name, rows in groupby(whole.rows, lambda row: row[0])
        ]
        more = f" These are the strongest {most} of {len(grids):,} columns." * (len(grids) > most)
        return [*self.columns.sections(), *grids[:most], whole.note + more]

    def grid(self) -> Grid:
        return self.columns.grid()


def _columns(binned: Sequence[BinnedColumn], census: Census) -> Grid:
    header, rows = ["column", "kind", "gaps", "Cramér's V", "p"], []
    has_two_classes = len(census.classes) == 2
    for own in binned:
        gaps = own.column.gaps.sum() / own.counts.sum()
        kind = "category" if own.column.is_category else "date" if own.column.is_date else "number"
        rows.append([own.column.name, kind, _share(gaps), own.strength, p_value(own.p)])
        if has_two_classes:
            word = next(word for least, word in STRENGTHS.items() if own.information >= least)
            rows[-1] += [own.information, word if own.p < SIGNIFICANT or word == "none" else "may be chance"]
    note = f"Numbers are cut into up to {BINS} bins of about equal size, and gaps are a bin of their own."
    return Grid("Each column alone", header + ["information value", "strength"] * has_two_classes, rows, note)


def _share(share: float) -> Shown:
    return percent(share) if share >= 0.001 else Shown(share, "<0.1%" if share else "none")


def _weights_of_evidence(binned: Sequence[BinnedColumn], census: Census) -> Grid | Undefined:
    if len(census.classes) != 2:
        reason = f"They compare two classes, and there are {len(census.classes):,}."
        return Undefined("Weight of evidence and information value", reason)
    rows = [
        [own.column.name, label, *counts.tolist(), float(weight), float(part)]
        for own in binned
        for label, counts, weight, part in zip(own.labels, own.counts, *own.weights_of_evidence(), strict=True)
    ]
    first, second = census.classes
    note = (
        f"The weight is ln(share of {second!r} / share of {first!r}), so above 0 it favours {second!r}. A bin that "
        "lacks a class gets half a row of each."
    )
    return Grid("Weight of evidence", ["column", "bin", first, second, "weight", "information"], rows, note)
