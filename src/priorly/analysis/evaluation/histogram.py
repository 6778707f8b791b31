"""A mergeable histogram of one class's log-odds, in which no cell ever straddles a round cut-off."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from priorly.models.decisions import Rule
from priorly.runtime.arrays import Floats, log
from priorly.summaries.grid import EXACT, finest_step, snapped

_SMALL = [float(f"{digits}e-{power}") for power in range(2, 14) for digits in range(10, 100)]
ROUND_CUTOFFS = np.unique(
    [
        *(float(f"1e-{power}") for power in range(13, 301)),
        *_SMALL,
        *(round(1 - small, 10) for small in _SMALL if 1e-9 <= small < 0.1),
    ]
)
_FAR = 2.0 ** np.arange(64)  # beyond the cut-offs, log-odds still rank the rows


@dataclass(frozen=True)
class Ladder:
    """Rising cut-offs. A row's height counts the rungs that it reaches, and how far it is towards the next."""

    cutoffs: Floats
    rungs: Floats  # log-odds: those of the cut-offs, with `_FAR` ones at either end

    @classmethod
    def of(cls, asked: Iterable[float] = ()) -> "Ladder":
        cutoffs = np.union1d(ROUND_CUTOFFS, list(asked))
        least = Rule(cutoffs).least_posteriors
        rungs = np.maximum(log(least) - np.log1p(-least), -800.0)
        return cls(cutoffs, np.r_[-800 - _FAR[::-1], rungs, rungs[-1] + _FAR])

    def heights(self, log_odds: Floats) -> Floats:
        return np.interp(log_odds, self.rungs, np.arange(len(self.rungs), dtype=float))

    @property
    def cutoff_heights(self) -> Floats:
        return np.where(self.cutoffs > 0, np.arange(len(self.cutoffs)) + len(_FAR), 0.0)


@dataclass(frozen=True)
class Histogram:
    """Sums at each distinct height. Past `most` of them, heights are rounded down to a power-of-two step."""

    heights: Floats
    sums: Floats  # quantities x heights
    step: float
    most: int  # above the number of rungs, so the step is never above 1

    @classmethod
    def of(cls, log_odds: Floats, quantities: Iterable[Floats], ladder: Ladder, most: int) -> "Histogram":
        order = np.argsort(log_odds)  # first, since rising values find their rungs much faster
        return cls._gathered(ladder.heights(log_odds[order]), (own[order] for own in quantities), EXACT, most)

    @classmethod
    def _gathered(cls, rising: Floats, sums: Iterable[Floats], least_step: float, most: int) -> "Histogram":
        step = finest_step(rising, least_step, most)
        rising = snapped(rising, step)
        starts = np.flatnonzero(np.r_[True, rising[1:] != rising[:-1]])
        return cls(rising[starts], np.array([np.add.reduceat(own, starts) for own in sums]), step, most)

    def merge(self, other: "Histogram") -> "Histogram":
        heights, sums = np.concatenate([self.heights, other.heights]), np.hstack([self.sums, other.sums])
        order = np.argsort(heights, kind="stable")
        return self._gathered(heights[order], sums.take(order, axis=1), max(self.step, other.step), self.most)

    def from_the_top(self) -> Floats:
        """quantities x (heights + 1): the sums over no cell, the highest, the two highest, and so on."""
        return np.pad(self.sums[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0)))

    def reaching(self, heights: Floats) -> Floats:
        """quantities x heights: the sums over the rows at or above each."""
        return self.from_the_top()[:, len(self.heights) - np.searchsorted(self.heights, heights)]
