"""Working on partitions or files where they lie, on Dask. Only what is made of them travels."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from priorly.engines.local import Blueprint, learn
from priorly.runtime.notes import gathered_notes, note
from priorly.summaries.base import merge_all
from priorly.summaries.tally import Tally
from priorly.tables.files import Files, NoRows
from priorly.tables.files.paths import STANDARD_INPUT
from priorly.tables.partitions import is_partitioned, side_by_side
from priorly.tables.schema import Schema
from priorly.tables.source import Examples, Kinds, Labelled

T = TypeVar("T")
Consumer = Callable[[Iterator[Examples]], T]

FAN_IN = 8


@dataclass(frozen=True)
class Readings:
    """Tallies of parts, merged as far as the parts were read alike."""

    tallies: dict[Hashable, Tally]
    is_doubtful: bool = False

    def merge(self, other: "Readings") -> "Readings":
        shared = self.tallies.keys() & other.tallies.keys()
        merged = {reading: self.tallies[reading].merge(other.tallies[reading]) for reading in shared}
        return Readings(self.tallies | other.tallies | merged, self.is_doubtful or other.is_doubtful)


def _in_a_tree(task: Callable[..., Readings], parts: list[tuple[Any, ...]], *shared: Any) -> Readings:
    import dask

    # What is shared goes inside the task. As an input of its own, it would draw partitions to the worker that holds it.
    bound = dask.delayed(partial(task, *shared))
    level = [bound(*part) for part in parts]
    while len(level) > 1:
        level = [dask.delayed(merge_all)(level[start : start + FAN_IN]) for start in range(0, len(level), FAN_IN)]
    return level[0].compute()


def learn_partitions(data: Labelled, blueprint: Blueprint, known: Tally | None) -> Tally:
    """The tally of a Dask frame or array."""
    parts = side_by_side(data.X, data.y, data.weights)
    tallies = _in_a_tree(_read_partition, parts, blueprint, known).tallies.values()
    if len(tallies) > 1:  # some partitions take a column for free text and others do not: most rows decide
        commonest = max(tallies, key=lambda tally: (tally.sizes.weight.sum(), tally.schema.texts))
        tallies = _in_a_tree(_read_partition, parts, blueprint, commonest).tallies.values()
    return merge_all(tallies)


def _read_partition(blueprint: Blueprint, known: Tally | None, X: Any, y: Any, weights: Any) -> Readings:
    tally = learn(Labelled(X, y, weights), blueprint, known, n_jobs=1)
    return Readings({tally.schema.texts: tally})


def learn_files(data: Labelled, blueprint: Blueprint, known: Tally | None) -> Tally:
    """The tally of files that the workers can open under the same paths, each read by one task."""
    import dask

    files: Files = data.X
    if STANDARD_INPUT in files.paths:
        raise ValueError("A cluster cannot read standard input. Name files that its workers can open.")
    paths = files.resolved()
    if len(paths) > 1:
        parts = [(dask.delayed(_for_a_worker(data, [path], known), traverse=False),) for path in paths]
        readings = _in_a_tree(_read_file, parts, blueprint, known)
        if len(readings.tallies) == 1 and not readings.is_doubtful:
            return merge_all(readings.tallies.values())
        note(
            "The files cannot be read one by one, so one worker reads them all. To share them out, settle each column "
            "that a note names or that they hold differently: --drop, --categorical, --numeric, --decimal or --dates."
        )
    whole = (dask.delayed(value, traverse=False) for value in (_for_a_worker(data, paths, known), blueprint, known))
    tally, notes = dask.delayed(_learn_with_notes)(*whole, None).compute()
    for message in notes:
        note(message)
    return tally


def _for_a_worker(data: Labelled, paths: list[Path], known: Tally | None) -> Labelled:
    request = replace(data.request, classes=known.classes.tolist()) if known else data.request
    return replace(data, X=replace(data.X, paths=[path.absolute() for path in paths], progress=None), request=request)


def on_each_part(data: Labelled, kinds: Kinds, known: Tally, consumer: Callable[[int], Consumer[T]]) -> list[T] | None:
    """What the consumer of each number makes of that partition or file. None if a file cannot be read alone."""
    import dask

    if is_partitioned(data.X):
        parts = [dask.delayed(Labelled)(*part) for part in side_by_side(data.X, data.y, data.weights)]
    else:
        parts = [dask.delayed(_for_a_worker(data, [path], known), traverse=False) for path in data.X.resolved()]
    tasks = (dask.delayed(partial(_consume, kinds, known.schema, consumer(at)))(part) for at, part in enumerate(parts))
    results = list(dask.compute(*tasks))
    return None if any(result is None for result in results) else results


def _consume(kinds: Kinds, schema: Schema, consume: Consumer[T], data: Labelled) -> T | None:
    try:
        with gathered_notes():  # the pass that found the schema has told them
            return data.read(kinds, schema, consume)
    except NoRows:
        return consume(iter(()))
    except ValueError:
        return None


def _learn_with_notes(
    data: Labelled, blueprint: Blueprint, known: Tally | None, n_jobs: int | None
) -> tuple[Tally, list[str]]:
    with gathered_notes() as notes:
        return learn(data, blueprint, known, n_jobs), notes


def _read_file(blueprint: Blueprint, known: Tally | None, data: Labelled) -> Readings:
    """A note or an error marks a judgement that the other files might overturn."""
    try:
        tally, notes = _learn_with_notes(data, blueprint, known, n_jobs=1)
    except ValueError as error:
        return Readings({}, is_doubtful=not isinstance(error, NoRows))
    kinds = frozenset(zip(tally.schema.names, tally.schema.kinds.tolist(), strict=True))
    return Readings({(kinds, tally.classes.dtype.kind): tally}, is_doubtful=bool(notes))
