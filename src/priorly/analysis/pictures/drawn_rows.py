"""As many rows as a picture needs, drawn from each class of a table of any size in one pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorly.models.model import Model, no_rows
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.runtime.notes import listed
from priorly.tables.block import Block
from priorly.tables.source import Examples, Labelled
from priorly.tables.table import Table
from priorly.tables.values import positions


@dataclass(frozen=True)
class DrawnRows:
    """In random order."""

    values: Floats  # rows x whatever was read from each
    labels: Ints
    weights: Floats  # scaled, so that each class has its whole weight
    sightings: Floats  # how many rows each is known to stand for: its weight, if weights are counts


def drawn_rows(model: Model, data: Labelled, most: int, read: Callable[[Table], Floats]) -> DrawnRows:
    """At most `most` rows, shared equally among the classes: those of each that draw the lowest random keys."""
    n_classes = len(model.labels)
    quota = max(most // n_classes, 1)

    def draw(batches: Iterator[Examples]) -> DrawnRows:
        random, totals, kept = np.random.default_rng(0), np.zeros(n_classes), list[Floats]()
        for examples in batches:
            labels, weights = _known_labels(model, examples)
            totals += np.bincount(labels, weights, n_classes)
            keys = np.where(weights > 0, random.random(len(labels)), np.inf)
            if len(rows := _lowest(keys, labels, quota)):
                values = read(model.schema.conform(examples.table, model.recipe.title).take(rows))
                both = np.vstack([*kept, np.column_stack([keys[rows], labels[rows], weights[rows], values])])
                kept = [both[_lowest(both[:, 0], both[:, 1], quota)]]
        if not kept:
            raise no_rows()
        found = kept[0][np.argsort(kept[0][:, 0])]
        labels, weights = found[:, 1].astype(np.int64), found[:, 2]
        scaled = weights * ratio(totals, np.bincount(labels, weights, n_classes))[labels]
        return DrawnRows(found[:, 3:], labels, scaled, weights if (weights % 1 == 0).all() else np.ones(len(labels)))

    return data.read(model.recipe.kinds(), model.schema, draw)


def _known_labels(model: Model, examples: Examples) -> tuple[Ints, Floats]:
    """A row without a label has no weight."""
    classes, own = examples.labels.classes.tolist(), examples.labels[:]
    places = positions(classes, model.labels)
    if unseen := [label for label, at in zip(classes, places, strict=True) if at < 0]:
        raise ValueError(f"The model never saw the class {listed(unseen)}. Its classes are {listed(model.labels)}.")
    weights = np.where(own >= 0, 1.0 if examples.weights is None else examples.weights, 0.0)
    return np.array([*places, 0])[own], weights


def _lowest(keys: Floats, labels: Floats | Ints, quota: int) -> Ints:
    order = np.argsort(labels + np.minimum(keys, 1) / 2)
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[(ranks < quota) & np.isfinite(keys[order])])


def cells_of(model: Model, columns: Sequence[int]) -> Callable[[Table], Floats]:
    """What reads these columns as numbers, or as codes of levels. A gap or an unseen level is NaN."""

    def read(table: Table) -> Floats:
        schema = model.schema
        block = Block.whole(table, schema)
        wanted = np.unique(np.array(columns, np.int64))
        numbers, categories = schema.split(wanted)
        cells, codes = np.empty((table.n_rows, len(wanted))), block.codes(categories)
        cells[:, schema.is_category[wanted]] = np.where(codes > 0, codes, np.nan)
        if len(numbers):
            cells[:, ~schema.is_category[wanted]] = block.numbers(numbers)[0]
        return cells[:, np.searchsorted(wanted, columns)]

    return read
