"""A model as one SELECT."""

import csv
from collections.abc import Sequence
from typing import Any

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect, Dialects

from priorly.models.decisions import Rule
from priorly.models.model import Model
from priorly.render.sql import auto, joint, normals  # noqa: F401  (they register their likelihoods)
from priorly.render.sql.expressions import IMPOSSIBLE, Sql, any_of, cases, total
from priorly.render.sql.posterior import decision, posterior
from priorly.render.sql.query import Query
from priorly.render.sql.rows import Rows
from priorly.render.sql.terms import scores
from priorly.runtime.notes import listed, note, unknown
from priorly.tables.values import written

TESTED = "duckdb", "sqlite", "postgres"
SLOW_TO_COMPILE = 50_000  # characters
WITHOUT_JIT = "Run SET jit = off first: PostgreSQL can take minutes to compile a query this long."
OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "sqlserver": "tsql", "mssql": "tsql"}


def to_sql(model: Model, table: str, dialect: str, rule: Rule, keep: Sequence[str] = (), priors: Any = None) -> str:
    """The kept columns, the prediction and each class's probability, for every row of the table."""
    query, base = Query(_parts(table), _dialect(dialect)), model.base(priors).tolist()
    kept = {name: query.name("kept", query.source(name)) for name in ([keep] if isinstance(keep, str) else keep)}
    rows = Rows(query, model.schema)
    parts = [[query.name("part", own) for own in scores(likelihood, rows)] for likelihood in model.likelihoods]
    shared = _exceptions(rows)
    found = posterior(query, [total([*own, *shared]) for own in zip(base, *parts, strict=True)], base)
    columns = {"prediction": decision(query, found, rule, model.labels)}
    columns |= {f"p_{written(label)}": own for label, own in zip(model.labels, found.probabilities, strict=True)}
    if clash := next((name for name in kept if name in columns), None):
        raise ValueError(f"Column {clash!r} cannot be kept: the output has its own column of that name.")
    if rows.must_be_known:
        unseen = "" if rows.must_be_known.keys().isdisjoint(model.schema.levels) else " or an unseen level"
        note(
            f"SQL cannot integrate out a missing value{unseen} in {listed(rows.must_be_known.values())}: "
            "such a row's prediction and probabilities are NULL."
        )
    # Nodes are shared. A dialect that rewrites them needs a copy in which they are not, which takes as long again.
    text = query.select(kept | columns).sql(
        query.dialect, copy=query.dialect not in TESTED, pretty=True, max_text_width=116
    )
    if query.dialect == "postgres" and len(text) > SLOW_TO_COMPILE:
        note(WITHOUT_JIT)
        return f"-- {WITHOUT_JIT}\n{text}"
    return text


def _exceptions(rows: Rows) -> list[Sql]:
    """What to add to every score: NULL for a row that has no answer, and log 0 for one beyond every class."""
    flags = rows.query.flags
    branches = (flags("void", rows.unanswerable), exp.Null()), (flags("far", rows.beyond_reach), IMPOSSIBLE)
    value = cases(*((any_of(tests), result) for tests, result in branches if tests), otherwise=0.0)
    return [rows.query.name("exception", value)] if rows.unanswerable or rows.beyond_reach else []


def _dialect(given: str) -> str:
    name = OTHER_NAMES.get(str(given).lower(), str(given).lower())
    if not name or Dialect.get(name) is None:
        raise unknown("dialect", given, sorted(own.value for own in Dialects if own.value))
    return name


def _parts(table: str) -> list[str]:
    """Split at the dots that are not within double quotes."""
    try:
        [parts] = csv.reader([table], delimiter=".", strict=True)
    except (csv.Error, ValueError):
        parts = []
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise ValueError(
            f'Name the table as loans or schema.loans, with "quotes" around a dot of its own. Got {table!r}.'
        )
    return parts
