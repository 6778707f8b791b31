"""One row fewer in a table of frequencies, a cell of the joint table, or a neighbourhood."""

import numpy as np

from priorly.likelihoods.base import Family
from priorly.likelihoods.categorical import Frequencies
from priorly.likelihoods.counted_rows import CountedRows
from priorly.likelihoods.joint import Matches
from priorly.likelihoods.left_out.removal import ClosedForm, by_class, less, with_own
from priorly.likelihoods.posterior import to_probabilities
from priorly.likelihoods.radius import Neighbours
from priorly.runtime.arrays import Floats, Ints, log, ratio
from priorly.summaries.levels import LevelCounts
from priorly.summaries.tally import Tally
from priorly.tables.block import LabelledBlock


def still_seen(codes: Ints, offsets: Ints, totals: Floats, weights: Floats) -> Ints:
    """A level that no other row has is an unseen one. `totals` is the weight of each slot."""
    if not (totals[totals > 0] <= weights.max() * 2).any():
        return codes
    return np.where(less(totals[codes + offsets[:-1]], weights[:, None]) > 0, codes, 0)


def _scores(own: Frequencies, codes: Ints, block: LabelledBlock) -> Floats:
    scores, removed = np.zeros((block.size, block.n_classes)), block.weights[:, None]
    own.add_scores(codes, scores)
    alike = less(own.counts.take(codes + (own.offsets[:-1] + block.labels[:, None] * own.offsets[-1])), removed)
    among = less(own.known[block.labels], removed) + own.alpha * own.n_levels
    chances = ratio(alike + own.alpha, among, ratio(1, own.n_levels))
    return with_own(scores, block, log(np.where(codes > 0, chances, 1.0)).sum(axis=1))


def levels(family: Family, own: Frequencies, tally: Tally) -> ClosedForm:
    # Bins stay, and so do levels that were declared.
    may_vanish = family.takes_categories and not getattr(family, "min_categories", None)
    totals = own.counts.sum(axis=0)

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        codes = own.codes(block)
        return _scores(
            own, still_seen(codes, own.offsets, totals, block.weights) if may_vanish else codes, block
        ), False

    return form


def _shares(tally: Tally, block: LabelledBlock) -> Floats:
    sizes = less(tally.sizes.weight, by_class(block))
    return ratio(sizes, sizes.sum(axis=1, keepdims=True))


def _counted(own: CountedRows, alike: Floats, among: Floats, imaginary: Floats, shares: Floats) -> Floats:
    return log(ratio(alike + own.alpha * imaginary, among + own.alpha * shares))


def matches(family: Family, own: Matches, tally: Tally) -> ClosedForm:
    naive, is_category = own.naive, tally.schema.is_category[own.columns]
    totals = naive.counts.sum(axis=0)

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        codes, removed, shares = own.codes(block), by_class(block), _shares(tally, block)
        codes = np.where(is_category, still_seen(codes, naive.offsets, totals, block.weights), codes)
        imaginary = _scores(naive, codes, block) + log(shares)
        is_impossible = np.isinf(imaginary).all(axis=1)
        imaginary[is_impossible] = log(shares[is_impossible])
        to_probabilities(imaginary, log(own.shares))
        alike, among = own.cells.matches(codes), own.patterns.matches(np.minimum(codes, 1))
        return _counted(own, less(alike, removed), less(among, removed), imaginary, shares), False

    return form


def neighbours(family: Family, own: Neighbours, tally: Tally) -> ClosedForm:
    numbers, categories = tally.schema.split(own.columns)
    rows, offsets = own.rows, tally.schema.offsets(categories)
    totals = LevelCounts.of(rows.codes, offsets, rows.labels, rows.weights, len(own.classes)).counts.sum(axis=0)

    def form(block: LabelledBlock) -> tuple[Floats, bool]:
        codes = still_seen(block.codes(categories), offsets, totals, block.weights)
        inside = own.space.within(block.numbers(numbers)[0], codes, np.array([own.radius]))[:, 0]
        removed, shares = by_class(block), _shares(tally, block)
        return _counted(own, less(inside, removed), less(tally.sizes.weight, removed), shares, shares), False

    return form
