"""Summaries whose layout was chosen from a sample, before any row was counted."""

from typing import Self

import numpy as np

from priorly.runtime.arrays import Floats
from priorly.summaries.base import Alignment, Layout, Summary


class Chosen(Summary):
    """It has every class and level from the start, so there is nothing to realign."""

    def merge(self, other: Self) -> Self:
        return self

    def realign(self, alignment: Alignment) -> Self:
        return self

    def known(self, layout: Layout) -> Floats:
        return np.zeros(layout.n_numbers + layout.n_categories)

    def fits(self, layout: Layout) -> bool:
        return False  # only a whole model knows its layout
