"""What a model predicts over two columns when it knows no other, and the rows that a radius takes in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.analysis.pictures.drawn_rows import cells_of, drawn_rows
from priorly.analysis.pictures.nomogram import nomogram
from priorly.analysis.pictures.probes import find_drawable, owners, probe
from priorly.likelihoods.discriminant import Normals
from priorly.likelihoods.linear_counts import LinearInCounts
from priorly.likelihoods.radius import Neighbours
from priorly.models.decisions import Rule
from priorly.models.model import Model
from priorly.runtime.arrays import Floats, Ints
from priorly.tables.row import as_row
from priorly.tables.source import Labelled
from priorly.tables.table import Table
from priorly.tables.values import Name, Value

MOST_ROWS = 2000
STEPS = 240
JITTER = 0.3  # rows of one level are spread out, so that they can be told apart


@dataclass(frozen=True)
class Side:
    name: Name
    edges: Floats
    levels: list[Value] | None  # level i stands at i + 1
    is_date: bool = False

    @property
    def middles(self) -> Floats:
        return (self.edges[1:] + self.edges[:-1]) / 2


@dataclass(frozen=True)
class Circle:
    outline: Floats
    inside: Floats  # training rows, up to MOST_ROWS of them
    counts: Floats  # the weight of each class that the model counts


@dataclass(frozen=True)
class Regions:
    classes: list[Value]
    across: Side
    up: Side
    predictions: Ints  # up x across
    points: Floats
    labels: Ints
    query: Floats | None
    circle: Circle | None


def telling_columns(model: Model, count: int) -> list[int]:
    """Those that carry the most evidence, with numbers before categories."""
    used = owners(model)
    if len(used) > count and len(model.labels) > 1:
        scales = sorted(nomogram(model).scales, key=lambda scale: not scale.is_number)
        ranked = [model.schema.names.index(scale.name) for scale in scales]
        return [column for column in ranked if column in used][:count]
    return list(used)[:count]


def regions(model: Model, data: Labelled, names: Sequence[object] | None, query: Any = None) -> Regions:
    columns = (
        telling_columns(model, 2) if names is None else find_drawable(model, [] if isinstance(names, str) else [*names])
    )
    if len(set(columns)) != 2 or len(columns) != 2:
        raise ValueError("Decision regions are drawn over two different columns of the model. Name them in `columns`.")
    read = cells_of(model, columns)
    rows, at = drawn_rows(model, data, MOST_ROWS, read), None if query is None else read(as_row(query, model.schema))[0]
    if at is not None and np.isnan(at).any():
        raise ValueError("The query needs a value, and one that the model knows, in both of the columns drawn.")
    circle = None
    if at is not None and isinstance(near := model.likelihoods[0], Neighbours):
        circle = _circle(model, near, columns, at)
    extra = [np.empty((0, 2)), *([] if at is None else [at[None]]), *([] if circle is None else [circle.outline])]
    sides = [_side(model, *own) for own in zip(columns, rows.values.T, np.vstack(extra).T, strict=True)]
    predictions = _predictions(model, columns, *sides)
    jitter = np.random.default_rng(0).uniform(-JITTER, JITTER, rows.values.shape) * model.schema.is_category[columns]
    return Regions(model.labels, sides[0], sides[1], predictions, rows.values + jitter, rows.labels, at, circle)


def _predictions(model: Model, columns: list[int], across: Side, up: Side) -> Ints:
    def grid(*values: Floats) -> Table:
        return probe(model, {column: own.ravel() for column, own in zip(columns, np.meshgrid(*values), strict=True)})

    if not isinstance(model.likelihoods[0], Normals):
        return model.decisions(grid(across.middles, up.middles), Rule(), None, None).reshape(len(up.middles), -1)
    # Integrating out hundreds of indicators is too slow for every cell. Along a number, a normal's log is a parabola.
    values = [own.middles if own.levels else np.linspace(own.middles[0], own.middles[-1], 3) for own in (across, up)]
    scores = model.joint_log_probabilities(grid(*values)).reshape(len(values[1]), len(values[0]), -1)
    for axis, side in enumerate([up, across]):
        if not side.levels:
            scores = _parabolas(scores, axis, len(side.middles))
    return scores.argmax(axis=2)


def _parabolas(scores: Floats, axis: int, steps: int) -> Floats:
    """From the two ends of an axis and its middle to every step of it. What is impossible there is so throughout."""
    first, middle, last = np.split(scores, 3, axis)
    place = np.linspace(-1, 1, steps).reshape(-1, *[1] * (scores.ndim - 1 - axis))
    with np.errstate(all="ignore"):
        return np.fmax(middle + place * (last - first) / 2 + place**2 * ((first + last) / 2 - middle), -np.inf)


def _side(model: Model, column: int, values: Floats, also: Floats) -> Side:
    name, levels = model.schema.names[column], model.schema.levels.get(column)
    if levels is not None:
        return Side(name, np.linspace(0.5, len(levels) + 0.5, len(levels) + 1), levels)
    known = values[~np.isnan(values)]
    ends = np.r_[np.quantile(known, [0.002, 0.998]) if len(known) else [0.0], also]
    margin = np.ptp(ends) / 16 or 1.0
    low = max(ends.min() - margin, 0) if isinstance(owners(model)[column][0], LinearInCounts) else ends.min() - margin
    steps = int(np.clip(np.sqrt(2e7 / len(model.schema.names)), 20, STEPS))
    return Side(name, np.linspace(low, ends.max() + margin, steps + 1), None, model.schema.holds_dates(column))


def _circle(model: Model, near: Neighbours, columns: list[int], query: Floats) -> Circle:
    space, (numbers, _) = near.space, model.schema.split(near.columns)
    if not np.isin(columns, numbers[space.used]).all():
        raise ValueError("A radius is drawn over two columns of numbers that vary. Name such in `columns`.")
    places = np.searchsorted(numbers, columns)
    scales = space.scales[places]

    def distances(steps: Floats) -> Floats:
        if space.metric == "mahalanobis":
            among_used = np.searchsorted(np.flatnonzero(space.used), places)
            precision = np.linalg.pinv(space.correlation[np.ix_(among_used, among_used)])
            return np.sqrt(np.maximum(((steps * scales) @ precision * (steps * scales)).sum(axis=1), 0))
        return np.linalg.norm(steps * scales, 1 if space.metric == "manhattan" else 2, axis=1)

    angles = np.linspace(0, 2 * np.pi, 241)
    around = np.column_stack([np.cos(angles), np.sin(angles)]) / scales
    outline = query + around * (near.radius / np.maximum(distances(around), 1e-3))[:, None]
    kept = near.rows.numbers[:, places]
    inside = kept[distances(kept - query) <= near.radius * (1 + 1e-12)]
    counts = model.by_rows(
        probe(model, dict(zip(columns, query[:, None], strict=True))),
        model.prior.shape,
        lambda block, out: np.copyto(out, near.count(block)[0]),
        None,
    )
    return Circle(outline, inside[:: -(-len(inside) // MOST_ROWS) or 1], counts[0])
