"""The first pass: every class and level, and a bounded sample of the rows that keeps the rare classes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorly.engines.local import tally_of
from priorly.likelihoods.base import Family
from priorly.runtime.arrays import Flags, Floats, Ints
from priorly.summaries.tally import Tally
from priorly.tables.columns import Column, Text, Words, as_text, as_words
from priorly.tables.frame import Frame
from priorly.tables.labels import Labels, class_positions
from priorly.tables.schema import Schema
from priorly.tables.source import Examples, Kinds
from priorly.tables.values import Value

MOST_ROWS = 100_000
FEWEST_ROWS = 2_000
MOST_CELLS = 25_000_000
RESERVED_SHARE = 0.3  # of the bound, shared equally among the classes for their least rows
CELLS_PER_TEXT = 250


@dataclass(frozen=True)
class Drawn:
    census: Tally  # of all the rows, with no summary
    examples: Examples  # with the census's classes. Every row has a label and some weight
    is_whole: bool


@dataclass(frozen=True)
class Census:
    """The blueprint of a tally with no summary."""

    given_kinds: Kinds
    title: str = "AutoBayes"

    def kinds(self) -> Kinds:
        return self.given_kinds

    def families_of(self, schema: Schema) -> Mapping[str, Family]:
        return {}

    def plan(self, schema: Schema) -> dict[str, Ints]:
        return {}


def most_rows(schema: Schema) -> int:
    cells = len(schema.names) + CELLS_PER_TEXT * len(schema.texts)
    return min(MOST_ROWS, max(FEWEST_ROWS, MOST_CELLS // cells))


def draw(batches: Iterator[Examples], kinds: Kinds, seed: int | None, n_jobs: int | None) -> Drawn:
    """Each row draws a ticket, and the lowest win. So the sample does not depend on how the rows come in batches."""
    random, census, n_rows = np.random.default_rng(seed), None, 0
    pieces: list[Examples] = []
    tickets, labels = np.empty(0), np.empty(0, np.int32)
    for batch in batches:
        tally = tally_of(batch, Census(kinds), census, n_jobs)
        before, census = census, census.merge(tally) if census else tally
        labels = class_positions(before.classes, census.classes)[labels] if before else labels
        rows, own_labels = counted_rows(batch, census)
        n_rows, tickets = n_rows + len(rows), np.r_[tickets, random.random(len(rows))]
        labels = np.r_[labels, own_labels]
        wins = lowest(tickets, labels, most_rows(census.schema))
        kept, new = np.split(wins, [len(wins) - len(rows)])
        pieces = [piece.take(np.flatnonzero(kept)) for piece in pieces]
        pieces.append(batch if new.sum() == batch.table.n_rows else batch.take(rows[new]))
        pieces = [stacked(pieces, census.schema)] if len(pieces) > 1 else pieces
        tickets, labels = tickets[wins], labels[wins]
    if census is None:
        raise ValueError("The table is empty: found 0 sample(s) while a minimum of 1 is required.")
    examples = replace(pieces[0], labels=Labels(labels, np.arange(len(census.classes), dtype=np.int32), census.classes))
    return Drawn(census, examples, len(labels) == n_rows)


def counted_rows(batch: Examples, census: Tally) -> tuple[Ints, Ints]:
    """The rows with a label and some weight, and their classes among the census's."""
    counted = batch.counted()
    rows = np.arange(batch.table.n_rows) if counted is None else np.flatnonzero(counted)
    return rows, class_positions(batch.labels.classes, census.classes)[batch.labels[rows]]


def reserved_rows(most: int, sizes: Ints) -> int:
    return max(1, int(RESERVED_SHARE * most / np.count_nonzero(sizes)))


def lowest(tickets: Floats, labels: Ints, most: int) -> Flags:
    """The lowest tickets of all, and the lowest few of each class."""
    if len(tickets) <= most:
        return np.ones(len(tickets), bool)
    wins, sizes = tickets < np.partition(tickets, most)[most], np.bincount(labels)
    reserved = reserved_rows(most, sizes)
    rare = np.flatnonzero((np.bincount(labels[wins], minlength=len(sizes)) < reserved)[labels])
    rare = rare[np.lexsort((tickets[rare], labels[rare]))]
    wins[rare[np.arange(len(rare)) - np.searchsorted(labels[rare], labels[rare]) < reserved]] = True
    return wins


def stacked(pieces: Sequence[Examples], schema: Schema) -> Examples:
    """The tables and weights, one under another. The labels are kept apart, and those here only have their length."""
    tables, size = [schema.conform(piece.table) for piece in pieces], sum(piece.table.n_rows for piece in pieces)
    columns = [_joined([own.column(at) for own in tables], at in schema.texts) for at in range(len(schema.names))]
    weights = None if pieces[0].weights is None else np.hstack([np.asarray(piece.weights) for piece in pieces])
    labels = replace(pieces[0].labels, codes=np.zeros(size, np.int32))
    return Examples(Frame(columns, tables[0].names, size), labels, weights)


def _joined(columns: list[Column], is_text: bool) -> Column:
    """Holding on to nothing of the rows that were not drawn."""
    if is_text:
        import polars as pl

        return Text(pl.Series([cell for own in columns for cell in as_text(own).strings.to_list()], dtype=pl.String))
    if len(arrays := [own for own in columns if isinstance(own, np.ndarray)]) == len(columns):
        return np.concatenate(arrays)
    codes: list[Ints] = []
    places: dict[Value | None, int] = {}
    for words in map(as_words, columns):
        moved = np.zeros(len(words.values), np.int32)
        used = np.flatnonzero(np.bincount(words.codes, minlength=1))
        moved[used] = [places.setdefault(words.values[code], len(places)) for code in used.tolist()]
        codes.append(moved[words.codes])
    return Words(np.concatenate(codes), list(places), declared=True)
