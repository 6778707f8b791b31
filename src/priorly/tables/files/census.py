"""A sample of a column's distinct values that is bounded in size and does not depend on the order of the rows."""

from collections import Counter
from itertools import compress

import numpy as np
import polars as pl

from priorly.tables.files.header import tidy
from priorly.tables.files.words import Distinct
from priorly.tables.values import spelling

SAMPLE_SIZE = 4096


class Census:
    """Keeps the values whose hash starts with enough zeros, each with its exact count (Gibbons's distinct sampling)."""

    def __init__(self) -> None:
        self._counts: dict[tuple[int, str | None], int] = {}  # by hash and value
        self._zeros = 0
        self._filled = 0

    def add(self, cells: pl.Series, distinct: Distinct | None = None) -> None:
        """Count a block's cells. `distinct` saves finding their values again."""
        if distinct is None or len(distinct.counts) > SAMPLE_SIZE:
            self._filled += int((cells != "").sum()) if cells.dtype == pl.String else cells.count()
            distinct = Distinct.of(self._sampled(cells))
        else:
            self._filled += sum(compress(distinct.counts.tolist(), distinct.texts))
        for key, text, count in zip(distinct.hashes.tolist(), distinct.texts, distinct.counts.tolist(), strict=True):
            if key <= self._highest:
                self._counts[key, text] = self._counts.get((key, text), 0) + count
        while len(self._counts) > SAMPLE_SIZE:
            self._thin()

    def _sampled(self, cells: pl.Series) -> pl.Series:
        """The cells of the values that belong in the sample, which is first thinned if they alone would overfill it."""
        hashes = cells.hash()
        lowest = hashes.filter(hashes.to_numpy() <= self._highest).unique().to_numpy()
        while np.count_nonzero(lowest <= self._highest) > SAMPLE_SIZE:
            self._thin()
        return cells.filter(hashes.to_numpy() <= self._highest)

    @property
    def _highest(self) -> int:
        return 2**64 - 1 >> self._zeros

    def _thin(self) -> None:
        self._zeros += 1
        self._counts = {key: count for key, count in self._counts.items() if key[0] <= self._highest}

    def sample(self) -> Counter[str]:
        """The sampled values that are not blank, with their spellings merged."""
        merged: Counter[str] = Counter()
        for (_, value), count in self._counts.items():
            if text := tidy(value or ""):
                merged[text if any(map(str.isdigit, text)) else spelling(text)] += count
        return merged

    def sizes(self, sample: Counter[str]) -> tuple[int, int]:
        """How many cells are filled, and with how many values. Exact for a small vocabulary, or else within 5%."""
        return (self._filled if self._zeros else sample.total()), len(sample) << self._zeros
