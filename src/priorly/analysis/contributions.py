"""Each term's evidence for each class, for many rows at once."""

from functools import partial
from typing import Any

import numpy as np

from priorly.models.model import Model
from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, bits_at_most, greater, if_known, lesser, load, spread, store
from priorly.runtime.tiles import from_tile, to_tile
from priorly.tables.block import Block

TILE = 64


@kernel(lambda terms, out: 4 * (terms.size + LANES * terms.shape[1]))
def _centre(terms: Floats, out: Floats) -> bool:
    """Over the classes that each term allows. Lanes are terms. Returns whether every class was allowed."""
    n_terms, n_classes = terms.shape
    tile, fewest = np.zeros((n_classes, TILE)), spread(np.inf)
    for start in range(0, n_terms, TILE):
        size = min(TILE, n_terms - start)
        to_tile(terms, start, size, tile)
        for row in range(0, size, LANES):
            best, behind, allowed = spread(-np.inf), spread(0.0), spread(0.0)
            for k in range(n_classes):
                best = greater(load(tile, (k, row)), best)
            for k in range(n_classes):
                step = load(tile, (k, row)) - best  # from the best first, so that equal terms become exactly 0
                behind, allowed = behind + if_known(step * 0.0, step), allowed + if_known(step * 0.0, spread(1.0))
            mean, fewest = behind / allowed, lesser(allowed, fewest)
            for k in range(n_classes):
                store(tile, (k, row), greater(load(tile, (k, row)) - best - mean, spread(-np.inf)))
        from_tile(tile, out, start, size)
    return not bits_at_most(fewest, n_classes - 1.0)


def _fill(model: Model, block: Block, out: Floats) -> None:
    """A row that no class allows gets the prior, so its terms are 0."""
    terms = np.ascontiguousarray(model.split(block))
    if not _centre(terms.reshape(-1, terms.shape[2]), out.reshape(-1, terms.shape[2])):
        out[(np.isinf(out).any(axis=1) | np.isinf(model.log_prior)).all(axis=1)] = 0.0


def contributions(model: Model, X: Any, n_jobs: int | None = None) -> Floats:
    """rows x terms x classes of log-likelihoods, centred over the classes."""
    shape = len(model.terms), len(model.labels)
    return model.by_rows(X, shape, partial(_fill, model), n_jobs)
