"""From scores to probabilities, and from those to a decision."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from priorly.models.decisions import Rule
from priorly.render.sql.expressions import (
    IMPOSSIBLE,
    Sql,
    all_of,
    at_most,
    below,
    cases,
    constant,
    double,
    equal,
    greatest,
    minus,
    over,
    times,
    total,
)
from priorly.render.sql.query import Query
from priorly.tables.values import Value

UNDERFLOW = -600.0  # PostgreSQL raises rather than round to 0; this leaves room to multiply by a cost
LAST = IMPOSSIBLE / 10


class Posterior(NamedTuple):
    behind: list[Sql]  # each score less the best
    probabilities: list[Sql]


def posterior(query: Query, scores: Sequence[Sql], base: Sequence[float]) -> Posterior:
    """A row that no class allows gets the prior. NULL scores give NULL."""
    scores = [query.name("score", double(score)) for score in scores]
    best, behind, odds = query.name("best", greatest(scores)), [], []
    for score, prior in zip(scores, base, strict=True):
        branches = (below(best, LAST), max(prior - max(base), LAST)), (below(score, LAST), LAST)
        behind.append(own := query.name("behind", cases(*branches, otherwise=minus(score, best))))
        odds.append(query.name("odds", cases((below(own, UNDERFLOW), 0.0), otherwise=exp.Exp(this=own))))
    evidence = query.name("evidence", total(odds))
    return Posterior(behind, [query.name("p", over(own, evidence)) for own in odds])


def decision(query: Query, found: Posterior, rule: Rule, labels: Sequence[Value]) -> Sql:
    """`Rule.decide`: the first class of the highest rank."""
    ranks, top = found.behind, 0.0
    if rule.costs is not None:
        columns = rule.costs.T.tolist()
        ranks = [total(map(times, [-cost for cost in costs], found.probabilities)) for costs in columns]
    elif rule.thresholds is not None:
        # A class that reaches its threshold ranks above 0, and so above all that have none.
        ranks = [
            own
            if math.isnan(least)
            else cases((at_most(least, p), over(1.0, minus(1.0, own))), (below(p, least), IMPOSSIBLE))
            for own, p, least in zip(*found, rule.least_posteriors.tolist(), strict=True)
        ]
    if not rule.is_likeliest:
        ranks = [query.name("rank", rank) for rank in ranks]
        top = query.name("top", greatest(ranks))
    tests = [all_of([equal(rank, top), *[below(IMPOSSIBLE, rank)] * rule.may_abstain]) for rank in ranks]
    return cases(*zip(tests, map(constant, labels), strict=True))
