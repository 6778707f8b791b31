"""Single values: how they are ordered, and when two spellings mean the same."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np

Name = str | int
Value = str | int | float | bool

WHOLE_AS_FLOAT = re.compile(r"(-?[0-9]+)\.0+")  # how pandas writes whole numbers in a column with a gap
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:$|[T ])")


def plain(value: object) -> Value | None:
    """A cell as a built-in string, number or boolean; None for any library's missing value."""
    if type(value) is str or value is None:
        return value
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, date | np.datetime64 | timedelta | np.timedelta64):
        return plain(_days(value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return value if isinstance(value, bool) else int(value)
    if isinstance(value, time):
        return (value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6) / 86400
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Iterable | complex):
        raise TypeError(f"Each cell of the argument must be a string or a number, not {type(value).__name__}.")
    return str(value)


def _days(moment: date | np.datetime64 | timedelta | np.timedelta64) -> float:
    if isinstance(moment, timedelta | np.timedelta64):
        return float(np.timedelta64(moment) / np.timedelta64(1, "D"))
    if getattr(moment, "tzinfo", None):
        return moment.timestamp() / 86400  # type: ignore[union-attr]
    return _days(np.asarray(moment, "datetime64[us]")[()] - np.datetime64(0, "D"))


def iso_days(text: object) -> float | None:
    """A date written year first, the one way that needs no guessing, as days since 1970."""
    if not isinstance(text, str) or not ISO_DATE.match(text):
        return None
    try:
        return _days(datetime.fromisoformat(text))
    except ValueError:
        return None


def sorted_values(values: Iterable[Value]) -> list[Value]:
    """Distinct values, sorted: numbers first, then words by code point."""
    return sorted(set(values), key=lambda value: (isinstance(value, str), value))


def written(value: object) -> str:
    """A value as it would be typed: 7.0 is '7'."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)


def spelling(value: object) -> str:
    """What all spellings of a value share. Codes of one or two letters keep their case."""
    text = unicodedata.normalize("NFC", written(value).strip())
    if text.endswith("0") and (whole := WHOLE_AS_FLOAT.fullmatch(text)):
        return whole[1]
    return text.casefold() if len(text) > 2 else text


def positions(values: Iterable[object], among: Sequence[object]) -> list[int]:
    """Where each value stands, or -1. Without an exact match, another spelling will do if only one entry has it."""
    exact = {entry: position for position, entry in enumerate(among)}
    loose: dict[str, int] = {}
    found = []
    for value in values:
        position = exact.get(value, -1)
        if position < 0 and value is not None:
            if not loose:
                for entry, own in exact.items():
                    loose[spelling(entry)] = -1 if spelling(entry) in loose else own
            position = loose.get(spelling(value), -1)
        found.append(position)
    return found
