"""The exact-match table as SQL: its cells are a list of values, joined to the distinct rows of codes."""

import numpy as np
from sqlglot import exp

from priorly.likelihoods.joint import Matches, SortedCells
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
    number,
    or_else,
    times,
    total,
)
from priorly.render.sql.posterior import posterior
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
    counts = _matching(table.cells, codes, rows), _having(table.patterns, codes), naive.probabilities
    for alike, among, imaginary, share in zip(*counts, table.shares.tolist(), strict=True):
        top = query.name("alike", total([or_else(alike, 0.0), times(table.alpha, imaginary)]))
        bottom = query.name("among", double(total([among, table.alpha * share])))
        is_possible = all_of([below(0.0, top), below(0.0, bottom)])
        found.append(cases((is_possible, minus(exp.Ln(this=top), exp.Ln(this=bottom))), otherwise=IMPOSSIBLE))
    return found


def _by_cell(cells: SortedCells) -> tuple[Ints, Floats]:
    """The distinct rows of codes, and each class's weight in them."""
    codes, cell = np.unique(cells.columns.T, axis=0, return_inverse=True)
    weights = np.zeros((len(codes), cells.n_classes))
    weights[cell.ravel(), cells.labels] = cells.weights
    return codes, weights


def _having(patterns: SortedCells, codes: list[Sql]) -> list[Sql]:
    """The weight of each class's rows that have every column that this row has."""
    known, weights = _by_cell(patterns)
    tests = [all_of(equal(codes[at], 0) for at in np.flatnonzero(own == 0)) for own in known]
    return [
        total(cases((test, weight), otherwise=0.0) for test, weight in zip(tests, own, strict=True) if weight)
        for own in weights.T.tolist()
    ]


def _matching(cells: SortedCells, codes: list[Sql], rows: Rows) -> list[Sql]:
    """The weight of each class's rows that match. A whole row finds its cell by equality; one with gaps scans."""
    keys, weights = [f"key{at}" for at in range(len(codes))], [f"rows{k}" for k in range(cells.n_classes)]
    asked, held = [exp.column(key, "asked") for key in keys], [exp.column(key, "cell") for key in keys]
    gaps, same = [equal(own, 0) for own in asked], list(map(equal, asked, held))

    def helper(name: str, alias: str) -> Sql:
        return exp.table_(rows.query.helper_name(name), alias=alias)

    def sums(on: Sql, where: Sql) -> Sql:
        totals = [exp.Sum(this=double(exp.column(own, "cell"))).as_(own) for own in weights]
        pairs = exp.select(*asked, *totals).from_(helper("asked", "asked")).join(helper("cells", "cell"), on=on)
        return pairs.where(where).group_by(*asked)

    def helpers(so_far: Sql) -> dict[str, Sql]:
        entries = zip(*(part.tolist() for part in _by_cell(cells)), strict=True)
        values = exp.Values(expressions=[exp.Tuple(expressions=[*map(number, a + b)]) for a, b in entries])
        whole = sums(all_of(same), all_of(below(0, own) for own in asked))
        partial = sums(all_of(map(any_of, zip(gaps, same, strict=True))), any_of(gaps))
        return {
            "cells": _table_of(values, keys + weights, rows.query.dialect),
            "asked": exp.select(*map(exp.alias_, codes, keys)).distinct().from_(so_far),
            "matches": exp.union(whole, partial, distinct=False),
        }

    return rows.query.joined(codes, helpers, weights)


def _table_of(values: Sql, columns: list[str], dialect: str) -> Sql:
    names = [exp.to_identifier(column) for column in columns]
    if dialect == "sqlite":  # which numbers the columns of a list of values, and cannot be told their names
        items = [exp.column(f"column{at}").as_(name) for at, name in enumerate(names, 1)]
        return exp.select(*items).from_(values, copy=False)
    values.set("alias", exp.TableAlias(this=exp.to_identifier("cell"), columns=names))
    return exp.select("*").from_(values, copy=False)
