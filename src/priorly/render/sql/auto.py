"""AutoBayes as SQL: its features, and then the sum of its parts."""

from functools import singledispatch

import numpy as np
from sqlglot import exp

from priorly.likelihoods.auto.coding import UNKNOWN
from priorly.likelihoods.auto.columns import ColumnTables
from priorly.likelihoods.auto.linear import LinearForms
from priorly.likelihoods.auto.mixtures import TAIL, Densities, Mixtures
from priorly.likelihoods.auto.pairs import PairTables
from priorly.likelihoods.auto.part import Part
from priorly.likelihoods.auto.phrases import Phrases
from priorly.likelihoods.auto.trees import Trees
from priorly.likelihoods.auto.weighted import WeightedProduct
from priorly.render.sql.expressions import (
    Sql,
    below,
    cases,
    double,
    greatest,
    looked_up,
    minus,
    over,
    times,
    total,
)
from priorly.render.sql.features import Features
from priorly.render.sql.normals import projected, squared_length
from priorly.render.sql.rows import Rows
from priorly.render.sql.terms import by_class, free_text, scores
from priorly.render.sql.trees import tree_scores

FAINTEST_COMPONENT = -80.0


@scores.register
def _(product: WeightedProduct, rows: Rows) -> list[Sql]:
    if texts := {part.column for part in product.parts if isinstance(part, Phrases)}:
        raise free_text([rows.schema.names[column] for column in sorted(texts)])
    features = Features(product.coding, rows)
    parts = [[rows.query.name("part", own) for own in evidence(part, features)] for part in product.parts]
    return by_class(parts, product)


@singledispatch
def evidence(part: Part, features: Features) -> list[Sql]:
    """What the part adds to each class's score."""
    raise ValueError(f"There is no SQL for the {type(part).__name__} of this AutoBayes. Fit it with dependence=False.")


evidence.register(Trees, tree_scores)


@evidence.register
def _(part: ColumnTables, features: Features) -> list[Sql]:
    slots = [(at, slice(part.starts[at], part.starts[at] + features.coding.sizes[at])) for at in part.features.tolist()]
    return [total(looked_up(features.code(at), table[own].tolist()) for at, own in slots) for table in part.table]


@evidence.register
def _(part: PairTables, features: Features) -> list[Sql]:
    places = []
    for pair, bins in zip(part.pairs.tolist(), part.bins, strict=True):
        down, across = map(features.looked_up, pair, bins)
        places.append(features.query.name("cell", total([times(part.side, down), across])))
    return [total(map(looked_up, places, tables.reshape(len(places), -1).tolist())) for tables in part.table]


@evidence.register
def _(part: LinearForms, features: Features) -> list[Sql]:
    inputs = [features.known_value(at) for at in part.numbers.tolist()]
    for at, table in zip(part.coded.tolist(), part.lookups, strict=True):
        inputs.append(features.query.name("input", features.looked_up(at, table)))
        if at < len(features.coding.numbers):
            features.known_value(at)
    codes, lines = map(features.code, part.coded.tolist()), projected(inputs, part.slopes.T, np.ones(len(inputs)))
    known = [features.query.name("known", cases((UNKNOWN, 0), otherwise=1, of=code)) for code in codes]
    halves, n = part.slopes * part.means / 2, len(part.numbers)
    offsets = projected(known, halves[:, n:].T, np.ones(len(known)))
    return list(map(minus, map(minus, lines, offsets), halves[:, :n].sum(axis=1).tolist()))


@evidence.register
def _(part: Mixtures, features: Features) -> list[Sql]:
    values = [features.known_value(at) for at in part.numbers.tolist()]
    terms = [
        [times(weight, own) for own in _log_densities(densities, values, features)] for weight, densities in part.terms
    ]
    return [total(term[k] for term in terms) for k in range(part.owners[-1] + 1)]


def _log_densities(densities: Densities, values: list[Sql], features: Features) -> list[Sql]:
    """Each class's mixture of Student's t."""
    name, logs, found = features.query.name, [], []
    for mean, whitening, height in zip(densities.means, densities.whitening, densities.heights.tolist(), strict=True):
        distance = squared_length(values, mean, whitening.T, np.ones(len(values)))
        fall = times((TAIL + len(values)) / 2, exp.Ln(this=total([1.0, over(distance, float(TAIL))])))
        logs.append(name("component", double(minus(height, fall))))
    for start, stop in zip(densities.firsts, [*densities.firsts[1:], len(logs)], strict=True):
        best = name("nearest", greatest(logs[start:stop]))
        steps = [minus(own, best) for own in logs[start:stop]]
        shares = (cases((below(own, FAINTEST_COMPONENT), 0.0), otherwise=exp.Exp(this=own)) for own in steps)
        found.append(total([best, exp.Ln(this=total(shares))]))
    return found
