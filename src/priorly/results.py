"""Results are plain data that know how to lay themselves out as sentences and grids."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import polars as pl


class Shown(float):
    """A number with the text to show for it, such as '3/9 = 0.3333'."""

    text: str

    def __new__(cls, value: float, text: str = "") -> "Shown":
        shown = super().__new__(cls, value)
        shown.text = text
        return shown


def figure(value: float, digits: int = 4) -> str:
    """A few significant digits, but all of a whole part that is short enough to read."""
    if 10**digits <= abs(value) + 0.5 < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def percent(share: float) -> Shown:
    return Shown(share, f"{share:.1%}")


def fraction(top: float, bottom: float, added_to_top: float = 0, added_to_bottom: float = 0) -> str:
    """'3/9', or with smoothing '(3+1)/(9+3)'."""
    sums = ((top, added_to_top), (bottom, added_to_bottom))
    return "/".join(f"({count:.8g}+{added:.4g})" if added else f"{count:.8g}" for count, added in sums)


def odds(log_ratio: float) -> str:
    """How much likelier, as in '2.7 to 1'."""
    if log_ratio > math.log(1e6):
        return "decisive" if log_ratio > 1e8 else "over a million to 1"
    return f"{figure(math.exp(log_ratio), 3)} to 1"


def worked(value: float, working: str) -> Shown:
    return Shown(value, f"{working} = {figure(value)}" if working else figure(value))


def as_data(value: Any) -> Any:
    """Only what JSON can hold. Infinities, such as the logarithm of 0, become None."""
    if is_dataclass(value):
        return {field.name: as_data(getattr(value, field.name)) for field in fields(value) if field.repr}
    if isinstance(value, np.ndarray | np.generic):
        return as_data(value.tolist())
    if isinstance(value, Mapping):
        return {as_data(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_data(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


class Result(ABC):
    """Prints as tables, shows in Jupyter, and converts to a data frame or to JSON's types."""

    @abstractmethod
    def sections(self) -> Sequence["Grid | str"]:
        """The sentences and grids to show, in order."""

    def grid(self) -> "Grid":
        """The grid that stands for the whole result in a data frame."""
        return next(section for section in self.sections() if isinstance(section, Grid))

    def to_dict(self) -> dict[str, Any]:
        """Everything in the result, as lists, dictionaries, strings and numbers."""
        return as_data(self)

    def to_frame(self) -> "pl.DataFrame":
        """The main table, as a Polars data frame."""
        import polars as pl

        return pl.DataFrame(self.grid().columns(), strict=False)

    def to_pandas(self) -> Any:
        """The main table, as a pandas data frame."""
        import pandas as pd

        return pd.DataFrame(self.grid().columns())

    def __repr__(self) -> str:
        from priorly.render.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from priorly.render.html import as_html

        return as_html(self)


@dataclass(frozen=True, repr=False)
class Grid(Result):
    """One table of strings, numbers and gaps (None)."""

    title: str
    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def sections(self) -> Sequence["Grid | str"]:
        return [self]

    def columns(self) -> dict[str, list[object]]:
        """The cells by column, under names made distinct."""
        columns: dict[str, list[object]] = {}
        for position, heading in enumerate(self.header):
            name = str(heading)
            while name in columns:
                name += "_"
            columns[name] = [float(cell) if isinstance(cell := row[position], float) else cell for row in self.rows]
        return columns
