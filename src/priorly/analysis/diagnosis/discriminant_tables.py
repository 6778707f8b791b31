"""A discriminant analysis as plain data, and how it is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass

from priorly.analysis.diagnosis.findings import Undefined
from priorly.results import Grid, Result

Table = Grid | Undefined

TITLES = {
    "means": "Group means",
    "deviations": "Group standard deviations",
    "equality_of_means": "Tests of equality of group means",
    "multivariate_tests": "Multivariate tests",
    "eigenvalues": "Eigenvalues",
    "wilks_lambda": "Wilks' lambda",
    "standardised_coefficients": "Standardised coefficients",
    "raw_coefficients": "Raw coefficients",
    "structure": "Structure matrix",
    "total_structure": "Total structure matrix",
    "centroids": "Group centroids",
    "classification_functions": "Classification functions",
    "to_remove": "What each variable adds to the others",
    "stepwise": "Stepwise selection",
}
LESSER = "deviations", "raw_coefficients", "total_structure", "to_remove"


@dataclass(frozen=True, repr=False)
class DiscriminantTables(Result):
    """A category counts as one 0/1 variable for each level but its first."""

    notes: list[str]
    means: Table
    deviations: Table
    equality_of_means: Table
    multivariate_tests: Table
    eigenvalues: Table
    wilks_lambda: Table
    standardised_coefficients: Table
    raw_coefficients: Table
    structure: Table
    total_structure: Table
    centroids: Table
    classification_functions: Table
    to_remove: Table
    stepwise: Table
    selected: list[str]  # the variables that stepwise selection ends with

    def main_sections(self) -> Sequence[Grid | str]:
        return self._sections([getattr(self, name) for name in TITLES if name not in LESSER])

    def sections(self) -> Sequence[Grid | str]:
        return self._sections([getattr(self, name) for name in TITLES])

    def _sections(self, tables: list[Table]) -> Sequence[Grid | str]:
        undefined: dict[str, list[str]] = {}
        for table in tables:
            if isinstance(table, Undefined):
                undefined.setdefault(table.reason, []).append(table.title)
        reasons = [f"Undefined: {'; '.join(titles)}. {reason}" for reason, titles in undefined.items()]
        return [" ".join(self.notes), *(table for table in tables if isinstance(table, Grid)), *reasons]

    def grid(self) -> Grid:
        return self.equality_of_means.grid()
