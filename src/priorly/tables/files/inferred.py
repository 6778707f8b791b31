"""The reader of a predictor whose kind the rows must show."""

import math
import re
from functools import cached_property

import numpy as np
import polars as pl

from priorly.runtime.arrays import Floats
from priorly.tables.columns import EXACT_INTEGERS, Column
from priorly.tables.files import DECIMAL_MARKS, Request
from priorly.tables.files.blocks import Block, Cell, stripped
from priorly.tables.files.census import Census
from priorly.tables.files.conventions import Conventions, Readings, Unreadable
from priorly.tables.files.fields import Category, Codes, Field, Numbers, Prose, fault, left_out, option
from priorly.tables.files.header import tidy
from priorly.tables.files.kinds import Kind, is_index, kind_of_words, may_be_index
from priorly.tables.files.notations import CODE, FLAG, is_word, notations_of


class Inferred(Field):
    """The column is taken for numbers until a cell says otherwise.

    Its kind is guessed from the first block, and judged from all of them at the end of each pass.
    """

    def __init__(self, name: str, is_first: bool, request: Request, plain_rows: int = 0) -> None:
        """`plain_rows` of this pass have already been given as plain numbers."""
        super().__init__(name)
        self._default_kind = request.default_kind
        self._takes_text = request.takes_text
        self._numbers = Numbers(name, "A word is a fault.")
        self._kind: Kind | None = None
        self._may_be_index = may_be_index(name, is_first)
        self._is_declared = request.default_kind == "category"
        self._holds_numbers = not self._is_declared
        self._word: Cell | None = None  # the cell that ruled numbers out
        self._takes_census = may_be_index(name, False)  # of whole numbers, which is slow
        self._start_pass()
        if plain_rows:
            self._rows, self._low, self._high, self._kind = plain_rows, 0.0, 0.0, Kind.NUMBER
            if self._is_declared:
                self._kind, self._is_whole_pass, self.is_revised = None, False, True

    @cached_property
    def _category(self) -> Category:
        return (Codes if self._default_kind == "category" else Category)(self.name)

    @cached_property
    def _prose(self) -> Prose:
        return Prose(self.name)

    def _giver(self, kind: Kind | None) -> Field | None:
        """The field that gives the cells of a column of this kind, unless it is left out."""
        if kind is Kind.NUMBER:
            return self._numbers
        if kind in (Kind.CATEGORY, Kind.MIXED):
            return self._category
        return self._prose if kind is Kind.TEXT and self._takes_text else None

    def _start_pass(self) -> None:
        self._census = Census()
        self._verdict: Kind | None = None  # on the rows so far, once that has been asked
        self._is_whole_pass = True  # the census has seen every block
        self._rows, self._filled, self._low, self._high = 0, 0, np.nan, np.nan
        self._infinity: ValueError | None = None  # raised only if no later word makes 'inf' a level

    def takes_parsed(self, conventions: Conventions) -> bool:
        return self._holds_numbers and conventions.is_plain(self.name)

    def observe(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        if self._holds_numbers:
            try:
                self._observe_numbers(cells, block, conventions)
            except Unreadable as error:
                self._holds_numbers, self._word, self._kind = False, error.cell, None
                self._census, self._is_whole_pass = Census(), not self._rows
                self.is_revised |= self._rows > 0
        if not self._holds_numbers:
            conventions.forget(self.name)
            self._is_declared |= block.origin.is_typed or cells.dtype == pl.Boolean
            self._observe_words(block.written(cells), block, conventions)
        self._rows += len(cells)
        self._verdict = None

    def _observe_words(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        if self._kind in (None, Kind.CATEGORY, Kind.MIXED):
            self._category.observe(cells, block, conventions)
            self._census.add(cells, self._category.cells)
        else:
            self._census.add(cells)
        if self._kind is None:
            self._prose.take(cells)  # the category has checked their length
        elif self._kind == Kind.TEXT:
            self._prose.observe(cells, block, conventions)

    def _observe_numbers(self, cells: pl.Series, block: Block, conventions: Conventions) -> None:
        if cells.null_count() == len(cells):
            self._numbers.readings = Readings(np.full(len(cells), np.nan))
            return
        dtype = cells.dtype
        is_text = isinstance(dtype, pl.String)
        if is_text and is_word(cells[0] or ""):  # most columns of words start with one
            raise Unreadable(block.cell(cells, 0))
        if is_text and block.origin.is_typed:
            raise Unreadable(block.first(cells, cells.is_not_null()))
        self._numbers.read(cells, block, conventions)
        numbers = self._numbers.column(None)
        notations = conventions.possible.get(self.name, DECIMAL_MARKS)
        if (notations == [FLAG] or isinstance(dtype, pl.Boolean)) and self._default_kind != "number":
            raise Unreadable(block.cell(cells, int(np.isnan(numbers).argmin())))
        self._low = float(np.fmin.reduce(numbers, initial=self._low))
        self._high = float(np.fmax.reduce(numbers, initial=self._high))
        if is_text:
            self._refuse_codes(cells, block)
        elif block.text and self._high >= EXACT_INTEGERS:  # no cell with a leading zero is parsed
            self._refuse_codes(block.written(cells), block)
        if math.isinf(self._low) or math.isinf(self._high):
            self._infinity = self._infinity or self._numbers.infinity(cells, block)
        self._may_be_index = self._may_be_index and notations[0] in DECIMAL_MARKS and not dtype.is_temporal()
        if self._may_be_index:
            self._count_whole(numbers)

    def _refuse_codes(self, cells: pl.Series, block: Block) -> None:
        # The pattern is slow, so it waits for a sign: a leading zero, a very large number, or padding.
        is_plain = self._high < EXACT_INTEGERS and self._numbers.readings.numbers is None
        if not is_plain or ((cells >= "00") & (cells < "0:")).any():
            is_code = stripped(cells).str.contains(CODE)
            if is_code.any():
                raise Unreadable(block.first(cells, is_code))

    def _count_whole(self, numbers: Floats) -> None:
        self._may_be_index = not (numbers > np.floor(numbers)).any()
        self._filled += len(numbers) - int(np.count_nonzero(np.isnan(numbers)))
        self._takes_census |= not self._rows and 2 * self._span >= self._filled
        if self._may_be_index and self._takes_census:
            self._census.add(pl.Series(numbers, nan_to_null=True))

    @property
    def _span(self) -> float:
        return self._high - self._low + 1

    def _judge(self) -> Kind:
        self._verdict = self._verdict or self._kind_of_rows()
        return self._verdict

    def _kind_of_rows(self) -> Kind:
        name = str(self.name)
        if not self._holds_numbers:
            has_codes = bool(self._word and re.match(CODE, tidy(self._word.text)))
            return kind_of_words(name, self._census, has_codes, not self._is_declared, self._default_kind == "category")
        if math.isnan(self._low):
            return Kind.EMPTY
        is_id = self._may_be_index and self._takes_census and is_index(name, self._census, self._span, self._rows)
        return Kind.ID if is_id else Kind.NUMBER

    def column(self, notation: str | None) -> Column | None:
        self._kind = self._kind or self._judge()
        # No model is worth fitting until such a column is judged.
        self.is_revised |= self._kind == Kind.FAULTY or (self._holds_numbers and self._infinity is not None)
        giver = self._giver(self._kind)
        self.has_dates = bool(giver and giver.has_dates)
        return giver.column(notation) if giver else None

    def conclude(self) -> list[str]:
        if self._holds_numbers and self._may_be_index and not self._takes_census and self._filled <= self._span:
            self._takes_census, self._is_whole_pass = True, self._span > self._rows
        guess, self._kind = self._kind, self._judge() if self._is_whole_pass else None
        if self._kind == Kind.FAULTY and self._word:
            raise self._stray(self._word)
        if self._holds_numbers and self._infinity:
            raise self._infinity
        self.is_revised |= self._giver(guess) != self._giver(self._kind)
        if not self._holds_numbers:
            self._category.conclude()
            self.is_revised, self._category.is_revised = self.is_revised or self._category.is_revised, False
        self._start_pass()
        return self._notes()

    def _notes(self) -> list[str]:
        if self._kind == Kind.MIXED:
            return [
                f"Column {self.name!r} is read as a category, since not every cell is a plain number: {self._word}. "
                f"To read it as numbers, give {option('numeric', self.name)}."
            ]
        if self._kind is None or self._giver(self._kind):
            return []
        return [left_out(self.name, self._kind, self._holds_numbers)]

    def _stray(self, cell: Cell) -> ValueError:
        gaps = "" if notations_of(tidy(cell.text)) else f"{option('numeric', self.name)} to read words as missing, "
        return ValueError(
            f"Column {self.name!r} holds numbers or dates, but {fault(cell)}. Correct it, or give {gaps}"
            f"{option('categorical', self.name)} to read every value as a category, or {option('drop', self.name)}."
        )
