"""Which of a file's columns a request needs, and the field that reads each."""

from collections.abc import Iterable, Sequence

from priorly.runtime.notes import counted, listed, unknown
from priorly.tables.files import Request
from priorly.tables.files.blocks import Source
from priorly.tables.files.fields import Category, Field, Inferred, Labels, Levels, Numbers, option
from priorly.tables.files.header import Header, folded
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
        self.indexes: dict[int, str] = {}  # columns left out for their name alone, by place in the first file
        header = Header(source.header)
        self.labels = [Labels(request.target)] if request.target is not None else []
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
        categorical, numeric = _require(header, request.categorical), _require(header, request.numeric)
        if both := sorted(categorical & numeric):
            raise ValueError(f"Column {header.names[both[0]]!r} is given as both --categorical and --numeric.")
        fields: list[Field] = []
        for at, name in enumerate(header.names):
            if at in taken:
                continue
            if at in categorical or at in numeric:
                fields.append(Category(name) if at in categorical else Numbers(name, None))
            elif at in header.unnamed or is_always_id(name):
                self.indexes[at] = name
            else:
                fields.append(Inferred(name, at == 0, request.default_kind))
        return fields

    def index_note(self, at: int) -> str:
        name = self.indexes[at]
        reason = "it has no name" if name == f"column {at + 1}" else Kind.ID.value
        return f"Left out column {name!r}: {reason}. To keep it, give {option('numeric', name)} or --categorical."

    def _roles(self) -> list[Name]:
        return [field.name for field in (*self.labels, *self.weights)]

    def places(self, source: Source) -> tuple[list[int], list[int]]:
        """Where this file has the fields, and the columns to keep."""
        header, schema = Header(source.header), self.request.schema
        _require(header, [*self._roles(), *self.request.keep], source)
        roles, kept = ([_only(header, name, source) for name in names] for names in (self._roles(), self.request.keep))
        names = [field.name for field in self.predictors]
        missing = [name for name in names if not header.places(name)]
        if schema and not schema.is_named and missing:
            return [*self._by_position(header, {*roles, *kept}, source), *roles], kept
        if schema and missing:
            raise ValueError(f"{source.origin.name}: {missing_columns(missing, header.names)}")
        places = [_only(header, name, source) for name in names if name not in missing]
        if not schema:
            others = self._others(header, {*places, *roles})
            if odd := [*missing, *(header.names[at] for at in others if not is_always_id(header.names[at]))]:
                raise ValueError(
                    f"{self.first_file} and {source.origin.name} have different columns: only one has {listed(odd)}. "
                    f"Leave such a column out, as with {option('drop', odd[0])}."
                )
        return [*places, *roles], kept

    def _others(self, header: Header, taken: set[int]) -> list[int]:
        taken = taken | header.unnamed | _among(header, self.request.drop)
        return [at for at in range(len(header.names)) if at not in taken]

    def _by_position(self, header: Header, taken: set[int], source: Source) -> list[int]:
        places = self._others(header, taken)
        if len(places) != len(self.predictors):
            raise ValueError(
                f"The model was fitted without column names, so it takes {counted(len(self.predictors), 'column')} by "
                f"position, but {source.origin.name} has {listed(header.names[at] for at in places)}. "
                "Set the others aside with --keep."
            )
        return places


def _of_schema(schema: Schema, is_fitting: bool) -> list[Field]:
    category = Category if is_fitting else Levels
    advice = "The model was fitted on numbers there. Correct the cell, or leave it empty."
    return [
        category(name, schema.levels[at]) if at in schema.levels else Numbers(name, advice)
        for at, name in enumerate(schema.names)
    ]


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
