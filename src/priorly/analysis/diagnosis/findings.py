"""What the parts of a diagnosis have in common: a check of an assumption, and a statistic that does not exist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from priorly.results import Grid, Result, Shown

FINE, MILD, SERIOUS, UNDEFINED = "fine", "mild", "serious", "undefined"
SIGNIFICANT = 0.05
MOST_CASES, MOST_CASES_SHOWN = 200, 20  # that a check lists, and prints


def p_value(p: float) -> Shown:
    return Shown(p, "<1e-300" if p < 1e-300 else f"{p:.3g}")


@dataclass(frozen=True, repr=False)
class Undefined(Result):
    """Stands in for a table that cannot be worked out on these rows."""

    title: str
    reason: str

    def sections(self) -> Sequence[Grid | str]:
        return [f"{self.title}: undefined. {self.reason}"]

    def grid(self) -> Grid:
        return Grid(self.title, ["undefined because"], [[self.reason]])


@dataclass(frozen=True, repr=False)
class Check(Result):
    """One assumption, judged by its worst case."""

    title: str
    verdict: str  # "fine", "mild", "serious" or "undefined"
    finding: str  # what was seen, or why nothing can be said
    advice: str = ""
    measure: str = ""  # what `size` is
    size: float | None = None
    p: float | None = None  # multiplied by the number of cases tested (Bonferroni)
    details: Grid | None = None  # the cases, the worst first

    @property
    def sentences(self) -> str:
        return f"{self.title}: {self.verdict}. {self.finding} {self.advice}".strip()

    def sections(self) -> Sequence[Grid | str]:
        if self.details is None or len(self.details.rows) <= MOST_CASES_SHOWN:
            return [self.sentences, *filter(None, [self.details])]
        return [self.sentences, replace(self.details, rows=self.details.rows[:MOST_CASES_SHOWN], note="And more.")]

    def grid(self) -> Grid:
        return self.details or Undefined(self.title, self.finding).grid()


class Case(NamedTuple):
    size: float
    p: float
    row: list[Any]


class Cases:
    """The columns or pairs that one check tests. A case fails only if it is both large and beyond chance."""

    def __init__(self, mild: float, serious: float) -> None:
        self.mild, self.serious = mild, serious
        self._cases: list[Case] = []

    def add(self, size: float, p: float, row: list[Any]) -> None:
        self._cases.append(Case(size, p, row))

    @property
    def count(self) -> int:
        return len(self._cases)

    def _fails(self, case: Case) -> bool:
        return case.size >= self.mild and case.p * self.count < SIGNIFICANT

    @cached_property
    def _worst_first(self) -> list[Case]:
        return sorted(self._cases, key=lambda case: (not self._fails(case), -round(case.size, 9)))

    @property
    def worst(self) -> Case:
        return self._worst_first[0]

    @property
    def failed(self) -> list[Case]:
        return [case for case in self._worst_first if self._fails(case)]

    @property
    def verdict(self) -> str:
        return FINE if not self._fails(self.worst) else SERIOUS if self.worst.size >= self.serious else MILD

    def check(self, title: str, finding: str, advice: str, measure: str, details: list[str] | Grid) -> Check:
        """`finding` describes the worst case. `details` is a table, or the header of the cases' own."""
        if not isinstance(details, Grid):
            note = f"These are the worst of {self.count:,}." * (self.count > MOST_CASES)
            details = Grid(title, details, [case.row for case in self._worst_first[:MOST_CASES]], note)
        if self.verdict == FINE:
            why = "too little to matter" if self.worst.size < self.mild else "within what chance would give"
            advice = f"That is the worst case, and it is {why}: nothing to do."
        p = min(self.worst.p * self.count, 1.0)
        return Check(title, self.verdict, finding, advice, measure, self.worst.size, p, details)


@dataclass(frozen=True, repr=False)
class Assumptions(Result):
    leakage: Check
    gaps: Check
    dependence: Check
    normality: Check
    equal_covariances: Check

    @property
    def checks(self) -> list[Check]:
        return [self.leakage, self.gaps, self.dependence, self.normality, self.equal_covariances]

    def grid(self) -> Grid:
        rows = [
            [own.title, own.verdict, own.size, own.measure, None if own.p is None else p_value(own.p)]
            for own in self.checks
        ]
        note = "Each size is the worst case's, and each p-value allows for the number of cases tested."
        return Grid("Assumptions", ["assumption", "verdict", "size", "measured as", "p"], rows, note)

    def main_sections(self) -> Sequence[Grid | str]:
        return [self.grid(), *(check.sentences for check in self.checks)]

    def sections(self) -> Sequence[Grid | str]:
        return [self.grid(), *(section for check in self.checks for section in check.sections())]
