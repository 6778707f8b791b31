"""Each row's strongest evidence, as columns of a table: which column, its value, and its weight."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from priorly.analysis.leads import NONE, stays_sparse, strongest, strongest_of_sparse
from priorly.engines.local import for_each_block
from priorly.models.decisions import UNDECIDED, Rule
from priorly.models.model import Model
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.threads import in_order
from priorly.tables.block import Block
from priorly.tables.columns import Column, Text, Words, as_words
from priorly.tables.dates import date_text
from priorly.tables.table import ROWS_WORTH_THREADS, Matrix, Table
from priorly.tables.values import written

USUAL_COUNT, MOST_REASONS = 3, 1000
MOST_VALUES = 6  # a term about more columns than this has no value to show


def columns_of_terms(model: Model) -> list[list[int]]:
    """The positions of the columns behind each of `model.terms`."""
    found = [columns for likelihood in model.likelihoods for columns in likelihood.term_columns()]
    return [found[at] for at in model.term_order.tolist()]


@kernel()
def _likeliest_other(logs: Floats, named: Ints, out: Ints) -> None:
    """`named` itself where there is no other class, or none is named."""
    for row in range(logs.shape[0]):
        best, found = -np.inf, named[row]
        for k in range(logs.shape[1] - 1, -1, -1):
            if k != named[row] and logs[row, k] >= best:
                best, found = logs[row, k], k
        out[row] = found if named[row] != UNDECIDED else UNDECIDED


class Reasoning:
    """Gives the evidence for the prediction over the likeliest other class, or for that class over one named."""

    def __init__(self, model: Model, n: int = USUAL_COUNT, against: Any = None, n_jobs: int | None = None) -> None:
        if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_REASONS:
            raise ValueError(f"The number of reasons must be a whole number from 1 to {MOST_REASONS:,}. Got {n!r}.")
        self.model, self.n, self.n_jobs = model, int(n), n_jobs
        self.against = None if against is None else find_classes([against], model.labels)[0]
        self.behind = columns_of_terms(model)
        self.names = pl.Series([*map(str, model.terms), None])
        self.only_columns = np.fromiter(chain(*self.behind) if set(map(len, self.behind)) == {1} else (), int)
        self.is_numeric = not (model.schema.kinds.any() or model.schema.habits.dates) and len(self.only_columns) > 0

    def frame(self, X: Any, rule: Rule, priors: Any = None) -> pl.DataFrame:
        """The reasons for the rows of any source."""
        base = self.model.base(priors)

        def judge(block: Block) -> tuple[Floats, Ints]:
            logs = self.model.ranking(block, base, rule)
            return logs, rule.decide(logs)

        return pl.concat([pl.DataFrame(self._columns(own, judge)) for own in self.model.tables_of(X)], rechunk=False)

    def columns(self, table: Table, logs: Floats, decisions: Ints) -> dict[str, pl.Series]:
        """For a table that conforms to the schema and has been scored. An undecided row has no reasons of its own."""
        return self._columns(table, lambda block: (logs[block.rows], decisions[block.rows]))

    def _columns(self, table: Table, judge: Callable[[Block], tuple[Floats, Ints]]) -> dict[str, pl.Series]:
        model, is_sparse, shape = self.model, stays_sparse(self.model, table), (self.n, table.n_rows)
        terms, weights = np.empty(shape, np.int32), np.empty(shape)
        matrix = table if isinstance(table, Matrix) and len(self.only_columns) else None
        cells = np.empty(shape if matrix else 0)

        def fill(block: Block) -> None:
            (logs, one), other = judge(block), np.empty(block.size, np.int64)
            one = one if self.against is None else np.full(block.size, self.against)
            _likeliest_other(logs, one, other)
            own, rival = (np.maximum(side, 0) for side in ((one, other) if self.against is None else (other, one)))
            found = (strongest_of_sparse if is_sparse else strongest)(model, block, own, rival, self.n)
            terms[:, block.rows], weights[:, block.rows] = found.terms.T, found.leads.T
            if matrix:  # while the rows are still in the cache
                places = terms[:, block.rows]
                picked = matrix.picked(block.rows, self.only_columns.take(places))
                cells[:, block.rows] = np.where(places == NONE, np.nan, picked)

        def of_rank(rank: int) -> dict[str, pl.Series]:
            if not matrix:
                values = self._values(table, terms[rank])
            else:
                values = pl.Series(cells[rank], nan_to_null=True)
                values = values if self.is_numeric else _as_text(values)
            own = self.names.gather(terms[rank]), values, pl.Series(weights[rank], nan_to_null=True)
            return dict(zip((f"{what}_{rank + 1}" for what in ("reason", "value", "weight")), own, strict=True))

        size = model.block_size(table, self.n + (0 if is_sparse else len(model.terms) * (1 + len(model.labels)) // 2))
        for_each_block(table, model.schema, size, fill, self.n_jobs)
        ranks = range(self.n)
        parts = in_order(of_rank, ranks, self.n_jobs) if table.n_rows >= ROWS_WORTH_THREADS else map(of_rank, ranks)
        return {name: series for part in parts for name, series in part.items()}

    def _values(self, table: Table, terms: Ints) -> pl.Series:
        """Each row's cell in its term's column: numbers if the model has only those, or else text."""
        kind = pl.Float64 if self.is_numeric else pl.String
        order = np.argsort(terms.astype(np.min_scalar_type(-len(self.behind))), kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(terms + 1))[:-1])
        parts = [pl.repeat(None, len(groups[0]), dtype=kind, eager=True)]
        parts += [
            self._cells(table, own, rows) for own, rows in zip(self.behind, groups[1:], strict=False) if len(rows)
        ]
        places = np.empty(len(order), np.uint32)
        places[order] = np.arange(len(order), dtype=np.uint32)
        return pl.concat(parts, rechunk=True).gather(places)

    def _cells(self, table: Table, columns: Sequence[int], rows: Ints) -> pl.Series:
        if self.is_numeric:
            cells = table.column(columns[0])[rows]
            numbers = np.array(cells.values, float)[cells.codes] if isinstance(cells, Words) else cells
            return pl.Series(np.asarray(numbers, float), nan_to_null=True)
        if not 0 < len(columns) <= MOST_VALUES:
            return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        texts = [_written(table.column(at)[rows], self.model.schema.holds_dates(at)) for at in columns]
        if len(texts) == 1:
            return texts[0]
        return pl.select(pl.concat_str([text.fill_null("unknown") for text in texts], separator=", ")).to_series()


def _written(cells: Column, are_dates: bool) -> pl.Series:
    if are_dates and isinstance(cells, np.ndarray):
        days = as_words(cells)
        cells = Words(days.codes, [None if own is None else date_text(float(own)) for own in days.values])
    if isinstance(cells, Text):
        return cells.strings
    if isinstance(cells, Words):
        words = [None if value is None else written(value).encode(errors="replace").decode() for value in cells.values]
        return pl.Series(words, dtype=pl.String).gather(cells.codes)
    if cells.dtype == bool:
        return pl.Series(["False", "True"]).gather(cells.astype(np.int32))
    return _as_text(pl.Series(cells, nan_to_null=True))


def _as_text(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.String).str.strip_suffix(".0")


def as_pandas(frame: pl.DataFrame, index: Any) -> Any:
    import pandas as pd

    try:
        return frame.to_pandas().set_axis(index)
    except ImportError:  # that way needs PyArrow
        return pd.DataFrame({name: own.to_numpy() for name, own in frame.to_dict().items()}, index)
