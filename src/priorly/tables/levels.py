"""Finding the levels of categories, and coding a table's cells by a schema's levels."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, pairwise
from typing import Any, cast

import numpy as np

from priorly.runtime.arrays import Flags, Ints
from priorly.runtime.threads import in_order, spans
from priorly.tables.columns import EXACT_INTEGERS, Words, as_keys, from_keys
from priorly.tables.hashing import KeyIndex, factorize, factorize_rows
from priorly.tables.schema import Schema
from priorly.tables.table import BLOCK_CELLS, Table
from priorly.tables.values import Name, Value, positions, sorted_values

MOST_LEVELS = 1_000_000


def find_levels(table: Table, columns: Ints, counted: Flags | None, n_jobs: int | None) -> dict[int, list[Value]]:
    """The values that each column holds in the rows that count."""
    if not len(columns) or not table.n_rows:
        return {column: [] for column in columns.tolist()}

    def distinct(rows: slice) -> tuple[Ints, Ints]:
        keys = table.keys(columns, rows)
        keys = keys if counted is None else keys[counted[rows]]
        first = factorize(keys)[1]
        return first % len(columns), keys.ravel()[first]

    found = in_order(distinct, spans(table.n_rows, BLOCK_CELLS // len(columns)), n_jobs)
    owners, keys = map(np.concatenate, zip(*found, strict=True))
    once = factorize_rows(np.column_stack([owners, keys]))[1]
    keys, ends = keys[once][np.argsort(owners[once])], np.bincount(owners[once], minlength=len(columns)).cumsum()
    return {
        column: checked_levels(_values(keys[start:end], table.key_type(column)), table.name(column))
        for column, (start, end) in zip(columns.tolist(), pairwise([0, *ends.tolist()]), strict=True)
    }


def checked_levels(values: Iterable[Value | None], name: Name) -> list[Value]:
    distinct = {value for value in values if value is not None and value == value}
    if math.inf in distinct or -math.inf in distinct:
        raise infinity_in(name)
    if len(distinct) > MOST_LEVELS:
        raise ValueError(
            f"Column {name!r} has more than {MOST_LEVELS:,} different values, too many for a category. Leave it out."
        )
    return sorted_values(distinct)


def infinity_in(name: Name) -> ValueError:
    return ValueError(f"Column {name!r} contains infinity. Replace it with a number, or with a gap if it is unknown.")


def _values(keys: Ints, key_type: np.dtype[Any] | Words) -> list[Value | None]:
    if isinstance(key_type, Words):
        return [key_type.values[key] for key in keys.tolist()]
    numbers = from_keys(keys, key_type).tolist()
    if key_type.kind == "f" and all(own != own or (own.is_integer() and abs(own) < EXACT_INTEGERS) for own in numbers):
        return [int(own) for own in numbers if own == own]  # it may be only gaps that made them floats
    return numbers


INFINITE = -1  # the code of an infinite cell, which blocks refuse


def level_index(table: Table, schema: Schema) -> KeyIndex | None:
    """What turns this table's keys into the schema's codes. A matrix's index is kept for the next of its type."""
    if not schema.levels:
        return None
    shared_type = table.shared_type()
    if shared_type in schema.indexes:
        return schema.indexes[shared_type]
    with np.errstate(over="ignore"):
        index = KeyIndex([_keys_and_codes(table.key_type(column), levels) for column, levels in schema.levels.items()])
    if shared_type is not None:
        schema.indexes[shared_type] = index
    return index


def _keys_and_codes(key_type: np.dtype[Any] | Words, levels: Sequence[Value]) -> tuple[Ints, Ints]:
    if isinstance(key_type, Words) or key_type.kind == "b":
        values = key_type.values if isinstance(key_type, Words) else [False, True]
        codes = np.array(positions(values, levels), np.int64) + 1
        codes[[at for at in np.flatnonzero(codes == 0).tolist() if values[at] in (math.inf, -math.inf)]] = INFINITE
        return np.arange(len(values)), codes
    numbers = _as_numbers(levels)
    if key_type.kind == "f":
        numbers |= {math.inf: INFINITE, -math.inf: INFINITE}
    else:
        low, high = _limits(key_type)
        numbers = {int(n): code for n, code in numbers.items() if low <= n <= high and n == int(n)}
    return as_keys(np.array(list(numbers), key_type)), np.array(list(numbers.values()), np.int64)


@cache
def _limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _as_numbers(levels: Sequence[Value]) -> dict[float, int]:
    """The code of each number. A level read from a file as '7' matches 7, unless another, such as '07', would too."""
    if not any(isinstance(level, str) for level in levels):
        return dict(zip(cast(Sequence[float], levels), count(1)))
    parsed: list[tuple[float, int]] = []
    for code, level in enumerate(levels, 1):
        if isinstance(level, str):
            with suppress(ValueError):
                parsed.append((int(level) if level.isdigit() else float(level), code))
    claims = Counter(number for number, _ in parsed)
    numbers = {number: code for number, code in parsed if claims[number] == 1 and math.isfinite(number)}
    return numbers | {level: code for code, level in enumerate(levels, 1) if not isinstance(level, str)}
