"""A first look at each feature: its coarse bins, and whether it tells the classes apart by more than chance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, FIRST, GAP, Coding
from priorly.likelihoods.auto.columns import count_codes, slot_starts
from priorly.runtime.arrays import Array, Floats, Ints, ratio
from priorly.tables.hashing import factorize_rows

FALSE_SHARE = 0.05  # of the telling features, those that may be so by chance
TESTED_BINS = 8


@dataclass(frozen=True)
class Survey:
    coding: Coding
    starts: Ints
    rows: Floats  # features x CODES, by short code
    scores: Floats  # binned features x CODES: each bin's normal score
    strengths: Floats  # by feature: chi-squared beyond chance
    usable: Ints  # features that vary and repeat no other, strongest first
    telling: Ints  # those of them that pass a test

    @classmethod
    def of(cls, cells: Cells, coding: Coding) -> "Survey":
        starts, binned = slot_starts(coding), len(coding.edges)
        counts, owners = count_codes(cells, starts), np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        places = owners * CODES + np.minimum(np.arange(starts[-1]) - starts[owners], CODES - 1)
        rows: Array = np.bincount(places, counts.sum(axis=0), len(coding.sizes) * CODES).reshape(-1, CODES)
        scores = ndtri(np.clip(_ranks(rows[:binned]), 1e-3, 1 - 1e-3)) * (np.arange(CODES) >= FIRST)
        shares = np.bincount(cells.labels, cells.weights, cells.n_classes) / cells.weights.sum()

        # Every feature's table is tested, a number's in a few bins. A number is also tested for a trend.
        rivals, slots = max(int(np.count_nonzero(shares)) - 1, 1), slice(starts[binned])
        groups = np.arange(starts[-1])
        groups[slots] = np.add(starts[owners[slots]], _joined(rows[:binned], TESTED_BINS).take(places[slots]))
        grouped = np.array([np.bincount(groups, own, len(groups)) for own in counts])
        expected = np.outer(shares, grouped.sum(axis=0))
        squares = np.bincount(owners, ratio((grouped - expected) ** 2, expected).sum(axis=0))
        freedom = (np.bincount(owners, grouped.any(axis=0)) - 1) * rivals
        chances, strengths = chdtrc(np.maximum(freedom, 1), squares), np.maximum(squares - freedom, 0)
        trends = _trends(counts[:, slots], shares, scores, rows[:binned])
        chances[:binned] = 2 * np.minimum(chances[:binned], chdtrc(rivals, trends))
        strengths[:binned] = np.maximum(strengths[:binned], trends - rivals)

        usable = np.intersect1d(factorize_rows(cells.codes)[1], np.flatnonzero(freedom > 0))
        usable = usable[np.argsort(-strengths[usable].round(6), kind="stable")]
        return cls(coding, starts, rows, scores, strengths, usable, usable[_discoveries(chances[usable])])

    def bins(self, features: Ints, most: int) -> Ints:
        """features x CODES: at most this many bins or levels, after one for the unknown and one for the gap."""
        by_level = np.minimum(np.arange(CODES), FIRST + most - 1)
        return np.where((features < len(self.scores))[:, None], _joined(self.rows[features], most), by_level)


def _ranks(rows: Floats) -> Floats:
    """Of the middle of each bin, from 0 to 1."""
    rows = rows * (np.arange(CODES) >= FIRST)
    return ratio(rows.cumsum(axis=1) - rows / 2, rows.sum(axis=1, keepdims=True), 0.5)


def _joined(rows: Floats, most: int) -> Ints:
    is_few = np.count_nonzero(rows[:, FIRST:], axis=1)[:, None] <= most
    bins = np.where(is_few, (rows[:, FIRST:] > 0).cumsum(axis=1) - 1, _ranks(rows)[:, FIRST:] * most).astype(np.int64)
    return np.hstack([np.tile(np.arange(GAP + 1), (len(rows), 1)), FIRST + bins.clip(0, most - 1)])


def _trends(counts: Floats, shares: Floats, scores: Floats, rows: Floats) -> Floats:
    """Chi-squared for the classes' mean normal scores."""
    if not len(scores):
        return np.empty(0)
    counts, total = counts.reshape(len(counts), len(scores), -1), rows.sum(axis=1, keepdims=True)
    scores = scores - (scores * rows).sum(axis=1, keepdims=True) / total
    sums = (counts * scores[:, : counts.shape[2]]).sum(axis=2)
    return ratio(ratio(sums**2, shares[:, None]).sum(axis=0), (scores**2 * rows).sum(axis=1))


def _discoveries(chances: Floats) -> Ints:
    """By Benjamini and Hochberg's rule."""
    ordered = np.sort(chances)
    passing = ordered[ordered <= FALSE_SHARE * np.arange(1, len(ordered) + 1) / max(len(ordered), 1)]
    return np.flatnonzero(chances <= passing.max(initial=-1))
