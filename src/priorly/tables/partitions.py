"""Dask frames and arrays as lists of partitions that are not yet computed. Nothing here imports Dask unasked."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from priorly.tables.columns import library_of


def is_partitioned(data: object) -> bool:
    return library_of(data) == "dask"


def partitions(data: Any) -> list[Any]:
    """Runs of whole rows, in order."""
    if not hasattr(data, "chunks"):
        return data.to_delayed()
    return data.rechunk(dict.fromkeys(range(1, data.ndim), -1)).to_delayed().ravel().tolist()


def no_rows_of(data: Any) -> Any:
    """Its columns alone, in memory."""
    return np.empty((0, *data.shape[1:]), data.dtype) if hasattr(data, "chunks") else data._meta


def side_by_side(X: Any, *columns: Any) -> list[tuple[Any, ...]]:
    """Each partition of X, with the same rows of each column. A name, a number or None is repeated."""
    parts, lengths = partitions(X), _known_lengths(X)
    beside: list[Any] = []
    for column in columns:
        if column is None or np.isscalar(column):
            beside.append([column] * len(parts))
        elif is_partitioned(column) and _are_cut_alike(X, column) and len(own := partitions(column)) == len(parts):
            beside.append(own)
        else:
            lengths = lengths or _measured(parts)
            beside.append(_cut(column, lengths))
    return list(zip(parts, *beside, strict=True))


def computed(*values: Any) -> tuple[Any, ...]:
    import dask

    return dask.compute(*values)


def _measured(parts: list[Any]) -> tuple[int, ...]:
    return computed(*(part.shape[0] for part in parts))


def _known_lengths(data: Any) -> tuple[int, ...] | None:
    return data.chunks[0] if hasattr(data, "chunks") and not np.isnan(data.shape[0]) else None


def _are_cut_alike(first: Any, second: Any) -> bool:
    """Where lengths are unknown this is taken on trust, and each partition checks it."""
    return len({_known_lengths(first), _known_lengths(second)} - {None}) < 2


def _cut(column: Any, lengths: tuple[int, ...]) -> list[Any]:
    if not is_partitioned(column):
        column = np.array(column, object) if isinstance(column, list | tuple) else np.asarray(column)
    elif _known_lengths(column) is None:
        import dask
        import dask.array as da

        parts = [dask.delayed(np.ravel)(part) for part in partitions(column)]
        sized = zip(parts, _measured(parts), strict=True)
        column = da.concatenate([da.from_delayed(part, (length,), object) for part, length in sized])
    if len(column) != sum(lengths):
        raise ValueError(f"There are {sum(lengths):,} rows, but {len(column):,} labels or weights.")
    if is_partitioned(column):
        return partitions(column.rechunk({0: lengths}))
    return [column[start:stop] for start, stop in pairwise([0, *accumulate(lengths)])]


def lazily(function: Callable[[Any], Any], X: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    """A Dask array of what the function gives for each partition: an array of this shape for each row."""
    import dask
    import dask.array as da

    parts, shared = partitions(X), dask.delayed(function, traverse=False)  # one task, so each worker gets one copy
    lengths = _known_lengths(X) or [np.nan] * len(parts)
    results = [
        da.from_delayed(dask.delayed(_applied)(shared, part, shape, dtype), (length, *shape), dtype)
        for part, length in zip(parts, lengths, strict=True)
    ]
    return da.concatenate(results, allow_unknown_chunksizes=True)


def _applied(function: Callable[[Any], Any], part: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    return function(part) if part.shape[0] else np.empty((0, *shape), dtype)
