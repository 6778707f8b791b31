"""AutoBayes's `Coding` as SQL. The arithmetic is Python's, step for step, so that values fall in the same bins."""

import math
from functools import cache

from priorly.likelihoods.auto.coding import CODES, FIRST, GAP, Coding
from priorly.render.sql.expressions import (
    Sql,
    at_most,
    below,
    cases,
    clipped,
    is_null,
    looked_up,
    minus,
    or_else,
    over,
    piecewise,
    times,
    whole_looked_up,
)
from priorly.render.sql.rows import Rows
from priorly.runtime.arrays import Array


class Features:
    def __init__(self, coding: Coding, rows: Rows) -> None:
        self.coding, self.rows, self.query = coding, rows, rows.query
        self.value, self.code, self.short_code = cache(self._value), cache(self._code), cache(self._short_code)

    def _value(self, number: int) -> Sql:
        scale = self.coding.scale
        low, high, centre, spread, fill = (
            float(own[number]) for own in (scale.low, scale.high, scale.centre, scale.spread, scale.fill)
        )
        x = self.rows.bounded(int(self.coding.numbers[number]), spread)
        value = over(minus(clipped(x, low, high), centre), spread)
        return self.query.name("value", value if math.isnan(fill) else or_else(value, fill))

    def known_value(self, number: int) -> Sql:
        """For a part that would have to integrate an unknown number out."""
        if math.isnan(self.coding.scale.fill[number]):
            self.rows.require_known(int(self.coding.numbers[number]))
        return self.value(number)

    def may_be_unknown(self, feature: int) -> bool:
        """In a row that is not already without an answer."""
        fills = dict(zip(self.coding.numbers.tolist(), self.coding.scale.fill.tolist(), strict=True))
        return any(
            column not in fills or (math.isnan(fills[column]) and column not in self.rows.must_be_known)
            for column in self.coding.subjects[feature]
        )

    def _code(self, feature: int) -> Sql:
        coding, gap_code = self.coding, int(self.coding.gap_codes[feature])
        if feature >= len(coding.edges):
            column, table = int(coding.categories[at := feature - len(coding.edges)]), coding.level_codes[at].tolist()
            gaps = [(self.rows.is_gap(column), GAP)] * (gap_code == GAP)
            return self.query.name("feature", cases(*gaps, otherwise=whole_looked_up(self.rows.code(column), table)))
        if feature < len(coding.numbers):
            x = self.rows.number(int(coding.numbers[feature]))
        else:
            first, second, sign = coding.differences[feature - len(coding.numbers)].tolist()
            x = self.query.name("difference", minus(self.value(first), times(sign, self.value(second))))
        bins = range(FIRST, coding.sizes[feature])
        code = piecewise(x, coding.edges[feature].tolist(), bins, at_most)
        return self.query.name("feature", cases((is_null(x), gap_code), otherwise=code))

    def _short_code(self, feature: int) -> Sql:
        code = self.code(feature)
        if self.coding.sizes[feature] <= CODES:
            return code
        return self.query.name("short", cases((below(code, CODES), code), otherwise=CODES - 1))

    def looked_up(self, feature: int, table: Array) -> Sql:
        """The entry for a feature's short code."""
        return looked_up(self.short_code(feature), table[: self.coding.sizes[feature]].tolist())
