"""Finding the header among the first rows, and columns in the header."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count, repeat

import numpy as np

from priorly.runtime.arrays import Ints
from priorly.tables.values import Name

PADDING = " \t\n\r\0\u00a0\u2009\u200b\u202f\u3000\ufeff"
ROWS_SEARCHED = 200


def tidy(text: str) -> str:
    """Text without padding, and with its accents composed."""
    return unicodedata.normalize("NFC", text.strip(PADDING))


def folded(name: Name) -> str:
    """What all spellings of a column's name share."""
    return " ".join(tidy(str(name)).casefold().split())


def named_width(row: Sequence[str]) -> int:
    """How far a row reaches, without its trailing blanks."""
    return next((at for at in range(len(row), 0, -1) if tidy(row[at - 1])), 0)


def likeness(row: Sequence[str], wanted: frozenset[str]) -> tuple[int, int]:
    """How much a row looks like the header: the wanted names that it holds, and then its width."""
    held, width = len(wanted.intersection(map(folded, row))) if wanted else 0, named_width(row)
    return held, min(width, 2) if held else width  # a title may be the target's name, but it stands alone


def find_header(scores: Iterable[tuple[int, int]], wanted: frozenset[str]) -> int | None:
    """The first of the rows that look most like the header, or None if all are empty."""
    found, best = None, (0, 0)
    for row, score in enumerate(scores):
        if score > best:
            found, best = row, score
        if wanted and best == (len(wanted), 2):
            break
    return found


class Header:
    """The names of a file's columns. One that has none is known by its place."""

    def __init__(self, cells: Sequence[str]) -> None:
        tidied = list(map(tidy, cells))
        self.names = [name or f"column {at + 1}" for at, name in enumerate(tidied)]
        self.unnamed = {at for at, name in enumerate(tidied) if not name}

    def plainly(self, names: Sequence[Name]) -> Ints:
        """The place of each name that one column has just as it is, and -1 for any that needs `places`."""
        return np.fromiter(map(self._only.get, names, repeat(-1)), np.int64, len(names))

    @cached_property
    def _only(self) -> dict[Name, int]:
        only: dict[Name, int] = dict(zip(self.names, count()))
        return only if len(only) == len(self.names) else {name: at[0] for name, at in self._exact.items() if not at[1:]}

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        return _grouped(self.names)

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        return _grouped(map(folded, self.names))

    def places(self, name: Name) -> list[int]:
        """The columns that have this name, or else this name in another letter case."""
        if name in self._only:
            return [self._only[name]]
        return self._exact.get(tidy(str(name))) or self._alike.get(folded(name), [])


def _grouped(names: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        places.setdefault(name, []).append(at)
    return places
