"""The share of rows that a model predicts rightly."""

from collections.abc import Iterator

import numpy as np

from priorly.models.decisions import Rule
from priorly.models.model import Model, no_rows
from priorly.tables.source import Examples, Labelled
from priorly.tables.values import positions


def accuracy(model: Model, data: Labelled, n_jobs: int | None = None) -> float:
    """Rows without a label do not count, and a class that the model never saw is always missed."""

    def share_right(batches: Iterator[Examples]) -> float:
        right = total = 0.0
        for examples in batches:
            if len(examples.labels.classes):
                own = examples.labels[:]
                truth = np.array(positions(examples.labels.classes.tolist(), model.labels))[own]
                weights = (own >= 0) * (1.0 if examples.weights is None else examples.weights)
                right += weights @ (model.decisions(examples.table, Rule(), None, n_jobs) == truth)
                total += weights.sum()
        if not total:
            raise no_rows()
        return float(right / total)

    return data.read(model.recipe.kinds(), model.schema, share_right)
