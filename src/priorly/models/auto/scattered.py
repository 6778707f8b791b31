"""The reservoir's own sample, drawn where the rows lie, so that only those that may win it travel."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from priorly.engines import cluster
from priorly.engines.run import learn
from priorly.models.auto.reservoir import Census, Drawn, counted_rows, lowest, most_rows, reserved_rows, stacked
from priorly.runtime.arrays import Floats, Ints
from priorly.summaries.tally import Tally
from priorly.tables.labels import Labels
from priorly.tables.source import Examples, Kinds, Labelled

Entry = tuple[Examples, Floats, Ints]  # some rows, with their tickets and classes


def draw_on_cluster(data: Labelled, kinds: Kinds, seed: int | None) -> Drawn | None:
    """None if there is no row to draw, or if the parts cannot be read one by one."""
    census = learn(data, Census(kinds), None, None)
    seed = np.random.SeedSequence(seed).entropy  # type: ignore[assignment]
    sizes = cluster.on_each_part(data, kinds, census, lambda _: partial(_class_sizes, census))
    if sizes is None or not (n_rows := int(np.sum(sizes))):
        return None
    most, of_class = most_rows(census.schema), np.sum(sizes, axis=0)
    reserved = reserved_rows(most, of_class)
    limits = np.maximum(_surely(most + 1) / n_rows, _surely(reserved) / np.maximum(of_class, 1))
    starts = [0, *accumulate(int(own.sum()) for own in sizes)]
    parts = cluster.on_each_part(data, kinds, census, lambda at: partial(_entries, census, seed, starts[at], limits))
    pieces, *fields = zip(*(entry for part in parts or () for entry in part), strict=True)
    tickets, labels = map(np.concatenate, fields)
    wins = np.flatnonzero(lowest(tickets, labels, most))
    classes = Labels(labels[wins], np.arange(len(census.classes), dtype=np.int32), census.classes)
    return Drawn(census, replace(stacked(pieces, census.schema).take(wins), labels=classes), len(wins) == n_rows)


def _surely(count: int) -> float:
    """An expected count that falls short of this one less than once in a billion times."""
    return count + 7 * count**0.5 + 30


def _class_sizes(census: Tally, batches: Iterator[Examples]) -> Ints:
    sizes = np.zeros(len(census.classes), np.int64)
    for batch in batches:
        sizes += np.bincount(counted_rows(batch, census)[1], minlength=len(sizes))
    return sizes


def _entries(census: Tally, seed: int | None, start: int, limits: Floats, batches: Iterator[Examples]) -> list[Entry]:
    random, entries = np.random.Generator(np.random.PCG64(seed).advance(start)), []
    for batch in batches:
        rows, labels = counted_rows(batch, census)
        tickets = random.random(len(rows))
        if (is_low := tickets < limits[labels]).any():
            entries.append((stacked([batch.take(rows[is_low])], census.schema), tickets[is_low], labels[is_low]))
    return entries
