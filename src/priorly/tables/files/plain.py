"""The predictors that hold only plain numbers. They are checked as one matrix, since there may be thousands."""

import numpy as np
import polars as pl

from priorly.runtime.arrays import Array, Flags, Ints
from priorly.tables.columns import EXACT_INTEGERS
from priorly.tables.files.blocks import Block

PLAIN_TYPES = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt32, pl.UInt16, pl.UInt8}


class Plain:
    """A column that shows anything else leaves for good, and then needs a field of its own."""

    def __init__(self, members: Flags, are_levels: Flags, is_inferred: bool) -> None:
        self.members: Ints = np.flatnonzero(members)  # among the predictors
        self.are_levels = are_levels  # of each predictor
        self.may_be_codes = is_inferred or bool(are_levels[members].any())  # so leading zeros and last digits count
        self.rows = 0  # in this pass, before the block last observed
        self.matrix: Array = np.empty((0, 0))

    def start_pass(self) -> None:
        self.rows, self.matrix = 0, np.empty((0, 0))

    def observe(self, block: Block, places: Ints) -> list[int]:
        """Take in a block, given each predictor's place in it. Returns those that leave."""
        is_numeric = np.array([type(dtype) in PLAIN_TYPES for dtype in block.cells.dtypes])
        leaving = self.keep(is_numeric[places[self.members]], is_read=False)
        own = list(map(str, places[self.members].tolist()))
        self.matrix = block.cells[own].to_numpy() if own else np.empty((block.cells.height, 0))
        if block.labelled is not None:
            self.matrix = np.where(block.labelled.to_numpy(), self.matrix.T, np.nan).T
        return leaving + self.keep(self._are_ordinary(block)) if self.matrix.size else leaving

    def _are_ordinary(self, block: Block) -> Flags:
        """Infinity, codes too long for a float, and a column that starts empty all need a closer look."""
        cells, flags = self.matrix, np.ones(len(self.members), bool)
        is_whole, are_levels = cells.dtype.kind != "f", self.are_levels[self.members]
        if is_whole and not (self.may_be_codes and (block.text or are_levels.any())):
            return flags
        if not (cells.max() if is_whole else np.sqrt(np.einsum("ij,ij", cells, cells))) < float(EXACT_INTEGERS):
            largest = np.fmax(-np.fmin.reduce(cells).astype(float), np.fmax.reduce(cells))
            flags = (largest < EXACT_INTEGERS) | (np.isnan(largest) & (self.rows > 0))
        return flags

    def keep(self, stays: Flags, is_read: bool = True) -> list[int]:
        """Returns those that do not stay."""
        if stays.all():
            return []
        leaving, self.members = self.members[~stays].tolist(), self.members[stays]
        self.matrix = self.matrix.T[stays].T if is_read else self.matrix
        return leaving
