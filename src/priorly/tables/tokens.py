"""Cutting free text into words and symbols, in any script."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.runtime.arrays import Array, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.hashing import GOLDEN

UNSORTED, SPACE, LETTER, MARK, SYMBOL, UNSPACED = range(6)
UNSPACED_SCRIPTS = "CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR"
JOINERS = "\u200c\u200d\u00ad"
LONGEST_SPELLING = 60

_kinds = np.full(0x110000, UNSORTED, np.uint8)  # filled as characters are met: sorting them all would take a while


def _kind(character: str) -> int:
    group = unicodedata.category(character)
    if group[0] == "M" or character in JOINERS:
        return MARK
    if group[0] in "LN":
        is_unspaced = group[0] == "L" and unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)
        return UNSPACED if is_unspaced else LETTER
    return SYMBOL if group[0] in "PS" or group == "Cn" else SPACE  # unassigned here may be an emoji elsewhere


@kernel(lambda letters, *_: 3 * len(letters))
def _cut(letters: Array, ends: Ints, kinds: Array, starts: Ints, found: Ints) -> int:
    """Write each token's key, first letter and end to `found`. Returns their number, or -1 at an unsorted letter.

    Where a script has no spaces, each character is a token, and so is each pair of neighbours.
    """
    count = at = 0
    for row in range(len(ends)):
        starts[row], before, before_key = count, -1, np.int64(0)
        while at < ends[row]:
            first, kind = at, kinds[letters[np.uint64(at)]]
            if kind == UNSORTED:
                return -1
            at += 1
            if kind in (SPACE, MARK):
                before = -1
                continue
            key = np.int64(letters[np.uint64(first)]) * GOLDEN
            while at < ends[row]:
                letter = letters[np.uint64(at)]
                if kinds[letter] != MARK and not kinds[letter] == kind == LETTER:
                    break
                key = (key ^ ((key >> 32) & 0xFFFFFFFF) ^ np.int64(letter)) * GOLDEN
                at += 1
            if kind == UNSPACED and before >= 0:
                found[count, 0], found[count, 1], found[count, 2] = before_key * np.int64(31) ^ (key >> 7), before, at
                count += 1
            found[count, 0], found[count, 1], found[count, 2] = key, first, at
            count += 1
            before, before_key = first if kind == UNSPACED else -1, key
    starts[len(ends)] = count
    return count


@dataclass(frozen=True)
class Tokens:
    """Row i has the tokens `starts[i]` to `starts[i + 1]`. Equal tokens have equal keys, on every machine."""

    letters: Array  # the code points of all rows, end to end, in lower case
    starts: Ints
    keys: Ints
    spans: Ints  # tokens x (first letter, end)

    @classmethod
    def of(cls, strings: Any) -> "Tokens":
        """From a Polars series of strings."""
        strings = strings.fill_null("")
        if len(wide := (strings.str.len_bytes() != strings.str.len_chars()).arg_true()):
            strings = strings.clone().scatter(wide, strings.gather(wide).str.normalize("NFKC"))
        strings = strings.str.to_lowercase()
        text, ends = strings.str.join("").item(), strings.str.len_chars().to_numpy().cumsum(dtype=np.int64)
        letters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        starts, found = np.empty(len(ends) + 1, np.int64), np.empty((2 * len(letters), 3), np.int64)
        while (count := _cut(letters, ends, _kinds, starts, found)) < 0:
            for letter in np.unique(letters[_kinds[letters] == UNSORTED]).tolist():
                _kinds[letter] = _kind(chr(letter))
        return cls(letters, starts, found[:count, 0].copy(), found[:count, 1:])

    @property
    def lengths(self) -> Ints:
        """How many tokens each row has."""
        return np.diff(self.starts)

    def spelled(self, tokens: Ints) -> list[str]:
        firsts, ends = self.spans[tokens].T
        lengths = np.minimum(ends - firsts, LONGEST_SPELLING) + 1  # with room for a space, which no token has
        stops = lengths.cumsum()
        letters = self.letters.take(
            np.repeat(firsts + lengths - stops, lengths) + np.arange(lengths.sum()), mode="clip"
        )
        letters[stops - 1] = ord(" ")
        return letters.tobytes().decode("utf-32-le").split(" ")[:-1]
