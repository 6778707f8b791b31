"""Trees as SQL. A row finds its leaves by CASE, and their evidence in a table of the nodes.

Past an unknown a row goes both ways, which CASE cannot say. Those rows walk the table of nodes instead.
"""

import numpy as np
from sqlglot import exp

from priorly.likelihoods.auto.coding import CODES, UNKNOWN
from priorly.likelihoods.auto.trees import CHILD, FEATURE, MASK, Trees
from priorly.render.sql.expressions import (
    Sql,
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
from priorly.render.sql.features import Features
from priorly.runtime.arrays import Floats

NO_PARENT = -1


def tree_scores(trees: Trees, features: Features) -> list[Sql]:
    query, columns = features.query, [f"evidence{k}" for k in range(trees.table.shape[1])]
    codes = {feature: features.short_code(feature) for feature in trees.features.tolist()}
    ways = _ways(trees, features)
    # As in Python's integers, a mask's top bit is its sign. Bit 0 is set, since the unknown goes every way.
    masks = np.array([sum(1 << code for code in [UNKNOWN, *own]) for own in ways], np.uint64).view(np.int64)
    parents = np.where(trees.parents == np.arange(len(ways)), NO_PARENT, trees.parents)
    entries = range(len(ways)), parents.tolist(), trees.nodes[trees.parents, FEATURE].tolist(), masks.tolist()
    nodes = query.table_of(
        "nodes",
        ["node", "parent", "feature", "mask", "part", *columns],
        zip(*entries, *_brief(trees.shares[None]), *_brief(trees.table.T), strict=True),
    )
    sizes = _sizes(trees)
    leaves = [query.name("leaf", _leaf(trees, root, codes, ways, sizes)) for root in trees.roots.tolist()]
    found = [query.joined({"node": leaf}, nodes, columns) for leaf in leaves]
    if not codes:
        return [total(own) for own in zip(*found, strict=True)]
    keys = {f"key{feature}": code for feature, code in codes.items()}
    walked = query.joined(keys, _walked(features, list(codes), keys, nodes, columns), columns)
    return [or_else(own, total(each)) for own, *each in zip(walked, *found, strict=True)]


def _brief(table: Floats) -> list[list[float]]:
    """To as many places as matter, since these numbers are most of the text."""
    return np.round(table, 13).tolist()


def _ways(trees: Trees, features: Features) -> list[list[int]]:
    """For each node, the short codes that lead to it from its parent."""
    ways: list[list[int]] = [[] for _ in trees.nodes]
    for feature, mask, child in trees.nodes[trees.nodes[:, CHILD] > 0][:, [FEATURE, MASK, CHILD]].tolist():
        for code in range(UNKNOWN + 1, min(features.coding.sizes[feature], CODES)):
            ways[child + (mask >> code & 1)].append(code)
    return ways


def _sizes(trees: Trees) -> list[int]:
    sizes = [1] * len(trees.nodes)
    for node, child in reversed(list(enumerate(trees.nodes[:, CHILD].tolist()))):
        sizes[node] += sizes[child] + sizes[child + 1] if child else 0
    return sizes


def _leaf(trees: Trees, node: int, codes: dict[int, Sql], ways: list[list[int]], sizes: list[int]) -> Sql:
    """The larger side goes on in the same CASE, so that they nest no deeper than the logarithm of the size."""
    branches = []
    while child := int(trees.nodes[node, CHILD]):
        code, (side, node) = codes[trees.nodes[node, FEATURE]], sorted([child, child + 1], key=sizes.__getitem__)
        branches.append((_is_among(code, ways[side], ways[node]), _leaf(trees, side, codes, ways, sizes)))
    return cases(*branches, otherwise=node)


def _is_among(code: Sql, wanted: list[int], others: list[int]) -> Sql:
    """As briefly as it can be said."""
    runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > 1) + 1) if wanted else []
    tests = []
    for low, high in ((int(run[0]), int(run[-1])) for run in runs):
        if low == high:
            tests.append(equal(code, low))
        elif low < min(others, default=CODES):
            tests.append(below(code, high + 1))
        elif high > max(others):
            tests.append(below(low - 1, code))
        else:
            tests.append(exp.Between(this=code, low=number(low), high=number(high)))
    return any_of(tests) if len(runs) <= 2 else exp.In(this=code, expressions=list(map(number, wanted)))


def _walked(features: Features, used: list[int], keys: dict[str, Sql], nodes: str, columns: list[str]) -> str:
    """A table of the evidence for each distinct row of codes that has an unknown. A step past one is no evidence."""
    query = features.query
    asked = query.distinct("unknowns", keys, any_of(equal(code, UNKNOWN) for code in keys.values()))
    walk, held = query.helper_name("walk"), [exp.column(key, "walk") for key in keys]

    def node(column: str, table: str = "node") -> Sql:
        return exp.column(column, table)

    def steps(source: str, on: Sql, reach: Sql, counts: Sql) -> Sql:
        items = *held, node("node"), double(reach).as_("reach"), counts.as_("counts")
        return exp.select(*items).from_(exp.table_(source, alias="walk")).join(exp.table_(nodes, alias="node"), on=on)

    code = cases(*zip(used, held, strict=True), of=node("feature"))
    reach = times(node("reach", "walk"), cases((UNKNOWN, node("part")), otherwise=1.0, of=code))
    bit = exp.BitwiseAnd(
        this=exp.paren(exp.BitwiseRightShift(this=node("mask"), expression=code)), expression=number(1)
    )
    first = steps(asked, equal(node("parent"), NO_PARENT), 1.0, number(0))
    later = steps(walk, equal(node("parent"), node("node", "walk")), reach, cases((UNKNOWN, 0), otherwise=1, of=code))
    query.helper("walk", exp.union(first, later.where(equal(exp.paren(bit), 1)), distinct=False), is_recursive=True)

    sums = [
        exp.Sum(
            this=times(node("reach", "walk"), times(node("counts", "walk"), minus(node(own), node(own, "above"))))
        ).as_(own)
        for own in columns
    ]
    totals = exp.select(*held, *sums).from_(exp.table_(walk, alias="walk"))
    totals = totals.join(exp.table_(nodes, alias="node"), on=equal(node("node"), node("node", "walk")))
    totals = totals.join(exp.table_(nodes, alias="above"), on=equal(node("node", "above"), node("parent")))
    return query.helper("walked", totals.group_by(*held))
