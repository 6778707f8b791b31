"""Which notation each column of one file is written in.

A column starts with every notation possible, and each cell rules out those that cannot read it. What is left does
not depend on the order of the rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from priorly.runtime.arrays import Array, Floats
from priorly.tables.files import DATE_ORDERS, DECIMAL_MARKS
from priorly.tables.files.blocks import Block, Cell, Origin, stripped
from priorly.tables.files.notations import COMMA, FLAG, POINT, is_missing, notations_of, parse
from priorly.tables.values import Name


class Unreadable(Exception):
    """A cell that is not written like the numbers around it."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell


@dataclass(slots=True)
class Readings:
    """One block of a column, under each notation that is still possible."""

    plain: Floats  # the cells that need no notation
    rows: Array | None = None  # the others
    numbers: pl.DataFrame | None = None
    skipped: int = 0  # words taken as gaps

    def under(self, notation: str | None) -> Floats:
        if self.numbers is None:
            return self.plain
        merged = self.plain.copy()
        merged[self.rows] = self.numbers[notation or self.numbers.columns[0]].to_numpy()
        return merged


class Conventions:
    """What one file has shown so far."""

    def __init__(self, origin: Origin, decimal: str | None, dates: str | None) -> None:
        self.origin = origin
        self.allowed = [*([decimal] if decimal else DECIMAL_MARKS), *([dates] if dates else DATE_ORDERS), FLAG]
        self._marks = [notation for notation in self.allowed if notation in DECIMAL_MARKS]
        self.possible: dict[Name, list[str]] = {}
        self.doubts: dict[Name, Cell] = {}  # the first cell that the possible notations read differently
        self._irregular: set[Name] = set()  # columns with a cell that is not a plain number
        # Only where commas may be decimal marks is 1.234 in question, so clean files never pay for asking.
        self.is_wary = bool(origin.separator) and (decimal == COMMA or (origin.separator == ";" and not decimal))

    def is_plain(self, name: Name) -> bool:
        """Whether all that a column has shown are plain numbers and gaps, whose text tells nothing more."""
        return name not in self._irregular and not self._is_questioned(name)

    def _is_questioned(self, name: Name) -> bool:
        return self.is_wary and COMMA in self.possible.get(name, self.allowed)

    def take_plain(self, name: Name, numbers: Floats) -> Readings:
        """Numbers that were parsed for a column that `is_plain`. They rule out dates and flags."""
        if name not in self.possible and not np.isnan(numbers).all():
            self.possible[name] = self._marks
        return Readings(numbers)

    def take_all_plain(self, names: Iterable[Name]) -> None:
        self.possible = dict.fromkeys(names, self._marks) | self.possible

    def read(self, name: Name, block: Block, text: pl.Series, lenient: bool) -> Readings:
        """Read cells, by a plain cast as far as that goes. If lenient, words are gaps."""
        plain = text.cast(pl.Float64, strict=False)
        numbers, rows = plain.to_numpy(), self._needing_notation(name, block, text, plain)
        possible = self.possible.get(name, self.allowed)
        if not set(possible) <= set(DECIMAL_MARKS):  # a plain number rules out dates and flags
            is_plain = ~np.isnan(numbers)
            is_plain[rows] = False
            if is_plain.any():
                possible = self._narrow(name, possible, DECIMAL_MARKS, block.cell(text, int(is_plain.argmax())))
        if not len(rows):
            return Readings(numbers)
        cells = stripped(text.gather(rows))
        filled = ~is_missing(cells)
        count = int(filled.sum())
        if not (cells.is_in(["", "NA"]) | plain.gather(rows).is_not_null()).all():
            self._irregular.add(name)
        if lenient:
            filled &= cells.is_in([cell for cell in cells.unique() if notations_of(cell)])
        rows, cells = rows[filled.to_numpy()], cells.filter(filled)
        if not len(rows):
            return Readings(numbers, skipped=count)
        return Readings(numbers, rows, self._parse(name, block, text, rows, cells, possible), count - len(rows))

    def _needing_notation(self, name: Name, block: Block, text: pl.Series, plain: pl.Series) -> Array:
        """The rows that the plain cast could not read, or may have misread."""
        is_questioned = self._is_questioned(name) or text.name in block.dotted
        if not is_questioned and plain.null_count() == text.null_count():
            return np.empty(0, int)
        odd = plain.is_null() & text.is_not_null()
        return (odd | text.str.contains(".", literal=True) if is_questioned else odd).arg_true().to_numpy()

    def _parse(
        self, name: Name, block: Block, text: pl.Series, rows: Array, cells: pl.Series, possible: list[str]
    ) -> pl.DataFrame:
        possible = self._narrow(name, possible, notations_of(cells[0]), block.cell(text, int(rows[0])))
        parsed = parse(cells, possible)
        if not (whole := [notation for notation in possible if not parsed[notation].has_nulls()]):
            best = min(parsed, key=pl.Series.null_count)
            raise Unreadable(block.cell(text, int(rows[best.is_null().arg_max()])))
        self.possible[name] = whole
        if len(whole) > 1 and (differ := parsed[whole[0]] != parsed[whole[1]]).any():
            cell = block.cell(text, int(rows[differ.arg_max()]))
            self.doubts[name] = min(self.doubts.get(name, cell), cell, key=lambda doubt: doubt.line)
        if not self.is_wary and COMMA in whole and self.origin.separator:
            self.is_wary = cells.str.contains(",", literal=True).any()
        return parsed.select(whole)

    def _narrow(self, name: Name, possible: list[str], fitting: Iterable[str], cell: Cell) -> list[str]:
        self.possible[name] = [notation for notation in possible if notation in fitting]
        if not self.possible[name]:
            raise Unreadable(cell)
        return self.possible[name]

    def forget(self, name: Name) -> None:
        """The column turned out not to hold numbers."""
        self.possible.pop(name, None)
        self.doubts.pop(name, None)

    def choices(self, others: Iterable["Conventions"]) -> dict[Name, str | None]:
        """The notation of each column that had a doubtful cell, or None where nothing settles it."""
        shown = {possible[0] for possible in self.possible.values() if len(possible) == 1} if self.doubts else set()
        return {name: self._choose(name, shown, others) for name in self.doubts}

    def _choose(self, name: Name, shown: set[str], others: Iterable["Conventions"]) -> str | None:
        """Ask the column itself, the file's other columns, custom, and then this column in other files."""
        possible = set(self.possible[name])
        for evidence in possible, possible & shown, possible & self._custom(name):
            if len(evidence) == 1:
                return min(evidence)
        elsewhere = possible & {other.possible[name][0] for other in others if len(other.possible.get(name, ())) == 1}
        return min(elsewhere) if len(elsewhere) == 1 else None

    def _custom(self, name: Name) -> set[str]:
        """Where commas are decimal marks, semicolons usually separate."""
        separator = self.origin.separator
        return {POINT} if separator == "," or (separator != ";" and "," not in self.doubts[name].text) else set()

    def ambiguity(self, name: Name) -> ValueError:
        if POINT in self.possible[name] or COMMA in self.possible[name]:
            cause = "the mark may be a decimal mark or may separate thousands. Give --decimal point or --decimal comma"
        else:
            cause = "the day or the month may come first. Give --dates day-first or --dates month-first"
        return ValueError(f"Column {name!r} can be read two ways: {self.doubts[name]}, where {cause}.")

    def assumptions(self, others: Iterable["Conventions"]) -> list[str]:
        """Notes on the commas and dates that their own column did not settle."""
        return [
            f"Column {name!r} can be read two ways: {self.doubts[name]}. "
            f"It is read as with --{'decimal' if choice in DECIMAL_MARKS else 'dates'} {choice}."
            for name, choice in self.choices(others).items()
            if len(self.possible[name]) > 1 and (choice != POINT or "," in self.doubts[name].text)
        ]
