"""Finding the header among the first rows, and columns in the header."""

import unicodedata
from collections.abc import Iterable, Sequence

from priorly.tables.files.blocks import PADDING
from priorly.tables.values import Name

ROWS_SEARCHED = 200


def tidy(text: str) -> str:
    """Text without padding, and with its accents composed."""
    return unicodedata.normalize("NFC", text.strip(PADDING))


def folded(name: Name) -> str:
    """What all spellings of a column's name share."""
    return " ".join(tidy(str(name)).casefold().split())


def named_width(row: Sequence[str]) -> int:
    """How far a row reaches, without its trailing blanks."""
    return max((at + 1 for at, cell in enumerate(row) if tidy(cell)), default=0)


def likeness(row: Sequence[str], wanted: frozenset[str]) -> tuple[int, int]:
    """How much a row looks like the header: the wanted names that it holds, and then its width."""
    held, width = len(wanted.intersection(map(folded, row))), named_width(row)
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
        self.names = [tidy(cell) or f"column {at + 1}" for at, cell in enumerate(cells)]
        self.unnamed = {at for at, cell in enumerate(cells) if not tidy(cell)}
        self._places: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            self._places.setdefault(folded(name), []).append(at)

    def places(self, name: Name) -> list[int]:
        """The columns that have this name, or else this name in another letter case."""
        alike = self._places.get(folded(name), [])
        return [at for at in alike if self.names[at] == tidy(str(name))] or alike
