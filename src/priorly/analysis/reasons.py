"""Each row's strongest evidence, as columns of a table: which column, its value, and its weight."""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from priorly.analysis.leads import SparseLeads, Strongest, rank
from priorly.analysis.term_values import TermValues
from priorly.engines.local import for_each_block
from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.models.decisions import UNDECIDED, Rule
from priorly.models.model import Model
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.threads import in_order, spans
from priorly.tables.block import Block
from priorly.tables.hashing import factorize
from priorly.tables.table import ROWS_WORTH_THREADS, Sparse, Table

USUAL_COUNT, MOST_REASONS = 3, 1000
CLOSE_CALL = 1e-5  # log-odds whose sign might depend on how they were added up
Judge = Callable[[Block, Floats | None], tuple[Floats, Ints]]  # log-posteriors and decisions, given any leads


@kernel()
def _set_aside(logs: Floats, named: Ints, out: Floats) -> None:
    for row in range(logs.shape[0]):
        for k in range(logs.shape[1]):
            out[row, k] = max(logs[row, k], -1e300) if named[row] != UNDECIDED else 0.0
        out[row, named[row]] = -np.inf


def _likeliest_other(logs: Floats, named: Ints) -> Ints:
    """The first class where there is no other, or none is named."""
    _set_aside(logs, named, others := np.empty(logs.shape))
    return Rule().decide(others)


def _scores_of_two(leads: Floats, base: Floats) -> Floats | None:
    """The second class's leads add up to its log-odds, which spares the scoring. None if any row is in doubt."""
    scores = np.zeros((len(leads), 2))
    with np.errstate(all="ignore"):
        scores[:, 1] = odds = leads @ np.ones(leads.shape[1]) + (base[1] - base[0])
    return scores if CLOSE_CALL < np.abs(odds, out=odds).min() <= odds.max() < np.inf else None


class _Prepared:
    """What is worked out once for a model, which may have very many terms."""

    def __init__(self, model: Model) -> None:
        self.names, self.values = pl.Series([*map(str, model.terms), None]), TermValues(model)
        self._likelihood = model.likelihoods[0]

    def stays_sparse(self, table: Table) -> bool:
        counts = self._likelihood
        is_counted = isinstance(counts, LinearInCounts) and (getattr(counts.family, "binarize", 0) or 0) >= 0
        return isinstance(table, Sparse) and is_counted and len(counts.columns) == table.n_columns

    @cached_property
    def sparse(self) -> SparseLeads:
        assert isinstance(self._likelihood, LinearInCounts)
        return SparseLeads(self._likelihood)


_prepared: WeakKeyDictionary[Model, _Prepared] = WeakKeyDictionary()


class Reasoning:
    """Gives the evidence for the prediction over the likeliest other class, or for that class over one named."""

    def __init__(self, model: Model, n: int = USUAL_COUNT, against: Any = None, n_jobs: int | None = None) -> None:
        if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_REASONS:
            raise ValueError(f"The number of reasons must be a whole number from 1 to {MOST_REASONS:,}. Got {n!r}.")
        self.model, self.n, self.n_jobs = model, int(n), n_jobs
        self.against = None if against is None else find_classes([against], model.labels)[0]
        self.prepared = _prepared.get(model) or _prepared.setdefault(model, _Prepared(model))

    def frame(self, X: Any, rule: Rule, priors: Any = None) -> pl.DataFrame:
        """The reasons for the rows of any source."""
        base = self.model.base(priors)

        def judge(block: Block, leads: Floats | None) -> tuple[Floats, Ints]:
            logs = None if leads is None or not rule.is_likeliest else _scores_of_two(leads, base)
            logs = self.model.ranking(block, base, rule) if logs is None else logs
            return logs, rule.decide(logs)

        parts = [self._frame(own, judge) for own, _ in self.model.tables_of(X)]
        return parts[0] if len(parts) == 1 else pl.concat(parts, rechunk=False)

    def _frame(self, table: Table, judge: Judge) -> pl.DataFrame:
        """Writing out a whole row is slow, and a model that matches whole rows is given many equal ones."""
        values, hashes = self.prepared.values, np.empty(table.n_rows, np.int64)
        if not (values.shows_whole_rows and table.n_rows >= ROWS_WORTH_THREADS):
            return pl.DataFrame(self._columns(table, judge))

        def fill(block: Block) -> None:
            hashes[block.rows] = values.hashes(block)

        for_each_block(table, self.model.schema, self.model.block_size(table, 0), fill, self.n_jobs)
        groups, firsts = factorize(hashes[:, None])
        return pl.DataFrame(self._columns(table.take(firsts), judge))[pl.Series(groups[:, 0].view(np.uint32))]

    def columns(self, table: Table, logs: Floats, decisions: Ints) -> list[pl.Series]:
        """For a table that conforms to the schema and has been scored. An undecided row has no reasons of its own."""
        return self._columns(table, lambda block, _: (logs[block.rows], decisions[block.rows]))

    def _columns(self, table: Table, judge: Judge) -> list[pl.Series]:
        found, names, values = self._strongest(table, judge), self.prepared.names, self.prepared.values

        def of_slot(slot: int, rows: slice = slice(None)) -> tuple[pl.Series, ...]:
            terms, leads, cells = found.terms[slot, rows], found.leads[slot, rows], found.cells[slot, rows]
            return names[pl.Series(terms)], values.shown(table, terms, cells), pl.Series(leads, nan_to_null=True)

        slots = range(len(found.terms))
        if table.n_rows < ROWS_WORTH_THREADS:
            parts = list(map(of_slot, slots))
        else:  # in halves, which threads share more evenly than three slots
            tasks = list(product(slots, spans(table.n_rows, (table.n_rows + 1) // 2)))
            halves = list(in_order(lambda task: of_slot(*task), tasks, self.n_jobs))
            parts = [tuple(map(pl.Series.append, *pair)) for pair in zip(halves[::2], halves[1::2], strict=True)]
        if len(parts) < self.n:
            parts += [tuple(own.clear(table.n_rows) for own in parts[0])] * (self.n - len(parts))
        return [
            series.alias(f"{what}_{number}")
            for number, part in enumerate(parts, 1)
            for what, series in zip(("reason", "value", "weight"), part, strict=True)
        ]

    def _strongest(self, table: Table, judge: Judge) -> Strongest:
        model, values, is_sparse = self.model, self.prepared.values, self.prepared.stays_sparse(table)
        shape = min(self.n, len(model.terms)), table.n_rows
        out = Strongest(np.empty(shape, np.uint32), np.empty(shape), np.empty((*shape, values.columns.shape[1])))

        def fill(block: Block) -> None:
            if len(model.labels) == 2 and not is_sparse:
                leads = model.leads(block, np.ones(block.size, np.int64), np.zeros(block.size, np.int64))
                signs = np.subtract(*self._contenders(*judge(block, leads)), dtype=float)
            else:
                own, rival = self._contenders(*judge(block, None))
                if is_sparse:
                    return self.prepared.sparse.rank(block, own, rival, out)
                leads, signs = model.leads(block, own, rival), np.ones(block.size)
            rank(leads, signs, block.rows.start, out)
            return values.pick(block, out.terms, out.cells)

        size = model.block_size(table, 0 if is_sparse else len(model.terms) // 2)
        for_each_block(table, model.schema, size, fill, self.n_jobs)
        return out

    def _contenders(self, logs: Floats, decisions: Ints) -> tuple[Ints, Ints]:
        """The class that each row's reasons are for, and the one that they are against. If undecided, the same."""
        if self.against is None:
            return np.maximum(decisions, 0), _likeliest_other(logs, decisions)
        named = np.full(len(logs), self.against)
        return _likeliest_other(logs, named), named


def as_pandas(frame: pl.DataFrame, index: Any) -> Any:
    import pandas as pd

    try:
        return frame.to_pandas().set_axis(index)
    except ImportError:  # that way needs PyArrow
        return pd.DataFrame({name: own.to_numpy() for name, own in frame.to_dict().items()}, index)
