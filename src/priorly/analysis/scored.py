"""Scored rows as a table: the columns kept, the prediction, and each class's probability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from priorly.models.decisions import Rule
from priorly.models.model import Model, no_rows
from priorly.tables.files import Files, Request
from priorly.tables.table import Table
from priorly.tables.values import Name, written


@dataclass(frozen=True)
class Scoring:
    model: Model
    rule: Rule
    priors: Any = None
    keep: Sequence[Name] = ()
    n_jobs: int | None = None

    def frames(self, files: Files) -> Iterator[pl.DataFrame]:
        """One row for each row of the files, in order, a batch at a time."""
        is_empty = True
        for batch in files.batches(Request(schema=self.model.schema, keep=list(dict.fromkeys(self.keep)))):
            if batch.table.n_rows:
                is_empty, columns = False, self._columns(batch.table)
                if clash := next((name for name in batch.kept.columns if name in columns), None):
                    raise ValueError(f"Column {clash!r} cannot be kept: the output has its own column of that name.")
                yield pl.DataFrame(batch.kept.to_dict() | columns)
        if is_empty:
            raise no_rows()

    def _columns(self, table: Table) -> dict[str, Any]:
        logs, labels = self.model.log_probabilities(table, self.priors, self.n_jobs), self.model.labels
        columns = {"prediction": pl.Series([*labels, None]).gather(self.rule.decide(logs))}
        with np.errstate(under="ignore"):
            return columns | {f"p_{written(label)}": np.exp(own) for label, own in zip(labels, logs.T, strict=True)}
