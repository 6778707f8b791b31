"""The ways to write a number or a date as text. Each pattern suits both Python's `re` and Polars."""

import re

import polars as pl

from priorly.tables.files import DATE_ORDERS, DECIMAL_MARKS
from priorly.tables.files.header import tidy

POINT, COMMA = DECIMAL_MARKS
_, MONTH_FIRST = DATE_ORDERS
FLAG = "flag"

MISSING = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "?", ".", "nan", "null", "\\n")
FLAGS = {"true": 1.0, "false": 0.0}
CODE = r"^(?:0[0-9]+|[0-9]{17,})$"  # as a number it would lose its leading zeros or its last digits

_SPACE = "[ \u00a0\u202f\u2009]"
_CURRENCY = f"(?:(?:US|[ACR])?[$€£¥₹₩₽₺₪₫฿¢]|USD|EUR|GBP|CHF|JPY|kr|zł|Kč){_SPACE}?"
_UNIT = f"{_SPACE}?(?:%|{_CURRENCY})"
_SIGN = "[-+−]"


def _number_pattern(mark: str, group: str) -> str:
    thousands = f"[1-9][0-9]{{0,2}}(?:(?:{group}|['’]|{_SPACE})[0-9]{{3}})+"
    lakhs = f"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}" if group == "," else thousands
    digits = f"(?:(?:{thousands}|{lakhs}|[0-9]+)(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    signed = f"(?:{_SIGN}?(?:{_CURRENCY})?|{_CURRENCY}{_SIGN}){digits}(?:{_UNIT})?"
    owed = rf"(?:{_CURRENCY})?\((?:{_CURRENCY})?{digits}(?:{_UNIT})?\)"  # accountants' negatives
    return f"^(?:{signed}|{owed})$"


NUMBERS = {POINT: _number_pattern(r"\.", ","), COMMA: _number_pattern(",", r"\.")}

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}"
_WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"
DATE = (
    rf"(?i)^(?:(?:{_WEEKDAYS})[a-z]*,? )?"
    rf"(?P<a>[0-9]{{4}}|[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?:[-/.]|\.? )"
    rf"(?P<b>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?:[-/.]|[.,]? )(?P<c>[0-9]{{4}}|[0-9]{{1,2}})"
    r"(?:(?:T|,? )(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?:(?P<side>[-+])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2})?)?)?$"
)
# Three short numbers with dots or spaces are more often a version or a code.
NOT_A_DATE = r"^(?:[0-9]\.[0-9]+\.[0-9]{1,2}|[0-9]{2}\.[0-9]\.[0-9]{1,2}|[0-9 ]+|[0-9]{1,2}.[0-9]+.[0-9])$"
MAY_BE_NUMBER = re.compile(rf"(?i)[^a-z]|{_CURRENCY}|{'|'.join(MONTHS)}|{_WEEKDAYS}")  # most words fail at once


def notations_of(text: str) -> set[str]:
    """The notations whose shape one tidy cell has."""
    if text.casefold() in FLAGS:
        return {FLAG}
    if not (MAY_BE_NUMBER.match(text) and any(map(str.isdigit, text))):
        return set()
    numbers = {notation for notation, pattern in NUMBERS.items() if re.match(pattern, text)}
    return numbers or (set(DATE_ORDERS) if re.match(DATE, text) and not re.match(NOT_A_DATE, text) else set())


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number, a date nor a gap, under any notation."""
    text = tidy(cell)
    return text.casefold().lstrip("+-") not in (*MISSING, "inf", "infinity") and not notations_of(text)


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(MISSING)


def parse(text: pl.Series, notations: list[str]) -> pl.DataFrame:
    """Tidy cells as numbers, in a column for each notation, with a null where that notation cannot read one."""
    cells, column = text.to_frame("text").lazy(), pl.col("text")
    if set(notations) & set(DATE_ORDERS):
        parts = pl.when(~column.str.contains(NOT_A_DATE)).then(column.str.to_lowercase()).str.extract_groups(DATE)
        cells = cells.with_columns(parts.alias("parts")).unnest("parts")
    return cells.select(_reader(notation, column).alias(notation) for notation in notations).collect()


def _reader(notation: str, text: pl.Expr) -> pl.Expr:
    if notation == FLAG:
        return text.str.to_lowercase().replace_strict(FLAGS, default=None, return_dtype=pl.Float64)
    return _number(text, notation) if notation in NUMBERS else _days(notation) + _time_of_day()


def _number(text: pl.Expr, notation: str) -> pl.Expr:
    mark = "." if notation == POINT else ","
    bare = text.str.replace_all(f"EUR|[^-−(0-9eE{mark}]", "").str.replace_many([",", "−", "("], [".", "-", "-"])
    return pl.when(text.str.contains(NUMBERS[notation])).then(bare.cast(pl.Float64, strict=False))


def _days(order: str) -> pl.Expr:
    """Days since 1970. A year in front or a month's name settles the order."""
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    year_first = a.str.contains("^[0-9]{4}$")
    month_first = ~year_first & (a.str.contains("^[a-z]") | (b.str.contains("^[0-9]") & (order == MONTH_FIRST)))
    year = pl.when(year_first).then(a).otherwise(c).cast(pl.Int32, strict=False)
    year += pl.when(year >= 100).then(0).when(year >= 69).then(1900).otherwise(2000)
    month = pl.when(month_first).then(a).otherwise(b).str.head(3).replace(MONTHS, [str(n) for n in range(1, 13)])
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    return pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)


def _time_of_day() -> pl.Expr:
    """As a fraction of a day, in UTC if an offset is given."""
    hour, minute, second, hours, minutes = (
        pl.col(part).cast(pl.Float64).fill_null(0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "pm"))
    offset = (hours * 60 + minutes) * pl.when(pl.col("side") == "-").then(-1).otherwise(1)
    return ((hour * 60 + minute - offset) * 60 + second) / 86400
