"""What a row holds in the columns behind a term: first as numbers, which kernels can move, and then as it is shown."""

from itertools import chain

import numpy as np
import polars as pl

from priorly.models.model import Model
from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.tables.block import Block
from priorly.tables.columns import as_text, as_words
from priorly.tables.dates import date_text
from priorly.tables.hashing import row_hashes
from priorly.tables.schema import CATEGORY, NUMBER, TEXT
from priorly.tables.table import Table
from priorly.tables.values import written

MOST_VALUES = 6  # a term about more columns than this has no value to show
NOTHING = TEXT + 1  # the kind of a part that has no column
FRACTION, SHORT_FRACTION, WHOLE, DATE, LISTED = FORMS = range(5)


@kernel(lambda terms, kinds, places, numbers, *_: len(terms) * len(numbers))
def _pick(terms: Ints, kinds: Ints, places: Ints, numbers: Floats, codes: Ints, first: int, cells: Floats) -> None:
    """A number is itself, a level its code, and a text the number of its row."""
    options = np.full(NOTHING + 1, np.nan)  # choosing among them takes no branch
    for part in range(kinds.shape[1]):
        for row in range(len(numbers)):
            options[TEXT], own = first + row, np.uint64(first + row)
            for slot in range(len(terms)):
                term = terms[slot, own]
                if numbers.shape[1]:
                    options[NUMBER] = numbers[row, places[term, part, NUMBER]]
                if codes.shape[1]:
                    options[CATEGORY] = codes[row, places[term, part, CATEGORY]] or np.nan
                cells[slot, own, part] = options[kinds[term, part]]


@kernel(lambda terms, *_: 2 * len(terms))
def _sort_by_form(terms: Ints, cells: Floats, forms: Ints, starts: Ints, piles: Floats, places: Ints) -> Ints:
    """Deal the cells onto a pile for each form, and note their places in the piles end to end. Returns their sizes."""
    sizes, dealt = np.zeros(len(piles), np.int64), np.empty(len(terms), np.uint8)
    for at in range(len(terms)):
        cell, form = cells[at] + starts[terms[at]], forms[terms[at]]
        is_whole = (form < WHOLE) & (cell == np.floor(cell)) & (abs(cell) < 1e16)
        pile = np.uint64(LISTED if cell != cell else WHOLE if is_whole else form)
        piles[pile, np.uint64(sizes[pile])] = cell if cell == cell else 0.0
        dealt[at], places[at] = pile, sizes[pile]
        sizes[pile] += 1
    firsts = np.cumsum(sizes) - sizes
    for at in range(len(terms)):
        places[at] += firsts[dealt[at]]
    return sizes


class TermValues:
    """Its tables are terms x parts, a part for each column of a group. The term after the last has no column."""

    def __init__(self, model: Model) -> None:
        self.schema = schema = model.schema
        shown = [own if len(own) <= MOST_VALUES else [] for own in model.term_columns] + [[]]
        self.sizes = np.fromiter(map(len, shown), int)
        self.columns = np.full((len(shown), max(self.sizes.max(), 1)), -1)
        self.columns[np.arange(self.columns.shape[1]) < self.sizes[:, None]] = list(chain(*shown))
        self.kinds, used = np.append(schema.kinds, NOTHING)[self.columns].astype(np.uint8), np.unique(self.columns)[1:]
        self.numbers, self.categories, self.texts = (used[schema.kinds[used] == own] for own in range(TEXT + 1))
        places = np.zeros((len(schema.names) + 1, 2), np.uint32)
        for kind, own in (NUMBER, self.numbers), (CATEGORY, self.categories):
            places[own, kind] = np.arange(len(own))
        self.places = places[self.columns]
        self.are_numbers = not (schema.kinds.any() or schema.habits.dates) and bool((self.sizes[:-1] == 1).all())
        self.shows_whole_rows = len(model.terms) == 1 < self.sizes[0]
        levels = [schema.levels[at] for at in self.categories.tolist()]
        self.levels = pl.Series([None, *(written(own).encode(errors="replace").decode() for own in chain(*levels))])
        self.starts = np.zeros(len(schema.names) + 1, np.int64)
        self.starts[self.categories] = np.cumsum([0, *map(len, levels)])[:-1]

    def pick(self, block: Block, terms: Ints, cells: Floats) -> None:
        """Fill in the block's rows of n x rows x parts."""
        numbers, codes = block.cells(self.numbers), block.codes(self.categories)
        _pick(terms, self.kinds, self.places, numbers, codes, block.rows.start, cells)

    def hashes(self, block: Block) -> Ints:
        """Equal for rows that have the same numbers and levels in the columns shown."""
        return row_hashes(block.cells(self.numbers).view(np.int64), row_hashes(block.codes(self.categories)))

    def shown(self, table: Table, terms: Ints, cells: Floats) -> pl.Series:
        """A value for each row: a number if the model has only those, or else text."""
        if self.are_numbers:
            return pl.Series(cells[:, 0], nan_to_null=True)
        if cells.shape[1] == 1 or not len(groups := np.flatnonzero(self.sizes.take(terms) > 1)):
            return self._written(table, terms, np.ascontiguousarray(cells[:, 0]), 0)
        firsts, places = cells[:, 0].copy(), np.arange(len(terms), dtype=np.uint32)
        firsts[groups], places[groups] = np.nan, len(terms) + np.arange(len(groups))
        texts = self._written(table, terms, firsts, 0), self._joined(table, terms[groups], cells[groups])
        return pl.concat(texts, rechunk=True)[places]

    def _joined(self, table: Table, terms: Ints, cells: Floats) -> pl.Series:
        parts = (
            pl.when(pl.Series(self.sizes[terms] > part)).then(
                self._written(table, terms, own, part).fill_null("unknown")
            )
            for part, own in enumerate(cells.T.copy())
        )
        return pl.select(pl.concat_str(parts, separator=", ", ignore_nulls=True)).to_series()

    def _written(self, table: Table, terms: Ints, cells: Floats, part: int) -> pl.Series:
        forms, starts = np.full(len(self.starts), LISTED), self.starts.copy()
        for at in self.numbers.tolist():
            is_short = table.key_type(at) == np.dtype(np.float32)
            forms[at] = DATE if self.schema.holds_dates(at) else SHORT_FRACTION if is_short else FRACTION
        starts[self.texts] = len(self.levels) + table.n_rows * np.arange(len(self.texts))
        listed = pl.concat([self.levels.cast(pl.String), *(as_text(table.column(at)).strings for at in self.texts)])
        piles, places, columns = (
            np.empty((len(FORMS), len(terms))),
            np.empty(len(terms), np.uint32),
            self.columns[:, part],
        )
        sizes = _sort_by_form(terms, cells, forms[columns], starts[columns], piles, places)
        texts = [
            _in_form(piles[form, :size], form, listed) for form, size in enumerate(sizes) if size or form == LISTED
        ]
        return pl.concat(texts, rechunk=True)[places] if len(texts) > 1 else texts[0]


def _in_form(cells: Floats, form: int, listed: pl.Series) -> pl.Series:
    if form == LISTED:
        return listed[cells.astype(np.uint32)]
    if form == DATE:
        days = as_words(cells)
        return pl.Series([date_text(float(own or 0)) for own in days.values])[days.codes]
    dtype = {FRACTION: np.float64, SHORT_FRACTION: np.float32, WHOLE: np.int64}[form]
    return pl.Series(cells.astype(dtype, copy=False)).cast(pl.String)
