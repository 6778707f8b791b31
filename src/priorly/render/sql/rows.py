"""A table's columns as a model reads them: numbers that are safe to compute with, and the codes of levels."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache

from sqlglot import exp

from priorly.render.sql.expressions import (
    Sql,
    absolute,
    any_of,
    at_most,
    below,
    cases,
    constant,
    double,
    equal,
    is_null,
    minus,
    number,
    over,
    piecewise,
    times,
)
from priorly.render.sql.query import Query
from priorly.runtime.notes import note
from priorly.tables.columns import EXACT_INTEGERS
from priorly.tables.schema import Schema
from priorly.tables.values import WHOLE_AS_FLOAT, Name, Value, spelling, written

# In units of a column's spread. PostgreSQL raises where a product underflows or overflows.
NEGLIGIBLE, VAST = 1e-30, 1e140
SECONDS_A_DAY, JULIAN_1970 = 86400.0, 2440587.5
SQUARE_OVERFLOWS = math.sqrt(sys.float_info.max)


class Rows:
    def __init__(self, query: Query, schema: Schema) -> None:
        self.query, self.schema = query, schema
        self.unanswerable: list[Sql] = []  # a row for which any of these holds gets NULL
        self.beyond_reach: list[Sql] = []  # and for any of these, every class's density is 0
        self.must_be_known: dict[int, Name] = {}
        self.raw, self.number, self.code = cache(self._raw), cache(self._number), cache(self._code)
        self._key = cache(self._find_key)
        self._bounded: dict[int, Sql] = {}

    def _source(self, column: int) -> Sql:
        return self.query.source(self.schema.names[column] if self.schema.is_named else f"x{column}")

    def _raw(self, column: int) -> Sql:
        source = self._source(column)
        if self.schema.holds_dates(column):
            dialect, name = self.query.dialect, self.schema.names[column]
            if dialect == "sqlite" or "TIME_TO_UNIX" not in exp.TimeToUnix(this=number(0)).sql(dialect):
                return self.query.name("raw", self._days(source))
            note(f"SQLGlot cannot count seconds in {dialect}, so give {name!r} as days since 1970.")
        value = double(source)
        if self.query.dialect == "sqlite":  # which keeps a blank as text, and would cast it to 0
            is_text = equal(exp.Anonymous(this="TYPEOF", expressions=[source]), constant("text"))
            value = cases((any_of([exp.Not(this=exp.Paren(this=is_text)), equal(source, value)]), value))
        return self.query.name("raw", value)

    def _days(self, date: Sql) -> Sql:
        """Since 1970. SQLite has dates as ISO text. Anything else there has no answer, where others raise."""
        if self.query.dialect != "sqlite":
            return over(double(exp.TimeToUnix(this=date)), SECONDS_A_DAY)
        is_iso = exp.Like(this=date, expression=constant("____-__-__%"))
        julian = cases((is_iso, exp.Anonymous(this="JULIANDAY", expressions=[date])))
        is_written = below(0, exp.Length(this=exp.Trim(this=date)))
        self.unanswerable.append(exp.Paren(this=exp.And(this=is_written, expression=is_null(julian))))
        milliseconds = times(1000 * SECONDS_A_DAY, minus(julian, JULIAN_1970))
        return over(exp.Round(this=milliseconds), 1000 * SECONDS_A_DAY)  # exact, for dates on the edge of a bin

    def _number(self, column: int) -> Sql:
        """NaN, which databases sort above every number, is a gap. Infinity has no answer."""
        raw = self.raw(column)
        self.unanswerable += [below(side, -sys.float_info.max) for side in (raw, times(-1, raw))]
        return self.query.name("x", cases((at_most(absolute(raw), sys.float_info.max), raw)))

    def bounded(self, column: int, unit: float) -> Sql:
        """A number that is 0 if it is negligible beside `unit`, and never vast."""
        if column not in self._bounded:
            x, least, most = self.number(column), NEGLIGIBLE * unit, min(VAST * unit, 1e300)
            within = cases(
                (below(absolute(x), least), 0.0), (below(x, -most), -most), (below(most, x), most), otherwise=x
            )
            self._bounded[column] = self.query.name("u", within)
        return self._bounded[column]

    def square_overflows(self, column: int, spread: float) -> None:
        """Say that a density falls to 0, as it does in floating point, where the square of this column overflows."""
        if spread < SQUARE_OVERFLOWS / 2:
            self.beyond_reach.append(below(SQUARE_OVERFLOWS * spread, absolute(self.number(column))))

    def require_known(self, column: int) -> None:
        if column not in self.must_be_known:
            self.must_be_known[column] = self.schema.names[column]
            is_category = column in self.schema.levels
            self.unanswerable.append(equal(self.code(column), 0) if is_category else is_null(self.number(column)))

    def bin(self, column: int, edges: Sequence[float]) -> Sql:
        """1 + the number of edges at or below a value; 0 for a gap."""
        x = self.number(column)
        return self.query.name("bin", cases((is_null(x), 0), otherwise=piecewise(x, edges, range(1, len(edges) + 2))))

    def is_gap(self, column: int) -> Sql:
        return is_null(self._key(column) if column in self.schema.levels else self.number(column))

    def _find_key(self, column: int) -> Sql:
        levels = self.schema.levels[column]
        if all(type(level) in (int, float) and abs(float(level)) < EXACT_INTEGERS for level in levels) and levels:
            return self.number(column)
        return self.query.name("text", exp.Cast(this=self._source(column), to=exp.DataType.build("text")))

    def _code(self, column: int) -> Sql:
        """As in a block: 1 + the level's position, or 0 for a gap or an unseen level."""
        key, codes = self._key(column), {level: at for at, level in enumerate(self.schema.levels[column], 1)}
        if not key.name.startswith("text"):
            return self.query.name("code", cases(*((float(a), b) for a, b in codes.items()), otherwise=0, of=key))
        trimmed = exp.Trim(this=key)
        folded = cases((below(2, exp.Length(this=trimmed)), exp.Lower(this=trimmed)), otherwise=trimmed)
        exact, loose = ([(constant(text), code) for text, code in own.items()] for own in _spellings(codes))
        otherwise = cases(*loose, otherwise=0, of=self.query.name("spelling", folded))
        return self.query.name("code", cases(*exact, otherwise=otherwise, of=key))


def _spellings(codes: dict[Value, int]) -> tuple[dict[str, int], dict[str, int]]:
    """The codes of exact texts, and of trimmed ones in lower case, which match only if just one level has them."""
    claims = Counter(map(spelling, codes))
    loose = {spelling(level): code for level, code in codes.items() if claims[spelling(level)] == 1}
    texts = {written(level): code for level, code in codes.items()}
    exact = {text: code for text, code in texts.items() if not _is_plain(text) or spelling(text) not in loose}
    for text, code in list(loose.items()):  # as a column of numbers or of SQLite's booleans turns into text
        if text in ("true", "false"):
            loose.setdefault(str(int(text == "true")), code)
        elif text.removeprefix("-").isdecimal() and str(int(text)) == text:
            loose.setdefault(f"{text}.0", code)
    return exact, loose


def _is_plain(text: str) -> bool:
    """Whether every database gets its spelling by trimming it and lowering its case."""
    return text.isascii() and text.strip() == text.strip(" ") and not WHOLE_AS_FLOAT.fullmatch(text.strip())
