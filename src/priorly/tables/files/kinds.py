"""Judging what a column is from its name and a census of its values."""

import re
from collections import Counter
from enum import Enum
from functools import lru_cache

import polars as pl

from priorly.tables.files.census import Census
from priorly.tables.files.notations import CODE, FLAG, MISSING, notations_of
from priorly.tables.prose import FEWEST_WORDS, is_free_text

ALWAYS_ID = re.compile(r"id|uuid|guid|unnamed: \d+|__index_level_\d+__|row ?(names?|id)|\.\.\.\d+")
ID = re.compile(r"(.* )?(id|uuid|guid|key|identifier|no|nr)|id .*|#|index|idx|row|obs|(row|case|record|serial) number")
PERSONAL = re.compile(r"(.* )?(name|surname|(first|last|full|user)name|e ?mail|phone|address)")
MEASURE = re.compile(r"(.* )?(age|year|quarter|month|week|day|date|hour|minute|second|time|period|dose|rank)s?( .*)?")
JOINED_ID = re.compile(r"(?i)\w{6,}id")
WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-_.]")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")

DIGITS = str.maketrans("123456789", "0" * 9)
NEARLY_ALL = 0.9


class Kind(Enum):
    """What a column is. Those that are left out give the reason."""

    NUMBER = "number"
    CATEGORY = "category"
    MIXED = "mostly numbers, read as a category"
    FAULTY = "numbers with a stray word"
    EMPTY = "it has no values"
    UNNAMED = "it has no name"
    ID = "it looks like an index or an identifier"
    TEXT = "it is free text, which this model does not take"


@lru_cache(maxsize=1)  # each test of a name asks again
def spaced(name: str) -> str:
    """'CustomerID' and 'customer_id' as 'customer id'."""
    return " ".join(WORD_BREAK.sub(" ", name).casefold().split())


def is_always_id(name: str) -> bool:
    return bool(ALWAYS_ID.fullmatch(name.casefold()) or ALWAYS_ID.fullmatch(spaced(name)))


def named_like_ids(names: list[str]) -> list[int]:
    """The places of such names. No test tells digits apart, so numbered names are tested once."""
    shapes = "\0".join(names).translate(DIGITS).split("\0")
    shapes = shapes if len(shapes) == len(names) else names
    found = {shape for shape in set(shapes) if is_always_id(shape) or _names_an_id(shape)}
    return [at for at, shape in enumerate(shapes) if shape in found] if found else []


def may_be_index(name: str, is_first: bool) -> bool:
    """Whether whole numbers under this name are worth a census."""
    return _names_an_id(name) or (is_first and not MEASURE.fullmatch(spaced(name)))


def _names_an_id(name: str) -> bool:
    # In one letter case, 'passengerid' is told from 'lipid' only by its length.
    return bool(ID.fullmatch(spaced(name)) or PERSONAL.fullmatch(spaced(name)) or JOINED_ID.fullmatch(name))


def is_index(name: str, census: Census, span: float, rows: int) -> bool:
    """Whether whole numbers, which cover `span`, only tell rows or people apart."""
    filled, values = census.sizes(census.sample())
    if spaced(name).endswith(" id") and values > 10:  # no measurement, however often it repeats
        return True
    if filled < 3 or values < NEARLY_ALL * filled:
        return False
    return _names_an_id(name) or (filled >= 30 and values >= NEARLY_ALL * span and filled <= span <= rows)


def is_identifier(name: str, sample: Counter[str], filled: int, values: int) -> bool:
    """Words that tell rows or people apart. In a small table, real levels may well appear once each."""
    if 2 * sum(count for text, count in sample.items() if EMAIL.fullmatch(text)) > sample.total():
        return True
    if _names_an_id(name):
        return values == filled >= 3 or values > max(10, filled / 2)
    return values == filled >= 12 or (filled >= 50 and values >= NEARLY_ALL * filled)


def kind_of_words(name: str, census: Census, has_codes: bool, may_be_numbers: bool, all_levels: bool) -> Kind:
    """The kind of a column that is not simply numbers. With `all_levels`, numbers are levels like any other."""
    sample = census.sample()
    if not sample:
        return Kind.EMPTY
    filled, values = census.sizes(sample)
    numbers = Counter({text: count for text, count in sample.items() if notations_of(text) - {FLAG}})
    words = Counter({text: count for text, count in (sample - numbers).items() if text.casefold() not in MISSING})
    has_codes = has_codes or any(re.match(CODE, text) for text in numbers)
    mostly_numbers = numbers.total() > words.total()
    if may_be_numbers and not has_codes and not (_names_an_id(name) and values >= NEARLY_ALL * filled):
        rare_words = mostly_numbers and words.total() <= max(1, 0.05 * numbers.total())
        if rare_words or len(numbers) > max(10, 5 * len(words)):
            return Kind.FAULTY
    if all_levels and not words and not has_codes and not _names_an_id(name):
        return Kind.CATEGORY
    is_id = is_identifier(name, sample, filled, values)
    # An address is as long as a sentence, but its column's name gives it away.
    may_be_text = any(not text.isascii() or len(text.split()) >= FEWEST_WORDS for text in sample)
    if may_be_text and not (is_id and _names_an_id(name)) and is_free_text(pl.Series(list(sample)), (filled, values)):
        return Kind.TEXT
    if is_id:
        return Kind.ID
    return Kind.MIXED if may_be_numbers and mostly_numbers else Kind.CATEGORY
