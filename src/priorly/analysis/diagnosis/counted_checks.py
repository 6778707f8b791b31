"""The checks that counts alone settle: a column that gives the target away, and gaps that predict it."""

import numpy as np

from priorly.analysis.diagnosis.census import Census, ColumnCounts
from priorly.analysis.diagnosis.evidence import association
from priorly.analysis.diagnosis.findings import FINE, SERIOUS, UNDEFINED, Cases, Check, p_value
from priorly.results import percent
from priorly.runtime.arrays import Floats
from priorly.runtime.notes import counted, listed

FEWEST_GAPS = 5  # with fewer, chi-square's p-value means little
QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])


def leakage(census: Census) -> Check:
    title, sizes = "Target leakage", census.tally.sizes.weight / census.unit
    errors = sizes.sum() - sizes.max()
    if not census.columns or errors <= 0:
        return Check(title, UNDEFINED, "No column can be tested.")
    cases = Cases(mild=0.85, serious=0.97)
    for column in census.columns:
        counts = _fine_bins(column) / census.unit
        missed = sizes.sum() - _rows_guessed(counts, sizes)
        size, p = max(1 - missed / errors, 0.0), association(counts)[1]
        cases.add(size, p, [column.name, percent(1 - missed / sizes.sum()), percent(size), p_value(p)])
    name, right = cases.worst.row[:2]
    finding = (
        f"Alone, {name!r} predicts {right:.1%} of the rows, against {sizes.max() / sizes.sum():.1%} for always "
        "guessing the commonest class."
    )
    if others := [case.row[0] for case in cases.failed[1:]]:
        finding += f" Also suspect: {listed(others)}."
    advice = "If it is recorded after the outcome, leave it out (--drop). If it is known beforehand, it is just strong."
    if cases.verdict == SERIOUS:
        advice = "That is usually the answer in disguise: unless it is known before the outcome, leave it out (--drop)."
    header = ["column", "predicted rightly", "errors removed", "p"]
    return cases.check(title, finding, advice, "share of errors one column removes", header)


def _fine_bins(column: ColumnCounts) -> Floats:
    """bins x classes, with the gaps last. Numbers are cut at each class's ends and quantiles, however rare it is."""
    counts = column.counts
    if not column.is_category and len(counts):
        starts = [0]
        for own in counts.T[counts.any(axis=0)]:
            held, below = np.flatnonzero(own), np.cumsum(own)
            starts += [held[0], held[-1] + 1, *np.searchsorted(below, QUANTILES * below[-1] * (1 - 1e-9))]
        cuts = np.unique(starts)
        counts = np.add.reduceat(counts, cuts[cuts < len(counts)])
    return np.vstack([counts, column.gaps])


def _rows_guessed(counts: Floats, sizes: Floats) -> float:
    """How many rows are of the commonest class among the other rows of their bin, so that identifiers gain nothing."""
    votes = counts + 1e-6 * sizes / sizes.sum()  # a tie goes to the commoner class
    bins, best = np.arange(len(counts)), votes.argmax(axis=1)
    own = counts[bins, best]
    left = votes[bins, best] - np.minimum(own, 1)
    return float(own[left >= np.partition(votes, -2, axis=1)[:, -2]].sum())


def gaps(census: Census) -> Check:
    title, cases = "Informative gaps", Cases(mild=0.0, serious=0.1)
    for column in census.columns:
        counts = np.stack([column.gaps, column.counts.sum(axis=0)])
        if counts.sum(axis=1).min() >= FEWEST_GAPS * census.unit:
            without, known = counts / counts.sum(axis=1, keepdims=True)
            k, (size, p) = int((without - known).argmax()), association(counts / census.unit)
            shares = percent(without[k]), percent(known[k])
            cases.add(size, p, [column.name, float(column.gaps.sum()), census.classes[k], *shares, size, p_value(p)])
    if not cases.count:
        if any(column.gaps.any() for column in census.columns):
            return Check(
                title, UNDEFINED, f"No column has both {FEWEST_GAPS} gaps and {FEWEST_GAPS} values to compare."
            )
        return Check(title, FINE, "There are no gaps.")
    name, _, label, gap_share, other_share = cases.worst.row[:5]
    finding = f"Of the rows without {name!r}, {gap_share:.1%} are {label!r}, against {other_share:.1%} of the others."
    if others := [case.row[0] for case in cases.failed[1:]]:
        finding += f" Gaps predict the class in {counted(len(others), 'more column')}: {listed(others)}."
    advice = (
        "Keep these rows and do not fill the gaps. Use auto, the one model that counts a gap as evidence, if gaps will "
        "arise in the same way when you score."
    )
    header = ["column", "gaps", "class", "its share with a gap", "its share without", "Cramér's V", "p"]
    return cases.check(title, finding, advice, "Cramér's V of gap and class", header)
