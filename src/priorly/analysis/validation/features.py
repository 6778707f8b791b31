"""A table as the matrix that most classifiers need. All that is learned comes from the training rows."""

from operator import imul, isub
from typing import Any

import numpy as np
from scipy import sparse

from priorly.runtime.arrays import Floats, Ints, each_row, ratio
from priorly.runtime.memory import require_memory
from priorly.summaries.moments import Moments
from priorly.tables.block import Block
from priorly.tables.hashing import factorize
from priorly.tables.levels import find_levels
from priorly.tables.schema import NUMBER, Schema
from priorly.tables.table import Sparse, Table

MOST_DENSE_INDICATORS = 256


class Features:
    """Numbers standardised, with a gap at the mean and flagged; an indicator for each level; text as tf-idf."""

    def __init__(self, table: Table, kinds: Schema, takes_sparse: bool) -> None:
        self.takes_sparse, self.counts, self.indicators, self.texts = takes_sparse, [], [], []
        if isinstance(table, Sparse):
            self.numbers, self.counts = np.empty((table.n_rows, 0)), [sparse.csr_array(table.cells, dtype=float)]
            return
        schema = Schema(kinds.names, find_levels(table, kinds.categories, None, None), kinds.texts)
        block = Block.whole(table, schema)
        numbers = np.flatnonzero(schema.kinds == NUMBER)
        self.numbers = block.numbers(numbers)[0] if len(numbers) else np.empty((table.n_rows, 0))
        offsets = schema.offsets(schema.categories)
        slots = block.codes(schema.categories) + offsets[:-1]
        levels = _counted(slots.ravel(), np.arange(table.n_rows + 1) * slots.shape[1], offsets[-1])
        self.indicators = [levels, sparse.csr_array(np.isnan(self.numbers), dtype=float)]
        for tokens in map(block.tokens, schema.texts):
            codes, first = factorize(tokens.keys[:, None])
            self.texts.append(_counted(codes[:, 0], tokens.starts, len(first)))

    def of(self, train: Ints, weights: Floats | None, test: Ints) -> tuple[Any, Any]:
        """The matrices of the training rows and of the test rows."""
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.preprocessing import MaxAbsScaler

        weights = np.ones(len(train)) if weights is None else weights
        dense = [self.numbers.take(rows, axis=0) for rows in (train, test)]
        moments = Moments.of(dense[0], np.zeros(len(train), np.int32), weights, 1)
        scales = ratio(1, np.sqrt(ratio(moments.squares, moments.count)))[0]
        for own in dense:
            each_row(isub, own, moments.mean[0])
            each_row(imul, own, scales)
            own[np.isnan(own)] = 0.0
        others = []
        for matrices, scaler in (self.indicators, None), (self.counts, MaxAbsScaler), (self.texts, TfidfTransformer):
            for matrix in matrices:
                if matrix.nnz and len(seen := np.unique(matrix[train].indices)):
                    pair = [matrix[rows][:, seen] for rows in (train, test)]
                    others.append(pair if scaler is None else list(map(scaler().fit(pair[0]).transform, pair)))
        if not others:
            return dense[0], dense[1]
        width = sum(pair[0].shape[1] for pair in others)
        if self.takes_sparse and width > MOST_DENSE_INDICATORS:
            first, second = (sparse.csr_matrix(sparse.hstack(own)) for own in zip(dense, *others, strict=True))
            return first, second
        require_memory(16 * (len(train) + len(test)) * width, "A dense matrix of these columns", "Leave some out.")
        first, second = (np.hstack([dense[at], *(pair[at].toarray() for pair in others)]) for at in (0, 1))
        return first, second


def _counted(columns: Ints, starts: Ints, width: int) -> Any:
    matrix = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(starts) - 1, width), copy=True)
    matrix.sum_duplicates()
    return matrix
