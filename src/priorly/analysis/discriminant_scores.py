"""A linear discriminant's own views of a row: its decision function, and its canonical scores."""

from typing import Any

import numpy as np

from priorly.likelihoods.linear import Canonical, SharedNormals
from priorly.models.model import Model
from priorly.runtime.arrays import Floats
from priorly.tables.block import Block


def normals_of(model: Model) -> SharedNormals:
    [normals] = model.likelihoods
    assert isinstance(normals, SharedNormals)
    return normals


def against_first(scores: Floats) -> Floats:
    """For two classes, which are the last axis, the second's lead over the first."""
    return scores[..., 1] - scores[..., 0] if scores.shape[-1] == 2 else scores


def coefficients(model: Model) -> tuple[Floats, Floats]:
    """The slopes and intercepts of `decisions`."""
    slopes, intercepts = normals_of(model).coefficients(model.prior)
    return np.atleast_2d(against_first(slopes.T).T), np.atleast_1d(against_first(intercepts + model.log_prior))


def decisions(model: Model, X: Any, n_jobs: int | None) -> Floats:
    """log(prior x likelihood), less a part that all classes share. For two classes, the log-odds of the second."""
    if len(model.labels) == 2:
        return against_first(model.log_probabilities(X, None, n_jobs))
    shifted = None
    if isinstance(normals := model.likelihoods[0], SharedNormals):
        shifted = normals.centred_on(model.prior)

    def fill(block: Block, out: Floats) -> None:
        out[:] = model.log_prior
        (shifted or normals).score(block, out)
        np.fmax(out, -np.inf, out=out)

    return model.by_rows(X, model.prior.shape, fill, n_jobs)


def canonical(model: Model) -> Canonical:
    return normals_of(model).canonical(model.prior)


def canonical_scores(model: Model, X: Any, count: int | None = None, n_jobs: int | None = None) -> Floats:
    """rows x directions: where each row lies along the directions that separate the classes best."""
    normals, found = normals_of(model), canonical(model)
    axes = found.scalings[:, :count]

    def fill(block: Block, out: Floats) -> None:
        out[:] = normals.project(block, found.centre, axes)

    return model.by_rows(X, axes.shape[1:], fill, n_jobs)
