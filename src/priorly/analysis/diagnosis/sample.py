"""A bounded sample of the rows, in which a rare class keeps all of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.summaries.tally import Tally
from priorly.tables.columns import Column, Text, Words, as_text, as_words
from priorly.tables.frame import Frame
from priorly.tables.schema import Schema
from priorly.tables.source import Examples
from priorly.tables.table import Dense, Sparse, Table
from priorly.tables.values import positions

FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 2_000, 25_000, 5_000_000


@dataclass(frozen=True)
class Sample:
    tally: Tally  # of all the rows
    table: Table
    labels: Ints
    weights: Floats  # what each row stands for


class Sampler:
    """Draws from each batch at rates set by the size of each class. Whole weights become repeated rows."""

    def __init__(self, tally: Tally, seed: int) -> None:
        self.tally, self.random = tally, np.random.default_rng(seed)
        self.pieces: list[tuple[Table, Ints, Floats]] = []
        sizes, room = tally.sizes, np.clip(MOST_CELLS // len(tally.schema.names), FEWEST_ROWS, MOST_ROWS)
        # Small classes are taken whole, and the others share the room that is left equally.
        rising = np.sort(sizes.effective)
        quota = ((room - np.cumsum(rising) + rising) / np.arange(len(rising), 0, -1)).max()
        self.rates = quota / sizes.weight
        if not sizes.is_fractional:
            self.rates = np.ones(len(rising)) if rising.sum() <= room else np.minimum(self.rates, 1.0)

    def fed(self, batches: Iterator[Examples]) -> Iterator[Examples]:
        """Draws from the batches as they go by. They have the tally's columns and classes."""
        for examples in batches:
            self._draw(examples)
            yield examples

    def _draw(self, examples: Examples) -> None:
        labels = examples.labels[:]
        weights = (labels >= 0) * (1.0 if examples.weights is None else examples.weights)
        copies = weights * self.rates[labels]
        if self.tally.sizes.is_fractional:
            copies = np.minimum(copies, 1.0)
        rows = np.repeat(np.arange(len(labels)), (copies + self.random.random(len(labels))).astype(np.int64))
        if len(rows):
            self.pieces.append((examples.table.take(rows), labels[rows], weights[rows] / copies[rows]))

    def sample(self) -> Sample:
        tables, labels, weights = zip(*self.pieces, strict=True)
        return Sample(self.tally, _stacked(tables, self.tally.schema), np.concatenate(labels), np.concatenate(weights))


def _stacked(tables: Sequence[Table], schema: Schema) -> Table:
    if len(tables) == 1 and isinstance(tables[0], Dense | Sparse):
        return tables[0]

    def column(at: int) -> Column:
        if at in schema.texts:
            import polars as pl

            return Text(pl.concat([as_text(table.column(at)).strings for table in tables]))
        if at not in schema.levels:
            return np.concatenate([table.numbers(np.array([at]), slice(0, table.n_rows))[:, 0] for table in tables])
        pieces = [as_words(table.column(at)) for table in tables]
        codes = [np.array(positions(own.values, schema.levels[at]), np.int32)[own.codes] for own in pieces]
        return Words(np.concatenate(codes) + 1, [None, *schema.levels[at]], declared=True)

    names = schema.names if schema.is_named else None
    return Frame([column(at) for at in range(len(schema.names))], names, sum(table.n_rows for table in tables))
