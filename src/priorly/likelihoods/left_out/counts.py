"""One row fewer in the totals of counts, flags or words. Only a row's own entries are visited."""

from dataclasses import dataclass

import numpy as np

from priorly.likelihoods.bernoulli import Bernoulli, Coins
from priorly.likelihoods.left_out.removal import ROUNDING, ClosedForm, as_fitted, by_class, less, with_own
from priorly.likelihoods.multinomial import Complement, ComplementWeights, Dice, Multinomial
from priorly.likelihoods.poisson import Poisson, Rates
from priorly.likelihoods.text import BagOfWords, WordDice
from priorly.runtime.arrays import Array, Flags, Floats, Ints, log, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, load, spread, total
from priorly.runtime.threads import spans
from priorly.summaries.tally import Tally
from priorly.summaries.words import as_counts
from priorly.tables.block import LabelledBlock
from priorly.tables.columns import as_keys
from priorly.tables.counts import Counts, SparseCounts
from priorly.tables.hashing import factorize_rows
from priorly.tables.table import BLOCK_CELLS


@kernel()
def _sum_runs(lengths: Ints, terms: Floats, sums: Floats) -> None:
    start = 0
    for row in range(len(lengths)):
        own = spread(0.0)
        for at in range(0, lengths[row], LANES):
            own += load(terms, (start + at,), lengths[row] - at)
        sums[row], start = total(own), start + lengths[row]


@kernel()
def _take_out(
    lengths: Ints, columns: Ints, values: Floats, totals: Floats, weights: Floats, added: Floats, out: Floats
) -> None:
    start = 0
    for row in range(len(lengths)):
        for entry in range(np.uint64(start), np.uint64(start + lengths[row])):
            column = np.uint64(columns[entry])
            left = totals[column] - weights[row] * values[entry]
            out[entry] = (left if left > ROUNDING * totals[column] else 0.0) + added[column]
        start += lengths[row]


@dataclass(frozen=True)
class Entries:
    """The cells of a block that are not 0, each once, row after row."""

    lengths: Ints  # how many each row has
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, counts: Counts) -> "Entries":
        counts = counts.summed()
        places = np.flatnonzero(counts.values != 0)
        if isinstance(counts, SparseCounts):
            lengths, columns = np.diff(np.searchsorted(places, counts.starts)), counts.columns[places].astype(np.int64)
        else:
            starts = np.arange(len(counts.values) + 1) * counts.width
            lengths = np.diff(np.searchsorted(places, starts))
            columns = places - starts[:-1].repeat(lengths)
        return cls(lengths, columns, counts.values.take(places).astype(float, copy=False))

    def each(self, of_rows: Array) -> Array:
        """Each entry's row's value."""
        return of_rows.repeat(self.lengths)

    def look_up(self, table: Floats, rows: Ints) -> Floats:
        """Each entry's column in the row of the table that its own row names."""
        return table.take(self.each(rows.astype(np.int64) * table.shape[1]) + self.columns)

    def by_row(self, terms: Floats | Flags) -> Floats:
        sums = np.empty(len(self.lengths))
        _sum_runs(self.lengths, np.asarray(terms, float), sums)
        return sums

    def left_of(self, totals: Floats, weights: Floats, added: Floats) -> Floats:
        """For each entry: its column's total, less the entry times its row's weight, and what is added to that."""
        out = np.empty(len(self.values))
        _take_out(self.lengths, self.columns, self.values, totals, np.ascontiguousarray(weights), added, out)
        return out


def _alphas(family: Bernoulli | Complement | Multinomial) -> Floats:
    return np.broadcast_to(np.asarray(family.alpha, float), len(family.columns)).copy()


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

    def tables(labels: Ints, removed: Floats) -> Floats:
        """The log-chances of a 0 and of a 1 in each column, for each pair of a class and a weight."""
        among = less(rows[labels], removed[:, None]) + 2 * alphas
        return log(ratio(less([zeros[labels], ones[labels]], removed[:, None]) + alphas, among, 0.5))

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        pair, first = factorize_rows(np.column_stack([block.labels, as_keys(block.weights)]))
        flags, gaps = (None if counts is None else Entries.of(counts) for counts in family.read(block))
        sums = np.zeros((2, block.size))  # of the finite terms, and how many are impossible
        for some in spans(len(first), BLOCK_CELLS // len(alphas)):
            logs = tables(block.labels[first[some]], block.weights[first[some]])
            places, is_among = (pair - some.start) % logs.shape[1], (some.start <= pair) & (pair < some.stop)
            for own_sums, (zero, one) in zip(sums, (np.nan_to_num(logs, neginf=0), np.isinf(logs) * 1.0), strict=True):
                # As if every cell were 0, and then put right where it is not.
                own_sums += is_among * zero.sum(axis=1)[places]
                for entries, change in (flags, one - zero), (gaps, -zero):
                    if entries is not None and change.any():
                        own_sums += is_among * entries.by_row(entries.look_up(change, places))
        return with_own(as_fitted(own, block), block, np.where(sums[1] > 0, -np.inf, sums[0])), False

    return form


def dice(family: Multinomial, own: Dice, tally: Tally) -> ClosedForm:
    sums, alphas = own.totals.sums, _alphas(family)
    by_column, by_label = sums.sum(axis=0), sums.sum(axis=1)

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        entries = Entries.of(family.read(block)[0])
        lengths, removed = entries.by_row(entries.values), entries.each(block.weights) * entries.values
        alike = less(entries.look_up(sums, block.labels), removed) + alphas[entries.columns]
        among = less(by_label[block.labels], block.weights * lengths) + alphas.sum()
        scores = entries.by_row(entries.values * log(alike)) - lengths * log(among)
        is_unsure = among == 0
        if not alphas.all():  # a column that no other row has is no evidence
            is_unsure |= entries.by_row(less(by_column[entries.columns], removed) + alphas[entries.columns] == 0) > 0
        return with_own(as_fitted(own, block), block, scores), is_unsure

    return form


def complements(family: Complement, own: ComplementWeights, tally: Tally) -> ClosedForm:
    others, alphas = np.maximum(own.totals.sums.sum(axis=0) - own.totals.sums, 0), _alphas(family)
    totals, logs = others.sum(axis=1), log(others + alphas)
    log_sums = logs.sum(axis=1)

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        entries, removed = Entries.of(family.read(block)[0]), block.weights[:, None] - by_class(block)
        lengths, scores = entries.by_row(entries.values), np.empty((block.size, block.n_classes))
        for k in range(block.n_classes):
            alike = log(entries.left_of(others[k], removed[:, k], alphas))
            among = log(less(totals[k], removed[:, k] * lengths) + alphas.sum())
            scores[:, k] = lengths * among - entries.by_row(entries.values * alike)
            if family.norm:
                scores[:, k] /= (
                    len(alphas) * among - log_sums[k] - entries.by_row(alike - logs[k].take(entries.columns))
                )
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
            entries = Entries(found.by_row(seen).astype(np.int64), found.columns[seen] - 1, found.values[seen])
            # A word that no other row has leaves the vocabulary.
            stays = less(by_word[entries.columns], entries.each(block.weights) * entries.values) > 0
            n_words, lengths = len(by_word) - entries.by_row(~stays), entries.by_row(entries.values)
            for k in range(block.n_classes):
                alike = less(words.counts[k, entries.columns], entries.each(removed[:, k]) * entries.values)
                among = less(by_label[k], removed[:, k] * lengths) + own.alpha * n_words
                chances = ratio(alike + own.alpha, entries.each(among), entries.each(ratio(1, n_words)))
                scores[:, k] += entries.by_row(entries.values * log(np.where(stays, chances, 1.0)))
        return scores, False

    return form
