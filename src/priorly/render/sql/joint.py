"""The exact-match table as SQL: its cells are a list of values, joined to the distinct rows of codes."""

import numpy as np
from sqlglot import exp

from priorly.likelihoods.cell_index import CellIndex
from priorly.likelihoods.joint import Matches
from priorly.render.sql.expressions import (
    IMPOSSIBLE,
    Sql,
    all_of,
    any_of,
    below,
    cases,
    double,
    equal,
    minus,
    or_else,
    times,
    total,
)
from priorly.render.sql.posterior import posterior
from priorly.render.sql.query import Query
from priorly.render.sql.rows import Rows
from priorly.render.sql.terms import binned, frequency_scores, scores
from priorly.runtime.arrays import Floats, Ints, log


@scores.register
def _(table: Matches, rows: Rows) -> list[Sql]:
    query, bins, base = rows.query, iter(table.bins), log(table.shares).tolist()
    codes = [
        rows.code(column) if column in rows.schema.levels else binned(rows, column, next(bins))
        for column in table.columns.tolist()
    ]
    naive = posterior(query, [total(own) for own in zip(base, frequency_scores(table.naive, codes), strict=True)], base)
    found = []
    counts = _matching(table.cells, codes, query), _having(table.patterns, codes), naive.probabilities
    for alike, among, imaginary, share in zip(*counts, table.shares.tolist(), strict=True):
        top = query.name("alike", total([or_else(alike, 0.0), times(table.alpha, imaginary)]))
        bottom = query.name("among", double(total([among, table.alpha * share])))
        is_possible = all_of([below(0.0, top), below(0.0, bottom)])
        found.append(cases((is_possible, minus(exp.Ln(this=top), exp.Ln(this=bottom))), otherwise=IMPOSSIBLE))
    return found


def _by_cell(cells: CellIndex) -> tuple[Ints, Floats]:
    """The distinct rows of codes, and each class's weight in them."""
    codes, cell = np.unique(cells.codes, axis=0, return_inverse=True)
    weights = np.zeros((len(codes), cells.n_classes))
    weights[cell.ravel(), cells.labels] = cells.weights
    return codes, weights


def _having(patterns: CellIndex, codes: list[Sql]) -> list[Sql]:
    """The weight of each class's rows that have every column that this row has."""
    known, weights = _by_cell(patterns)
    tests = [all_of(equal(codes[at], 0) for at in np.flatnonzero(own == 0)) for own in known]
    return [
        total(cases((test, weight), otherwise=0.0) for test, weight in zip(tests, own, strict=True) if weight)
        for own in weights.T.tolist()
    ]


def _matching(cells: CellIndex, codes: list[Sql], query: Query) -> list[Sql]:
    """The weight of each class's rows that match. A whole row finds its cell by equality; one with gaps scans."""
    keys, weights = {f"key{at}": code for at, code in enumerate(codes)}, [f"rows{k}" for k in range(cells.n_classes)]
    entries = zip(*(part.tolist() for part in _by_cell(cells)), strict=True)
    table = exp.table_(query.table_of("cells", [*keys, *weights], (key + own for key, own in entries)), alias="cell")
    questions = exp.table_(query.distinct("asked", keys), alias="asked")
    asked, held = [exp.column(key, "asked") for key in keys], [exp.column(key, "cell") for key in keys]
    gaps, same = [equal(own, 0) for own in asked], list(map(equal, asked, held))

    def sums(on: Sql, where: Sql) -> Sql:
        totals = [exp.Sum(this=exp.column(own, "cell")).as_(own) for own in weights]
        return exp.select(*asked, *totals).from_(questions).join(table, on=on).where(where).group_by(*asked)

    whole = sums(all_of(same), all_of(below(0, own) for own in asked))
    partial = sums(all_of(map(any_of, zip(gaps, same, strict=True))), any_of(gaps))
    return query.joined(keys, query.helper("matches", exp.union(whole, partial, distinct=False)), weights)
