"""How often each word of a free text occurs in each class."""

from dataclasses import dataclass

import numpy as np

from priorly.runtime.arrays import Floats, Ints, pick
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.tables.counts import SparseCounts
from priorly.tables.hashing import factorize
from priorly.tables.tokens import Tokens

MOST_WORDS = 500_000


def as_counts(tokens: Tokens, codes: Ints, width: int) -> SparseCounts:
    """rows x words, given each token's word."""
    return SparseCounts(np.ones(len(codes)), width, tokens.starts, np.ascontiguousarray(codes).view(np.uint32))


@dataclass(frozen=True)
class Vocabulary(Summary):
    """One column's words, in the order of their keys. Past MOST_WORDS, the rarest are dropped."""

    keys: Ints
    words: list[str]
    counts: Floats  # classes x words
    rows: Floats  # by class, those that have any word

    @classmethod
    def of(cls, tokens: Tokens, labels: Ints, weights: Floats, n_classes: int) -> "Vocabulary":
        codes, first = factorize(tokens.keys[:, None])
        counts = as_counts(tokens, codes[:, 0], len(first)).by_class(labels, weights, n_classes)
        order = np.argsort(tokens.keys[first])
        order = order[counts.sum(axis=0)[order] > 0]
        rows = np.bincount(labels, weights * (tokens.lengths > 0), n_classes).astype(np.float64)
        return cls(tokens.keys[first[order]], tokens.spelled(first[order]), counts[:, order], rows)._bounded()

    @classmethod
    def empty(cls, n_classes: int) -> "Vocabulary":
        return cls(np.empty(0, np.int64), [], np.empty((n_classes, 0)), np.zeros(n_classes))

    def merge(self, other: "Vocabulary") -> "Vocabulary":
        keys, first, place = np.unique(np.r_[self.keys, other.keys], return_index=True, return_inverse=True)
        counts = np.zeros((len(self.rows), len(keys)))
        counts[:, place[: len(self.keys)]] = self.counts
        counts[:, place[len(self.keys) :]] += other.counts
        words = np.array(self.words + other.words, object)[first].tolist()
        return Vocabulary(keys, words, counts, self.rows + other.rows)._bounded()

    def select(self, index: Ints) -> "Vocabulary":
        return Vocabulary(self.keys[index], [self.words[at] for at in index.tolist()], self.counts[:, index], self.rows)

    def _bounded(self) -> "Vocabulary":
        if len(self.keys) <= MOST_WORDS:
            return self
        return self.select(np.sort(np.argsort(-self.counts.sum(axis=0), kind="stable")[:MOST_WORDS]))

    def realign(self, alignment: Alignment) -> "Vocabulary":
        return Vocabulary(self.keys, self.words, *(pick(own, alignment.classes) for own in (self.counts, self.rows)))

    def known(self, layout: Layout) -> Floats:
        return self.rows.sum(keepdims=True)

    def fits(self, layout: Layout) -> bool:
        shapes = self.keys.shape, self.counts.shape, self.rows.shape
        size = len(self.words)
        return shapes == ((size,), (layout.n_classes, size), (layout.n_classes,)) and self.keys.dtype == np.int64


@dataclass(frozen=True)
class Vocabularies(Summary):
    """One for each column."""

    columns: list[Vocabulary]

    def merge(self, other: "Vocabularies") -> "Vocabularies":
        return Vocabularies([own.merge(more) for own, more in zip(self.columns, other.columns, strict=True)])

    def realign(self, alignment: Alignment) -> "Vocabularies":
        columns = [*self.columns, Vocabulary.empty(alignment.old.n_classes)]  # -1 finds the empty one
        return Vocabularies([columns[at].realign(alignment) for at in alignment.numbers])

    def known(self, layout: Layout) -> Floats:
        return np.concatenate([own.known(layout) for own in self.columns])

    def fits(self, layout: Layout) -> bool:
        return len(self.columns) == layout.n_numbers and all(own.fits(layout) for own in self.columns)
