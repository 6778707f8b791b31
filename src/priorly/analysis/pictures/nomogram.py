"""The evidence that each value of each column carries for one class, against the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.analysis.contributions import contributions
from priorly.analysis.evaluation.classes import worth_showing
from priorly.analysis.pictures.drawn_rows import cells_of
from priorly.analysis.pictures.probes import owners, probe
from priorly.analysis.pictures.usual import bulk, round_step, usual_values
from priorly.likelihoods.categorical import Frequencies
from priorly.likelihoods.gaussian import Bells
from priorly.likelihoods.kernel import KernelDensities
from priorly.likelihoods.linear import SharedNormals
from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.likelihoods.text import WordDice
from priorly.models.model import Model
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats
from priorly.tables.table import BLOCK_CELLS
from priorly.tables.values import Name, Value

MOST_SCALES = 15
ROWS_FOR_A_SPAN = 5000  # of each batch
MOST_WEIGHED = 500  # of a count model's columns
MOST_WORDS = 8  # of a text, on each side
DECISIVE = 12.0  # where infinite evidence is drawn
ADDITIVE = Bells, Frequencies, KernelDensities, LinearInCounts, SharedNormals, WordDice


@dataclass(frozen=True)
class Scale:
    name: Name
    values: list[Value]
    evidence: Floats
    is_number: bool
    is_date: bool = False

    @property
    def marks(self) -> list[int]:
        """Which of a number's values to name: its ends, and round ones between them."""
        values, last = np.array(self.values, float), len(self.values) - 1
        steps = values / round_step(np.ptp(values) or 1.0, 6)
        inner = np.flatnonzero(np.abs(steps - np.round(steps)) < 1e-6).tolist()
        return list(dict.fromkeys([0, last, *(inner if len(inner) > 1 else range(0, last, last // 5 + 1))]))


@dataclass(frozen=True)
class Nomogram:
    label: Value
    others: str
    scales: list[Scale]  # the longest first
    hidden: int  # how many shorter ones there are
    adds_up: bool  # or else each column's evidence is what it says when no other is known


def nomogram(model: Model, label: object = None, X: Any = None) -> Nomogram:
    """`label` is by default a rare class. A number spans its values in `X`, or else those the model expects."""
    if len(model.labels) == 1:
        raise ValueError("There is only one class, so no column is evidence for anything.")
    rarest = np.where(worth_showing(model.tally.sizes.weight * (model.prior > 0)), model.prior, np.inf).argmin()
    k, behind = int(rarest) if label is None else find_classes([label], model.labels)[0], model.term_columns
    adds_up = all(isinstance(own, ADDITIVE) for own in model.likelihoods)
    grids = _grids(model, X)
    logs = _together(model, grids, behind) if adds_up else _alone(model, grids)
    scales = list(_words(model, k))
    for (column, grid), own in zip(grids.items(), logs, strict=True):
        values = model.schema.levels.get(column, grid.tolist())
        name, is_number = model.schema.names[column], column not in model.schema.levels
        scales.append(Scale(name, values, _against_rest(own, model, k), is_number, model.schema.holds_dates(column)))
    scales.sort(key=lambda scale: -np.ptp(scale.evidence))
    others = str(model.labels[1 - k]) if len(model.labels) == 2 else "the rest"
    shown = scales[:MOST_SCALES]
    hidden = sum(len(own.columns) for own in model.likelihoods) - len(shown)
    return Nomogram(model.labels[k], others, shown, hidden, adds_up)


def _grids(model: Model, X: Any) -> dict[int, Floats]:
    """The numbers, or codes of levels, to try in each column."""
    used, levels = owners(model), model.schema.levels
    if isinstance(counts := model.likelihoods[0], LinearInCounts) and len(counts.columns) > MOST_WEIGHED:
        contrast = np.ptp(np.maximum(counts.at_one, -1e9), axis=0) * np.sqrt(counts.totals.sums.sum(axis=0))
        for column in counts.columns[np.argsort(-contrast)[MOST_WEIGHED:]].tolist():
            del used[column]
    grids = {
        at: np.arange(1.0, len(levels[at]) + 1) if at in levels else usual_values(*own) for at, own in used.items()
    }
    if X is not None and (numbers := [column for column in grids if column not in levels]):
        read = cells_of(model, numbers)
        parts = (
            table.take(np.arange(0, table.n_rows, 1 + table.n_rows // ROWS_FOR_A_SPAN))
            for table, _ in model.tables_of(X)
        )
        grids |= zip(numbers, map(bulk, np.vstack(list(map(read, parts))).T), strict=True)
    return {column: grid for column, grid in grids.items() if len(grid)}


def _together(model: Model, grids: dict[int, Floats], behind: list[list[int]]) -> Iterator[Floats]:
    """Where no column's term depends on another, the same few rows can try them all."""
    if not grids:
        return
    place, longest = {own: at for at, [own] in enumerate(behind)}, max(map(len, grids.values()))
    step, terms = max(8 * BLOCK_CELLS // (len(behind) * len(model.labels)), 1), [place[column] for column in grids]
    parts = []
    for rows in np.split(np.arange(longest), range(step, longest, step)):
        table = probe(model, {column: grid[rows % len(grid)] for column, grid in grids.items()})
        parts.append(contributions(model, table)[:, terms])
    logs = np.concatenate(parts)
    yield from (logs[: len(grid), at] for at, grid in enumerate(grids.values()))


def _alone(model: Model, grids: dict[int, Floats]) -> Iterator[Floats]:
    for column, grid in grids.items():
        logs = model.log_probabilities(probe(model, {column: grid}))
        yield logs - np.where(model.prior > 0, model.log_prior, 0)


def _words(model: Model, k: int) -> Iterator[Scale]:
    for likelihood in model.likelihoods:
        if isinstance(likelihood, WordDice):
            for name, vocabulary, table in zip(
                likelihood.names(), likelihood.vocabularies, likelihood.tables, strict=True
            ):
                order = np.argsort(evidence := _against_rest(table[1:], model, k))
                if len(shown := np.union1d(order[:MOST_WORDS], order[-MOST_WORDS:])):
                    yield Scale(name, [vocabulary.words[at] for at in shown], evidence[shown], False)


def _against_rest(logs: Floats, model: Model, k: int) -> Floats:
    """From values x classes of log-likelihoods: what each value adds to the log-odds of class k."""
    shares = np.delete(np.maximum(model.prior, 1e-300), k)
    with np.errstate(invalid="ignore"):
        evidence = logs[:, k] - np.logaddexp.reduce(np.delete(logs, k, axis=1) + np.log(shares / shares.sum()), axis=1)
    return np.nan_to_num(evidence, posinf=DECISIVE, neginf=-DECISIVE)
