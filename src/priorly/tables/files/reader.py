"""One request on one set of files: from blocks of cells to batches."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from priorly.runtime.threads import in_order, spans
from priorly.tables.files import Batch, Files, Request
from priorly.tables.files.blocks import Block, Parsing
from priorly.tables.files.conventions import Conventions
from priorly.tables.files.fields import Field, LeftOut, Numbers, option
from priorly.tables.files.paths import expand
from priorly.tables.files.plan import Places, Plan, header_names
from priorly.tables.files.rows import data_rows
from priorly.tables.files.sources import open_source
from priorly.tables.frame import Frame
from priorly.tables.table import ROWS_WORTH_THREADS, Dense, Habits, Table
from priorly.tables.values import Name

CELLS_WORTH_A_TASK = 1 << 18


@dataclass(frozen=True)
class Step:
    """A block, with all that is needed to read it."""

    block: Block
    places: Places
    conventions: Conventions
    is_first: bool  # of its file
    done: float  # the share of all the files


class Reader:
    """Holds what the passes learn: the fields' kinds, and each file's conventions."""

    plan: Plan

    def __init__(self, files: Files, request: Request, is_fitting: bool) -> None:
        self.files, self.request, self.is_fitting = files, request, is_fitting
        self.names = expand(files.paths)
        self.conventions: list[Conventions] = []

    def steps(self, notes: dict[str, None]) -> Generator[Step, None, None]:
        """Every block of every file. `notes` gathers what there is to say, in order and once."""
        sizes = [self.files.spool.local(name).stat().st_size for name in self.names]
        wanted, before, total = header_names(self.request), 0, sum(sizes)
        for number, name in enumerate(self.names):
            with open_source(self.files, name, wanted) as source, closing(_ahead(source.blocks)) as blocks:
                if not self.conventions:
                    self.plan = Plan(self.request, source, self.is_fitting, len(self.names) == 1)
                if number == len(self.conventions):
                    self.conventions.append(Conventions(source.origin, self.files.decimal, self.files.dates))
                if not number:
                    self.plan.plain.start_pass()
                places, conventions = self.plan.places(source), self.conventions[number]
                self._allow(source.parsing, places, conventions)
                for count, block in enumerate(data_rows(blocks, source, self.request)):
                    done = before + int(block.done * sizes[number])
                    yield Step(block, places, conventions, not count, done / max(total, 1))
                    self.plan.plain.rows += block.cells.height
                    self._allow(source.parsing, places, conventions)
                    if self.files.progress:
                        self.files.progress(done, total)
                notes.update(dict.fromkeys(source.notes))
            before += sizes[number]

    def _fields(self, places: Places) -> dict[Field, int]:
        found = {field: int(places.predictors[at]) for at, field in sorted(self.plan.own.items())}
        return {field: at for field, at in found.items() if at >= 0} | places.roles

    def _allow(self, parsing: Parsing, places: Places, conventions: Conventions) -> None:
        """A guess, since blocks are read ahead. Where it is wrong, a block is read again as text."""
        if not conventions.origin.separator:
            return
        plain, members = self.plan.plain, self.plan.plain.members[: 0 if conventions.is_wary else None]
        numbers, codes = (
            places.predictors[members[plain.are_levels[members] == own]].tolist() for own in (False, True)
        )
        numbers += [at for field, at in self._fields(places).items() if field.takes_parsed(conventions)]
        parsing.keeps_zeros = plain.may_be_codes
        parsing.numbers, parsing.codes = (list(set(own).difference(places.kept)) for own in (numbers, codes))

    def observe(self, step: Step, only_numbers: bool = False) -> None:
        """Show a block to the plain columns and the fields."""
        block, conventions, plan = step.block, step.conventions, self.plan
        if plan.labels and not only_numbers:
            _show(plan.labels[0], block, step.places.roles[plan.labels[0]], conventions)
            # Rows with no label, such as footnotes, have no say in what a column is.
            block = replace(block, labelled=plan.labels[0].filled()) if self.is_fitting else block
        if conventions.is_wary:
            plan.give_fields(plan.plain.keep(np.zeros(len(plan.plain.members), bool), is_read=False))
        plan.give_fields(plan.plain.observe(block, step.places.predictors))
        if block.text:
            conventions.take_all_plain(map(plan.names.__getitem__, plan.plain.members.tolist()))
        places = self._fields(step.places)

        def show(fields: list[Field]) -> None:
            for field in fields:
                _show(field, block, places[field], conventions)

        fields = [own for own in places if isinstance(own, Numbers) or not (only_numbers or own in plan.labels)]
        height = block.cells.height
        size = CELLS_WORTH_A_TASK // height if height >= ROWS_WORTH_THREADS else len(fields)
        list(in_order(show, [fields[span] for span in spans(len(fields), size)], None))

    def batch(self, step: Step, notations: dict[Name, str | None]) -> Batch:
        """The block last observed."""
        plan, cells = self.plan, step.block.cells
        kept = [
            cells.to_series(at).alias(str(name)) for name, at in zip(self.request.keep, step.places.kept, strict=True)
        ]
        table = self._predictors(notations, cells.height)
        labels, weights = (
            own[0].column(notations.get(own[0].name)) if own else None for own in (plan.labels, plan.weights)
        )
        return Batch(table, labels, weights, kept, step.done)

    def _predictors(self, notations: dict[Name, str | None], n_rows: int) -> Table:
        plan, plain = self.plan, self.plan.plain
        given = {at: field.column(notations.get(field.name)) for at, field in plan.own.items()}
        plain.keep(np.array([given.get(at, True) is not None for at in plain.members.tolist()], bool))
        members = plain.members.tolist()
        columns = {at: column for at, column in given.items() if column is not None}
        if members and columns.keys() <= {members[0]}:
            return Dense(plain.matrix, [plan.names[at] for at in members])
        fields = [plan.own[at] for at in columns]
        habits = Habits(
            frozenset(field.name for field in fields if field.has_dates),
            frozenset(field.name for field in fields if isinstance(field, Numbers) and not field.advice),
        )
        order = sorted(columns := columns | dict(zip(members, plain.matrix.T, strict=True)))
        return Frame([columns[at] for at in order], [plan.names[at] for at in order], n_rows, habits)


def _show(field: Field, block: Block, place: int, conventions: Conventions) -> None:
    cells = block.cells.to_series(place)
    if block.text and not field.takes_parsed(conventions):
        cells = block.written(cells)
    elif not (block.origin.separator or isinstance(field, LeftOut)):
        cells = _flat(cells, field.name)
    field.observe(block.heard(cells), block, conventions)


def _flat(cells: pl.Series, name: Name) -> pl.Series:
    """A column with every kind of text as strings."""
    dtype = cells.dtype
    if dtype.is_numeric():
        return cells
    if dtype.is_nested() or isinstance(dtype, pl.Binary | pl.Object):
        raise ValueError(f"Column {name!r} holds lists, records or bytes. Leave it out with {option('drop', name)}.")
    return cells.cast(pl.String) if isinstance(dtype, pl.Categorical | pl.Enum | pl.Null) else cells


def _ahead(blocks: Iterator[Block]) -> Generator[Block, None, None]:
    """Read the next block while this one is worked on."""
    with ThreadPoolExecutor(1) as pool:
        block = next(blocks, None)
        while block:
            coming = pool.submit(next, blocks, None) if block.done < 1 else None
            yield block
            block = coming.result() if coming else next(blocks, None)
