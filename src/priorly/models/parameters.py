"""Checking a model's parameters, with messages that say what would do."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from priorly.runtime.notes import listed


def as_plain(value: Any) -> Any:
    """A copy in built-in types, so that a recipe can be compared and saved, and its caller cannot change it."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    is_labelled_series = hasattr(value, "items") and type(getattr(value, "index", None)).__name__ != "RangeIndex"
    if isinstance(value, Mapping) or is_labelled_series:
        return {key if isinstance(key, tuple) else as_plain(key): as_plain(item) for key, item in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str):
        return [as_plain(item) for item in value]
    return value


def check_number(
    name: str, value: Any, low: float = 0, high: float = math.inf, also: Collection[object] = (), whole: bool = False
) -> None:
    if type(value) in ((int,) if whole else (int, float)):
        if low <= value <= high and math.isfinite(value):
            return
    elif isinstance(value, str | None) and value in also:
        return
    bounds = f" from {low:g} to {high:g}" if high < math.inf else f", {low:g} or more" if low > -math.inf else ""
    others = "".join(f", or {other!r}" for other in also)
    raise ValueError(f"The {name!r} parameter must be a {'whole ' * whole}number{bounds}{others}. Got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[object]) -> None:
    if not isinstance(value, str | int | None) or value not in choices:
        raise ValueError(f"The {name!r} parameter must be one of {listed(choices)}. Got {value!r}.")
