"""Cutting rows into folds, and the tally of all the rows outside each, from one summary a fold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorly.engines.local import Blueprint, summarise
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.threads import in_order
from priorly.summaries.base import M, merge_all
from priorly.summaries.tally import Tally
from priorly.tables.labels import UNLABELLED
from priorly.tables.levels import find_levels
from priorly.tables.schema import Schema
from priorly.tables.source import Examples, Kinds
from priorly.tables.table import ROWS_WORTH_THREADS
from priorly.tables.values import Value


@dataclass(frozen=True)
class Split:
    """The rows to test on, and those to train on: by default, all that is not tested."""

    test: Ints
    train: Ints | None = None
    weights: Floats | None = None  # how much of each tested row's weight is tested, if not all

    def tested(self, examples: Examples) -> Examples:
        taken = examples.take(self.test)
        return taken if self.weights is None else replace(taken, weights=self.weights)

    def training_rows(self, examples: Examples) -> tuple[Ints, Floats | None]:
        """With their weights."""
        weights = examples.weights
        if self.train is not None:
            return self.train, None if weights is None else weights[self.train]
        left = np.ones(examples.table.n_rows) if weights is None else weights.copy()
        left[self.test] -= left[self.test] if self.weights is None else self.weights
        rows = np.flatnonzero(left)
        return rows, None if weights is None else left[rows]

    def trained(self, examples: Examples) -> Examples:
        rows, weights = self.training_rows(examples)
        return replace(examples.take(rows), weights=weights)


def rows_by(keys: Ints, count: int) -> list[Ints]:
    """The positions that hold each of the keys from 0 to count - 1, rising."""
    order = np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.bincount(keys, minlength=count).cumsum()[:-1])


class Dealer:
    """Deals each class's rows out in rounds, one to each fold in a shuffled order, however they come in batches."""

    def __init__(self, n_folds: int, seed: int, divides_weights: bool) -> None:
        self.n_folds, self.seed, self.divides_weights = n_folds, seed, divides_weights
        self._decks: dict[Value | None, tuple[np.random.Generator, Ints]] = {}

    def splits(self, examples: Examples) -> list[Split]:
        labels, names = examples.labels[:], [None, *examples.labels.classes.tolist()]
        if examples.weights is not None:  # a row that does not count must not move the others
            labels = np.where(examples.weights > 0, labels, UNLABELLED)
        folds = np.empty(len(labels), np.int64)
        by_class = [
            (name, rows) for name, rows in zip(names, rows_by(labels + 1, len(names)), strict=True) if len(rows)
        ]
        for name, rows in sorted(by_class, key=lambda own: own[1][0]):
            folds[rows] = 0 if name is None else self._deal(name, len(rows))
        if examples.weights is None or not self.divides_weights:
            return [Split(rows) for rows in rows_by(folds, self.n_folds)]
        each, extra = np.divmod(examples.weights, self.n_folds)
        shares = (each + ((fold - folds) % self.n_folds < extra) for fold in range(self.n_folds))
        return [Split(rows, None, share[rows]) for share in shares for rows in [np.flatnonzero(share)]]

    def _deal(self, name: Value, count: int) -> Ints:
        # Seeded by the order in which classes first appear, so that their names and types do not matter.
        random, left = self._decks.get(name) or (np.random.default_rng([self.seed, len(self._decks)]), np.arange(0))
        rounds = max(-((len(left) - count) // self.n_folds), 0)
        cards = np.r_[left, random.random((rounds, self.n_folds)).argsort(axis=1).ravel()]
        self._decks[name] = random, cards[count:].copy()
        return cards[:count]


def each_left_out(items: Sequence[M], rest: M | None = None) -> Iterator[M]:
    """For each of two or more items, the merge of all the others and of `rest`, in n log n merges."""
    if len(items) == 1:
        assert rest is not None
        yield rest
        return
    halves = items[: len(items) // 2], items[len(items) // 2 :]
    for own, others in halves, halves[::-1]:
        yield from each_left_out(own, merge_all(others if rest is None else [rest, *others]))


def tally_under(examples: Examples, kinds: Schema, blueprint: Blueprint, n_jobs: int | None) -> Tally:
    """The tally of some rows whose columns' kinds are settled. It knows only the levels that these rows have."""
    levels = find_levels(examples.table, kinds.categories, examples.counted(), n_jobs)
    return summarise(examples, Schema(kinds.names, levels, kinds.texts), blueprint, n_jobs)


def column_kinds(examples: Examples, kinds: Kinds, n_jobs: int | None) -> Schema:
    """A schema without its levels."""
    table = examples.table
    table.load(n_jobs)
    texts = kinds.texts(table)
    categories = np.flatnonzero(kinds.categories(table, texts)).tolist()
    return Schema(range(table.n_columns) if table.names is None else table.names, {at: [] for at in categories}, texts)


def threads_for(examples: Examples, n_folds: int, n_jobs: int | None) -> tuple[int | None, int | None]:
    """Threads among the folds, and within each."""
    n_rows = examples.table.n_rows
    return (n_jobs, 1) if ROWS_WORTH_THREADS <= n_rows <= 16 * ROWS_WORTH_THREADS * n_folds else (1, n_jobs)


def fold_tallies(
    batches: Iterable[tuple[Examples, list[Split]]], blueprint: Blueprint, classes: Array, n_jobs: int | None
) -> dict[int, Tally]:
    """The tally of each fold that has any row."""
    tallies: dict[int, Tally] = {}
    for examples, splits in batches:
        for fold, tally in _batch_tallies(examples, splits, blueprint, n_jobs):
            tallies[fold] = tallies[fold].merge(tally) if fold in tallies else tally
    return {fold: tallies[fold].realign(classes) for fold in sorted(tallies)}


def _batch_tallies(
    examples: Examples, splits: list[Split], blueprint: Blueprint, n_jobs: int | None
) -> Iterator[tuple[int, Tally]]:
    kinds = column_kinds(examples, blueprint.kinds(), n_jobs)
    among, within = threads_for(examples, len(splits), n_jobs)
    filled = [fold for fold, split in enumerate(splits) if len(split.test)]
    return in_order(lambda at: (at, tally_under(splits[at].tested(examples), kinds, blueprint, within)), filled, among)
