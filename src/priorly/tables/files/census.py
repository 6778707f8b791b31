"""A sample of a column's distinct values that is bounded in size and does not depend on the order of the rows."""

from collections import Counter

import numpy as np
import polars as pl

from priorly.runtime.arrays import Flags
from priorly.tables.files.header import tidy
from priorly.tables.files.words import Distinct
from priorly.tables.values import spelling

SAMPLE_SIZE = 4096


class Census:
    """Keeps the values whose hash starts with enough zeros, each with its exact count (Gibbons's distinct sampling)."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._zeros = 0
        self._cells = 0

    def add(self, cells: Distinct) -> None:
        texts = cells.values.cast(pl.String)
        filled = texts.is_not_null() & (texts != "")
        values, counts = texts.filter(filled), cells.counts[filled.to_numpy()]
        self._cells += int(counts.sum())
        while self._zeros or len(values) > SAMPLE_SIZE:
            sampled = self._is_sampled(values)
            values, counts = values.filter(sampled), counts[sampled]
            if len(values) <= SAMPLE_SIZE:
                break
            self._thin()
        self._counts.update(dict(zip(values.to_list(), counts.tolist(), strict=True)))
        while len(self._counts) > SAMPLE_SIZE:
            self._thin()

    def _is_sampled(self, values: pl.Series) -> Flags:
        return values.hash().to_numpy() <= np.uint64(2**64 - 1 >> self._zeros)

    def _thin(self) -> None:
        self._zeros += 1
        values = pl.Series(list(self._counts), dtype=pl.String)
        self._counts = Counter({value: self._counts[value] for value in values.filter(self._is_sampled(values))})

    def sample(self) -> Counter[str]:
        """The sampled values that are not blank, with their spellings merged."""
        merged: Counter[str] = Counter()
        for value, count in self._counts.items():
            if text := tidy(value):
                merged[text if any(map(str.isdigit, text)) else spelling(text)] += count
        return merged

    def sizes(self, sample: Counter[str]) -> tuple[int, int]:
        """How many cells are filled, and with how many values. Exact for a small vocabulary, or else within 5%."""
        return (self._cells if self._zeros else sample.total()), len(sample) << self._zeros
