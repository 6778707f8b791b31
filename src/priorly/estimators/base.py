"""The methods that every estimator has."""

import os
import warnings
from collections.abc import Sequence
from copy import copy, deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from priorly.analysis.accuracy import accuracy
from priorly.analysis.contributions import contributions
from priorly.analysis.explanation import Explanation, explain
from priorly.analysis.sampling import as_polars, sample
from priorly.analysis.tables import Tables, tables
from priorly.models import file, fitting
from priorly.models.decisions import Rule
from priorly.models.model import Model
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Array, Floats
from priorly.runtime.notes import note, unknown
from priorly.tables.columns import library_of
from priorly.tables.source import Labelled
from priorly.tables.values import Name

_BY_MODEL_NAME: dict[str, type["Classifier"]] = {}


class Classifier(ClassifierMixin, BaseEstimator):
    """A prior times likelihoods.

    `X` is a NumPy array, a SciPy sparse matrix, a pandas, Polars or Arrow table, or the path of one or more files.
    Columns are matched by name where both sides have names, and otherwise by position.
    """

    _recipe_type: ClassVar[type[Recipe]]
    _fitted: Model | None = None
    _is_from_pandas = False
    n_jobs: int | None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_recipe_type" in vars(cls):
            _BY_MODEL_NAME.setdefault(cls._recipe_type.name, cls)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    @property
    def _model(self) -> Model:
        if self._fitted is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    def _recipe(self) -> Recipe:
        return self._recipe_type.of({name: getattr(self, name) for name in self._recipe_type.parameter_names()})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table. If this fails, the estimator stays as it was.

        Args:
            X: The table, rows x columns.
            y: Each row's class, or the name of the column of `X` that holds it.
            sample_weight: How many rows each row stands for, or the name of the column that holds that.
        """
        return self._learn(None, X, y, None, sample_weight)

    def _learn(self, earlier: Model | None, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            message = "A column-vector y was passed when a 1d array was expected. Its one column is used."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        model = fitting.update(earlier, self._recipe(), labelled(X, y, sample_weight), classes, self.n_jobs)
        for message in model.notes:
            if not earlier or message not in earlier.notes:
                note(message)
        self._fitted, self._is_from_pandas = model, library_of(X) == "pandas"
        return self

    def predict_proba(self, X: Any, priors: Any = None) -> Floats:
        """Posterior probabilities, rows x classes, in the order of `classes_`.

        Args:
            X: The table.
            priors: Other priors than the model's, by class name or by position, for a population unlike the sample.
        """
        return self._model.probabilities(X, priors, self.n_jobs)

    def predict_log_proba(self, X: Any, priors: Any = None) -> Floats:
        """The logarithms of `predict_proba`, exact also where the probabilities underflow."""
        return self._model.log_probabilities(X, priors, self.n_jobs)

    def predict_joint_log_proba(self, X: Any, priors: Any = None) -> Floats:
        """log(prior x likelihood), rows x classes."""
        return self._model.joint_log_probabilities(X, priors, self.n_jobs)

    def predict(self, X: Any, threshold: Any = None, costs: Any = None, priors: Any = None) -> Array:
        """Each row's class: the likeliest, unless a threshold or costs say otherwise.

        Args:
            X: The table.
            threshold: `{"good": 0.8}` predicts `good` exactly when its posterior is at least 0.8, and otherwise the
                likeliest class that has no threshold. If every class has one and none is reached, the answer is None.
            costs: `costs[actual][predicted]`. The class of least expected cost is predicted. A pair that is left out
                costs 0 if it is right and 1 if it is wrong.
            priors: As in `predict_proba`.
        """
        return self._model.predictions(X, Rule.of(self._model.labels, threshold, costs), priors, self.n_jobs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted rightly. `y` and `sample_weight` are values or column names, as in `fit`."""
        return accuracy(self._model, Labelled(X, y, sample_weight), self.n_jobs)

    def explain(self, row: Any, priors: Any = None) -> Explanation:
        """Bayes' rule for one row, as a worked solution.

        Args:
            row: A mapping from column to value, in which columns left out are unknown; or one row of a table.
            priors: As in `predict_proba`.
        """
        return explain(self._model, row, priors)

    def contributions(self, X: Any) -> Floats:
        """Each term's log-likelihood, centred over the classes: rows x terms x classes, with terms as in `terms_`.

        `softmax(base_ + contributions.sum(axis=1))` is `predict_proba`.
        """
        return contributions(self._model, X, self.n_jobs)

    def reasons(self, X: Any, n: int = 3, against: Any = None, threshold: Any = None, priors: Any = None) -> Any:
        """Each row's strongest evidence for its prediction, as a data frame: pandas if `X` is, or else Polars.

        Its columns are `reason_1` (a column's name), `value_1`, `weight_1`, `reason_2` and so on. A weight is the
        natural logarithm of how many times likelier that value is in the predicted class than in the likeliest other.
        A row with fewer than `n` terms in its favour has gaps for the rest.

        Args:
            X: The table.
            n: The most reasons to give for a row.
            against: A class. The reasons are then those for the likeliest other class over it, whatever is predicted.
            threshold: As in `predict`.
            priors: As in `predict_proba`.
        """
        from priorly.analysis.reasons import Reasoning, as_pandas

        rule = Rule.of(self._model.labels, threshold)
        frame = Reasoning(self._model, n, against, self.n_jobs).frame(X, rule, priors)
        return as_pandas(frame, X.index) if library_of(X) == "pandas" else frame

    def to_sql(
        self,
        table: str,
        dialect: str = "duckdb",
        threshold: Any = None,
        keep: Sequence[str] = (),
        costs: Any = None,
        priors: Any = None,
    ) -> str:
        """One SELECT that scores a table inside a database, with the columns `prediction` and `p_<class>`.

        Args:
            table: The table's name, such as `loans` or `risk.loans`.
            dialect: Any of SQLGlot's. `duckdb`, `sqlite` and `postgres` are tested.
            threshold: As in `predict`.
            keep: Columns of the table to copy to the result.
            costs: As in `predict`.
            priors: As in `predict_proba`.
        """
        from priorly.render.sql import to_sql

        return to_sql(self._model, table, dialect, Rule.of(self._model.labels, threshold, costs), keep, priors)

    def tables(self) -> Tables:
        """What the model learned, as a textbook prints it. `tables()[name]` is one table."""
        return tables(self._model)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as plain data, which `priorly.load` and the command line read."""
        file.save(self._model, path)

    @property
    def classes_(self) -> Array:
        """The classes, sorted."""
        return self._model.classes

    @property
    def class_count_(self) -> Floats:
        """The weight of each class's rows."""
        return self._model.tally.sizes.weight.copy()

    @property
    def class_prior_(self) -> Floats:
        """The prior that the model uses."""
        return self._model.prior.copy()

    @property
    def base_(self) -> Floats:
        """Each class's score before any column is seen."""
        return self._model.log_prior.copy()

    @property
    def terms_(self) -> list[Name]:
        """What each term of `contributions` is about."""
        return list(self._model.terms)

    @property
    def n_features_in_(self) -> int:
        """The number of columns."""
        return len(self._model.schema.names)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns, if they are all strings."""
        if not all(isinstance(name, str) for name in self._model.schema.names):
            raise AttributeError("The table that this model was fitted on did not name its columns with strings.")
        return np.array(self._model.schema.names, object)

    @property
    def _likelihood(self) -> Any:
        return self._model.likelihoods[0]


class Updatable(Classifier):
    """A classifier whose summaries can take more rows."""

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. The result is that of one `fit` on all of them.

        Args:
            X: The table.
            y: As in `fit`.
            classes: Every class there will be; any other label is then an error. Without it, classes may come late.
            sample_weight: As in `fit`.
        """
        return self._learn(self._fitted, X, y, classes, sample_weight)

    def merge(self, other: "Updatable") -> Self:
        """A new estimator, as if fitted on the rows of both. The two must have the same parameters and columns."""
        if not isinstance(other, Classifier):
            raise ValueError(f"Only another Priorly estimator can be merged in, not {type(other).__name__}.")
        merged = copy(self)
        merged._fitted = fitting.merge(self._model, other._model, self.n_jobs)
        return merged


class Generative(Classifier):
    """A classifier that describes how rows arise."""

    def sample(self, n: int, random_state: Any = None) -> tuple[Any, Array]:
        """Draw `n` made-up rows and their classes.

        The rows are an array if the columns have no names. Otherwise they are a pandas frame if the model was fitted
        on one, or else a Polars frame.
        """
        columns, labels = sample(self._model, n, random_state)
        if not self._model.schema.is_named:
            return np.column_stack(list(columns.values())), labels
        if self._is_from_pandas:
            import pandas as pd

            return pd.DataFrame(columns), labels
        return as_polars(columns), labels


def labelled(X: Any, y: Any, sample_weight: Any) -> Labelled:
    """Rows to learn from. `fit(frame, frame["y"])` is an easy slip, and makes a model that only looks perfect."""
    name = getattr(y, "name", None)
    if isinstance(name, str) and type(X).__name__ == "DataFrame" and name in X.columns:
        note(
            f"y is named {name!r}, as is a column of X, so the model may be reading the answer. To leave that column "
            f"out, pass its name as y: (X, {name!r})."
        )
    return Labelled(X, y, sample_weight)


def by_name(model: Any) -> Any:
    """The estimator that a name such as "lda" stands for. Anything else is left as it is."""
    if not isinstance(model, str):
        return model
    if model.lower() not in _BY_MODEL_NAME:
        raise unknown("model", model, _BY_MODEL_NAME)
    return _BY_MODEL_NAME[model.lower()]()


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that `save` or `priorly fit` wrote. Opening a file runs no code from it."""
    model = file.load(path)
    estimator = _BY_MODEL_NAME[model.recipe.name](**deepcopy(model.recipe.parameters()))
    estimator._fitted = model
    return estimator
