"""What a model found in its data, and what it learned from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.analysis.explanation import prior_workings
from priorly.models.model import Model
from priorly.results import Grid, Result, worked
from priorly.runtime.notes import counted
from priorly.tables.values import Name, written

MOST_GRIDS_SHOWN = 60


@dataclass(frozen=True, repr=False)
class Overview(Result):
    """The rows, classes and columns that a model was fitted to."""

    model: str
    parameters: dict[str, Any]
    target: Name | None
    rows: float
    classes: Grid
    columns: Grid
    notes: list[str]

    @property
    def headline(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        target = "" if self.target is None else f" to predict {self.target!r}"
        size = f"{counted(self.rows, 'row')} and {counted(len(self.columns.rows), 'column')}"
        return f"{self.model}({settings}), fitted on {size}{target}."

    def sections(self) -> Sequence[Grid | str]:
        return [self.headline, self.classes, self.columns]


def overview(model: Model) -> Overview:
    tally, schema, recipe = model.tally, model.schema, model.recipe
    weights, total = tally.sizes.weight.tolist(), float(tally.sizes.weight.sum())
    priors = map(worked, model.prior.tolist(), prior_workings(model, model.prior))
    classes = [list(row) for row in zip(model.labels, weights, priors, strict=True)]
    families = np.full(len(schema.names), "left out", object)
    for likelihood in model.likelihoods:
        families[likelihood.columns] = likelihood.family_name
    is_used = families != "left out"
    gaps = np.maximum(np.round(total - tally.known(), 6), 0).tolist()
    columns = [
        [name, _kind(model, at), families[at], gaps[at] if is_used[at] else None]
        for at, name in enumerate(schema.names)
    ]
    defaults = type(recipe)().parameters()
    return Overview(
        recipe.title,
        {name: value for name, value in recipe.parameters().items() if value != defaults[name]},
        model.target,
        total,
        Grid("Classes", ["class", "rows", "prior"], classes),
        Grid("Columns", ["column", "kind", "likelihood", "gaps"], columns),
        model.notes,
    )


def _kind(model: Model, column: int) -> str:
    if column not in model.schema.levels:
        is_date = model.schema.holds_dates(column)
        return "text" if column in model.schema.texts else "date, as days since 1970" if is_date else "number"
    levels = model.schema.levels[column]
    first = ", ".join(written(level)[:20] for level in levels[:3])
    return f"category: {first}{f' and {len(levels) - 3:,} more' if len(levels) > 3 else ''}"


@dataclass(frozen=True, repr=False, eq=False)
class Tables(Result, Mapping[Name, Grid]):
    """The tables that a model scores by. In naive Bayes, `tables[column]` is that column's."""

    overview: Overview
    tables: dict[Name, Grid]

    def __getitem__(self, name: Name) -> Grid:
        return self.tables[name]

    def __iter__(self) -> Iterator[Name]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)

    def sections(self) -> Sequence[Grid | str]:
        grids, hidden = list(self.tables.values()), len(self.tables) - MOST_GRIDS_SHOWN
        more = [f"There are {counted(hidden, 'more table')}, not shown."] * (hidden > 0)
        return [self.overview.headline, self.overview.classes, *grids[:MOST_GRIDS_SHOWN], *more]

    def grid(self) -> Grid:
        """Every figure of every table, one to a row."""
        rows = [
            [str(name), written(row[0]), str(heading), value]
            for name, grid in self.tables.items()
            for row in grid.rows
            for heading, value in zip(grid.header[1:], row[1:], strict=True)
            if isinstance(value, float | int)
        ]
        return Grid("", ["table", "row", "column", "value"], rows)


def tables(model: Model) -> Tables:
    grids = [named for likelihood in model.likelihoods for named in likelihood.grids()]
    if len(model.likelihoods) > 1:
        place = {name: at for at, name in enumerate(model.schema.names)}
        grids.sort(key=lambda named: place.get(named[0], len(place)))
    return Tables(overview(model), dict(grids))
