"""Drawing made-up rows from a fitted model."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from priorly.models.model import Model
from priorly.runtime.arrays import Array
from priorly.runtime.memory import require_memory
from priorly.runtime.threads import spans
from priorly.tables.table import BLOCK_CELLS
from priorly.tables.values import Name, Value, written

CALENDAR = -719_162, 2_932_896  # the days of 0001-01-01 and 9999-12-31


def sample(model: Model, n: int, random_state: Any = None) -> tuple[dict[Name, Array], Array]:
    """Columns by name, and each row's class. A class is drawn by the prior, and then a row of that class."""
    _check_count(n)
    require_memory(32 * n * len(model.schema.names), f"Drawing {n:,} rows", "Draw fewer at a time.")
    random = np.random.default_rng(random_state)
    labels = random.choice(len(model.labels), n, p=model.prior)
    drawn: dict[int, Array] = {}
    for likelihood in model.likelihoods:
        drawn.update(zip(likelihood.columns.tolist(), likelihood.sample(labels, random), strict=True))
    columns = {}
    for at, name in enumerate(model.schema.names):
        if at not in drawn:
            columns[name] = np.full(n, np.nan)
        else:
            columns[name] = _levels(model.schema.levels[at], drawn[at]) if at in model.schema.levels else drawn[at]
    for name in columns.keys() & model.schema.habits.dates:
        seconds = np.round(np.clip(columns[name], *CALENDAR) * 86400)
        columns[name] = np.datetime64(0, "ms") + np.timedelta64(1000, "ms") * seconds
    return columns, model.classes[labels]


def _levels(levels: list[Value], codes: Array) -> Array:
    if any(isinstance(level, str) for level in levels):
        return np.array([None, *map(written, levels)], object)[codes]
    return np.array(levels)[codes - 1] if codes.all() else np.array([np.nan, *levels])[codes]


def as_polars(columns: dict[Name, Array]) -> Any:
    import polars as pl

    series = (pl.Series(str(name), own.tolist() if own.dtype == object else own) for name, own in columns.items())
    return pl.DataFrame([own.fill_nan(None) if own.dtype.is_float() else own for own in series])


def sampled_frames(model: Model, n: int, seed: int | None) -> Iterator[Any]:
    """Polars frames of rows with their class, a block at a time."""
    _check_count(n)
    random, target = np.random.default_rng(seed), str("class" if model.target is None else model.target)
    while target in map(str, model.schema.names):
        target += "_"
    for rows in spans(n, 8 * BLOCK_CELLS // len(model.schema.names)):
        columns, labels = sample(model, rows.stop - rows.start, random)
        yield as_polars({**columns, target: labels})


def _check_count(n: object) -> None:
    if not isinstance(n, Integral) or int(n) < 1:
        raise ValueError(f"The number of rows to draw must be a whole number, 1 or more. Got {n!r}.")
