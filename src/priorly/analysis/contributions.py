"""Each term's evidence for each class, for many rows at once."""

from typing import Any

import numpy as np

from priorly.models.model import Model
from priorly.runtime.arrays import Floats
from priorly.runtime.kernels import kernel
from priorly.tables.block import Block


@kernel()
def _centre(terms: Floats, base: Floats, out: Floats) -> None:
    """Over the classes that a term allows. A row that no class allows gets the prior, so its terms are 0."""
    n_classes = terms.shape[2]
    totals = np.empty(n_classes)
    for row in range(terms.shape[0]):
        for k in range(n_classes):
            totals[k] = base[k]
        for term in range(terms.shape[1]):
            best, behind, allowed = -np.inf, 0.0, 0
            for k in range(n_classes):
                best = terms[row, term, k] if terms[row, term, k] > best else best
            for k in range(n_classes):
                step = terms[row, term, k] - best  # from the best first, so that equal terms become exactly 0
                out[row, term, k] = step if step > -np.inf else -np.inf
                behind += step if step > -np.inf else 0.0
                allowed += step > -np.inf
            for k in range(n_classes):
                out[row, term, k] -= behind / max(allowed, 1)
                totals[k] += out[row, term, k]
        if not totals.max() > -np.inf:
            out[row] = 0.0


def fill_contributions(model: Model, block: Block, out: Floats) -> None:
    _centre(np.ascontiguousarray(model.split(block)), model.log_prior, out)


def contributions(model: Model, X: Any, n_jobs: int | None = None) -> Floats:
    """rows x terms x classes of log-likelihoods, centred over the classes."""
    shape = len(model.terms), len(model.labels)
    return model.by_rows(X, shape, lambda block, out: fill_contributions(model, block, out), n_jobs)
