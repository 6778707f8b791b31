"""Readers of single columns, each of which lasts through all the blocks of all the passes."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import polars as pl

from priorly.runtime.arrays import Floats
from priorly.runtime.notes import counted
from priorly.tables.columns import EXACT_INTEGERS, Column, Words, as_column
from priorly.tables.files import DECIMAL_MARKS
from priorly.tables.files.blocks import LONGEST_CELL, MOST_LEVELS, PADDING, Block, Cell
from priorly.tables.files.census import Census
from priorly.tables.files.conventions import Conventions, Readings, Unreadable
from priorly.tables.files.header import tidy
from priorly.tables.files.kinds import Kind, is_index, kind_of_words, may_be_index
from priorly.tables.files.notations import CODE, FLAG, MISSING, notations_of
from priorly.tables.files.words import WHOLE_NUMBER, Distinct, Vocabulary, coded, distinct, respelled
from priorly.tables.values import Name, Value

Cast = dict[str, pl.Series]  # the results of a field's `casts`, under the same keys


def option(flag: str, name: Name) -> str:
    return f"--{flag} {shlex.quote(str(name))}"


class Field(ABC):
    """Reading a block takes two steps, because one column's notation may be settled by another's."""

    def __init__(self, name: Name) -> None:
        self.name = name
        self.is_revised = False  # what this pass has given so far no longer stands

    @abstractmethod
    def casts(self, cells: pl.Series, block: Block) -> dict[str, pl.Expr]:
        """The heavy work on a column of text, which Polars does for all columns at once."""

    @abstractmethod
    def observe(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        """Take in a block."""

    @abstractmethod
    def column(self, notation: str | None) -> Column | None:
        """The block last taken in, or None if the column is left out."""

    def conclude(self) -> list[str]:
        """End a pass: raise what it proved wrong, and return its notes."""
        return []


class Numbers(Field):
    """A column that must hold numbers. Without `advice` on a stray word, words are gaps."""

    def __init__(self, name: Name, advice: str | None) -> None:
        super().__init__(name)
        self.advice = advice
        self.readings = Readings(np.empty(0))
        self._skipped = 0

    def casts(self, cells: pl.Series, block: Block) -> dict[str, pl.Expr]:
        return {"plain": pl.col(cells.name).cast(pl.Float64, strict=False)}

    def observe(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        try:
            self.read(cells, cast, block, conventions)
        except Unreadable as error:
            advice = self.advice or "Write them all the same way."
            raise ValueError(f"Column {self.name!r} must hold numbers, but {_fault(error.cell)}. {advice}") from None
        if cell := self.infinity(cells, block):
            raise _infinite(self.name, cell)

    def read(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        if cells.dtype == pl.String:
            self.readings = conventions.read(self.name, block, cells, cast["plain"], lenient=not self.advice)
            self._skipped += self.readings.skipped
        elif cells.dtype.is_temporal():
            numbers = cells.to_physical() / 86400e9 if cells.dtype == pl.Time else cells
            self.readings = Readings(np.asarray(as_column(numbers), np.float64))
        else:
            self.readings = Readings(cells.cast(pl.Float64).to_numpy())

    def infinity(self, cells: pl.Series, block: Block) -> Cell | None:
        infinite = np.isinf(self.readings.under(None))
        return block.cell(cells, int(infinite.argmax())) if infinite.any() else None

    def column(self, notation: str | None) -> Floats:
        return self.readings.under(notation)

    def conclude(self) -> list[str]:
        skipped, self._skipped = self._skipped, 0
        return [f"Column {self.name!r} has {counted(skipped, 'word')} among its numbers, read as missing."] * (
            skipped > 0
        )


class Levels(Field):
    """A category to score, in which a value that the model does not know needs no one spelling."""

    def __init__(self, name: Name, levels: Sequence[Value] = ()) -> None:
        super().__init__(name)
        self.levels = levels
        self.cells: Distinct

    def casts(self, cells: pl.Series, block: Block) -> dict[str, pl.Expr]:
        return {"coded": coded(pl.col(cells.name))}

    def observe(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        self.cells = distinct(cells, cast.get("coded"))
        values = self.cells.values
        if values.dtype == pl.String and values.estimated_size() > LONGEST_CELL:
            too_long = cells.str.len_chars() > LONGEST_CELL
            if too_long.any():
                raise ValueError(
                    f"Column {self.name!r} has a cell longer than the limit of {LONGEST_CELL:,} characters: "
                    f"{block.cell(cells, too_long.arg_true()[0])}. Is a quote left open?"
                )

    def column(self, notation: str | None) -> Words:
        return Words(self.cells.codes, [*self.values(), None], declared=True)

    def values(self) -> list[Value | None]:
        return respelled(self.cells.listed(), self.levels)


class Category(Levels):
    """A category to learn."""

    def __init__(self, name: Name, levels: Sequence[Value] = ()) -> None:
        super().__init__(name)
        self.vocabulary = Vocabulary(levels)

    def values(self) -> list[Value | None]:
        values = self.vocabulary.spell(self.cells)
        if len(self.vocabulary) > MOST_LEVELS:
            raise self.too_many()
        return values

    def too_many(self) -> ValueError:
        return ValueError(
            f"Column {self.name!r} has more than {MOST_LEVELS:,} different values, the limit for a category. "
            f"Leave it out with {option('drop', self.name)}."
        )

    def conclude(self) -> list[str]:
        self.is_revised |= self.vocabulary.revise()
        return []


class Labels(Category):
    """The target. Text that is all whole numbers, plainly written, loses nothing by becoming them."""

    def __init__(self, name: Name) -> None:
        super().__init__(name)
        self._are_whole, self._gave_whole = True, False

    def observe(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        super().observe(cells, cast, block, conventions)
        if self._are_whole and cells.dtype == pl.String:
            labels = [str(label) for label in self.cells.listed() if label is not None]
            self._are_whole = not block.origin.is_typed and all(map(WHOLE_NUMBER.fullmatch, labels))
            self.is_revised |= self._gave_whole and not self._are_whole
            self._gave_whole |= bool(labels)

    def values(self) -> list[Value | None]:
        return [int(label) if self._are_whole and isinstance(label, str) else label for label in super().values()]

    def too_many(self) -> ValueError:
        return ValueError(
            f"The target {self.name!r} has more than {MOST_LEVELS:,} different values, so it is continuous or an "
            "identifier, not a class. Choose another --target."
        )


class Inferred(Field):
    """A predictor whose kind the rows must show. It is taken for numbers until a cell says otherwise.

    Its kind is guessed from the first block, and judged from all of them at the end of each pass.
    """

    def __init__(self, name: str, is_first: bool, default_kind: str | None) -> None:
        super().__init__(name)
        self.default_kind = default_kind
        self.kind: Kind | None = None
        self._numbers, self._category = Numbers(name, "a word is an error"), Category(name)
        self._may_be_index = may_be_index(name, is_first)
        self._holds_numbers = default_kind != "category"
        self._is_declared = default_kind == "category"
        self._word: Cell | None = None  # the cell that ruled numbers out
        self._start_pass()

    def _start_pass(self) -> None:
        self._census = Census()
        self._is_whole_pass = True  # the census has seen every block
        self._rows, self._low, self._high = 0, np.inf, -np.inf
        self._has_numbers = False
        self._infinity: Cell | None = None

    def casts(self, cells: pl.Series, block: Block) -> dict[str, pl.Expr]:
        if self._holds_numbers and not self._has_numbers:
            self._glance(cells, block)
        if not self._holds_numbers or block.origin.is_typed:
            return self._category.casts(cells, block)
        text = pl.col(cells.name)
        return {**self._numbers.casts(cells, block), "padded": text.is_between(pl.lit("00"), pl.lit("0:")).any()}

    def _glance(self, cells: pl.Series, block: Block) -> None:
        """Most columns of words give themselves away in their first cell."""
        text = tidy(cells[0] or "") if len(cells) else ""
        if text.casefold() not in (*MISSING, "inf", "-inf") and not notations_of(text):
            self._rule_out_numbers(block.cell(cells, 0))

    def observe(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        if self._holds_numbers:
            try:
                self._observe_numbers(cells, cast, block, conventions)
            except Unreadable as error:
                self._rule_out_numbers(error.cell)
        if not self._holds_numbers:
            conventions.forget(self.name)
            self._is_declared |= block.origin.is_typed or cells.dtype == pl.Boolean
            self._category.observe(cells, cast, block, conventions)
            self._census.add(self._category.cells)
        self._rows += len(cells)

    def _rule_out_numbers(self, cell: Cell) -> None:
        self._holds_numbers, self._word, self.kind = False, cell, None
        self._census, self._is_whole_pass = Census(), not self._rows
        self.is_revised |= self._rows > 0

    def _observe_numbers(self, cells: pl.Series, cast: Cast, block: Block, conventions: Conventions) -> None:
        takes_flags, is_text = self.default_kind == "number", cells.dtype == pl.String
        if cells.null_count() == len(cells):
            self._numbers.readings = Readings(np.full(len(cells), np.nan))
            return
        if (is_text and block.origin.is_typed) or (cells.dtype == pl.Boolean and not takes_flags):
            raise Unreadable(block.cell(cells, cells.is_not_null().arg_true()[0]))
        self._numbers.read(cells, cast, block, conventions)
        numbers = self._numbers.column(None)
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        notations = conventions.possible.get(self.name, DECIMAL_MARKS)
        if notations == [FLAG] and not takes_flags:
            raise Unreadable(block.cell(cells, int(np.isnan(numbers).argmin())))
        if is_text and (cast["padded"][0] or high >= EXACT_INTEGERS or self._numbers.readings.numbers is not None):
            is_code = cells.str.strip_chars(PADDING).str.contains(CODE)
            if is_code.any():
                raise Unreadable(block.cell(cells, is_code.arg_true()[0]))
        if np.isinf(low) or np.isinf(high):  # an error only if no later word makes 'inf' a level
            self._infinity = self._infinity or self._numbers.infinity(cells, block)
        self._has_numbers |= not np.isnan(low)
        self._low, self._high = np.fmin(self._low, low), np.fmax(self._high, high)
        if self._may_be_index:
            is_count = notations[0] in DECIMAL_MARKS and not cells.dtype.is_temporal()
            self._may_be_index = is_count and np.array_equal(numbers, np.floor(numbers), equal_nan=True)
        if self._may_be_index:
            self._census.add(distinct(pl.Series(numbers)))

    def _judge(self) -> Kind:
        name = str(self.name)
        if not self._holds_numbers:
            has_codes = bool(self._word and re.match(CODE, tidy(self._word.text)))
            return kind_of_words(name, self._census, has_codes, not self._is_declared, self.default_kind == "category")
        if not self._has_numbers:
            return Kind.EMPTY
        span = self._high - self._low + 1
        return Kind.ID if self._may_be_index and is_index(name, self._census, span, self._rows) else Kind.NUMBER

    def column(self, notation: str | None) -> Column | None:
        self.kind = self.kind or self._judge()
        if self.kind == Kind.NUMBER and not self._infinity:
            return self._numbers.column(notation)
        if self.kind in (Kind.CATEGORY, Kind.MIXED):
            return self._category.column(notation)
        self.is_revised |= self.kind in (Kind.FAULTY, Kind.NUMBER)  # no model is worth fitting until this is judged
        return None

    def conclude(self) -> list[str]:
        guess, self.kind = self.kind, self._judge() if self._is_whole_pass else None
        if self.kind == Kind.FAULTY and self._word:
            raise ValueError(self._stray(self._word))
        if self._holds_numbers and self._infinity:
            raise _infinite(self.name, self._infinity)
        self._category.conclude()
        self.is_revised |= self._category.is_revised or _given_as(guess) != _given_as(self.kind)
        self._category.is_revised = False
        self._start_pass()
        return self._notes()

    def _notes(self) -> list[str]:
        if self.kind == Kind.MIXED:
            return [
                f"Column {self.name!r} is read as a category, since not every cell is a plain number: {self._word}. "
                f"To read it as numbers, give {option('numeric', self.name)}."
            ]
        if self.kind in (Kind.ID, Kind.TEXT):
            keep = option("numeric" if self._holds_numbers else "categorical", self.name)
            return [f"Left out column {self.name!r}: {self.kind.value}. To keep it, give {keep}."]
        return [f"Left out column {self.name!r}: {Kind.EMPTY.value}."] if self.kind == Kind.EMPTY else []

    def _stray(self, cell: Cell) -> str:
        gaps = "" if notations_of(tidy(cell.text)) else f"{option('numeric', self.name)} to read words as missing, "
        return (
            f"Column {self.name!r} holds numbers or dates, but {_fault(cell)}. Correct it, or give {gaps}"
            f"{option('categorical', self.name)} to read every value as a category, or {option('drop', self.name)}."
        )


def _given_as(kind: Kind | None) -> Kind | None:
    """Kinds that give a model the same column."""
    return Kind.CATEGORY if kind == Kind.MIXED else Kind.EMPTY if kind in (Kind.ID, Kind.TEXT) else kind


def _fault(cell: Cell) -> str:
    return f"{cell}, which is not written like the others" if notations_of(tidy(cell.text)) else str(cell)


def _infinite(name: Name, cell: Cell) -> ValueError:
    return ValueError(f"Column {name!r} holds infinity: {cell}. Replace it with a number, or leave the cell empty.")
