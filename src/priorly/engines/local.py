"""Cutting a table into blocks and running them on this machine's threads."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from priorly.likelihoods.base import Family
from priorly.runtime.arrays import Flags, Ints
from priorly.runtime.memory import require_memory
from priorly.runtime.notes import counted
from priorly.runtime.threads import in_order, spans, thread_count
from priorly.summaries.base import Layout, merge_all
from priorly.summaries.sizes import Sizes
from priorly.summaries.tally import Tally
from priorly.tables.block import Block
from priorly.tables.frame import Frame
from priorly.tables.levels import find_levels, level_index
from priorly.tables.schema import Schema
from priorly.tables.source import Examples, Kinds, Labelled, as_files, is_prose
from priorly.tables.table import BLOCK_CELLS, Dense, Sparse, Table

CELLS_PER_SUMMARY_CELL = 4  # blocks are at least this much larger than their summaries, so merging costs little
WORKING_COPIES = 4  # of a summary: one being made, one being merged, and what is estimated from it


class Blueprint(Protocol):
    """What an engine needs to know of a model."""

    @property
    def title(self) -> str: ...

    def kinds(self) -> Kinds: ...

    def families_of(self, schema: Schema) -> Mapping[str, Family]: ...

    def plan(self, schema: Schema) -> dict[str, Ints]: ...


def learn(data: Labelled, blueprint: Blueprint, known: Tally | None, n_jobs: int | None) -> Tally:
    """The tally of the data, with its columns matched to those of `known`."""

    def tally(batches: Iterator[Examples]) -> Tally:
        return merge_all(tally_of(examples, blueprint, known, n_jobs) for examples in batches)

    learned = data.read(blueprint.kinds(), known.schema if known else None, tally)
    return replace(learned, is_from_files=True) if as_files(data.X) else learned


def tally_of(examples: Examples, blueprint: Blueprint, known: Tally | None, n_jobs: int | None) -> Tally:
    """Summarise a table. Its columns are matched to those of `known`, if that is given."""
    if known is not None:
        examples = replace(examples, table=known.schema.conform(examples.table, blueprint.title))
    return summarise(examples, schema_of(examples, blueprint.kinds(), known, n_jobs), blueprint, n_jobs)


def schema_of(examples: Examples, kinds: Kinds, known: Tally | None, n_jobs: int | None) -> Schema:
    table = examples.table
    if not table.n_columns:
        raise ValueError(
            f"The table has no column to predict from. Found 0 feature(s) (shape=({table.n_rows}, 0)) while a minimum "
            "of 1 is required."
        )
    table.load(n_jobs)
    if known is None:
        texts = kinds.texts(table)
        flags = kinds.categories(table, texts)
    else:
        flags, texts = _kinds_as_before(table, kinds, known)
    levels = find_levels(table, np.flatnonzero(flags), examples.counted(), n_jobs) if flags.any() else {}
    if known is not None:
        return Schema(known.schema.names, levels, texts, known.schema.habits | table.habits)
    return Schema(range(table.n_columns) if table.names is None else table.names, levels, texts, table.habits)


def _kinds_as_before(table: Table, kinds: Kinds, known: Tally) -> tuple[Flags, tuple[int, ...]]:
    """A column that has had no value yet may still turn out to hold words."""
    schema = known.schema
    if kinds.default or not isinstance(table, Frame):
        return schema.is_category, schema.texts
    settled = {*np.flatnonzero(known.known()).tolist(), *schema.texts, *schema.levels}
    texts = [at for at in range(table.n_columns) if at not in settled and is_prose(table.column(at))]
    return schema.is_category | table.holds_categories(skip={*settled, *texts}), tuple(sorted([*schema.texts, *texts]))


def summarise(examples: Examples, schema: Schema, blueprint: Blueprint, n_jobs: int | None) -> Tally:
    """The tally of a table that conforms to the schema."""
    table, classes, families = examples.table, examples.labels.classes, blueprint.families_of(schema)
    unlabelled = 0 if (gaps := examples.unlabelled()) is None else int(gaps.sum())
    if not len(classes) or not table.n_rows:
        return Tally(schema, classes, Sizes(np.zeros((3, len(classes)))), {}, blueprint.plan, unlabelled)
    layouts = [(family, Layout.of(schema, family.columns, len(classes))) for family in families.values()]
    sizes = [family.summary_size(layout, table.n_rows) for family, layout in layouts]
    cells = max(BLOCK_CELLS, CELLS_PER_SUMMARY_CELL * sum(sizes))
    is_uncopied = (
        isinstance(table, Dense) and table.is_ready and [own.works_in_place for own in families.values()] == [True]
    )
    # Cells that are never copied take no memory, and longer blocks leave less Python between them.
    blocks = _blocks(
        table.n_rows,
        int(cells / row_size(table, layouts)) * (4 if is_uncopied else 1),
        worth_sharing=3 if cells == BLOCK_CELLS else 1,
    )
    if cells > BLOCK_CELLS:
        copies = WORKING_COPIES + (len(blocks) > 1) * (CELLS_PER_SUMMARY_CELL + 2) * thread_count(n_jobs)
        what = f"{blueprint.title} on {counted(table.n_columns, 'column')} and {len(classes):,} classes"
        require_memory(8 * copies * sum(sizes), what, layouts[sizes.index(max(sizes))][0].when_too_large)
    index = level_index(table, schema)

    def of_block(rows: slice) -> Tally:
        block = examples.block(schema, index, rows)
        summaries = {name: family.summarise(block) for name, family in families.items()}
        return Tally(schema, classes, Sizes.of(block), summaries, blueprint.plan, 0 if rows.start else unlabelled)

    return merge_all(in_order(of_block, blocks, n_jobs))


def row_size(table: Table, layouts: Iterable[tuple[Family, Layout]]) -> float:
    """About how many numbers a row of this table takes while it is worked on."""
    stored = 1 + table.cells.nnz / table.n_rows if isinstance(table, Sparse) else None
    return 1 + sum(
        stored if stored and family.keeps_sparse and len(family.columns) == table.n_columns else family.row_size(layout)
        for family, layout in layouts
    )


def for_each_block(table: Table, schema: Schema, size: int, task: Callable[[Block], None], n_jobs: int | None) -> None:
    """Run a task on every block of `size` rows of a table that conforms to the schema."""
    table.load(n_jobs)
    index = level_index(table, schema)
    blocks = _blocks(table.n_rows, size, worth_sharing=4)
    if len(blocks) <= 1:
        task(Block(table, schema, index, slice(0, table.n_rows)))
        return
    for _ in in_order(lambda rows: task(Block(table, schema, index, rows)), blocks, n_jobs):
        pass


def _blocks(n_rows: int, size: int, worth_sharing: int) -> list[slice]:
    """An even number, which threads share best, unless the rows fill less than one part in so many of a block."""
    pairs = -(-n_rows // (2 * max(size, 1)))
    return spans(n_rows, -(-n_rows // (2 * pairs)) if n_rows * worth_sharing > size else size)
