"""Arithmetic as SQLGlot expressions, shaped to stay within every database's limits on depth and arguments."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

from sqlglot import exp

Sql: TypeAlias = Any  # a SQLGlot node; the name of their common base depends on its version
Operand: TypeAlias = Sql | float

# SQL has no infinity, so this stands for log 0. Many can be added up, and no real score comes near.
IMPOSSIBLE = -1e302
FAN_OUT = 24


def number(value: Operand) -> Sql:
    """A float is written with an exponent, or some databases would take it as a decimal of few digits."""
    if not isinstance(value, int | float):
        return value
    text = str(value) if isinstance(value, int) else repr(float(IMPOSSIBLE if value == -math.inf else value + 0.0))
    return exp.Literal(this=text if isinstance(value, int) or "e" in text else f"{text}e0", is_string=False)


def constant(value: str | float | bool) -> Sql:
    if isinstance(value, str):
        return exp.Literal.string(expressible(value))
    return exp.Boolean(this=value) if isinstance(value, bool) else number(value)


def identifier(name: object) -> Sql:
    return exp.Identifier(this=expressible(str(name)), quoted=True)


def expressible(text: str) -> str:
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise ValueError(f"SQL cannot hold {text!r}, which is not valid text. Rename it and fit again.")
    return text


def _operand(value: Operand) -> Sql:
    node = number(value)
    is_signed = isinstance(node, exp.Literal) and not node.is_string and node.this.startswith("-")
    return exp.Paren(this=node) if is_signed or isinstance(node, exp.Add | exp.Sub | exp.Div | exp.Connector) else node


def _binary(kind: type[Sql], left: Operand, right: Operand) -> Sql:
    return kind(this=_operand(left), expression=_operand(right))


minus, times = partial(_binary, exp.Sub), partial(_binary, exp.Mul)
equal, below, at_most = partial(_binary, exp.EQ), partial(_binary, exp.LT), partial(_binary, exp.LTE)


def over(top: Operand, bottom: Operand) -> Sql:
    return exp.Div(this=_operand(top), expression=exp.Paren(this=number(bottom)), typed=True)


def squared(value: Sql) -> Sql:
    return exp.Pow(this=value, expression=number(2))


def absolute(value: Sql) -> Sql:
    return exp.Abs(this=value)


def double(value: Operand) -> Sql:
    return exp.Cast(this=number(value), to=exp.DataType.build("double"))


def is_null(value: Sql) -> Sql:
    return exp.Is(this=_operand(value), expression=exp.Null())


def or_else(value: Sql, otherwise: Operand) -> Sql:
    return exp.Coalesce(this=value, expressions=[number(otherwise)])


def cases(*branches: tuple[Operand, Operand], otherwise: Operand | None = None, of: Sql = None) -> Sql:
    """The result of the first branch that holds, or that equals `of`."""
    if not branches:
        return exp.Null() if otherwise is None else number(otherwise)
    ifs = [exp.If(this=number(test), true=number(result)) for test, result in branches]
    return exp.Case(this=of, ifs=ifs, default=None if otherwise is None else number(otherwise))


def _in_groups(combine: Callable[[list[Sql]], Sql], values: Iterable[Operand]) -> Sql:
    nodes = [number(value) for value in values]
    while len(nodes) > 1:
        groups = (nodes[at : at + FAN_OUT] for at in range(0, len(nodes), FAN_OUT))
        nodes = [combine(group) if len(group) > 1 else group[0] for group in groups]
    return nodes[0]


def _chain(kind: type[Sql], empty: Operand, values: Iterable[Operand]) -> Sql:
    def combine(nodes: list[Sql]) -> Sql:
        return reduce(lambda left, right: kind(this=left, expression=right), map(_operand, nodes))

    return _in_groups(combine, list(values) or [empty])


def total(values: Iterable[Operand]) -> Sql:
    return _chain(exp.Add, 0.0, values)


def any_of(tests: Iterable[Sql]) -> Sql:
    return _chain(exp.Or, equal(0, 1), tests)


def all_of(tests: Iterable[Sql]) -> Sql:
    return _chain(exp.And, equal(1, 1), tests)


def greatest(values: Iterable[Operand]) -> Sql:
    """Of values that are all NULL or none: databases disagree about the rest."""
    return _in_groups(lambda nodes: exp.Greatest(this=nodes[0], expressions=nodes[1:], ignore_nulls=True), values)


def clipped(value: Sql, low: float, high: float) -> Sql:
    return cases((below(value, low), low), (below(high, value), high), otherwise=value)


def dot(values: Sequence[Sql], coefficients: Iterable[float]) -> Sql:
    return total(times(own, value) for value, own in zip(values, coefficients, strict=True) if own)


def piecewise(value: Sql, edges: Sequence[float], pieces: Sequence[Operand], is_before: Any = below) -> Sql:
    """Piece i for a value before edge i and not before edge i - 1. NULL gets the last. A search, not a scan."""
    step = -(-len(pieces) // FAN_OUT)
    starts = range(0, len(pieces), step)
    parts = [
        pieces[at] if step == 1 else piecewise(value, edges[at : at + step - 1], pieces[at : at + step], is_before)
        for at in starts
    ]
    tests = [is_before(value, edges[at - 1]) for at in starts[1:]]
    return cases(*zip(tests, parts, strict=False), otherwise=parts[-1])


def whole_looked_up(code: Sql, table: Sequence[float]) -> Sql:
    """Entry `code` of a table, in the type of its entries."""
    if len(table) > FAN_OUT:
        return piecewise(code, range(1, len(table)), table)
    return cases(*enumerate(table[1:], 1), otherwise=table[0], of=code)


def looked_up(code: Sql, table: Sequence[float]) -> Sql:
    return double(whole_looked_up(code, table))
