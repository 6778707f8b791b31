"""scikit-learn's classifiers on Priorly's folds. scikit-learn is loaded only when one runs."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from priorly.analysis.evaluation.outcomes import Scored
from priorly.analysis.validation.features import Features
from priorly.analysis.validation.held_out import scored
from priorly.analysis.validation.rows import Survey
from priorly.analysis.validation.splits import Folds
from priorly.engines.folds import Split, column_kinds, threads_for
from priorly.runtime.arrays import Array, Floats, Ints, log, pick
from priorly.runtime.notes import note
from priorly.runtime.threads import in_order
from priorly.tables.columns import library_of
from priorly.tables.source import Kinds
from priorly.tables.table import ROWS_WORTH_THREADS, Matrix
from priorly.tables.values import positions

LOGISTIC, FOREST = "logistic", "forest"
NAMES = LOGISTIC, FOREST, "boosting"
Matrices = Callable[[Ints, Floats | None, Ints], tuple[Any, Any]]  # from training rows, their weights and test rows


@dataclass(frozen=True)
class Foreign:
    """It gets the table as the user gave it, unless it refuses that or `is_prepared`: then it gets `Features`."""

    title: str
    estimator: Any
    is_prepared: bool = False
    fold_threads: int | None = 1  # more, for one that is known to be safe on threads and to have none of its own

    def kinds(self) -> Kinds:
        return Kinds(takes_text=True)

    def held_out(self, folds: Folds) -> Iterator[Scored]:
        from sklearn.utils import _safe_indexing

        require_probabilities(self.estimator)
        if self.is_prepared or (raw := as_given(folds.survey)) is None:
            return iter(self._on_features(folds))
        try:
            return iter(
                self._run(folds, lambda train, _, test: (_safe_indexing(raw, train), _safe_indexing(raw, test)))
            )
        except (ValueError, TypeError):
            with suppress(ValueError, TypeError):
                return iter(self._on_features(folds))
            raise  # what it says of the user's own table is the more helpful

    def _on_features(self, folds: Folds) -> list[Scored]:
        from sklearn.utils import get_tags

        whole, takes_sparse = folds.survey.whole, get_tags(self.estimator).input_tags.sparse
        assert whole is not None
        parts = self._run(folds, Features(whole.table, column_kinds(whole, self.kinds(), None), takes_sparse).of)
        if not self.is_prepared:
            note(f"{self.title} was given the columns as numbers: scaled, one-hot encoded and with gaps filled.")
        return parts

    def _run(self, folds: Folds, matrices: Matrices) -> list[Scored]:
        from sklearn.base import clone

        whole, classes = folds.survey.whole, folds.survey.classes
        assert whole is not None
        labels, splits = whole.labels[:], [split for split in folds.splits or () if len(split.test)]

        def score(split: Split) -> Scored:
            rows, weights = split.training_rows(whole)
            counts = (labels[rows] >= 0) & (True if weights is None else weights > 0)
            rows, weights = rows[counts], None if weights is None else weights[counts]
            if len(seen := np.flatnonzero(np.bincount(labels[rows]))) == 1:
                logs = np.tile(np.where(np.arange(len(classes)) == seen[0], 0.0, -np.inf), (len(split.test), 1))
            else:
                train, test = matrices(rows, weights, split.test)
                fitted = clone(self.estimator).fit(train, classes[labels[rows]], **self._weighted(weights))
                logs = log_probabilities(fitted, test, classes)
            return scored(split.tested(whole), split.test, classes, logs)

        is_small, among = len(labels) < ROWS_WORTH_THREADS, threads_for(whole, len(splits), self.fold_threads)[0]
        with _as_notes(self.title), threadpool_limits(1) if is_small else nullcontext():
            return list(map(score, splits) if among == 1 else in_order(score, splits, among))

    def _weighted(self, weights: Floats | None) -> dict[str, Floats]:
        last_step = f"{self.estimator.steps[-1][0]}__" if hasattr(self.estimator, "steps") else ""
        return {} if weights is None else {f"{last_step}sample_weight": weights}


def require_probabilities(estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise ValueError(f"A model must be a classifier, such as priorly.NaiveBayes(). Got {estimator!r}.")
    if not hasattr(estimator, "predict_proba"):
        raise ValueError(f"{type(estimator).__name__} gives no probabilities. Wrap it in CalibratedClassifierCV.")


def log_probabilities(fitted: Any, X: Any, classes: Array) -> Floats:
    chances = np.asarray(fitted.predict_proba(X), float)
    if not ((chances >= 0) & (chances <= 1 + 1e-6)).all():
        raise ValueError(f"{type(fitted).__name__} gave probabilities that are not numbers from 0 to 1.")
    return log(pick(np.minimum(chances, 1), np.array(positions(classes.tolist(), list(fitted.classes_))), 1))


def as_given(survey: Survey) -> Any:
    """The user's own predictors, or None if they are not in a form that scikit-learn knows."""
    assert survey.whole is not None
    X, table = survey.data.X, survey.whole.table
    if library_of(X) in ("pandas", "polars") and hasattr(X, "shape"):
        if len(X.shape) == 1 or X.shape[1] == table.n_columns:
            return X
        return X[list(table.names or ())]
    if isinstance(table, Matrix):
        return table.cells
    return X if isinstance(X, np.ndarray | list) and np.shape(X) == (table.n_rows, table.n_columns) else None


@contextmanager
def _as_notes(title: str) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    for message in dict.fromkeys(str(own.message).strip().partition("\n")[0] for own in caught):
        note(f"{title}: {message}")


def by_name(name: str, seed: int | None, n_jobs: int | None) -> Foreign:
    """One of NAMES."""
    if name == LOGISTIC:
        from sklearn.linear_model import LogisticRegression

        estimator = LogisticRegression(max_iter=1000)
    else:
        from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

        forest = RandomForestClassifier(random_state=seed, n_jobs=n_jobs or -1)
        estimator = forest if name == FOREST else HistGradientBoostingClassifier(random_state=seed)
    return Foreign(type(estimator).__name__, estimator, True, n_jobs if name == LOGISTIC else 1)
