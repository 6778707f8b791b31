"""One row fewer in the totals of counts, flags or words. Only a row's own entries are visited."""

from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.bernoulli import Bernoulli, Coins
from priorly.likelihoods.left_out.removal import ClosedForm, by_class, less, with_own
from priorly.likelihoods.multinomial import Complement, ComplementWeights, Dice, Multinomial
from priorly.likelihoods.poisson import Poisson, Rates
from priorly.likelihoods.text import BagOfWords, WordDice
from priorly.runtime.arrays import Flags, Floats, Ints, log, ratio
from priorly.runtime.threads import spans
from priorly.summaries.tally import Tally
from priorly.summaries.words import as_counts
from priorly.tables.block import LabelledBlock
from priorly.tables.counts import Counts, SparseCounts
from priorly.tables.table import BLOCK_CELLS


@dataclass(frozen=True)
class Entries:
    """The cells of a block that are not 0, each once."""

    n_rows: int
    rows: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, counts: Counts) -> "Entries":
        counts = counts.summed()
        if not isinstance(counts, SparseCounts):
            rows, columns = np.nonzero(counts.values)
            return cls(len(counts.values), rows, columns, counts.values[rows, columns])
        n_rows, kept = len(counts.starts) - 1, counts.values != 0
        rows = np.repeat(np.arange(n_rows), np.diff(counts.starts))
        return cls(n_rows, rows[kept], counts.columns[kept].astype(np.int64), counts.values[kept].astype(float))

    def by_row(self, terms: Floats | Flags) -> Floats:
        return np.bincount(self.rows, terms, self.n_rows).astype(float)


def _plain_scores(own: Coins | Dice, block: LabelledBlock) -> Floats:
    scores = np.zeros((block.size, block.n_classes))
    own.score(block, scores)
    return scores


def _alphas(family: Bernoulli | Complement | Multinomial) -> Floats:
    return np.broadcast_to(np.asarray(family.alpha, float), len(family.columns))


def rates(family: Poisson, own: Rates, tally: Tally) -> ClosedForm:
    from scipy.special import xlogy

    sums, rows = own.totals.sums, np.broadcast_to(own.totals.rows, own.totals.sums.shape)

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        counts, gaps = family.read(block)
        values, is_known = counts.dense(), 1.0 if gaps is None else 1 - gaps.dense()
        removed, scores = block.weights[:, None] * is_known, np.empty((block.size, block.n_classes))
        totals, weight = less(sums.sum(axis=0), removed * values), less(rows.sum(axis=0), removed)
        overall = ratio(totals + family.alpha, weight, 1.0)
        for k in range(block.n_classes):
            from_class = removed * (block.labels == k)[:, None]
            rate = ratio(less(sums[k], from_class * values) + family.alpha, less(rows[k], from_class), overall)
            scores[:, k] = (xlogy(values, rate) - rate * is_known).sum(axis=1)
        return scores, False

    return form


def coins(family: Bernoulli, own: Coins, tally: Tally) -> ClosedForm:
    ones, alphas = own.totals.sums, _alphas(family)
    rows = np.broadcast_to(own.totals.rows, ones.shape)
    zeros = np.maximum(rows - ones, 0)

    def logs(alike: Floats, at: tuple[Ints, Ints | slice], removed: Floats) -> Floats:
        """The finite part of each, and whether it is impossible, so that one can be subtracted."""
        chances = ratio(less(alike[at], removed) + alphas[at[1]], less(rows[at], removed) + 2 * alphas[at[1]], 0.5)
        return np.array([np.log(chances + (chances == 0)), chances == 0])

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        # As if every cell were 0, for each class and weight; then put right where it is not.
        pairs, pair = np.unique(block.labels + 1j * block.weights, return_inverse=True)
        some = [pairs[span] for span in spans(len(pairs), BLOCK_CELLS // len(alphas))]
        sums = np.hstack([logs(zeros, (own.real.astype(int), slice(None)), own.imag[:, None]).sum(2) for own in some])
        sums = sums[:, pair]
        for counts, is_one in zip(family.read(block), (True, False), strict=True):
            if counts is not None:
                entries = Entries.of(counts)
                at, removed = (block.labels[entries.rows], entries.columns), block.weights[entries.rows]
                sums += [entries.by_row(part) for part in is_one * logs(ones, at, removed) - logs(zeros, at, removed)]
        return with_own(_plain_scores(own, block), block, np.where(sums[1] > 0, -np.inf, sums[0])), False

    return form


def dice(family: Multinomial, own: Dice, tally: Tally) -> ClosedForm:
    sums, alphas = own.totals.sums, _alphas(family)
    by_column, by_label = sums.sum(axis=0), sums.sum(axis=1)

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        entries = Entries.of(family.read(block)[0])
        lengths, removed = entries.by_row(entries.values), block.weights[entries.rows] * entries.values
        alike = less(sums[block.labels[entries.rows], entries.columns], removed) + alphas[entries.columns]
        among = less(by_label[block.labels], block.weights * lengths) + alphas.sum()
        scores = entries.by_row(entries.values * log(alike)) - lengths * log(among)
        is_only = less(by_column[entries.columns], removed) + alphas[entries.columns] == 0
        return with_own(_plain_scores(own, block), block, scores), (entries.by_row(is_only) > 0) | (among == 0)

    return form


def complements(family: Complement, own: ComplementWeights, tally: Tally) -> ClosedForm:
    others, alphas = np.maximum(own.totals.sums.sum(axis=0) - own.totals.sums, 0), _alphas(family)
    totals, log_sums = others.sum(axis=1), log(others + alphas).sum(axis=1)

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        entries, removed = Entries.of(family.read(block)[0]), block.weights[:, None] - by_class(block)
        lengths, scores = entries.by_row(entries.values), np.empty((block.size, block.n_classes))
        for k in range(block.n_classes):
            before, added = others[k, entries.columns], alphas[entries.columns]
            alike = log(less(before, removed[entries.rows, k] * entries.values) + added)
            among = log(less(totals[k], removed[:, k] * lengths) + alphas.sum())
            scores[:, k] = lengths * among - entries.by_row(entries.values * alike)
            if family.norm:
                scores[:, k] /= len(alphas) * among - log_sums[k] - entries.by_row(alike - log(before + added))
        is_unsure = (~np.isfinite(scores)).sum(axis=1) > 0
        return scores, is_unsure | (family.norm and (len(alphas) == 1 or not np.isfinite(log_sums).all()))

    return form


def word_dice(family: BagOfWords, own: WordDice, tally: Tally) -> ClosedForm:
    margins = [(words.counts.sum(axis=0), words.counts.sum(axis=1)) for words in own.vocabularies]

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        scores, removed = np.zeros((block.size, block.n_classes)), by_class(block)
        for term, (words, (by_word, by_label)) in enumerate(zip(own.vocabularies, margins, strict=True)):
            tokens = block.tokens(int(own.columns[term]))
            found = Entries.of(as_counts(tokens, own.codes(block, term)[1], len(by_word) + 1))
            seen = found.columns > 0
            entries = Entries(block.size, found.rows[seen], found.columns[seen] - 1, found.values[seen])
            # A word that no other row has leaves the vocabulary.
            stays = less(by_word[entries.columns], block.weights[entries.rows] * entries.values) > 0
            n_words, lengths = len(by_word) - entries.by_row(~stays), entries.by_row(entries.values)
            for k in range(block.n_classes):
                alike = less(words.counts[k, entries.columns], removed[entries.rows, k] * entries.values)
                among = less(by_label[k], removed[:, k] * lengths) + own.alpha * n_words
                chances = ratio(alike + own.alpha, among[entries.rows], ratio(1, n_words)[entries.rows])
                scores[:, k] += entries.by_row(entries.values * log(np.where(stays, chances, 1.0)))
        return scores, False

    return form
