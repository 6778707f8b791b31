"""A tally: all the summaries of one set of rows, with the classes, columns and levels that they are laid out by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints
from priorly.runtime.notes import listed
from priorly.summaries.base import Alignment, Layout, Summary
from priorly.summaries.sizes import Sizes
from priorly.tables.labels import class_positions, union_of_classes
from priorly.tables.levels import checked_levels
from priorly.tables.schema import CATEGORY, KINDS, TEXT, Schema
from priorly.tables.values import Value, positions, written

Plan = Callable[[Schema], dict[str, Ints]]  # which columns each summary covers


@dataclass(frozen=True)
class Tally:
    schema: Schema
    classes: Array
    sizes: Sizes
    summaries: dict[str, Summary]
    plan: Plan = field(repr=False)
    unlabelled: int = 0
    notes: Sequence[str] = ()  # on how a recipe completed it
    is_from_files: bool = False  # in which all spellings of a word are one level or class

    def merge(self, other: "Tally") -> "Tally":
        """The tally of both sets of rows. Columns are matched by name, and classes and levels by value."""
        is_from_files = self.is_from_files and other.is_from_files
        other = _spelled_like(self, other) if is_from_files else other
        first, second = self, other
        if first.schema is not second.schema or first.classes is not second.classes:
            classes, (schema, order) = union_of_classes(self.classes, other.classes), _union_of_schemas(self, other)
            first, second = self.realign(classes, schema), other.realign(classes, schema, order)
        summaries = second.summaries | first.summaries
        for name in first.summaries.keys() & second.summaries.keys():
            summaries[name] = first.summaries[name].merge(second.summaries[name])
        sizes, unlabelled = first.sizes.merge(second.sizes), first.unlabelled + second.unlabelled
        return Tally(first.schema, first.classes, sizes, summaries, self.plan, unlabelled, is_from_files=is_from_files)

    def realign(self, classes: Array, schema: Schema | None = None, order: Ints | None = None) -> "Tally":
        """The same rows under more classes or another schema, whose column i is this one's `order[i]`."""
        schema = schema or self.schema
        is_same = schema.levels == self.schema.levels and schema.texts == self.schema.texts
        if order is None and is_same and classes.tolist() == self.classes.tolist():
            return replace(self, classes=classes, schema=schema)
        return self._moved(classes, schema, np.arange(len(schema.names)) if order is None else order, self.plan)

    def narrowed(self, plan: dict[str, Ints]) -> "Tally":
        """With only some summaries, over only some of their columns."""
        return self._moved(self.classes, self.schema, np.arange(len(self.schema.names)), lambda _: plan)

    def _moved(self, classes: Array, schema: Schema, order: Ints, plan: Plan) -> "Tally":
        old_plan, old_classes = self.plan(self.schema), class_positions(classes, self.classes)
        summaries = {}
        for name, columns in plan(schema).items():
            if name in self.summaries:
                before, after = self.schema.split(old_plan[name]), schema.split(columns)
                numbers, categories = (self._places(order[new], old) for new, old in zip(after, before, strict=True))
                codes = [_old_codes(schema.levels[new], self.schema.levels.get(order[new])) for new in after[1]]
                alignment = Alignment(self.layout(old_plan[name]), old_classes, numbers, categories, codes)
                summaries[name] = self.summaries[name].realign(alignment)
        sizes = self.sizes.realign(old_classes)
        return Tally(schema, classes, sizes, summaries, plan, self.unlabelled, is_from_files=self.is_from_files)

    def _places(self, wanted: Ints, among: Ints) -> Ints:
        place = np.full(len(self.schema.names), -1)
        place[among] = np.arange(len(among))
        return place[wanted]

    def layout(self, columns: Ints) -> Layout:
        return Layout.of(self.schema, columns, len(self.classes))

    def known(self) -> Floats:
        """The weight of the rows that have a value, in each column."""
        known = np.zeros(len(self.schema.names))
        for name, columns in self.plan(self.schema).items():
            if name in self.summaries:
                known[np.concatenate(self.schema.split(columns))] = self.summaries[name].known(self.layout(columns))
        return known


def _spelled_like(first: Tally, second: Tally) -> Tally:
    """The second with its levels and classes renamed as the first has them. They may then be out of order."""

    def renamed(values: Sequence[Value], like: Sequence[Value]) -> list[Value]:
        words = [own for own in like if isinstance(own, str)]
        found = zip(values, positions(values, words), strict=True)
        return [words[at] if at >= 0 and isinstance(value, str) else value for value, at in found]

    places = positions(second.schema.names, first.schema.names)
    levels = {at: renamed(own, first.schema.levels.get(places[at], ())) for at, own in second.schema.levels.items()}
    classes = np.array(renamed(second.classes.tolist(), first.classes.tolist()), second.classes.dtype)
    return replace(second, schema=replace(second.schema, levels=levels, indexes={}), classes=classes)


def _old_codes(new: Sequence[Value], old: Sequence[Value] | None) -> Ints:
    if old is None:
        return np.full(len(new) + 1, -1)
    codes: dict[Value, int] = {level: code for code, level in enumerate(old, 1)}
    if not _has_words(old) and _has_words(new):
        codes |= {written(level): code for level, code in codes.items() if level not in new}
    return np.array([0, *(codes.get(level, -1) for level in new)])


def _has_words(levels: Sequence[Value]) -> bool:
    return bool(levels) and isinstance(levels[-1], str)


def _union_of_levels(first: Sequence[Value], second: Sequence[Value]) -> list[Value]:
    levels = [*first, *second]
    if any(own and isinstance(own[0], str) for own in (first, second)) and not all(map(_has_words, (first, second))):
        return [written(level) for level in levels]  # a file gives '7' where a frame gives 7
    return levels


def _union_of_schemas(first: Tally, second: Tally) -> tuple[Schema, Ints | None]:
    names, others = first.schema.names, second.schema.names
    order = np.arange(len(names))
    if first.schema.is_named and second.schema.is_named and names != others:
        order = np.array(positions(names, others))
    if len(names) != len(others) or (order < 0).any():
        raise ValueError(
            f"The two have different columns: only one has {listed(sorted({*names} ^ {*others}, key=str))}."
        )
    kinds, other_kinds = first.schema.kinds, second.schema.kinds[order]
    if (disputed := kinds != other_kinds).any():
        # A column without a single value has no say in its kind.
        has_values = (first.known() > 0) | (kinds == TEXT)
        if (clash := disputed & has_values & ((second.known()[order] > 0) | (other_kinds == TEXT))).any():
            at = clash.argmax()
            raise ValueError(
                f"Column {names[at]!r} is {KINDS[kinds[at]]} in one and {KINDS[other_kinds[at]]} in the other."
            )
        kinds = np.where(has_values, kinds, other_kinds)
    levels = {
        column: checked_levels(
            _union_of_levels(first.schema.levels.get(column, []), second.schema.levels.get(order[column], [])),
            names[column],
        )
        for column in np.flatnonzero(kinds == CATEGORY).tolist()
    }
    schema = Schema(
        names, levels, tuple(np.flatnonzero(kinds == TEXT).tolist()), first.schema.habits | second.schema.habits
    )
    schema = first.schema if schema == first.schema else schema
    return schema, None if (order == np.arange(len(names))).all() else order
