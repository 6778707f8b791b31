"""Scored rows as a table: the columns kept, the prediction, each class's probability, and any reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from priorly.analysis.reasons import Reasoning
from priorly.models.decisions import Rule
from priorly.models.model import Model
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
    reasoning: Reasoning | None = None

    def frames(self, files: Files) -> Iterator[pl.DataFrame]:
        """One row for each row of the files, in order, a batch at a time."""
        for batch in files.batches(Request(schema=self.model.schema, keep=list(dict.fromkeys(self.keep)))):
            if batch.table.n_rows:
                columns = self._columns(batch.table)
                if clash := next((own.name for own in batch.kept if own.name in columns), None):
                    raise ValueError(f"Column {clash!r} cannot be kept: the output has its own column of that name.")
                yield pl.DataFrame({own.name: own for own in batch.kept} | columns)

    def _columns(self, table: Table) -> dict[str, Any]:
        logs, labels = self.model.log_probabilities(table, self.priors, self.n_jobs), self.model.labels
        decisions = self.rule.decide(logs)
        columns: dict[str, Any] = {"prediction": pl.Series([*labels, None]).gather(decisions)}
        with np.errstate(under="ignore"):
            columns |= {f"p_{written(label)}": np.exp(own) for label, own in zip(labels, logs.T, strict=True)}
        if self.reasoning is None:
            return columns
        return columns | {
            own.name: own for own in self.reasoning.columns(self.model.schema.conform(table), logs, decisions)
        }
