"""Which of a file's columns a request needs, and the field that reads each."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from priorly.runtime.notes import counted, listed, unknown
from priorly.tables.files import Request
from priorly.tables.files.blocks import Source
from priorly.tables.files.fields import Category, Field, Labels, LeftOut, Levels, Numbers, Prose, option
from priorly.tables.files.header import Header, folded
from priorly.tables.files.inferred import Inferred
from priorly.tables.files.kinds import Kind, is_always_id
from priorly.tables.schema import Schema, missing_columns
from priorly.tables.values import Name


def header_names(request: Request) -> frozenset[str]:
    """The names that mark a row as the header."""
    named = request.schema.names if request.schema and request.schema.is_named else ()
    return frozenset(folded(name) for name in (*named, request.target) if name is not None)


class Plan:
    """The fields of a request, made from the first file's header."""

    def __init__(self, request: Request, source: Source, is_fitting: bool, is_only_file: bool) -> None:
        self.request, self.first_file = request, source.origin.name
        header = Header(source.header)
        self.labels: list[Field] = []
        if request.target is not None:
            is_declared = folded(request.target) in map(folded, request.categorical)
            self.labels = [Labels(request.target, is_declared, request.classes)]
        self.weights = [] if request.weight is None else [Numbers(request.weight, "Weights are counts of rows.")]
        if request.schema:
            self.predictors = _of_schema(request.schema, is_fitting)
        else:
            _require(header, request.drop if is_only_file else ())  # of several files, some may lack it
            self.predictors = self._infer(header)
        self.fields: list[Field] = [*self.predictors, *self.labels, *self.weights]

    def _infer(self, header: Header) -> list[Field]:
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

        return [field(at, name) for at, name in enumerate(header.names) if at not in taken]

    def _roles(self) -> list[Name]:
        return [field.name for field in (*self.labels, *self.weights)]

    def places(self, source: Source) -> tuple[dict[Field, int], list[int]]:
        """Where this file has the fields, and the columns to keep. It may lack a field that is left out."""
        header, schema = Header(source.header), self.request.schema
        _require(header, [*self._roles(), *self.request.keep], source)
        places: dict[Field, int] = {field: _only(header, field.name, source) for field in (*self.labels, *self.weights)}
        kept = [_only(header, name, source) for name in self.request.keep]
        found = {field: header.places(field.name) for field in self.predictors}
        missing = [field.name for field, own in found.items() if not own and not isinstance(field, LeftOut)]
        if schema and not schema.is_named and missing:
            return places | self._by_position(header, {*places.values(), *kept}, source), kept
        if schema and missing:
            raise ValueError(f"{source.origin.name}: {missing_columns(missing, header.names)}")
        places |= {field: _only(header, field.name, source) for field, own in found.items() if own}
        others = [] if schema else [header.names[at] for at in self._others(header, set(places.values()))]
        if odd := [*missing, *(name for name in others if not is_always_id(name))]:
            raise ValueError(
                f"{self.first_file} and {source.origin.name} have different columns: only one has {listed(odd)}. "
                f"Leave such a column out, as with {option('drop', odd[0])}."
            )
        return places, kept

    def _others(self, header: Header, taken: set[int]) -> list[int]:
        taken = taken | header.unnamed | _among(header, self.request.drop)
        return [at for at in range(len(header.names)) if at not in taken]

    def _by_position(self, header: Header, taken: set[int], source: Source) -> dict[Field, int]:
        places = self._others(header, taken)
        if len(places) != len(self.predictors):
            raise ValueError(
                f"The model was fitted without column names, so it takes {counted(len(self.predictors), 'column')} by "
                f"position, but {source.origin.name} has {listed(header.names[at] for at in places)}. "
                "Set the others aside with --keep."
            )
        return dict(zip(self.predictors, places, strict=True))


def _of_schema(schema: Schema, is_fitting: bool) -> list[Field]:
    category = Category if is_fitting else Levels
    advice = "The model was fitted on numbers there. Correct the cell, or leave it empty."

    def field(at: int, name: Name) -> Field:
        if at in schema.texts:
            return Prose(name)
        if at in schema.levels:
            return category(name, schema.levels[at])
        return Numbers(name, None if name in schema.habits.wordy else advice, name in schema.habits.dates)

    return [field(at, name) for at, name in enumerate(schema.names)]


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
