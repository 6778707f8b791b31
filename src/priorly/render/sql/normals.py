"""Discriminants as SQL. Integrating a gap out takes a matrix factorisation for each row, so such a row gets NULL."""

import numpy as np

from priorly.likelihoods.design import Design
from priorly.likelihoods.linear import SharedNormals
from priorly.likelihoods.quadratic import OwnNormals
from priorly.render.sql.expressions import Sql, cases, dot, double, equal, minus, squared, times, total
from priorly.render.sql.rows import NEGLIGIBLE, Rows
from priorly.render.sql.terms import scores
from priorly.runtime.arrays import Floats


def deviations(design: Design, centre: Floats, units: Floats, rows: Rows) -> list[Sql]:
    """Each number and each level's indicator, less its centre."""
    found = []
    entries = design.columns[design.owners].tolist(), design.codes.tolist(), centre.tolist(), units.tolist()
    for column, code, middle, unit in zip(*entries, strict=True):
        rows.require_known(column)
        if code:
            found.append(double(cases((equal(rows.code(column), code), 1 - middle), otherwise=-middle)))
        else:
            found.append(minus(rows.bounded(column, unit), middle))
    return [rows.query.name("d", value) for value in found]


def projected(values: list[Sql], matrix: Floats, units: Floats) -> list[Sql]:
    """values @ matrix, without the entries that are too small to matter and could underflow."""
    kept = np.where(np.abs(matrix) * units[:, None] > NEGLIGIBLE, matrix, 0.0)
    return [dot(values, column) for column in kept.T.tolist()]


def squared_length(values: list[Sql], mean: Floats, matrix: Floats, units: Floats) -> Sql:
    """The sum of the squares of (values - mean) @ matrix."""
    return total(map(squared, map(minus, projected(values, matrix, units), (mean @ matrix).tolist())))


@scores.register
def _(normals: SharedNormals, rows: Rows) -> list[Sql]:
    units = np.sqrt(normals.pooled.covariance.diagonal())
    lines = projected(deviations(normals.design, normals.centre, units, rows), normals.slopes.T, units)
    return list(map(minus, lines, (-normals.intercepts).tolist()))


@scores.register
def _(normals: OwnNormals, rows: Rows) -> list[Sql]:
    design, centre = normals.design, normals.sizes.shares @ normals.means
    units = np.sqrt(normals.pooled.covariance.diagonal())
    values = deviations(design, centre, units, rows)
    for at in np.flatnonzero(design.codes == 0).tolist():
        widest = max(1 / max(float(np.linalg.norm(own.matrix[at])), 1e-300) for own in normals.own)
        rows.square_overflows(int(design.columns[design.owners[at]]), widest)
    return [
        minus(-own.log_scale, times(0.5, squared_length(values, mean - centre, own.matrix, units)))
        for own, mean in zip(normals.own, normals.means, strict=True)
    ]
