"""One request on one set of files: from blocks of cells to batches."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace

import polars as pl

from priorly.runtime.threads import in_order, spans
from priorly.tables.columns import Column
from priorly.tables.files import Batch, Files, Request
from priorly.tables.files.blocks import Block, is_blank, may_have_blanks
from priorly.tables.files.conventions import Conventions
from priorly.tables.files.fields import Field, LeftOut, Numbers, option
from priorly.tables.files.paths import expand
from priorly.tables.files.plan import Plan, header_names
from priorly.tables.files.rows import data_rows
from priorly.tables.files.sources import open_source
from priorly.tables.frame import Frame
from priorly.tables.table import ROWS_WORTH_THREADS, Habits
from priorly.tables.values import Name

CELLS_WORTH_A_TASK = 1 << 18


@dataclass(frozen=True)
class Step:
    """A block, with all that is needed to read it."""

    block: Block
    places: dict[Field, int]
    kept: list[int]
    conventions: Conventions
    is_first: bool  # of its file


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
                places, kept = self.plan.places(source)
                conventions = self.conventions[number]
                source.may_parse[:] = _parsable(places, kept, conventions)
                for count, block in enumerate(data_rows(blocks, source, self.request)):
                    yield Step(block, places, kept, conventions, not count)
                    source.may_parse[:] = _parsable(places, kept, conventions)
                    if self.files.progress:
                        self.files.progress(before + int(block.done * sizes[number]), total)
                notes.update(dict.fromkeys(source.notes))
            before += sizes[number]

    def observe(self, step: Step, only_numbers: bool = False) -> None:
        """Show a block to the fields."""
        block, conventions = replace(step.block, labelled=self._labelled(step)), step.conventions
        columns = block.cells.get_columns()

        def show(fields: list[Field]) -> None:
            for field in fields:
                cells = columns[step.places[field]]
                if block.text and not field.takes_parsed(conventions):
                    cells = block.written(cells)
                elif not (block.origin.separator or isinstance(field, LeftOut)):
                    cells = _flat(cells, field.name)
                field.observe(block.heard(cells), block, conventions)

        fields = [field for field in step.places if isinstance(field, Numbers) or not only_numbers]
        height = block.cells.height
        size = CELLS_WORTH_A_TASK // height if height >= ROWS_WORTH_THREADS else len(fields)
        list(in_order(show, [fields[span] for span in spans(len(fields), size)], None))

    def _labelled(self, step: Step) -> pl.Series | None:
        """The rows with a label, or None for all. Others, such as footnotes, have no say in what a column is."""
        if not (self.is_fitting and self.plan.labels):
            return None
        labels = step.block.cells.to_series(step.places[self.plan.labels[0]])
        return ~blank if may_have_blanks(labels) and (blank := is_blank(labels)).any() else None

    def batch(self, step: Step, notations: dict[Name, str | None]) -> Batch:
        """The block last observed."""
        columns: dict[Field, Column] = {}
        for field in self.plan.fields:
            if (column := field.column(notations.get(field.name))) is not None:
                columns[field] = column
        cells = step.block.cells
        kept = {str(name): cells.to_series(at) for name, at in zip(self.request.keep, step.kept, strict=True)}
        habits = Habits(
            frozenset(field.name for field in columns if field.has_dates),
            frozenset(field.name for field in columns if isinstance(field, Numbers) and not field.advice),
        )
        table = Frame(list(columns.values()), [field.name for field in columns], cells.height, habits)
        return Batch(table, pl.DataFrame(kept))


def _parsable(places: dict[Field, int], kept: list[int], conventions: Conventions) -> list[int]:
    """A guess, since blocks are read ahead. Where it is wrong, a block is read again as text."""
    return [at for field, at in places.items() if at not in kept and field.takes_parsed(conventions)]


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
            coming = pool.submit(next, blocks, None)
            yield block
            block = coming.result()
