"""Rows and class centres along a linear discriminant's first two directions."""

from dataclasses import dataclass, replace

from priorly.analysis.discriminant_scores import canonical, canonical_scores, normals_of
from priorly.analysis.pictures.drawn_rows import drawn_rows
from priorly.analysis.pictures.fits import MOST_ROWS as ROWS_FOR_A_HISTOGRAM
from priorly.analysis.pictures.fits import densities, edges_for
from priorly.analysis.pictures.regions import MOST_ROWS
from priorly.likelihoods.linear import SharedNormals
from priorly.models.model import Model
from priorly.runtime.arrays import Floats, Ints
from priorly.tables.source import Labelled
from priorly.tables.values import Value


@dataclass(frozen=True)
class Scores:
    classes: list[Value]
    shares: Floats  # of the separation, in each direction
    centroids: Floats  # classes x directions
    points: Floats
    labels: Ints
    histogram: tuple[Floats, Floats] | None  # edges and densities, where there is only one direction


def scores(model: Model, data: Labelled) -> Scores:
    if not isinstance(model.likelihoods[0], SharedNormals) or len(model.labels) == 1:
        raise ValueError("Discriminant scores need a LinearDiscriminantAnalysis of two classes or more.")
    found = canonical(model)
    centroids = (normals_of(model).all_means - found.centre) @ found.scalings[:, :2]
    is_flat, histogram = centroids.shape[1] == 1, None
    most = ROWS_FOR_A_HISTOGRAM if is_flat else MOST_ROWS
    rows = drawn_rows(model, data, most, lambda table: canonical_scores(model, table, 2))
    if is_flat:
        edges = edges_for(rows.values[:, 0])
        histogram = edges, densities(edges, replace(rows, values=rows.values[:, 0]), model)
    return Scores(model.labels, found.shares[:2], centroids, rows.values, rows.labels, histogram)
