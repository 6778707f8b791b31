"""How far each term puts one class ahead of another, and the terms that do so most."""

from typing import NamedTuple

import numpy as np

from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.models.model import Model
from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.block import Block
from priorly.tables.counts import SparseCounts
from priorly.tables.table import Sparse, Table

NONE = -1
TILE = 32
SLIGHTEST = 1e-9  # a lead below this is a rounding error


class Strongest(NamedTuple):
    """rows x n, the strongest first. Where a row has no more terms in its favour: NONE, and NaN."""

    terms: Ints
    leads: Floats


@kernel(lambda leads, *_: 8 * (leads.size + TILE**2))
def _rank(leads: Floats, bits: Ints, starts: Ints, places: Ints, found: Floats) -> None:
    """Positive floats order as their bits do. The lowest bits make way for the entry's place, so that `max` and `min`
    can keep a row's best three with no branch, for a tile of rows at once. Further passes take the next three."""
    n, keys, best = len(places), np.empty((TILE, TILE), np.int64), np.empty((4, TILE), np.int64)
    for first_row in range(0, len(starts) - 1, TILE):
        own, longest, mask = starts[first_row : first_row + TILE + 1], 0, 1023
        for row in range(len(own) - 1):
            longest = max(longest, own[row + 1] - own[row])
        while mask < longest:
            mask += mask + 1
        best[2] = 0x7FF8 << 48  # above infinity, and below NaN
        for slot in range(0, n, 3):
            for row in range(TILE):
                best[0, row], best[1, row], best[2, row], best[3, row] = 0, 0, 0, best[2, row]
            for skipped in range(0, longest, TILE):
                for row in range(len(own) - 1):
                    start = own[row] + skipped
                    size = max(min(TILE, own[row + 1] - start), 0)
                    for place in range(size):
                        keys[place, row] = bits[np.uint64(start + place)]
                    for place in range(np.uint64(size), np.uint64(min(TILE, longest - skipped))):
                        keys[place, row] = -1
                for place in range(min(TILE, longest - skipped)):
                    for row in range(TILE):
                        key = (keys[place, row] | mask) ^ (skipped + place)
                        key = key if key < best[3, row] else 0
                        best[2, row] = max(best[2, row], min(best[1, row], key))
                        best[1, row] = max(best[1, row], min(best[0, row], key))
                        best[0, row] = max(best[0, row], key)
            for rank in range(min(3, n - slot)):
                for row in range(len(own) - 1):
                    place, at = mask - (best[rank, row] & mask), np.uint64(first_row + row)
                    lead = leads[np.uint64(own[row] + place)] if best[rank, row] else 0.0
                    places[slot + rank, at] = place if lead > SLIGHTEST else NONE
                    found[slot + rank, at] = lead if lead > SLIGHTEST else np.nan


def _ranked(leads: Floats, n: int, starts: Ints | None = None) -> Strongest:
    """Of a matrix's rows, or of the runs of a flat array."""
    starts = np.arange(len(leads) + 1) * leads.shape[1] if starts is None else starts.astype(np.int64)
    places, found = np.empty((n, len(starts) - 1), np.int32), np.empty((n, len(starts) - 1))
    flat = leads.ravel()
    _rank(flat, flat.view(np.int64), starts, places, found)
    return Strongest(places.T, found.T)


def leads(model: Model, block: Block, own: Ints, rival: Ints) -> Floats:
    """rows x terms of log-likelihood ratios."""
    return model.in_term_order([likelihood.leads(block, own, rival) for likelihood in model.likelihoods])


def stays_sparse(model: Model, table: Table) -> bool:
    """Whether the stored cells, and a few of the zeros, are all that need a look."""
    counts = model.likelihoods[0]
    if not isinstance(table, Sparse) or not isinstance(counts, LinearInCounts) or len(counts.columns) < table.n_columns:
        return False
    tables = [own for own in (counts.at_one, counts.at_zero, table.cells.data) if own is not None]
    return all(np.isfinite(own).all() for own in tables) and (getattr(counts.family, "binarize", 0) or 0) >= 0


def strongest(model: Model, block: Block, own: Ints, rival: Ints, n: int) -> Strongest:
    """The `n` terms of each row that put its `own` class farthest ahead of its `rival`."""
    return _ranked(leads(model, block, own, rival), n)


@kernel(lambda columns, starts, rows, *_: len(rows) * 8)
def _first_absent(columns: Ints, starts: Ints, rows: Ints, order: Ints, width: int, out: Ints) -> None:
    """For these rows, the first columns of `order` that they do not store."""
    stored_by = np.full(width, -1)
    for row in rows:
        for entry in range(starts[row], starts[row + 1]):
            stored_by[columns[entry]] = row
        count = 0
        for column in order:
            if count == out.shape[1]:
                break
            if stored_by[column] != row:
                out[row, count] = column
                count += 1


@kernel(lambda starts, columns, *_: len(columns))
def _subtract_stored(
    starts: Ints, columns: Ints, values: Array, slopes: Floats, heights: Floats, own: Ints, rival: Ints, out: Floats
) -> None:
    for row in range(len(own)):
        a, b = np.uint64(own[row]), np.uint64(rival[row])
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            at = columns[entry]
            out[entry] = (slopes[at, a] - slopes[at, b]) * values[entry]
            if len(heights):
                out[entry] += heights[at, a] - heights[at, b]


def strongest_of_sparse(model: Model, block: Block, own: Ints, rival: Ints, n: int) -> Strongest:
    """As `strongest`, where the table `stays_sparse`."""
    [likelihood] = model.likelihoods
    assert isinstance(likelihood, LinearInCounts)
    counts, at_one, at_zero = likelihood.family.read(block)[0].summed(), likelihood.at_one, likelihood.at_zero
    assert isinstance(counts, SparseCounts)
    stored = np.empty(len(counts.values))
    _subtract_stored(counts.starts, counts.columns, counts.values, *likelihood.lines(), own, rival, stored)
    places, found = _ranked(stored, n, counts.starts)
    terms = np.append(counts.columns, NONE)[np.where(places == NONE, NONE, places + counts.starts[:-1, None])]
    if at_zero is None:
        return Strongest(terms, found)
    absent, pairs = np.full(terms.shape, NONE), own * len(at_one) + rival
    for pair in np.unique(pairs).tolist():
        order = np.argsort(at_zero[pair % len(at_one)] - at_zero[pair // len(at_one)], kind="stable")
        _first_absent(counts.columns, counts.starts, np.flatnonzero(pairs == pair), order, counts.width, absent)
    zeros = np.where(absent == NONE, 0.0, at_zero[own[:, None], absent] - at_zero[rival[:, None], absent])
    places, found = _ranked(np.hstack([found, zeros]), n)
    return Strongest(np.where(places == NONE, NONE, np.take_along_axis(np.hstack([terms, absent]), places, 1)), found)
