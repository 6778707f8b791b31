"""Going through the files. A fit can start again when late rows change a decision; scoring must look ahead."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import TypeVar

from priorly.runtime.notes import note
from priorly.tables.files import Batch, Files, NoRows, Request
from priorly.tables.files.conventions import Conventions
from priorly.tables.files.notations import COMMA
from priorly.tables.files.reader import Reader, Step
from priorly.tables.values import Name

T = TypeVar("T")

MOST_REASONS = 5
MOST_PASSES = 8  # each decision is revised at most once, and few wait on another


class Revised(Exception):
    """The batches given so far do not stand."""


def fit(files: Files, request: Request, consume: Callable[[Iterator[Batch]], T]) -> T:
    reader = Reader(files, request, is_fitting=True)
    for _ in range(MOST_PASSES):
        with suppress(Revised), closing(_fitting_pass(reader)) as batches:
            result = consume(batches)
            for _ in batches:  # rows that were not wanted still have their say
                pass
            return result
    raise ValueError("The data changed while it was being read. Try again once it is complete.")


def _fitting_pass(reader: Reader) -> Generator[Batch, None, None]:
    notes: dict[str, None] = {}
    used: dict[tuple[Conventions, Name], str | None] = {}
    stands, rows, has_predictors = True, 0, False

    def choose(conventions: Conventions) -> dict[Name, str | None]:
        nonlocal stands
        choices = conventions.choices(reader.conventions)
        stands &= all(used.setdefault((conventions, name), choice) == choice for name, choice in choices.items())
        return choices

    for step in reader.steps(notes):
        if step.block.cells.is_empty():
            continue
        rows += step.block.cells.height
        was_wary = step.conventions.is_wary
        reader.observe(step)
        stands &= step.conventions.is_wary == was_wary
        batch = reader.batch(step, choose(step.conventions))
        plan = reader.plan
        has_predictors = not plan.names or batch.table.n_columns > 0
        stands &= not any(field.is_revised for field in plan.fields)
        if stands and has_predictors:
            yield batch
    if not rows:
        raise _no_rows(reader)
    for field in reader.plan.fields:
        notes.update(dict.fromkeys(field.conclude()))
        stands &= not field.is_revised
        field.is_revised = False
    for conventions in reader.conventions:
        choose(conventions)
    if not stands:
        raise Revised
    if not has_predictors:
        raise ValueError(" ".join(["No column is left to predict from.", *islice(notes, MOST_REASONS)]))
    for conventions in reader.conventions:
        _settled(conventions, reader)
    _tell(reader, notes)


def score(files: Files, request: Request) -> Iterator[Batch]:
    if request.schema is None:
        raise ValueError("Scoring reads a file by a model's schema, and none was given.")
    reader = Reader(files, request, is_fitting=False)
    notes: dict[str, None] = {}
    has_looked_ahead, rows = False, 0
    for step in reader.steps(notes):
        rows += step.block.cells.height
        conventions, was_wary = step.conventions, step.conventions.is_wary
        reader.observe(step)
        if conventions.is_wary != was_wary:
            reader.observe(step)
        is_open = any(len(conventions.possible[name]) > 1 for name in conventions.doubts)
        if not has_looked_ahead and (is_open or (conventions.is_wary != was_wary and not step.is_first)):
            _look_ahead(reader, step)
            has_looked_ahead = True
        yield reader.batch(step, _settled(conventions, reader))
    if reader.conventions:
        notes.update(dict.fromkeys(text for own in reader.plan.predictors for text in own.conclude()))
    if not rows:
        raise _no_rows(reader)
    _tell(reader, notes)


def _look_ahead(reader: Reader, current: Step) -> None:
    """Let every row have its say on the notations, and then come back to this block."""
    while True:
        wary = [conventions for conventions in reader.conventions if conventions.is_wary]
        for step in reader.steps({}):
            reader.observe(step, only_numbers=True)
        if wary == [conventions for conventions in reader.conventions if conventions.is_wary]:
            break
    conventions = current.conventions
    for name, choice in conventions.choices(reader.conventions).items():
        if choice == COMMA and conventions.doubts[name].line < current.block.lines[0]:  # scored with a decimal point
            raise conventions.ambiguity(name)
    reader.observe(current)


def _settled(conventions: Conventions, reader: Reader) -> dict[Name, str | None]:
    choices = conventions.choices(reader.conventions)
    for name, choice in choices.items():
        if choice is None:
            raise conventions.ambiguity(name)
    return choices


def _no_rows(reader: Reader) -> NoRows:
    others = ", and no other file has any" * (len(reader.names) > 1)
    return NoRows(f"{reader.plan.first_file} has a header but no rows{others}.")


def _tell(reader: Reader, notes: dict[str, None]) -> None:
    for message in *notes, *(text for own in reader.conventions for text in own.assumptions(reader.conventions)):
        note(message)
