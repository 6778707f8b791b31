"""The tables of a discriminant analysis, as SPSS and SAS print them: on complete rows, with unbiased variances."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from priorly.analysis.diagnosis.discriminant_tables import TITLES, DiscriminantTables
from priorly.analysis.diagnosis.findings import Undefined, p_value
from priorly.analysis.diagnosis.spreads import Survey
from priorly.analysis.diagnosis.wilks import Selection, Test, rao_test, trace_tests
from priorly.likelihoods.linear import Linear, SharedNormals
from priorly.results import Grid, percent
from priorly.runtime.arrays import Floats, log, ratio
from priorly.runtime.notes import counted, listed
from priorly.summaries.scatter import Scatter
from priorly.summaries.sizes import Sizes
from priorly.summaries.tally import Tally
from priorly.tables.dates import shown_date
from priorly.tables.schema import Schema

TEST = ["F", "df1", "df2", "p"]


def _cells(test: Test) -> list[object]:
    if test.df2 <= 0:
        return [None, float(test.df1), None, None]
    return [test.F, float(test.df1), float(test.df2), p_value(test.p)]


class Analysis:
    """Works the tables out, each as far as the rows allow."""

    def __init__(self, survey: Survey, complete: Scatter, prior: Floats) -> None:
        census = survey.census
        self.names = [str(survey.design.names[at]) for at in survey.listwise]
        columns = survey.design.columns[survey.design.owners[survey.listwise]].tolist()
        self.dates = [at for at, column in enumerate(columns) if census.schema.holds_dates(column)]
        weights = complete.count[:, 0, 0] if self.names else np.zeros(len(census.classes))
        present = weights > 0
        self.weight, self.classes, self.prior = weights.sum(), census.tally.classes[present], prior[present]
        self.counts, self.means = weights[present] / census.unit, complete.mean[present, :, 0]
        self.products = complete.products[present] / census.unit
        self.df_between, self.df_within = len(self.classes) - 1, float(self.counts.sum()) - len(self.classes)
        self.tables: dict[str, Grid] = {}
        self.selected: list[str] = []
        total = census.tally.sizes.weight.sum()
        used = f"the {counted(round(self.weight, 6), 'row')} without a gap, of {total:,.10g}"
        self.notes = [f"Discriminant analysis of {used if self.weight < total * (1 - 1e-9) else 'all rows'}."]
        if survey.mostly_gaps:
            self.notes.append(f"Left out {listed(survey.mostly_gaps)}: more than half of the values are gaps.")
        if self.dates:
            self.notes.append(f"Dates count as days since 1970: {listed(self.names[at] for at in self.dates)}.")
        if present.any() and not present.all():
            self.notes.append(f"No row of {listed(census.tally.classes[~present].tolist())} is complete.")

    def result(self, enter: float, remove: float) -> DiscriminantTables:
        reason = self._work(enter, remove)
        tables = {name: self.tables.get(name) or Undefined(title, reason) for name, title in TITLES.items()}
        return DiscriminantTables(self.notes, **tables, selected=self.selected)

    def _work(self, enter: float, remove: float) -> str:
        """Returns why the tables that are missing cannot be had."""
        if not self.names:
            return "There is no column to analyse."
        if self.df_between < 1:
            return "Fewer than two classes have a row without a gap. Leave out the columns with most gaps."
        self._describe_groups()
        if self.df_within < 1:
            return "There are no more complete rows than classes, so the spread within classes is unknown."
        self._test_means()
        full = self._selection()
        if (is_flat := full.is_flat).all():
            return "No variable varies within a class, or too little beside the differences between classes."
        self._select_stepwise(enter, remove)
        full.enter_all()
        if (~full.is_in & ~is_flat).any() and self.df_within - len(full.chosen) < 1:
            rows = counted(round(self.counts.sum(), 1), "complete row")
            return f"{len(self.names):,} variables are too many for {rows}. Leave out some columns."
        for flags, why in (is_flat, "no spread within any class"), (~full.is_in & ~is_flat, "linear in earlier ones"):
            if flags.any():
                self.notes.append(f"The functions leave out {listed(np.array(self.names)[flags].tolist())}: {why}.")
        self._find_functions(full)
        return ""

    @cached_property
    def within(self) -> Floats:
        return self.products.sum(axis=0)

    @cached_property
    def total(self) -> Floats:
        offsets = self.means - self.means[0]
        offsets -= self.counts @ offsets / self.counts.sum()
        return self.within + offsets.T * self.counts @ offsets

    def _selection(self) -> Selection:
        return Selection(self.within, self.total, self.df_between, self.df_within)

    def _add(self, name: str, header: Sequence[object], rows: Sequence[Sequence[object]], note: str = "") -> None:
        self.tables[name] = Grid(TITLES[name], header, rows, note)

    def _add_matrix(
        self, name: str, header: Sequence[object], labels: Sequence[object], matrix: Floats, note: str = ""
    ) -> None:
        cells = [[cell if math.isfinite(cell) else None for cell in row] for row in matrix.tolist()]
        self._add(name, header, [[label, *row] for label, row in zip(labels, cells, strict=True)], note)

    def _describe_groups(self) -> None:
        header, rows = ["variable", *self.classes.tolist(), "all"], self.counts.sum()
        means = np.vstack([self.means, self.counts @ self.means / rows]).T.tolist()
        for at in self.dates:
            means[at] = list(map(shown_date, means[at]))
        sizes = np.r_[self.counts, rows]
        named = zip([*self.names, "(rows)"], [*means, (sizes * self.weight / rows).tolist()], strict=True)
        self._add("means", header, [[name, *row] for name, row in named])
        squares = np.vstack([self.products.diagonal(0, 1, 2), self.total.diagonal()])
        note = "A class of one row has none." * bool((sizes <= 1).any())
        self._add_matrix("deviations", header, self.names, np.sqrt(ratio(squares.T, sizes - 1, np.nan)), note)

    def _test_means(self) -> None:
        rows: list[list[object]] = []
        for name, within, total in zip(self.names, self.within.diagonal(), self.total.diagonal(), strict=True):
            if within:
                test = Test(
                    float(total / within - 1) * self.df_within / self.df_between, self.df_between, self.df_within
                )
                rows.append([name, float(within / total), *_cells(test)])
            else:
                rows.append([name, 0.0 if total else None, None, None, None, None])
        note = "F is undefined for a variable with no spread within any class." * (not self.within.diagonal().all())
        self._add("equality_of_means", ["variable", "Wilks' lambda", *TEST], rows, note)

    def _select_stepwise(self, enter: float, remove: float) -> None:
        selection, rows = self._selection(), []
        for step, (at, test) in enumerate(selection.steps(enter, remove), 1):
            overall, action = selection.overall_test(), "entered" if selection.is_in[at] else "removed"
            decision = [step, self.names[at], action, test.F, p_value(test.p)]
            rows.append([*decision, math.exp(selection.log_wilks), overall.F, p_value(overall.p)])
            self.selected = [
                name for name in [*self.selected, self.names[at]] if action == "entered" or name != self.names[at]
            ]
        note = f"A variable enters at p <= {enter:g} and leaves at p > {remove:g}. " + (
            "Choosing the best of several makes these p-values too small." if rows else "None entered."
        )
        self._add(
            "stepwise", ["step", "variable", "action", "F", "p", "Wilks' lambda", "overall F", "overall p"], rows, note
        )

    def _find_functions(self, full: Selection) -> None:
        kept, shares = full.chosen, self.counts / self.counts.sum()
        names, width = [self.names[at] for at in kept], len(kept)
        within, total, means = self.within[np.ix_(kept, kept)], self.total[np.ix_(kept, kept)], self.means[:, kept]
        normals = SharedNormals(
            Linear(np.arange(width), unbiased=True),
            Scatter(self.counts[:, None, None], means[:, :, None], within[None], pooled=True),
            Tally(Schema(names, {}), self.classes, Sizes(self.counts * [[1], [1], [0]]), {}, lambda _: {}),
        )
        found = normals.canonical(shares)
        raw, functions = found.scalings, [f"function {number + 1}" for number in range(len(found.spreads))]
        eigenvalues = found.spreads * self.counts.sum() / self.df_within
        self._test_functions(eigenvalues, width)

        header, deviations = ["variable", *functions], np.sqrt(within.diagonal() / self.df_within)[:, None]
        note = "The weight of each variable, measured in its pooled standard deviation within classes."
        self._add_matrix("standardised_coefficients", header, names, raw * deviations, note)
        self._add_matrix("raw_coefficients", header, [*names, "(constant)"], np.vstack([raw, -found.centre @ raw]))
        for name, products, where in (
            ("structure", within, "within the classes"),
            ("total_structure", total, "over all rows"),
        ):
            shared = products @ raw
            scales = np.outer(np.sqrt(products.diagonal()), np.sqrt((raw * shared).sum(axis=0)))
            self._add_matrix(name, header, names, shared / scales, f"Correlations with each function, {where}.")
        self._add_matrix("centroids", ["class", *functions], self.classes.tolist(), (means - found.centre) @ raw)

        slopes = means @ normals.pooled.precision
        constants = log(ratio(self.prior, self.prior.sum())) - (slopes * means).sum(axis=1) / 2
        note = "A row goes to the class with the highest score. The constant includes the logarithm of the prior."
        header, matrix = ["variable", *self.classes.tolist()], np.vstack([slopes.T, constants])
        self._add_matrix("classification_functions", header, [*names, "(constant)"], matrix, note)
        lambdas = full.partial_lambdas()
        rows = [[self.names[at], float(lambdas[at]), *_cells(full.partial_test(at))] for at in kept]
        self._add("to_remove", ["variable", "partial lambda", "F to remove", *TEST[1:]], rows)

    def _test_functions(self, eigenvalues: Floats, width: int) -> None:
        log_lambdas = -np.log1p(eigenvalues)[::-1].cumsum()[::-1]
        sizes = width, self.df_between, self.df_within
        tests = {"Wilks' lambda": (math.exp(log_lambdas[0]), rao_test(float(log_lambdas[0]), *sizes))}
        tests |= trace_tests(eigenvalues, *sizes)
        rows = [[name, value, *_cells(test)] for name, (value, test) in tests.items()]
        note = "Do the classes differ in their means at all? Roy's F is an upper bound."
        note += " There are too few rows for Hotelling's F." * any(test.df2 <= 0 for _, test in tests.values())
        self._add("multivariate_tests", ["statistic", "value", *TEST], rows, note)

        shares, correlations = ratio(eigenvalues, eigenvalues.sum()), np.sqrt(eigenvalues / (1 + eigenvalues))
        rows = [
            [at + 1, float(eigenvalues[at]), percent(shares[at]), percent(shares[: at + 1].sum()), float(correlation)]
            for at, correlation in enumerate(correlations)
        ]
        self._add("eigenvalues", ["function", "eigenvalue", "share", "cumulative", "canonical correlation"], rows)

        rows, last = [], len(eigenvalues)
        for at, log_lambda in enumerate(log_lambdas.tolist()):
            chi_square = -log_lambda * (self.df_within - (width - self.df_between + 1) / 2)
            df = (width - at) * (self.df_between - at)
            span = f"{at + 1} to {last}" if at + 1 < last else str(last)
            rows.append([span, math.exp(log_lambda), chi_square, df, p_value(float(chdtrc(df, chi_square)))])
        header = ["functions", "Wilks' lambda", "chi-square", "df", "p"]
        self._add("wilks_lambda", header, rows, "Bartlett's test that these functions separate nothing.")
