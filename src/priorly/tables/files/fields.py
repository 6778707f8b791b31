"""Readers of single columns whose kind is known. Each lasts through all the blocks of all the passes."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import polars as pl

from priorly.runtime.arrays import Floats
from priorly.runtime.notes import counted
from priorly.tables.columns import Column, Text, Words, as_column, is_date
from priorly.tables.files import DATE_ORDERS
from priorly.tables.files.blocks import LONGEST_CELL, Block, Cell, is_blank
from priorly.tables.files.conventions import Conventions, Readings, Unreadable
from priorly.tables.files.header import tidy
from priorly.tables.files.kinds import Kind
from priorly.tables.files.notations import MISSING, notations_of
from priorly.tables.files.words import Distinct, Vocabulary, respelled
from priorly.tables.levels import MOST_LEVELS
from priorly.tables.values import Name, Value, spelling

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
FRACTION = re.compile(r"-?[0-9]*[.,][0-9]*[1-9]0*(?:[eE][-+]?[0-9]+)?")
MOST_FRACTIONS = 10  # a few, such as half stars, may well name classes


def option(flag: str, name: Name) -> str:
    return f"--{flag} {shlex.quote(str(name))}"


class Field(ABC):
    """Reading a block takes two steps, because one column's notation may be settled by another's."""

    def __init__(self, name: Name) -> None:
        self.name = name
        self.is_revised = False  # what this pass has given so far no longer stands
        self.has_dates = False

    def takes_parsed(self, conventions: Conventions) -> bool:
        """Whether plain numbers in a text file will do without their text."""
        return False

    @abstractmethod
    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        """Take in a block. The fields of a file do so at the same time, on threads."""

    @abstractmethod
    def column(self, notation: str | None) -> Column | None:
        """The block last taken in, or None if the column is left out."""

    def conclude(self) -> list[str]:
        """End a pass: raise what it proved wrong, and return its notes."""
        return []


class LeftOut(Field):
    """A column that no model gets. One that is empty is not worth a note."""

    def __init__(self, name: Name, kind: Kind) -> None:
        super().__init__(name)
        self._kind, self._is_filled = kind, False

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        self._is_filled = self._is_filled or not is_blank(cells).all()

    def column(self, notation: str | None) -> None:
        return None

    def conclude(self) -> list[str]:
        return [left_out(self.name, self._kind, self._kind != Kind.TEXT)] if self._is_filled else []


class Numbers(Field):
    """A column that must hold numbers. Without `advice` on a stray word, words are gaps."""

    def __init__(self, name: Name, advice: str | None, wants_dates: bool = False) -> None:
        super().__init__(name)
        self.advice, self._wants_dates = advice, wants_dates
        self.readings = Readings(np.empty(0))
        self._skipped = 0

    def takes_parsed(self, conventions: Conventions) -> bool:
        return conventions.is_plain(self.name)

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        try:
            self.read(cells, block, conventions)
        except Unreadable as error:
            advice = self.advice or "Write them all the same way."
            raise ValueError(f"Column {self.name!r} must hold numbers, but {fault(error.cell)}. {advice}") from None
        if error_of_infinity := self.infinity(cells, block):
            raise error_of_infinity
        if self._wants_dates and not self.has_dates and not (gaps := np.isnan(self.column(None))).all():
            cell = block.cell(cells, int(gaps.argmin()))
            raise ValueError(
                f"Column {self.name!r} held dates when the model was fitted, but {cell}. "
                "Programs count days from different years, so export dates as dates, such as 2024-12-31."
            )

    def read(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        dtype = cells.dtype
        if dtype.is_numeric():
            numbers = cells.cast(pl.Float64).to_numpy()
            self.readings = conventions.take_plain(self.name, numbers) if block.text else Readings(numbers)
        elif dtype == pl.String:
            self.readings = conventions.read(self.name, block, cells, lenient=not self.advice)
            self._skipped += self.readings.skipped
        elif dtype.is_temporal():
            days = as_column(cells.to_physical() / 86400e9 if dtype == pl.Time else cells)
            self.readings = Readings(np.asarray(days, np.float64))
        else:
            self.readings = Readings(cells.cast(pl.Float64).to_numpy())
        self.has_dates = is_date(dtype) or conventions.possible.get(self.name, [None])[0] in DATE_ORDERS

    def infinity(self, cells: pl.Series, block: Block) -> ValueError | None:
        """The error for an infinite cell in the block last read."""
        infinite = np.isinf(self.column(None))
        if not np.count_nonzero(infinite):
            return None
        cell = block.cell(cells, int(infinite.argmax()))
        return ValueError(f"Column {self.name!r} holds infinity: {cell}. Write a number, or leave the cell empty.")

    def column(self, notation: str | None) -> Floats:
        return self.readings.under(notation)

    def conclude(self) -> list[str]:
        skipped, self._skipped = self._skipped, 0
        words = counted(skipped, "word")
        return [f"Column {self.name!r} has {words} among its numbers, read as missing."] if skipped else []


class Prose(Field):
    """Free text, as it was written."""

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        _refuse_long_cells(self.name, cells.cast(pl.String), block)
        self.take(cells)

    def take(self, cells: pl.Series) -> None:
        self._cells = cells

    def column(self, notation: str | None) -> Text:
        return Text(self._cells.cast(pl.String).replace("", None).alias(str(self.name)))


class Levels(Field):
    """A category to score, in which a value that the model does not know needs no one spelling."""

    def __init__(self, name: Name, levels: Sequence[Value] = ()) -> None:
        super().__init__(name)
        self.levels = levels

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        self.cells = Distinct.of(cells)
        if self.cells.is_text and max(map(len, filter(None, self.cells.texts)), default=0) > LONGEST_CELL:
            _refuse_long_cells(self.name, cells, block)

    def column(self, notation: str | None) -> Words:
        return Words(self.cells.codes, self.values(), declared=True)

    def values(self) -> list[Value | None]:
        return respelled(self.cells.listed, self.levels)


class Category(Levels):
    """A category to learn."""

    def __init__(self, name: Name, levels: Sequence[Value] = ()) -> None:
        super().__init__(name)
        self.vocabulary = Vocabulary(levels)

    def values(self) -> list[Value | None]:
        values = self.vocabulary.spell(self.cells)
        if len(self.vocabulary) > MOST_LEVELS:
            raise ValueError(
                f"Column {self.name!r} has more than {MOST_LEVELS:,} different values, the limit for a category. "
                f"Leave it out with {option('drop', self.name)}."
            )
        return values

    def conclude(self) -> list[str]:
        self.is_revised |= self.vocabulary.revise()
        return []


class Codes(Category):
    """Text that is all whole numbers, plainly written, loses nothing by becoming them."""

    def __init__(self, name: Name, levels: Sequence[Value] = ()) -> None:
        super().__init__(name, levels)
        self._are_whole, self._gave_whole = not any(isinstance(own, str) for own in levels), False

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        super().observe(cells, block, conventions)
        if self.cells.is_text:
            texts = [spelling(own) for own in self.cells.listed if own is not None]
            self._are_whole &= not block.origin.is_typed and all(map(WHOLE_NUMBER.fullmatch, texts))
            self.is_revised |= self._gave_whole and not self._are_whole
            self._gave_whole = self._are_whole and (self._gave_whole or bool(texts))

    def values(self) -> list[Value | None]:
        return [int(spelling(own)) if self._are_whole and isinstance(own, str) else own for own in super().values()]


class Labels(Codes):
    """The target."""

    def __init__(self, name: Name, is_declared: bool, classes: Sequence[Value]) -> None:
        super().__init__(name, classes)
        self._is_declared = is_declared
        self._fractions: set[str] = set()
        self._like_gaps: set[str] = set()

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        super().observe(cells, block, conventions)
        labels = [label for label in self.cells.listed if isinstance(label, str)]
        if not (self._is_declared or block.origin.is_typed):
            self._like_gaps.update(label for label in labels if label.casefold() in MISSING)
            self._fractions.update(filter(FRACTION.fullmatch, labels))
        if len(self._fractions) > MOST_FRACTIONS:
            raise ValueError(
                f"Column {self.name!r} has values such as {min(self._fractions)}, so this target is continuous: "
                f"a number to predict, not a class. If they do name classes, give {option('categorical', self.name)}."
            )

    def filled(self) -> pl.Series | None:
        """Which rows of the block have a label, or None for all."""
        is_label = np.array([own is not None for own in self.cells.listed], bool)
        return None if is_label.all() else pl.Series(is_label[self.cells.codes])

    def conclude(self) -> list[str]:
        return super().conclude() + [
            f"{label!r} in the target {self.name!r} is read as a class. For a row with no label, leave the cell empty."
            for label in sorted(self._like_gaps)
        ]


def left_out(name: Name, kind: Kind, may_be_numbers: bool) -> str:
    """The note on a column of a kind that no model gets."""
    keep = option("categorical", name) + (f" or {option('numeric', name)}" if may_be_numbers else "")
    return f"Left out column {name!r}: {kind.value}." + (f" To keep it, give {keep}." if kind != Kind.EMPTY else "")


def fault(cell: Cell) -> str:
    return f"{cell}, which is not written like the others" if notations_of(tidy(cell.text)) else str(cell)


def _refuse_long_cells(name: Name, cells: pl.Series, block: Block) -> None:
    too_long = cells.str.len_chars() > LONGEST_CELL
    if too_long.any():
        raise ValueError(
            f"Column {name!r} has a cell longer than the limit of {LONGEST_CELL:,} characters: "
            f"{block.first(cells, too_long)}. Is a quote left open?"
        )
