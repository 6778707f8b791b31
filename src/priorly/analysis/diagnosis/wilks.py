"""Wilks' lambda: its tests, and choosing variables by it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from priorly.likelihoods.covariance import NO_VARIANCE
from priorly.runtime.arrays import Floats, Ints, log, ratio

TOLERANCE = 1e-8  # a variable with less than this share of its variance to itself repeats others


class Test(NamedTuple):
    F: float
    df1: float
    df2: float

    @property
    def p(self) -> float:
        return float(fdtrc(self.df1, self.df2, self.F))


def rao_test(log_wilks: float, width: int, between: int, within: float) -> Test:
    """Rao's F, for this many variables and these degrees of freedom. Exact for up to two variables or three classes."""
    root = math.sqrt((width**2 * between**2 - 4) / (width**2 + between**2 - 5)) if width * between > 2 else 1.0
    df1 = width * between
    df2 = (within - (width - between + 1) / 2) * root - df1 / 2 + 1
    return Test(math.expm1(min(-log_wilks / root, 700)) * df2 / df1, df1, df2)


def trace_tests(eigenvalues: Floats, width: int, between: int, within: float) -> dict[str, tuple[float, Test]]:
    """The three other statistics of a MANOVA, with the F approximations that R and SPSS use."""
    s, r, slack = min(width, between), max(width, between), within - width
    pillai, hotelling, roy = float((eigenvalues / (1 + eigenvalues)).sum()), float(eigenvalues.sum()), eigenvalues[0]
    unexplained = float((1 / (1 + eigenvalues)).sum())
    found = {
        "Pillai's trace": (pillai, pillai / unexplained, s * r, s * (slack + s)),
        "Hotelling-Lawley trace": (hotelling, hotelling / s, s * r, s * (slack - 1) + 2),
        "Roy's largest root": (float(roy), float(roy), r, within - r + between),
    }
    return {name: (value, Test(size * df2 / df1, df1, df2)) for name, (value, size, df1, df2) in found.items()}


class Selection:
    """Some variables, with all of them regressed on those, both within the classes and over all rows."""

    def __init__(self, within: Floats, total: Floats, df_between: int, df_within: float) -> None:
        self.is_flat = within.diagonal() <= NO_VARIANCE * total.diagonal()  # next to no spread within any class
        scales = ratio(1.0, np.sqrt(within.diagonal())) * ~self.is_flat
        self._swept = np.stack([within, total]) * scales * scales[:, None]
        self.df_between, self.df_within = df_between, df_within
        self.is_in, self.log_wilks = np.zeros(len(within), bool), 0.0

    @property
    def chosen(self) -> Ints:
        return np.flatnonzero(self.is_in)

    def toggle(self, at: int) -> None:
        """Enter or remove a variable, by the sweep operator, which undoes itself."""
        swept = self._swept
        pivots, column = swept[:, at, at].copy(), swept[:, :, at].copy()
        if not self.is_in[at]:
            pivots[1] = pivots.max()  # the total is never less than its part, but for rounding
        row = swept[:, at] / pivots[:, None]
        swept -= column[:, :, None] * row[:, None]
        swept[:, at], swept[:, :, at], swept[:, at, at] = row, -column / pivots[:, None], 1 / pivots
        self.is_in[at] ^= True
        self.log_wilks += math.log(pivots[0] / pivots[1])

    def may_enter(self) -> Ints:
        has_room = self.df_within - len(self.chosen) >= 1
        return np.flatnonzero(~self.is_in & (self._swept[0].diagonal() > TOLERANCE) & has_room)

    def enter_all(self) -> Ints:
        """Take in, in order, each variable that does not repeat earlier ones."""
        for at in range(len(self.is_in)):
            if at in self.may_enter():
                self.toggle(at)
        return self.chosen

    def partial_lambdas(self) -> Floats:
        """What each variable multiplies lambda by, given the others that are in."""
        within, total = self._swept.diagonal(0, 1, 2)
        return np.where(self.is_in, ratio(total, within, 1.0), ratio(within, total, 1.0)).clip(1e-100, 1.0)

    def partial_test(self, at: int) -> Test:
        """F to enter, or to remove."""
        df2 = self.df_within - len(self.chosen) + int(self.is_in[at])
        return Test(float(1 / self.partial_lambdas()[at] - 1) * df2 / self.df_between, self.df_between, df2)

    def overall_test(self) -> Test:
        return rao_test(self.log_wilks, len(self.chosen), self.df_between, self.df_within)

    def steps(self, enter: float, remove: float) -> Iterator[tuple[int, Test]]:
        """Select stepwise, giving each variable as it has just gone in or out, with the test that decided it."""
        seen = set()
        while self.is_in.tobytes() not in seen and (at := self._next_step(enter, remove)) is not None:
            seen.add(self.is_in.tobytes())
            test = self.partial_test(at)
            self.toggle(at)
            yield at, test

    def _next_step(self, enter: float, remove: float) -> int | None:
        logs = np.round(log(self.partial_lambdas()), 10)  # so that rounding errors break no ties
        chosen, others = self.chosen, self.may_enter()
        if len(chosen) > 1 and self.partial_test(weakest := int(chosen[logs[chosen].argmax()])).p > remove:
            return weakest
        if len(others) and self.partial_test(strongest := int(others[logs[others].argmin()])).p <= enter:
            return strongest
        return None
