"""A sample of a column's distinct values that is bounded in size and does not depend on the order of the rows."""

from collections import Counter

import numpy as np
import polars as pl

from priorly.tables.files.header import tidy
from priorly.tables.files.words import Distinct
from priorly.tables.values import spelling

SAMPLE_SIZE = 4096


class Census:
    """Keeps the values whose hash starts with enough zeros, each with its exact count (Gibbons's distinct sampling)."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, str | None]] = Counter()  # by hash and value
        self._zeros = 0
        self._filled = 0

    def add(self, cells: pl.Series, distinct: Distinct | None = None) -> None:
        """Count a block's cells. `distinct` saves finding their values again."""
        self._filled += int((cells != "").sum()) if cells.dtype == pl.String else cells.count()
        if distinct is None:
            distinct = Distinct.of(cells.filter(cells.hash().to_numpy() <= self._highest))
        hashes = distinct.values.hash().to_numpy()
        while np.count_nonzero(sampled := hashes <= self._highest) > SAMPLE_SIZE:
            self._thin()
        keys = zip(hashes[sampled].tolist(), distinct.values.filter(sampled).cast(pl.String).to_list(), strict=True)
        self._counts.update(dict(zip(keys, distinct.counts[sampled].tolist(), strict=True)))
        while len(self._counts) > SAMPLE_SIZE:
            self._thin()

    @property
    def _highest(self) -> int:
        return 2**64 - 1 >> self._zeros

    def _thin(self) -> None:
        self._zeros += 1
        self._counts = Counter({key: count for key, count in self._counts.items() if key[0] <= self._highest})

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
