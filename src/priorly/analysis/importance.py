"""How much a model needs each column: how much worse its probabilities get when that column is shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.analysis.contributions import contributions
from priorly.likelihoods.posterior import to_probabilities
from priorly.models.model import Model
from priorly.results import Grid, Result, Shown, percent
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.runtime.notes import counted
from priorly.tables.frame import Frame
from priorly.tables.table import Table
from priorly.tables.values import Name

DECISIVE = 1e6  # evidence is cut off here, so that it can be taken out of a sum again
FEWEST_ROWS, MOST_ROWS = 200, 5_000
MOST_TERMS_HELD, MOST_ROWS_RESCORED = 10_000_000, 200_000


@dataclass(frozen=True)
class ColumnImportance:
    name: Name
    rise: float  # in the Brier score, summed over the classes. Below 0, the column does harm or nothing
    error: float  # the standard error of `rise`
    share: float  # of all the rises above 0


@dataclass(frozen=True, repr=False)
class Importance(Result):
    """The columns, the most important first. If that cannot be measured there are none, and `reason` says why."""

    model: str
    columns: list[ColumnImportance]
    rows: int = 0  # how many it was measured on
    is_held_out: bool = False
    reason: str = ""

    def sections(self) -> Sequence[Grid | str]:
        return [f"Importance is undefined. {self.reason}" if self.reason else self.grid()]

    def grid(self) -> Grid:
        rows = [[own.name, percent(own.share), _fixed(own.rise), _fixed(own.error)] for own in self.columns]
        note = (
            f"How much the Brier score of {counted(self.rows, 'held-out row')} rises "
            "when one column is shuffled. Columns that repeat one another share their importance."
        )
        if not any(own.rise > 2 * own.error for own in self.columns):
            note += " No rise is beyond two standard errors, so this order may be chance."
        header = ["column", "share", "rise in Brier score", "standard error"]
        return Grid(f"Importance to {self.model}", header, rows, note)


def _fixed(value: float) -> Shown:
    return Shown(value, f"{round(value, 5) + 0.0:.5f}")


def ranked(title: str, names: Sequence[Name], rises: Floats, weights: Floats) -> Importance:
    """From the rise in each row's Brier score, rows x columns."""
    parts = weights / weights.sum()
    means = parts @ rises
    errors = np.sqrt(parts**2 @ (rises - means) ** 2)
    shares = ratio(gains := np.maximum(means, 0), gains.sum())
    order = np.argsort(-means, kind="stable")
    columns = [ColumnImportance(names[at], float(means[at]), float(errors[at]), float(shares[at])) for at in order]
    return Importance(title, columns, len(rises), is_held_out=True)


def _columns_used(model: Model) -> tuple[list[int], bool]:
    """In the order of the model's terms; and whether each has just one term, all to itself."""
    terms = model.term_columns
    used = list(dict.fromkeys(column for own in terms for column in own))
    return used, len(used) == len(terms) and all(len(own) == 1 for own in terms)


def affordable_rows(model: Model) -> int:
    """How many shuffled rows to score for each column."""
    used, are_terms = _columns_used(model)
    budget = MOST_TERMS_HELD // len(model.labels) if are_terms else MOST_ROWS_RESCORED
    return int(np.clip(budget // max(len(used), 1), FEWEST_ROWS, MOST_ROWS))


def brier_rises(model: Model, table: Table, truth: Ints, donors: Ints, base: Floats, n_jobs: int | None) -> Floats:
    """rows x columns: what taking that column from another row adds to a row's Brier score.

    Args:
        model: A fitted model.
        table: Rows that conform to its schema.
        truth: The position of each row's class, or -1 for one that the model never saw.
        donors: repeats x rows: the rows to take the column from.
        base: The logarithm of the prior.
        n_jobs: Threads.
    """
    outcomes = truth[:, None] == np.arange(len(base))

    def brier(scores: Floats) -> Floats:
        to_probabilities(scores, base)
        return ((scores.reshape(-1, *outcomes.shape) - outcomes) ** 2).sum(axis=2).mean(axis=0)

    used, are_terms = _columns_used(model)
    if are_terms:
        shuffled = _with_terms_swapped(model, table, donors, base, n_jobs)
    else:
        shuffled = _with_cells_swapped(model, table, donors, used, base, n_jobs)
    before, rises = brier(next(shuffled)), np.zeros((table.n_rows, table.n_columns))
    for column, scores in zip(used, shuffled, strict=True):
        rises[:, column] = brier(scores) - before
    return np.round(rises, 12)  # so that a column without effect gets exactly 0


def _with_terms_swapped(model: Model, table: Table, donors: Ints, base: Floats, n_jobs: int | None) -> Iterator[Floats]:
    """The scores as they are, and then for each term. One scoring serves any number of columns."""
    terms = np.clip(contributions(model, table, n_jobs), -DECISIVE, DECISIVE)
    scores = base + terms.sum(axis=1)
    yield scores.copy()
    for term in terms.transpose(1, 0, 2):
        yield (scores + (term[donors] - term)).reshape(-1, len(base))


def _with_cells_swapped(
    model: Model, table: Table, donors: Ints, used: list[int], base: Floats, n_jobs: int | None
) -> Iterator[Floats]:
    """The same where a term is about several columns, so that the rows must be scored again for each."""

    def scores(rows: Table) -> Floats:
        return model.by_rows(rows, base.shape, lambda block, out: model.score(block, base, out), n_jobs)

    yield scores(table)
    repeated = table.take(np.tile(np.arange(table.n_rows), len(donors)))
    cells = [repeated.column(at) for at in range(table.n_columns)]
    for at in used:
        yield scores(Frame([*cells[:at], cells[at][donors.ravel()], *cells[at + 1 :]], table.names, donors.size))
