"""Made-up rows in which only some columns are known, to ask a model what it makes of those."""

from collections.abc import Mapping

import numpy as np

from priorly.likelihoods.base import Likelihood
from priorly.models.model import Model
from priorly.runtime.arrays import Floats
from priorly.tables.columns import Words
from priorly.tables.frame import Frame
from priorly.tables.schema import find_columns
from priorly.tables.table import Dense, Table


def probe(model: Model, cells: Mapping[int, Floats]) -> Table:
    """Rows with these numbers, or codes of levels, in these columns. The other columns are left out."""
    schema, size = model.schema, len(next(iter(cells.values())))
    table: Table
    if not schema.kinds.any():
        table = Dense(np.full((size, len(schema.names)), np.nan))
        table.cells[:, list(cells)] = np.column_stack(list(cells.values()))
    else:
        columns: list[Floats | Words] = [np.full(size, np.nan)] * len(schema.names)
        for at, own in cells.items():
            columns[at] = Words(own.astype(np.int32), [None, *schema.levels[at]], True) if at in schema.levels else own
        table = Frame(columns, None, size)
    table.left_out = [at for at in range(len(schema.names)) if at not in cells]
    return table


def owners(model: Model) -> dict[int, tuple[Likelihood, int]]:
    """For each number and category that the model uses: its likelihood, and its place among that one's columns."""
    found = {column: (own, at) for own in model.likelihoods for at, column in enumerate(own.columns.tolist())}
    return {column: found[column] for column in sorted(found) if column not in model.schema.texts}


def find_drawable(model: Model, names: list[object]) -> list[int]:
    columns, used = find_columns(names, model.schema.names), owners(model)
    for name, column in zip(names, columns, strict=True):
        if column not in used:
            raise ValueError(f"Column {name!r} cannot be drawn: it is free text, or the model does not use it.")
    return columns
