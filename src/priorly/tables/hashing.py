"""A hash table on (column, 64-bit key), which turns whole blocks of cells into codes at once."""

import numpy as np

from priorly.runtime.arrays import Array, Ints
from priorly.runtime.kernels import helper, kernel
from priorly.runtime.lanes import prefetch

KEY, COLUMN, CODE = range(3)
EMPTY = -1
ABREAST, AHEAD = 64, 16  # rows
CACHED_KEYS = 2**14 - 1
SHORTCUTS = 1 << 12
GOLDEN = np.int64(-0x61C8864680B583EB)  # 2**64 / the golden ratio spreads runs of integers evenly


def _empty_slots(entries: int) -> Ints:
    # Small tables are kept very sparse: a collision costs a mispredicted branch on every row.
    wanted = max(min(32 * entries, 1 << 12), 4 * entries, 4)
    return np.full((1 << (wanted - 1).bit_length(), 3), EMPTY, np.int64)


def _shortcuts(rows: int, width: int, fill: int) -> Ints:
    """columns x small keys: their codes, which spares the commonest keys the hashing."""
    return np.full((width, min(max(SHORTCUTS // max(width, 1), 32), rows)), fill, np.int32)


@helper
def _scattered(key: np.int64, column: int) -> np.int64:
    return ((key ^ (key >> 32)) + column * 1_000_003) * GOLDEN >> 32


@helper
def _slot_of(slots: Ints, key: np.int64, column: int) -> np.uint64:
    mask = len(slots) - 1
    slot = np.uint64(_scattered(key, column) & mask)
    while (slots[slot, KEY] != key or slots[slot, COLUMN] != column) and slots[slot, COLUMN] != EMPTY:
        slot = np.uint64((np.int64(slot) + 1) & mask)
    return slot


@kernel(lambda keys, *_: 4 * keys.size)
def _number_keys(keys: Ints, slots: Ints, shortcuts: Ints, known: Ints, codes: Ints, first: Ints) -> int:
    """Number the keys in order of appearance. Returns how many there are, or -1 if `first` has no room for them.

    A slot holds one more than a code, and that code's key and column are `known`. So slots are small, and start as 0.
    """
    count, mask = 0, len(slots) - 1
    for row in range(keys.shape[0]):
        for column in range(keys.shape[1]):
            key, slot = keys[row, column], np.uint64(0)
            is_small = 0 <= key < shortcuts.shape[1]
            if is_small:
                code = shortcuts[column, np.uint64(key)]
            else:
                if count > CACHED_KEYS:
                    prefetch(slots, (_scattered(keys[min(row + AHEAD, len(keys) - 1), column], column) & mask,))
                slot = np.uint64(_scattered(key, column) & mask)
                code = slots[slot] - 1
                while code != EMPTY and (
                    known[np.uint64(code), KEY] != key or known[np.uint64(code), COLUMN] != column
                ):
                    slot = np.uint64((np.int64(slot) + 1) & mask)
                    code = slots[slot] - 1
            if code == EMPTY:
                if count == len(first):
                    return -1
                if is_small:
                    shortcuts[column, key] = count
                else:
                    slots[slot], known[count, KEY], known[count, COLUMN] = count + 1, key, column
                first[count], code, count = row * keys.shape[1] + column, count, count + 1
            codes[row, column] = code
    return count


def factorize(keys: Ints) -> tuple[Ints, Ints]:
    """A code for each cell of a matrix, equal within a column for equal keys, and each code's first flat position."""
    codes, room = np.empty(keys.shape, np.int32), min(keys.size, max(CACHED_KEYS, 32 * keys.shape[1]))
    while True:
        slots, shortcuts = np.zeros(2 << room.bit_length(), np.int32), _shortcuts(len(keys), keys.shape[1], EMPTY)
        first = np.empty(room, np.int64)
        count = _number_keys(keys, slots, shortcuts, np.empty((room, 2), np.int64), codes, first)
        if count >= 0:
            return codes, first[:count]
        room = min(keys.size, 256 * room)


@kernel()
def _place(columns: Ints, keys: Ints, codes: Ints, slots: Ints) -> None:
    for entry in range(len(keys)):
        slot = _slot_of(slots, keys[entry], columns[entry])
        slots[slot, KEY], slots[slot, COLUMN], slots[slot, CODE] = keys[entry], columns[entry], codes[entry]


@kernel(lambda keys, *_: 4 * keys.size)
def _look_up(keys: Ints, slots: Ints, shortcuts: Ints, codes: Ints) -> None:
    for row in range(keys.shape[0]):
        for column in range(keys.shape[1]):
            key = keys[row, column]
            if 0 <= key < shortcuts.shape[1]:
                codes[row, column] = shortcuts[column, np.uint64(key)]
            else:
                codes[row, column] = slots[_slot_of(slots, key, column), CODE]


class KeyIndex:
    """Given codes for given keys, and 0 for any other."""

    def __init__(self, keys_and_codes: list[tuple[Ints, Ints]]) -> None:
        keys, codes = (np.concatenate(part, dtype=np.int64) for part in zip(*keys_and_codes, strict=True))
        columns = np.repeat(np.arange(len(keys_and_codes)), [len(own) for own, _ in keys_and_codes])
        self.has_negative_codes = bool((codes < 0).any())
        self._shortcuts = _shortcuts(len(keys), len(keys_and_codes), 0)
        small = (keys >= 0) & (keys < self._shortcuts.shape[1])
        self._shortcuts[columns[small], keys[small]] = codes[small]
        self._slots = _empty_slots(int((~small).sum()))
        self._slots[:, CODE] = 0
        _place(columns[~small], keys[~small], codes[~small], self._slots)

    def codes(self, keys: Ints) -> Ints:
        codes = np.empty(keys.shape, np.int32)
        _look_up(keys, self._slots, self._shortcuts, codes)
        return codes


@kernel()
def _hash_rows(cells: Array, hashes: Ints) -> None:
    """Each hash starts as a seed. A few rows go abreast, since each step waits on the one before."""
    for start in range(0, cells.shape[0], ABREAST):
        stop = np.uint64(min(start + ABREAST, cells.shape[0]))
        for column in range(cells.shape[1]):
            for row in range(np.uint64(start), stop):
                state = (hashes[row] ^ np.int64(cells[row, column])) * GOLDEN
                state = (state ^ ((state >> 32) & 0xFFFFFFFF)) * GOLDEN
                hashes[row] = state ^ ((state >> 29) & 0x7FFFFFFFF)


def row_hashes(cells: Array, seeds: Ints | None = None) -> Ints:
    """Of an integer matrix. The seeds, such as the hashes of other columns, are written over."""
    hashes = np.zeros(len(cells), np.int64) if seeds is None else seeds
    _hash_rows(np.ascontiguousarray(cells), hashes)
    return hashes


def factorize_rows(cells: Array, seeds: Ints | None = None) -> tuple[Ints, Ints]:
    """A code for each row, equal for equal rows and seeds, and each code's first row."""
    codes, first = factorize(row_hashes(cells, seeds)[:, None])
    return codes[:, 0], first
