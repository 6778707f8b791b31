"""A bounded sample of the rows, in which a rare class keeps all of its own; and importance measured on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.analysis.importance import Importance, affordable_rows, brier_rises, ranked
from priorly.models.fitting import fit
from priorly.models.model import Model
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.summaries.tally import Tally
from priorly.tables.columns import Column, Text, Words, as_text, as_words
from priorly.tables.frame import Frame
from priorly.tables.labels import class_positions
from priorly.tables.schema import Schema
from priorly.tables.source import Examples, Labelled
from priorly.tables.table import Dense, Sparse, Table
from priorly.tables.values import positions

FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 2_000, 25_000, 5_000_000
FOLDS = 5
MOST_REPEATS = 20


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

    def sample(self) -> "Sample":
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


@dataclass(frozen=True)
class Sample:
    tally: Tally  # of all the rows
    table: Table
    labels: Ints
    weights: Floats  # what each row stands for

    def importance(self, model: Recipe | Model, seed: int, n_jobs: int | None) -> Importance:
        """A fitted model is measured as it is. A recipe is fitted to four fifths of the rows, in turn, until enough
        of the others have been scored."""
        random, is_fitted = np.random.default_rng(seed), isinstance(model, Model)
        order = random.permutation(len(self.labels))
        folds = np.empty(len(order), int)
        folds[np.argsort(self.labels[order], kind="stable")] = np.arange(len(order)) % (1 if is_fitted else FOLDS)
        rises, weights, scored = [], [], 0
        for fold in range(folds.max() + 1):
            fitted = model if isinstance(model, Model) else self._fit(model, np.sort(order[folds != fold]), n_jobs)
            enough = affordable_rows(fitted)
            rows, repeats = order[folds == fold][:enough], int(np.clip(enough // len(order), 1, MOST_REPEATS))
            weights.append(own := self.weights[rows])
            donors = random.choice(len(rows), (repeats, len(rows)), p=own / own.sum())
            truth = class_positions(self.tally.classes, fitted.classes)[self.labels[rows]]
            base = fitted.base(None if is_fitted else self._priors(fitted))
            rises.append(brier_rises(fitted, self.table.take(rows), truth, donors, base, n_jobs))
            if (scored := scored + len(rows)) >= 0.8 * enough:
                break
        names = self.tally.schema.names
        return ranked(fitted.recipe.title, names, np.concatenate(rises), np.concatenate(weights), not is_fitted)

    def _fit(self, recipe: Recipe, rows: Ints, n_jobs: int | None) -> Model:
        weights = self.weights[rows] if self.tally.sizes.is_fractional else None
        labels = Words(self.labels[rows], self.tally.classes.tolist(), declared=True)
        return fit(recipe, Labelled(self.table.take(rows), labels, weights), n_jobs)

    def _priors(self, model: Model) -> Any:
        """The whole table's shares, in place of a prior that was learned from the sample's."""
        if model.recipe.given_priors() is not None or not np.allclose(model.prior, model.tally.sizes.shares):
            return None
        weights = self.tally.sizes.weight[class_positions(model.classes, self.tally.classes)]
        return ratio(weights, weights.sum())
