"""Free text as the presence of words, of pairs of words, or of runs of letters within words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import Coding
from priorly.likelihoods.auto.part import FoldedPart, Subject, class_shares, log_ratio, of_classes
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.counts import SparseCounts
from priorly.tables.hashing import GOLDEN, KeyIndex
from priorly.tables.tokens import Tokens

WORDS, PAIRS, RUNS = range(3)
LONGEST_WORD = 24  # a longer one has runs only this far
STRENGTHS = 0.1, 1.0, 8.0, 64.0
POWERS = 0.0, 0.5, 1.0  # of the number of a text's phrases, that its evidence is divided by


@kernel(lambda letters, *_: 2 * len(letters))
def _find_runs(letters: Array, firsts: Ints, lengths: Ints, keys: Ints) -> None:
    """Each four letters in a row, where a blank stands before the word and after it."""
    count = 0
    for token in range(len(firsts)):
        run = np.int64(0)
        for at in range(lengths[token] + 1):
            run = (run << 16) | (np.int64(letters[firsts[token] + at]) & 0xFFFF if at < lengths[token] else 0)
            if at > 1:
                keys[count], count = run, count + 1


def find_phrases(tokens: Tokens, kind: int) -> tuple[Ints, Ints]:
    """The key of every phrase, and how many of them start in each token."""
    keys, counts = tokens.keys, np.ones(len(tokens.keys), np.int64)
    if kind == PAIRS:
        counts[tokens.starts[1:][tokens.lengths > 0] - 1] = 0
        keys = (((keys ^ (keys >> 29)) * GOLDEN) ^ np.roll(keys, -1))[counts > 0]
    elif kind == RUNS:
        firsts, ends = tokens.spans.T.copy()
        counts = np.minimum(ends - firsts, LONGEST_WORD) - 1
        _find_runs(tokens.letters, firsts, counts + 1, keys := np.empty(counts.sum(), np.int64))
    return keys, counts


@kernel()
def _mark_firsts(starts: Ints, codes: Ints, last_rows: Ints, present: Floats, lengths: Floats) -> None:
    for row in range(len(lengths)):
        for at in range(starts[row], starts[row + 1]):
            code = np.uint64(codes[at])
            present[at], last_rows[code] = (code > 0) & (last_rows[code] != row), row
            lengths[row] += present[at]


@dataclass(frozen=True, kw_only=True)
class Phrases(FoldedPart):
    """A term for each strength of smoothing and power of the length. Code 0 is an unseen phrase, and no evidence."""

    column: int
    kind: int
    keys: Ints
    words: list[str]  # the spelling of each key, for WORDS alone
    offset: Floats  # what a text adds to each class just by having a known phrase

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex([(self.keys, np.arange(1, len(self.keys) + 1))])

    def _read(self, cells: Cells) -> tuple[SparseCounts, Floats]:
        """rows x phrases, with 1 where a known phrase first occurs, and each row's number of those."""

        def read() -> tuple[SparseCounts, Floats]:
            tokens = cells.block.tokens(self.column)
            keys, counts = find_phrases(tokens, self.kind)
            starts, codes = np.r_[0, counts.cumsum()][tokens.starts], self._index.codes(keys[:, None]).ravel()
            present, lengths, width = np.empty(len(codes)), np.zeros(cells.size), len(self.keys) + 1
            _mark_firsts(starts, codes, np.full(width, -1, np.int32), present, lengths)
            return SparseCounts(present, width, starts, codes.view(np.uint32)), lengths

        return cells.block.once(("phrases", self.column, self.kind), read)

    def sums_of(self, cells: Cells) -> list[Floats]:
        return [self._read(cells)[0].by_class(cells.labels, cells.weights, cells.n_classes)]

    @staticmethod
    def _log_ratios(counts: Floats) -> Floats:
        """phrases x classes x strengths."""
        counts = np.maximum(counts, 0)
        expected = np.outer(class_shares(counts.sum(axis=1)), counts.sum(axis=0))
        return np.stack([log_ratio(counts, expected, strength).T for strength in STRENGTHS], axis=2)

    @staticmethod
    def _factors(lengths: Floats) -> Floats:
        """powers x rows."""
        return np.maximum(lengths, 1) ** -np.array(POWERS)[:, None]

    def evidence(self, sums: list[Floats], cells: Cells) -> Array:
        (presence, lengths), logs = self._read(cells), self._log_ratios(sums[0])
        presence.add_product(logs.reshape(len(logs), -1), totals := np.zeros((cells.size, logs[0].size)))
        return (totals.T[:, None] * self._factors(lengths)).reshape(logs.shape[1], -1, cells.size)

    @cached_property
    def table(self) -> Floats:
        """phrases x classes x powers of weighted evidence."""
        return self._log_ratios(self.sums[0]) @ self.weights.reshape(len(STRENGTHS), len(POWERS))

    def score(self, cells: Cells) -> Floats:
        (presence, lengths), table = self._read(cells), self.table
        presence.add_product(table.reshape(len(table), -1), totals := np.zeros((cells.size, table[0].size)))
        by_power = totals.T.reshape(*table.shape[1:], -1) * self._factors(lengths)
        return by_power.sum(axis=1) + np.outer(self.offset, lengths > 0)

    def by_token(self, row: Cells) -> Floats:
        """tokens x classes: the evidence of one text. A pair's is shared between its two words."""
        (presence, lengths), tokens = self._read(row), row.block.tokens(self.column)
        logs = presence.values[:, None] * (self.table[presence.columns] @ self._factors(lengths)[:, 0])
        out = np.zeros((len(tokens.keys), logs.shape[1]))
        np.add.at(out, np.repeat(np.arange(len(out)), find_phrases(tokens, self.kind)[1]), logs)
        return (out + np.roll(out, 1, axis=0)) / 2 if self.kind == PAIRS else out

    def subjects(self, coding: Coding) -> list[Subject]:
        return [(self.column,)]

    def split(self, cells: Cells, classes: Ints, places: Ints, out: Floats) -> None:
        out[places[0]] += of_classes(self.score(cells), classes)

    def is_safe(self, coding: Coding, n_classes: int) -> bool:
        return self.sums[0].shape == (n_classes, len(self.keys) + 1) and self.keys.ndim == 1
