"""What the parts of a diagnosis have in common: a check of an assumption, and a statistic that does not exist."""

from collections.abc import Sequence
from dataclasses import dataclass

from priorly.results import Grid, Result, Shown

FINE, MILD, SERIOUS, UNDEFINED = "fine", "mild", "serious", "undefined"
SIGNIFICANT = 0.05
MOST_DETAILS = 5  # rows of a check's table that a whole diagnosis prints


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
        return [self.sentences, *([self.details] if self.details else [])]

    def grid(self) -> Grid:
        return self.details or Undefined(self.title, self.finding).grid()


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

    def sections(self) -> Sequence[Grid | str]:
        return [self.grid(), *(check.sentences for check in self.checks)]
