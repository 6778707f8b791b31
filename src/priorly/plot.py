"""Pictures of a model, of its rows and of how well it does.

Each function draws on the Matplotlib `Axes` given as `ax`, or on a new pyplot figure, and returns that `Axes`.
`X` and `y` are whatever `fit` takes, files included. Of a large table, a fixed sample of each class is drawn.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from priorly.analysis import explanation
from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.importance import Importance
from priorly.analysis.pictures import fits, probes, waterfall
from priorly.analysis.pictures import nomogram as _nomogram
from priorly.analysis.pictures import regions as _regions
from priorly.analysis.pictures import runs as _runs
from priorly.analysis.pictures import scores as _scores
from priorly.models.model import Model
from priorly.render.plots import evidence, performance, rows, style
from priorly.tables.source import Labelled

if TYPE_CHECKING:
    from priorly.analysis.diagnosis import Diagnosis
    from priorly.estimators.base import Classifier

__all__ = [
    "calibration",
    "confusion",
    "gains",
    "importance",
    "likelihoods",
    "nomogram",
    "regions",
    "roc",
    "runs",
    "scores",
    "tradeoff",
    "why",
]


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return style.new_axes(pyplot.figure(figsize=style.SIZE, layout="constrained"))


def _fitted(model: "Classifier") -> Model:
    if not hasattr(type(model), "_model"):
        raise ValueError(f"This picture needs a fitted Priorly estimator, not {type(model).__name__}.")
    return model._model


def _evaluation(given: Evaluation) -> Evaluation:
    if not isinstance(given, Evaluation):
        raise ValueError(
            f"This picture needs what priorly.evaluate returns, or comparison[name], not {type(given).__name__}."
        )
    return given


def why(model: "Classifier", row: Any, label: Any = None, ax: Axes | None = None) -> Axes:
    """A waterfall from the prior, through each column's evidence, to the posterior.

    Args:
        model: A fitted estimator.
        row: As in `explain`.
        label: The class whose odds to follow, against the likeliest other. By default, the prediction.
        ax: Where to draw.
    """
    fall = waterfall.waterfall(explanation.explain(_fitted(model), row), label)
    return evidence.draw_waterfall(_axes(ax), fall)


def nomogram(model: "Classifier", X: Any = None, label: Any = None, ax: Axes | None = None) -> Axes:
    """The evidence that each value of each column carries, for the 15 columns that carry most.

    Where columns act together (automatic, quadratic, joint and radius models), it is a column's evidence when no other
    is known.

    Args:
        model: A fitted estimator.
        X: Rows whose values the scales span. By default, a bell curve's spans two deviations each way.
        label: The class that the evidence is for, against the rest. By default, the rarest.
        ax: Where to draw.
    """
    found = _nomogram.nomogram(_fitted(model), label, X)
    return evidence.draw_nomogram(_axes(ax), found)


def likelihoods(model: "Classifier", X: Any, y: Any, column: Any = None, ax: Axes | None = None) -> Axes:
    """Each class's fitted density or frequencies in one column, over those of the rows.

    Args:
        model: A fitted estimator.
        X: The table.
        y: Each row's class, or the name of the column that holds it.
        column: By default, a telling one.
        ax: Where to draw.
    """
    fitted = _fitted(model)
    columns = _regions.telling_columns(fitted, 1) if column is None else probes.find_drawable(fitted, [column])
    if not columns:
        raise ValueError("The model has only free text, which cannot be drawn this way. Use its tables().")
    [fit] = fits.fits(fitted, Labelled(X, y), columns)
    return rows.draw_fit(_axes(ax), fit)


def regions(
    model: "Classifier", X: Any, y: Any, columns: Sequence[Any] | None = None, query: Any = None, ax: Axes | None = None
) -> Axes:
    """What the model predicts over two columns when it knows no other, with the rows.

    Args:
        model: A fitted estimator.
        X: The table.
        y: Each row's class, or the name of the column that holds it.
        columns: Across and up. By default, two telling ones.
        query: A row to mark, as in `explain`. `RadiusBayes` also shows its circle, and the rows that it counts.
        ax: Where to draw.
    """
    found = _regions.regions(_fitted(model), Labelled(X, y), columns, query)
    return rows.draw_regions(_axes(ax), found)


def scores(model: "Classifier", X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """The rows and the class centroids along a linear discriminant's first two directions, or its only one."""
    found = _scores.scores(_fitted(model), Labelled(X, y))
    return rows.draw_scores(_axes(ax), found)


def runs(model: "Classifier", n: int = 20, random_state: int | None = 0, ax: Axes | None = None) -> Axes:
    """`n` made-up runs of each class of a count model, side by side, in the 12 columns that differ most."""
    found = _runs.runs(_fitted(model), n, random_state)
    return rows.draw_runs(_axes(ax), found)


def importance(diagnosis: "Diagnosis | Importance", ax: Axes | None = None) -> Axes:
    """The 15 columns that the model needs most, from what `priorly.diagnose` returns."""
    found = getattr(diagnosis, "importance", diagnosis)
    if not isinstance(found, Importance):
        raise ValueError(f"This picture needs what priorly.diagnose returns, not {type(diagnosis).__name__}.")
    return evidence.draw_importance(_axes(ax), found)


def confusion(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The confusion matrix of what `priorly.evaluate` returns."""
    checked = _evaluation(evaluation)
    return performance.draw_confusion(_axes(ax), checked)


def roc(evaluation: Evaluation, label: Any = None, ax: Axes | None = None) -> Axes:
    """The ROC curve of the class `label` against the rest. By default, of the positive one of two, or else of each."""
    checked = _evaluation(evaluation)
    return performance.draw_roc(_axes(ax), checked, label)


def calibration(evaluation: Evaluation, label: Any = None, ax: Axes | None = None) -> Axes:
    """Observed shares against predicted probabilities, by tenths of the rows. `label` is as in `roc`."""
    checked = _evaluation(evaluation)
    return performance.draw_calibration(_axes(ax), checked, label)


def gains(evaluation: Evaluation, label: Any = None, ax: Axes | None = None) -> Axes:
    """How much of a class is found in the likeliest rows. `label` is as in `roc`."""
    checked = _evaluation(evaluation)
    return performance.draw_gains(_axes(ax), checked, label)


def tradeoff(evaluation: Evaluation, label: Any = None, ax: Axes | None = None) -> Axes:
    """For each threshold of the class `label`: the rows accepted, and the error promised and delivered among them."""
    checked = _evaluation(evaluation)
    return performance.draw_tradeoff(_axes(ax), checked, label)
