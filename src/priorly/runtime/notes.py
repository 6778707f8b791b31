"""Telling the user things: notes, and the wording that messages share."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from types import FrameType

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Note(UserWarning):
    """Something Priorly did on the user's behalf, such as leaving out rows that have no label."""


_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


@contextmanager
def gathered_notes() -> Iterator[list[str]]:
    """Collect this thread's notes instead of warning, so that they can be told elsewhere."""
    notes: list[str] = []
    token = _gathered.set(notes)
    try:
        yield notes
    finally:
        _gathered.reset(token)


def note(message: str) -> None:
    """Warn, pointing at the first caller outside this package."""
    if (gathered := _gathered.get()) is not None:
        gathered.append(message)
        return
    frame: FrameType | None = sys._getframe()
    depth = 1
    while frame and frame.f_globals.get("__name__", "").startswith("priorly."):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, Note, stacklevel=depth)


def listed(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted, and how many more there are."""
    items = list(values)
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: float, noun: str, plural: str = "") -> str:
    """'1 row', '2,000 rows'."""
    return f"{count:,.10g} {noun if count == 1 else plural or noun + 's'}"


def unknown(what: str, name: object, choices: Iterable[object]) -> ValueError:
    """The error for a name that is not among the choices, suggesting the nearest."""
    options = list(choices)
    spelled = {str(option).casefold(): option for option in options}
    nearest = get_close_matches(str(name).casefold(), spelled, n=1)
    hint = f"Did you mean {spelled[nearest[0]]!r}?" if nearest else f"Choose from {listed(options, 20)}."
    return ValueError(f"There is no {what} {name!r}. {hint}")


def printable(text: str) -> str:
    """With control characters spelled out, so that a user's text cannot steer the terminal."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
