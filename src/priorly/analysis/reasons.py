"""Each row's strongest evidence, as columns of a table: which column, its value, and its weight."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from priorly.analysis.leads import NONE, Strongest, stays_sparse, strongest, strongest_of_sparse
from priorly.engines.local import for_each_block
from priorly.models.decisions import UNDECIDED, Rule
from priorly.models.model import Model
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.block import Block
from priorly.tables.columns import Column, Text, Words
from priorly.tables.table import Matrix, Table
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
        self.only_columns = np.fromiter(chain(*self.behind), int) if set(map(len, self.behind)) == {1} else None
        self.is_numeric = not model.schema.kinds.any() and self.only_columns is not None

    def frame(self, X: Any, rule: Rule, priors: Any = None) -> pl.DataFrame:
        """The reasons for the rows of any source."""
        parts = []
        for table in self.model.tables_of(X):
            logs = self.model.log_probabilities(table, priors, self.n_jobs)
            parts.append(pl.DataFrame(self.columns(table, logs, rule.decide(logs))))
        return pl.concat(parts, rechunk=False)

    def columns(self, table: Table, logs: Floats, decisions: Ints) -> dict[str, pl.Series]:
        """For a table that conforms to the schema and has been scored. An undecided row has no reasons of its own."""
        terms, weights = self._strongest(table, logs, decisions)
        columns = {}
        for rank in range(self.n):
            columns[f"reason_{rank + 1}"] = self.names.gather(terms[rank])
            columns[f"value_{rank + 1}"] = self._values(table, terms[rank])
            columns[f"weight_{rank + 1}"] = pl.Series(weights[rank], nan_to_null=True)
        return columns

    def _strongest(self, table: Table, logs: Floats, decisions: Ints) -> Strongest:
        """n x rows."""
        model, is_sparse = self.model, stays_sparse(self.model, table)
        named = decisions if self.against is None else np.full(table.n_rows, self.against)
        found = Strongest(np.empty((self.n, table.n_rows), np.int32), np.empty((self.n, table.n_rows)))

        def fill(block: Block) -> None:
            one, other = named[block.rows], np.empty(block.size, np.int64)
            _likeliest_other(logs[block.rows], one, other)
            own, rival = (np.maximum(side, 0) for side in ((one, other) if self.against is None else (other, one)))
            terms, weights = (strongest_of_sparse if is_sparse else strongest)(model, block, own, rival, self.n)
            found.terms[:, block.rows], found.leads[:, block.rows] = terms.T, weights.T

        size = model.block_size(table, self.n + (0 if is_sparse else len(model.terms) * (1 + len(model.labels))))
        for_each_block(table, model.schema, size, fill, self.n_jobs)
        return found

    def _values(self, table: Table, terms: Ints) -> pl.Series:
        """Each row's cell in its term's column: numbers if the model has only those, or else text."""
        if isinstance(table, Matrix) and self.only_columns is not None:
            cells = table.one_from_each_row(self.only_columns[terms]).astype(np.float64, copy=False)
            cells[terms == NONE] = np.nan
            values = pl.Series(cells, nan_to_null=True)
            return values if self.is_numeric else _as_text(values)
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
        texts = [_written(table.column(column)[rows]) for column in columns]
        if len(texts) == 1:
            return texts[0]
        return pl.select(pl.concat_str([text.fill_null("unknown") for text in texts], separator=", ")).to_series()


def _written(cells: Column) -> pl.Series:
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
