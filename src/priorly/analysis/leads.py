"""The terms that put one class of each row farthest ahead of another."""

from typing import NamedTuple

import numpy as np

from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, greater, if_below, lesser, load, prefetch, spread, store, turn, with_low_bits
from priorly.tables.block import Block
from priorly.tables.counts import ENTRIES_AHEAD, SparseCounts
from priorly.tables.table import Sparse

TILE = 8 * LANES
SLIGHTEST = 1e-9  # a lead below this is a rounding error
NAN_IF_FALSE = np.array([np.nan, 0.0])  # to add, in place of a branch that would often be mispredicted
DECISIVE = 1e300  # infinity has no low bits to spare


class Strongest(NamedTuple):
    """n x rows, the strongest first. Where a row has no more terms in its favour: one past the last term, and NaN."""

    terms: Ints
    leads: Floats
    cells: Floats  # each has the row's cells in the columns behind the term


@kernel(lambda leads, *_: 8 * (leads.size + TILE))
def _rank(leads: Floats, starts: Ints, signs: Floats, none: int, first: int, places: Ints, found: Floats) -> None:
    """The best places in each row's run of leads times its sign, written from row `first` on. Lanes are rows.

    A lead's lowest bits make way for its place, so that the best three are kept with no branch. Further passes take
    the next three.
    """
    n, n_rows = len(places), len(starts) - 1
    runs, turned, best = np.empty((LANES, TILE)), np.empty((TILE, LANES)), np.empty((3, LANES))
    bits = best.view(np.int64)
    for row in range(0, n_rows, LANES):
        size, longest, mask, limit = min(LANES, n_rows - row), 0, 1023, spread(np.inf)
        for lane in range(size):
            longest = max(longest, starts[row + lane + 1] - starts[row + lane])
        while mask < longest:
            mask += mask + 1
        own_signs = load(signs, (row,), size)
        for slot in range(0, n, 3):
            a = b = c = spread(0.0)
            for skipped in range(0, longest, TILE):
                width = min(TILE, longest - skipped)
                for lane in range(size):
                    start, stop = starts[row + lane] + skipped, starts[row + lane + 1]
                    for at in range(0, width, LANES):
                        store(runs, (lane, at), load(leads, (start + at,), stop - start - at))
                for at in range(0, width, LANES):
                    turn(runs, (0, at), LANES, LANES, turned, (at, 0))
                for at in range(width):
                    lead = lesser(spread(DECISIVE), load(turned, (at, 0)) * own_signs)
                    key = if_below(with_low_bits(lead, mask, mask - skipped - at), limit)
                    a, b, c = greater(a, key), greater(b, lesser(a, key)), greater(c, lesser(b, key))
            for rank, keys in enumerate((a, b, c)):
                store(best, (rank, 0), keys)
            limit = c
            for rank in range(min(3, n - slot)):
                for lane in range(size):
                    counts, place = int(best[rank, lane] > SLIGHTEST), mask - (bits[rank, lane] & mask)
                    own, lead = np.uint64(first + row + lane), leads[np.uint64((starts[row + lane] + place) & -counts)]
                    places[slot + rank, own] = none + ((place - none) & -counts)
                    found[slot + rank, own] = abs(lead) + NAN_IF_FALSE[counts]


def rank(leads: Floats, signs: Floats, first: int, out: Strongest) -> None:
    """Fill in the terms and their leads from row `first` on, given rows x terms."""
    n_rows, n_terms = leads.shape
    _rank(leads.ravel(), np.arange(n_rows + 1) * n_terms, signs, n_terms, first, out.terms, out.leads)


@kernel(lambda starts, columns, *_: len(columns))
def _subtract_stored(
    starts: Ints, columns: Ints, values: Array, at_one: Floats, at_zero: Floats, own: Ints, rival: Ints, out: Floats
) -> None:
    ahead, last = np.uint64(ENTRIES_AHEAD), np.uint64(max(len(columns) - 1, 0))
    for row in range(len(own)):
        a, b = np.uint64(own[row]), np.uint64(rival[row])
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            prefetch(at_one, (columns[min(entry + ahead, last)], 0))
            at, value = columns[entry], float(values[entry])
            lead = value * (at_one[at, a] - at_one[at, b]) if value else 0.0
            if len(at_zero) and value != 1:
                lead += (1 - value) * (at_zero[at, a] - at_zero[at, b])
            out[entry] = lead


@kernel(lambda starts, *_: 3 * len(starts))
def _name_entries(
    starts: Ints, columns: Ints, values: Array, none: int, first: int, terms: Ints, cells: Floats
) -> None:
    """From places in rows to columns, and their cells."""
    for slot in range(len(terms)):
        for row in range(len(starts) - 1):
            own = np.uint64(first + row)
            counts = terms[slot, own] != none
            entry = np.uint64(starts[row] + np.int64(terms[slot, own]))
            terms[slot, own], cells[slot, own, 0] = (columns[entry], float(values[entry])) if counts else (none, np.nan)


@kernel(lambda starts, columns, *_: len(columns) + 8 * len(starts))
def _add_absent(
    starts: Ints,
    columns: Ints,
    at_zero: Floats,
    order: Ints,
    reach: Floats,
    own: Ints,
    rival: Ints,
    first: int,
    terms: Ints,
    leads: Floats,
    cells: Floats,
) -> None:
    """Try a row's zeros in the order of the most that each could count against its rival, until none could enter."""
    last = len(terms) - 1
    for row in range(len(own)):
        a, b, at = np.uint64(own[row]), np.uint64(rival[row]), np.uint64(first + row)
        least = leads[last, at] if leads[last, at] > 0 else SLIGHTEST
        for place in range(order.shape[1] if a != b else 0):
            if reach[b, place] <= least:
                break
            column = order[b, place]
            lead, is_stored = at_zero[column, a] - at_zero[column, b], False
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + (lead > least)])):
                is_stored |= columns[entry] == column
            if lead > least and not is_stored:
                slot = last
                while slot and not leads[slot - 1, at] >= lead:
                    terms[slot, at], leads[slot, at] = terms[slot - 1, at], leads[slot - 1, at]
                    cells[slot, at, 0], slot = cells[slot - 1, at, 0], slot - 1
                terms[slot, at], leads[slot, at], cells[slot, at, 0] = column, lead, 0.0
                least = leads[last, at] if leads[last, at] > 0 else SLIGHTEST


class SparseLeads:
    """For counts in a sparse table, where the stored cells and a few of the zeros are all that need a look."""

    def __init__(self, likelihood: LinearInCounts) -> None:
        self.likelihood, self.at_one = likelihood, likelihood.at_one_by_column()
        self.at_zero = self.at_one[:0]
        if (at_zero := likelihood.at_zero) is not None:
            with np.errstate(invalid="ignore"):
                reach = np.fmax(at_zero.max(axis=0) - at_zero, 0)
            self.at_zero, self.order = np.ascontiguousarray(at_zero.T), np.argsort(-reach, axis=1).astype(np.uint32)
            self.reach = np.take_along_axis(reach, self.order, 1)

    def rank(self, block: Block, own: Ints, rival: Ints, out: Strongest) -> None:
        """Fill in the block's rows."""
        assert isinstance(block.table, Sparse)
        first, given = block.rows.start, SparseCounts.of(block.table.cells, block.rows)
        if (stored := given.summed()) is not given:
            block = Block.whole(Sparse(stored.as_scipy()), block.schema)
        counts, gaps = self.likelihood.read(block)
        leads, entries = np.empty(len(stored.values) + 1), (stored.starts, stored.columns)
        _subtract_stored(*entries, counts.values, self.at_one, self.at_zero, own, rival, leads)
        if gaps is not None:
            leads[:-1][gaps.values > 0] = 0.0
        _rank(leads, stored.starts, np.ones(block.size), stored.width, first, out.terms, out.leads)
        _name_entries(*entries, stored.values, stored.width, first, out.terms, out.cells)
        if len(self.at_zero):
            _add_absent(
                *entries, self.at_zero, self.order, self.reach, own, rival, first, out.terms, out.leads, out.cells
            )
