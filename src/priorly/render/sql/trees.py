"""Trees as SQL. A row finds each tree's leaf by CASE.

Past an unknown a row goes both ways, which CASE cannot say, so those rows walk a table of the nodes instead.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlglot import exp

from priorly.likelihoods.auto.coding import CODES, GAP, UNKNOWN
from priorly.likelihoods.auto.trees import CHILD, FEATURE, MASK, Trees
from priorly.render.sql.expressions import (
    Sql,
    any_of,
    below,
    cases,
    constant,
    double,
    equal,
    number,
    or_else,
    times,
    total,
)
from priorly.render.sql.features import Features
from priorly.runtime.arrays import Floats

NO_PARENT = -1
PLACES = 12  # of a node's evidence: these numbers are most of the text
WIDTH = PLACES + 5


def tree_scores(trees: Trees, features: Features) -> list[Sql]:
    """Measured from the first class's."""
    forest = Forest(trees, features)
    leaves = [features.query.name("leaf", forest.leaf(root)) for root in trees.roots.tolist()]
    found = [total(forest.unpacked(leaf, k) for leaf in leaves) for k in range(forest.table.shape[1])]
    if unsure := [code for feature, code in forest.codes.items() if features.may_be_unknown(feature)]:
        walked = forest.walked(any_of(equal(code, UNKNOWN) for code in unsure))
        found = list(map(or_else, walked, found))
    return [number(0.0), *found]


@dataclass(frozen=True)
class Forest:
    trees: Trees
    features: Features

    @cached_property
    def table(self) -> Floats:
        return np.round(self.trees.table[:, 1:] - self.trees.table[:, :1], PLACES)

    @cached_property
    def codes(self) -> dict[int, Sql]:
        return {feature: self.features.short_code(feature) for feature in self.trees.features.tolist()}

    @cached_property
    def ways(self) -> list[list[int]]:
        """For each node, the short codes that lead to it from its parent."""
        nodes, coding = self.trees.nodes, self.features.coding
        ways: list[list[int]] = [[] for _ in nodes]
        for feature, mask, child in nodes[nodes[:, CHILD] > 0][:, [FEATURE, MASK, CHILD]].tolist():
            for code in range(GAP + (coding.gap_codes[feature] != GAP), min(coding.sizes[feature], CODES)):
                ways[child + (mask >> code & 1)].append(code)
        return ways

    @cached_property
    def sizes(self) -> list[int]:
        sizes = [1] * len(self.trees.nodes)
        for node, child in reversed(list(enumerate(self.trees.nodes[:, CHILD].tolist()))):
            sizes[node] += sizes[child] + sizes[child + 1] if child else 0
        return sizes

    def leaf(self, node: int) -> Sql:
        """The larger side goes on in the same CASE, so that they nest no deeper than the logarithm of the size."""
        nodes, branches = self.trees.nodes, []
        while child := int(nodes[node, CHILD]):
            code, (side, node) = (
                self.codes[nodes[node, FEATURE]],
                sorted([child, child + 1], key=self.sizes.__getitem__),
            )
            branches.append((_is_among(code, self.ways[side], self.ways[node]), self.leaf(side)))
        # A CASE gives one value, so the evidence for several classes is laid side by side in a string.
        own = self.table[node].tolist()
        packed = own[0] if len(own) == 1 else constant("".join(f"{value:+0{WIDTH}.{PLACES}f}" for value in own))
        return cases(*branches, otherwise=packed)

    def unpacked(self, leaf: Sql, k: int) -> Sql:
        if self.table.shape[1] == 1:
            return double(leaf)
        return double(exp.Substring(this=leaf, start=number(1 + k * WIDTH), length=number(WIDTH)))

    def _listed_nodes(self, columns: list[str]) -> str:
        trees, each = self.trees, np.arange(len(self.ways))
        # A mask's top bit is its sign. The bit of the unknown is set, since that goes every way.
        masks = np.array([sum(1 << code for code in [UNKNOWN, *own]) for own in self.ways], np.uint64).view(np.int64)
        parents, shares = np.where(trees.parents == each, NO_PARENT, trees.parents), np.round(trees.shares, PLACES)
        steps = np.round(self.table - self.table[trees.parents], PLACES)
        cells = each, parents, trees.nodes[trees.parents, FEATURE], masks, shares, *steps.T
        names = ["node", "parent", "feature", "mask", "part", *columns]
        return self.features.query.table_of("nodes", names, zip(*(own.tolist() for own in cells), strict=True))

    def walked(self, has_unknown: Sql) -> list[Sql]:
        """The evidence of such rows, and NULL for the others. A step past an unknown is no evidence."""
        query, keys = self.features.query, {f"key{feature}": code for feature, code in self.codes.items()}
        columns = [f"evidence{k}" for k in range(1, self.table.shape[1] + 1)]
        nodes, held = exp.table_(self._listed_nodes(columns), alias="node"), [_walk(key) for key in keys]

        def steps(source: str, parent: Sql, reach: Sql, counts: Sql) -> Sql:
            evidence = [times(times(reach, counts), _node(own)).as_(own) for own in columns]
            select = exp.select(*held, _node("node"), double(reach).as_("reach"), *evidence)
            return select.from_(exp.table_(source, alias="walk")).join(nodes, on=equal(_node("parent"), parent))

        code = cases(*zip(self.codes, held, strict=True), of=_node("feature"))
        reach = times(_walk("reach"), cases((UNKNOWN, _node("part")), otherwise=1.0, of=code))
        shifted = exp.paren(exp.BitwiseRightShift(this=_node("mask"), expression=code))
        leads_here = equal(exp.paren(exp.BitwiseAnd(this=shifted, expression=number(1))), 1)
        first = steps(query.distinct("unknowns", keys, has_unknown), NO_PARENT, 1.0, 0)
        later = steps(query.next_helper("walk"), _walk("node"), reach, cases((UNKNOWN, 0), otherwise=1, of=code))
        walk = query.helper("walk", exp.union(first, later.where(leads_here), distinct=False), is_recursive=True)
        sums = exp.select(*held, *(exp.Sum(this=_walk(own)).as_(own) for own in columns)).group_by(*held)
        return query.joined(keys, query.helper("walked", sums.from_(exp.table_(walk, alias="walk"))), columns)


def _node(column: str) -> Sql:
    return exp.column(column, "node")


def _walk(column: str) -> Sql:
    return exp.column(column, "walk")


def _is_among(code: Sql, wanted: list[int], others: list[int]) -> Sql:
    """As briefly as it can be said."""
    runs = np.split(np.array(wanted), np.flatnonzero(np.diff(wanted) > 1) + 1) if wanted else []
    if len(runs) > 2:
        return exp.In(this=code, expressions=list(map(number, wanted)))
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
    return any_of(tests)
