"""Recognising the tables that other libraries hold in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from priorly.runtime.notes import listed
from priorly.tables.columns import is_date, library_of
from priorly.tables.frame import Frame
from priorly.tables.table import Dense, Habits, Sparse, Table
from priorly.tables.values import Name

SHORT_FRAME = 4096


def as_table(data: Any) -> Table:
    """Wrap an array, a sparse matrix, a data frame, a mapping of columns or a list of rows."""
    if type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "fiub":
        return Dense(data)
    if isinstance(data, Table):
        return data
    library = library_of(data)
    if library == "scipy" and data.ndim == 2:
        _refuse_complex(data.dtype)
        return Sparse(data.tocsr())
    if library == "pandas" and data.ndim == 2:
        return _from_pandas(data)
    if library == "polars" and hasattr(data, "collect"):
        return _from_polars(data.collect())
    if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", "rc")) == 2:
        import polars as pl

        return _from_polars(data if library == "polars" else pl.DataFrame(data))
    if isinstance(data, Mapping):
        return _from_columns(data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return _from_columns({name: [row.get(name) for row in data] for name in names})
    return _from_array(data)


def _names(labels: Iterable[object]) -> list[Name]:
    names = [name if type(name) is str else int(name) if isinstance(name, Integral) else str(name) for name in labels]
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"More than one column is named {listed(repeated)}. Give each its own name.")
    return names


def _refuse_complex(dtype: np.dtype[Any]) -> None:
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: give the real and imaginary parts as two columns.")


def _from_pandas(frame: Any) -> Table:
    names, dtypes = _names(frame.columns.tolist()), set(frame.dtypes.tolist())
    if dtypes and all(str(dtype).startswith("Sparse") and dtype.fill_value == 0 for dtype in dtypes):
        return Sparse(frame.sparse.to_coo().tocsr(), names)
    is_numeric = len(dtypes) == 1 and all(isinstance(own, np.dtype) and own.kind in "fiu" for own in dtypes)
    if is_numeric and (_is_one_matrix(frame) or np.may_share_memory(*(frame.iloc[:1].to_numpy() for _ in range(2)))):
        return Dense(frame.to_numpy(), names)  # two that share memory show that this is no copy
    dates = frozenset(name for name, own in zip(names, frame.dtypes, strict=True) if own.kind == "M")
    return Frame([series for _, series in frame.items()], names, len(frame), Habits(dates))


def _from_polars(frame: Any) -> Table:
    dtypes = frame.dtypes
    if len(set(map(type, dtypes))) == 1 and _is_one_matrix(frame) and (dtypes[0].is_float() or dtypes[0].is_integer()):
        cells = None if str(dtypes[0]).endswith("128") else frame.to_numpy()
        # Gaps turn whole numbers into floats, which can tell them apart only so far.
        if cells is not None and (dtypes[0].is_float() or cells.dtype.kind != "f"):
            return Dense(cells, frame.columns)
    dates = frozenset(name for name, own in zip(frame.columns, dtypes, strict=True) if is_date(own))
    return Frame(frame.get_columns(), frame.columns, frame.height, Habits(dates))


def _is_one_matrix(frame: Any) -> bool:
    """Whether asking for one matrix beats asking for each column."""
    return frame.shape[0] < SHORT_FRAME


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    if any(isinstance(column, str) or not hasattr(column, "__len__") for column in columns.values()):
        raise ValueError("A mapping must hold a list of values for each column. For one row, pass [row].")
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise ValueError(f"The columns have different lengths: {listed(sorted(lengths))}.")
    return Frame(list(columns.values()), _names(columns), max(lengths, default=0))


def _from_array(data: Any) -> Table:
    try:
        cells = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise ValueError("The rows of X have different lengths.") from None
    if cells.dtype.names and cells.ndim == 1:
        return _from_columns({name: cells[name] for name in cells.dtype.names})
    if cells.ndim == 1 and hasattr(data, "dtype") and any(isinstance(cell, str) for cell in cells[:100]):
        name = getattr(data, "name", None)  # one column of words, such as messages
        return Frame([data], [name] if name and isinstance(name, str) else None, len(cells))
    if cells.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but this is a {cells.ndim}D array. Reshape your data: "
            "X.reshape(-1, 1) makes one column, and X.reshape(1, -1) one row."
        )
    _refuse_complex(cells.dtype)
    if cells.dtype.kind in "fiub" and not np.ma.is_masked(cells):
        return Dense(np.asarray(cells))
    if isinstance(cells, np.ma.MaskedArray) and cells.dtype.kind == "f":
        return Dense(cells.filled(np.nan))
    if isinstance(data, list | tuple):  # NumPy would have turned the numbers beside a word into words
        cells = np.array(data, object)
    return Frame(list(cells.T), None, len(cells))
