"""One column from any library, as numbers (a NumPy array, NaN for a gap) or as `Words`."""

import ctypes
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np

from priorly.runtime.arrays import Array, Floats, Ints, Rows
from priorly.runtime.kernels import kernel
from priorly.tables.hashing import factorize, factorize_rows
from priorly.tables.values import Value, plain, written

EXACT_INTEGERS = 2**53
SMALL, INFINITY = 2**20, 0x7FF << 52


@dataclass(frozen=True)
class Words:
    """Cell i is `values[codes[i]]`. None is a gap. A value may be listed twice, or never used."""

    codes: Ints
    values: list[Value | None]
    declared: bool = False  # the user's own type says that these are categories, even if they look like numbers

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> "Words":
        return Words(self.codes[rows], self.values, self.declared)


@dataclass(frozen=True)
class Text:
    """Free text, as a Polars series of strings."""

    strings: Any

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, rows: Rows) -> "Text":
        return Text(self.strings[rows])


Column = Array | Words | Text


def library_of(data: object) -> str:
    """The package whose type this is or extends, without importing any."""
    return _library_of_type(cast(Any, type(data)))


@lru_cache(256)
def _library_of_type(own: type) -> str:
    packages = [kind.__module__.partition(".")[0] for kind in own.__mro__]
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow", "scipy", "dask")), "")


def is_date(polars_type: Any) -> bool:
    return type(polars_type).__name__ in ("Date", "Datetime")


def as_column(data: Any) -> Column:
    """Read a list, a NumPy array, or a pandas, Polars or Arrow column."""
    if isinstance(data, Words | Text):
        return data
    if isinstance(data, np.ndarray):
        return _from_numpy(data)
    library = library_of(data)
    if library == "pandas":
        return _from_pandas(data)
    if library in ("polars", "pyarrow"):
        import polars as pl

        return _from_polars(data if isinstance(data, pl.Series) else pl.Series(data))
    return _from_numpy(np.fromiter(data, object) if isinstance(data, list | tuple) else np.asarray(data))


def as_words(column: Column) -> Words:
    """Any column as its distinct values."""
    if isinstance(column, Words):
        return column
    if isinstance(column, Text):
        return as_words(_from_polars(column.strings))
    codes, first = factorize(as_keys(column)[:, None])
    return Words(codes[:, 0], [value if value == value else None for value in column[first].tolist()])


def as_text(column: Column) -> Text:
    """Any column as strings."""
    if isinstance(column, Text):
        return column
    import polars as pl

    words = as_words(column)
    cells = list(map(words.values.__getitem__, words.codes.tolist()))
    try:
        return Text(pl.Series(cells, dtype=pl.String))
    except (TypeError, UnicodeError):  # numbers among the words, or half of a surrogate pair
        cells = [cell if cell is None else written(cell).encode(errors="replace").decode() for cell in cells]
        return Text(pl.Series(cells, dtype=pl.String))


@kernel()
def _keys_of_fractions(values: Floats, bits: Ints, keys: Ints) -> None:
    for at in range(len(values)):
        value = values[at]
        whole = np.int32(value if 0 <= value < SMALL else 0.0)
        key = bits[at] | INFINITY if 0 < bits[at] < SMALL else bits[at]
        keys[at] = whole if whole == value else key if value == value else -1


def as_keys(numbers: Array) -> Ints:
    """64-bit integers that are equal where the numbers are.

    A small whole number is its own key, which is the quickest kind to look up. Any other float's is its bits; those
    of the few so near 0 that they would look small are moved to where NaN's would be.
    """
    if numbers.dtype.kind != "f":
        return np.ascontiguousarray(numbers, np.int64)
    values, keys = np.ascontiguousarray(numbers, np.float64).ravel(), np.empty(numbers.shape, np.int64)
    _keys_of_fractions(values, values.view(np.int64), keys.ravel())
    return keys


def from_keys(keys: Ints, dtype: np.dtype[Any]) -> Array:
    if dtype.kind != "f":
        return keys.astype(dtype)
    bits = np.where((keys > INFINITY) & (keys < INFINITY + SMALL), keys - INFINITY, keys)
    return np.where((keys >= 0) & (keys < SMALL), keys, bits.view(np.float64))


def _from_numpy(array: Array) -> Column:
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported: give the real and imaginary parts as two columns.")
    if isinstance(array, np.ma.MaskedArray):
        words = as_words(_from_numpy(array.data))
        return Words(np.where(np.ma.getmaskarray(array), len(words.values), words.codes), [*words.values, None])
    if kind in "biuf":
        return array
    if kind in "mM":
        return (array - np.datetime64(0, "D") if kind == "M" else array) / np.timedelta64(1, "D")
    if kind == "U" and array.itemsize:
        codes, first = factorize_rows(np.ascontiguousarray(array)[:, None].view(np.uint32))
        return Words(codes, array[first].tolist())
    # Repeated strings are usually one object, so grouping by address leaves few to look at.
    objects = np.ascontiguousarray(array, object)
    addresses = np.asarray((ctypes.c_int64 * len(objects)).from_address(objects.ctypes.data)).view(np.int64)
    codes, first = factorize(addresses[:, None])
    return Words(codes[:, 0], [plain(value) for value in objects[first]])


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) or getattr(dtype, "storage", None) == "python":
        return _from_numpy(np.asarray(series))
    array = getattr(series, "array", series)
    if dtype.name == "category":
        return Words(array.codes.astype(np.int32) + 1, [None, *map(plain, dtype.categories)], declared=True)
    if dtype.kind == "f":
        return np.asarray(array.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind == "M":
        return _from_numpy(array.to_numpy("datetime64[us]", na_value=np.datetime64("NaT")))
    codes, values = array.factorize()
    return Words(np.add(codes, 1, dtype=np.int32), [None, *map(plain, values.tolist())])


def _from_polars(series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if isinstance(dtype, (pl.Float64, pl.Int64)) and not series.has_nulls():  # there may be thousands of these
        return series.to_numpy()
    if dtype.is_nested():
        raise ValueError(f"Column {series.name!r} holds lists or records. Flatten it, or leave it out.")
    if dtype == pl.Time or dtype == pl.Object:
        return as_column(series.to_list())
    if dtype.is_decimal() or dtype in (pl.Null, pl.Int128):
        return series.cast(pl.Float64).to_numpy()
    if dtype.is_float() or dtype.is_temporal():
        return _from_numpy(series.to_numpy())
    if (dtype.is_integer() or dtype == pl.Boolean) and not series.null_count():
        return series.to_numpy()
    if dtype.is_integer() and (series.min() or 0) > -EXACT_INTEGERS and (series.max() or 0) < EXACT_INTEGERS:
        return series.to_numpy()
    codes, first = factorize(series.hash().to_numpy().view(np.int64)[:, None])
    values = series.gather(first).to_list()
    declared = dtype in (pl.Categorical, pl.Enum)
    return Words(codes[:, 0], values if dtype == pl.String else [plain(value) for value in values], declared)
