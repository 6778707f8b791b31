"""A SELECT built in steps: a value is computed once, given a name, and carried along for as long as it is needed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from priorly.render.sql.expressions import Operand, Sql, all_of, any_of, cases, double, equal, identifier, number

SOURCE = "source"
MOST_COLUMNS = {"postgres": 1664, "sqlite": 2000}


@dataclass(frozen=True)
class Named:
    value: Sql
    step: int
    needs: frozenset[str]


class Query:
    def __init__(self, table: Sequence[str], dialect: str) -> None:
        self.table, self.dialect = table, dialect
        self._named: dict[str, Named] = {}
        self._counts: Counter[str] = Counter()
        self._helpers: dict[str, tuple[Sql, int]] = {}  # each with the last step that it reads
        self._wanted: dict[int, set[str]] = {}  # of a step, by helpers
        self._is_recursive = False
        self._joins: dict[int, list[Sql]] = {}

    def source(self, name: object) -> Sql:
        """A column of the table. It is qualified, or SQLite would take a misspelt one for a string."""
        return exp.Column(this=identifier(name), table=exp.to_identifier(SOURCE))

    def name(self, kind: str, value: Operand) -> Sql:
        """A column that holds this value, which is built from source columns alone or from named ones alone."""
        needs = self._needs([node := number(value)])
        return self._add(kind, Named(node, self._step_after(needs), needs))

    def flags(self, kind: str, tests: Iterable[Sql]) -> list[Sql]:
        """Tests of which one holds if any of these does. Each is settled early, so its columns can be let go."""
        by_step: dict[int, list[Sql]] = {}
        for test in tests:
            by_step.setdefault(self._step_after(self._needs([test])), []).append(test)
        return [equal(self.name(kind, cases((any_of(own), 1), otherwise=0)), 1) for own in by_step.values()]

    def helper(self, kind: str, query: Sql, is_recursive: bool = False) -> str:
        """Add a query for later steps to join, and return its name. It comes after any step that it reads."""
        name, read = self.next_helper(kind), {table.name for table in query.find_all(exp.Table)}
        steps = [step for step in range(len(self._named) + 1) if self._step_name(step) in read]
        self._helpers[name] = query, max([0, *steps, *(self._helpers[own][1] for own in read & self._helpers.keys())])
        self._is_recursive |= is_recursive
        return name

    def table_of(self, name: str, columns: Sequence[str], rows: Iterable[Sequence[float]]) -> str:
        """A helper that lists numbers."""
        values = exp.Values(expressions=[exp.Tuple(expressions=list(map(number, row))) for row in rows])
        names = [exp.to_identifier(column) for column in columns]
        if self.dialect == "sqlite":  # which numbers the columns of a list of values, and cannot be told their names
            sources = [exp.column(f"column{at + 1}") for at in range(len(names))]
        else:
            values.set("alias", exp.TableAlias(this=exp.to_identifier("listed"), columns=names))
            sources = list(map(exp.column, columns))
        cells = zip(sources, values.expressions[0].expressions, strict=True)
        typed = [double(source) if "e" in first.this else source for source, first in cells]
        return self.helper(name, exp.Select(expressions=list(map(_aliased, typed, names))).from_(values, copy=False))

    def distinct(self, name: str, keys: dict[str, Sql], where: Sql = None) -> str:
        """A helper that lists the distinct rows of some named values."""
        needs = self._needs(keys.values())
        step = self._step_after(needs) - 1
        self._wanted.setdefault(step, set()).update(needs)
        select = exp.select(*map(exp.alias_, keys.values(), keys)).distinct().from_(self._step_name(step))
        return self.helper(name, select.where(where))

    def joined(self, keys: dict[str, Sql], helper: str, columns: Sequence[str]) -> list[Sql]:
        """Columns of the helper's one row that has these keys, or NULL if it has none."""
        needs, alias = self._needs(keys.values()), f"joined{sum(map(len, self._joins.values())) + 1}"
        step = self._step_after(needs)
        same = all_of(equal(value, exp.column(key, alias)) for key, value in keys.items())
        self._joins.setdefault(step, []).append(exp.Join(this=exp.table_(helper, alias=alias), on=same, side="LEFT"))
        return [self._add("found", Named(exp.column(column, alias), step, needs)) for column in columns]

    def next_helper(self, kind: str) -> str:
        """The name that the next helper will get, for one that reads itself."""
        return self._prefixed(f"{kind}{len(self._helpers) + 1}")

    def _prefixed(self, name: str) -> str:
        """A name that cannot hide the table's own."""
        return f"{'priorly' if self.table[-1].lower().startswith('bayes') else 'bayes'}_{name}"

    def select(self, columns: dict[str, Sql]) -> Sql:
        needed = self._needs(columns.values())
        last, steps = self._step_after(needed) - 1, list[Sql]()
        order = {name: at for at, name in enumerate(self._named)}
        for step in range(last, 0, -1):
            needed |= self._wanted.get(step, set())
            own = {name: self._named[name] for name in sorted(needed, key=order.__getitem__)}
            new = {name: named for name, named in own.items() if named.step == step}
            items = [
                _aliased(new[name].value, exp.to_identifier(name)) if name in new else exp.column(name) for name in own
            ]
            steps[:0] = [_cte(self._step_name(step), self._step(step, items)), *self._helpers_after(step)]
            needed = (needed - new.keys()).union(*(named.needs for named in new.values()))
        items = [_aliased(value, identifier(name)) for name, value in columns.items()]
        final = exp.Select(expressions=items).from_(exp.table_(self._step_name(last)), copy=False)
        for cte in [*self._helpers_after(0), *steps]:
            final.with_(cte.args["alias"], cte.this, recursive=self._is_recursive or None, copy=False)
        return final

    def _helpers_after(self, step: int) -> list[Sql]:
        return [_cte(name, query) for name, (query, after) in self._helpers.items() if after == step]

    def _step(self, step: int, items: list[Sql]) -> Sql:
        if len(items) > (most := MOST_COLUMNS.get(self.dialect, len(items))):
            raise ValueError(
                f"This model needs {len(items):,} columns at once, and {self.dialect} allows {most:,}. "
                "Fit it on fewer columns, or use duckdb."
            )
        rows = exp.table_(self._step_name(step - 1))
        if step == 1:
            parts = dict(zip(("this", "db", "catalog"), map(identifier, reversed(self.table)), strict=False))
            rows = exp.Table(**parts, alias=exp.TableAlias(this=exp.to_identifier(SOURCE)))
        select = exp.Select(expressions=items or [_aliased(number(1), exp.to_identifier("one"))])
        select.from_(rows, copy=False).set("joins", self._joins.get(step))
        # These two would paste each value into every place that uses it, so that the work multiplies with each step.
        if self.dialect == "sqlite":
            select.limit(-1, copy=False)
        return select.offset(0, copy=False) if self.dialect in ("postgres", "sqlite") else select

    def _add(self, kind: str, named: Named) -> Sql:
        self._counts[kind] += 1
        self._named[name := f"{kind}{self._counts[kind]}"] = named
        return exp.column(name)

    def _needs(self, values: Iterable[Sql]) -> frozenset[str]:
        return frozenset(own.name for value in values for own in value.find_all(exp.Column) if not own.table)

    def _step_after(self, needs: frozenset[str]) -> int:
        return 1 + max((self._named[name].step for name in needs), default=0)

    def _step_name(self, step: int) -> str:
        return self._prefixed(f"step{step}")


def _aliased(value: Sql, name: Sql) -> Sql:
    return exp.Alias(this=value, alias=name)


def _cte(name: str, query: Sql) -> Sql:
    return exp.CTE(this=query, alias=exp.TableAlias(this=exp.to_identifier(name)))
