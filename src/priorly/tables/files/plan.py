"""Which of a file's columns a request needs, and the field that reads each."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from priorly.runtime.arrays import Ints
from priorly.runtime.notes import counted, listed, unknown
from priorly.tables.files import Request
from priorly.tables.files.blocks import Source
from priorly.tables.files.fields import Category, Codes, Field, Labels, LeftOut, Levels, Numbers, Prose, option
from priorly.tables.files.header import Header, folded
from priorly.tables.files.inferred import Inferred
from priorly.tables.files.kinds import Kind, is_always_id, may_be_index, named_like_ids
from priorly.tables.files.plain import Plain
from priorly.tables.schema import Schema, missing_columns
from priorly.tables.values import Name, Value


def header_names(request: Request) -> frozenset[str]:
    """The names that mark a row as the header."""
    named = request.schema.names if request.schema and request.schema.is_named else ()
    return frozenset(folded(name) for name in (*named, request.target) if name is not None)


@dataclass(frozen=True)
class Places:
    """Where one file has its columns."""

    predictors: Ints  # -1 for one that is left out, and that this file lacks
    roles: dict[Field, int]
    kept: list[int]


class Plan:
    """The columns of a request, found in the first file's header. A predictor is `plain`, or has a field, or both."""

    def __init__(self, request: Request, source: Source, is_fitting: bool, is_only_file: bool) -> None:
        self.request, self.first_file, self.is_fitting = request, source.origin.name, is_fitting
        self.labels: list[Labels] = []
        if request.target is not None:
            is_declared = folded(request.target) in map(folded, request.categorical)
            self.labels = [Labels(request.target, is_declared, request.classes)]
        self.weights = [] if request.weight is None else [Numbers(request.weight, "Weights are counts of rows.")]
        self.names: Sequence[Name]
        self.own: dict[int, Field] = {}
        if request.schema:
            self._follow(request.schema)
        else:
            _require(source.named, request.drop if is_only_file else ())  # of several files, some may lack it
            self._infer(source.named)

    @property
    def predictors(self) -> list[Field]:
        return [self.own[at] for at in sorted(self.own)]

    @property
    def fields(self) -> list[Field]:
        return [*self.predictors, *self.labels, *self.weights]

    @property
    def _learns_levels(self) -> bool:
        return self.is_fitting and self.request.default_kind == "category"

    def _follow(self, schema: Schema) -> None:
        self.names, habits = schema.names, schema.habits
        takes_numbers = self._learns_levels or not self.is_fitting
        special = [at for at, own in schema.levels.items() if not (takes_numbers and _are_numbers(own))]
        if habits.dates or habits.wordy:
            special += [at for at, name in enumerate(self.names) if name in habits.dates or name in habits.wordy]
        self._start([*special, *schema.texts])

    def _start(self, special: list[int]) -> None:
        members = np.ones(len(self.names), bool)
        members[[*special, *self.own]] = False
        schema = self.request.schema
        are_levels = schema.is_category if schema else np.full(len(members), self._learns_levels)
        self.plain = Plain(members, are_levels, is_inferred=not schema)
        self.give_fields(special)

    def _infer(self, header: Header) -> None:
        request = self.request
        taken = _require(header, self._roles()) | _among(header, request.drop)
        named = {flag: _require(header, getattr(request, flag)) for flag in ("categorical", "numeric", "text")}
        for one, other in combinations(named, 2):
            if both := named[one] & named[other]:
                raise ValueError(f"Column {header.names[min(both)]!r} is given as both --{one} and --{other}.")

        def field(at: int, name: str) -> Field:
            if at in named["categorical"]:
                return Category(name)
            if at in named["numeric"]:
                return Numbers(name, None)
            if at in named["text"]:
                return Prose(name) if request.takes_text else LeftOut(name, Kind.TEXT)
            if at in header.unnamed or is_always_id(name):
                return LeftOut(name, Kind.UNNAMED if at in header.unnamed else Kind.ID)
            return Inferred(name, at == 0, request)

        places = [at for at in range(len(header.names)) if at not in taken]
        self.names = [header.names[at] for at in places]
        for at in header.unnamed.union(named_like_ids(header.names), *named.values()) - taken:
            self.own[bisect_left(places, at)] = field(at, header.names[at])
        self._start([])
        if 0 not in {*taken, *self.own} and not self._learns_levels and may_be_index(header.names[0], True):
            self.own[0] = field(0, header.names[0])

    def give_fields(self, predictors: list[int]) -> None:
        """To those that are not plain, or no longer."""
        schema = self.request.schema
        for at in predictors:
            if at not in self.own:
                name, rows = str(self.names[at]), self.plain.rows
                self.own[at] = self._of_schema(schema, at) if schema else Inferred(name, False, self.request, rows)

    def _of_schema(self, schema: Schema, at: int) -> Field:
        name, levels = schema.names[at], schema.levels.get(at)
        if at in schema.texts:
            return Prose(name)
        if levels is not None:
            return (Levels if not self.is_fitting else Codes if _are_numbers(levels) else Category)(name, levels)
        advice = "The model was fitted on numbers there. Correct the cell, or leave it empty."
        return Numbers(name, None if name in schema.habits.wordy else advice, name in schema.habits.dates)

    def _roles(self) -> list[Name]:
        return [field.name for field in (*self.labels, *self.weights)]

    def places(self, source: Source) -> Places:
        header, schema = source.named, self.request.schema
        _require(header, [*self._roles(), *self.request.keep], source)
        roles: dict[Field, int] = {field: _only(header, field.name, source) for field in (*self.labels, *self.weights)}
        kept = [_only(header, name, source) for name in self.request.keep]
        found = header.plainly(self.names)
        unsure = {at: header.places(self.names[at]) for at in np.flatnonzero(found < 0).tolist()}
        missing = [self.names[at] for at, own in unsure.items() if not (own or isinstance(self.own.get(at), LeftOut))]
        if schema and not schema.is_named and missing:
            return Places(self._by_position(header, {*roles.values(), *kept}, source), roles, kept)
        if schema and missing:
            raise ValueError(f"{source.origin.name}: {missing_columns(missing, header.names)}")
        for at, own in unsure.items():
            found[at] = _only(header, self.names[at], source) if own else -1
        others = [] if schema else [header.names[at] for at in self._others(header, {*roles.values(), *found.tolist()})]
        if odd := [*missing, *(name for name in others if not is_always_id(name))]:
            raise ValueError(
                f"{self.first_file} and {source.origin.name} have different columns: only one has {listed(odd)}. "
                f"Leave such a column out, as with {option('drop', odd[0])}."
            )
        return Places(found, roles, kept)

    def _others(self, header: Header, taken: set[int]) -> list[int]:
        taken = taken | header.unnamed | _among(header, self.request.drop)
        return [at for at in range(len(header.names)) if at not in taken]

    def _by_position(self, header: Header, taken: set[int], source: Source) -> Ints:
        places = self._others(header, taken)
        if len(places) != len(self.names):
            raise ValueError(
                f"The model was fitted without column names, so it takes {counted(len(self.names), 'column')} by "
                f"position, but {source.origin.name} has {listed(header.names[at] for at in places)}. "
                "Set the others aside with --keep."
            )
        return np.array(places)


def _are_numbers(levels: Sequence[Value]) -> bool:
    """Levels are sorted with the words last."""
    return bool(levels) and type(levels[-1]) in (int, float)


def _among(header: Header, names: Iterable[Name]) -> set[int]:
    return {at for name in names for at in header.places(name)}


def _require(header: Header, names: Sequence[Name], source: Source | None = None) -> set[int]:
    for name in names:
        if not header.places(name):
            raise ValueError(f"{source.origin.name + ': ' if source else ''}{unknown('column', name, header.names)}")
    return _among(header, names)


def _only(header: Header, name: Name, source: Source) -> int:
    first, *others = header.places(name)
    if others:
        where = source.origin.place(source.header_line) if source.header_line else source.origin.name
        raise ValueError(
            f"The name {name!r} is repeated: {where} has it for columns {first + 1} and {others[0] + 1}. "
            f"Give each its own name, or leave both out with {option('drop', name)}."
        )
    return first
