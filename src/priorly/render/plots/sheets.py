"""Pictures as files."""

import io
import re
import warnings
from pathlib import Path
from typing import IO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorly.analysis.evaluation.result import Evaluation
from priorly.render.plots import performance
from priorly.render.plots.style import MOST_KEYS_INSIDE
from priorly.runtime.atomic import replacing
from priorly.runtime.notes import note

WITHOUT_DATES = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "pdf": {"CreationDate": None}}


def _write(figure: Figure, stream: IO[bytes], kind: str, salt: str = "priorly") -> None:
    """An SVG keeps its text as text, so that the reader's own fonts show any script."""
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": salt}),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        figure.savefig(stream, format=kind, dpi=150, metadata=WITHOUT_DATES.get(kind))
    for warning in caught:
        if "missing from" not in str(warning.message):
            warnings.warn(warning.message, stacklevel=2)
    if kind != "svg" and any("missing from" in str(warning.message) for warning in caught):
        note("The picture's font lacks some of the letters in it. An .svg file would show them.")


def _figure_of(ax: Axes) -> Figure:
    figure = ax.figure.figure  # past a subfigure
    assert isinstance(figure, Figure)
    return figure


def save(ax: Axes, path: str) -> None:
    """Write the whole figure, in the format that the extension names."""
    with replacing(path) as stream:
        _write(_figure_of(ax), stream, Path(path).suffix.lower()[1:])


def as_svg(ax: Axes, salt: str) -> str:
    """An element for a page. `salt` keeps the ids that it refers to apart from those of other pictures."""
    _write(_figure_of(ax), stream := io.BytesIO(), "svg", salt)
    text = stream.getvalue().decode()
    return re.sub('<g id="[^"]*"', "<g", text[text.index("<svg") :])


def save_evaluation(evaluation: Evaluation, path: str) -> None:
    """The confusion matrix and every curve, on one sheet."""
    is_crowded = len(evaluation.classes) > MOST_KEYS_INSIDE
    figure = Figure((15, 11 if is_crowded else 8.5), layout="constrained")
    halves = figure.add_gridspec(2, height_ratios=(1.3 if is_crowded else 1, 1))
    top, bottom = (figure.add_subfigure(halves[at]) for at in (0, 1))  # each with margins of its own
    axes = top.subplot_mosaic("AB") | bottom.subplot_mosaic("CDE")
    performance.draw_confusion(axes["A"], evaluation)
    performance.draw_tradeoff(axes["B"], evaluation)
    performance.draw_roc(axes["C"], evaluation)
    performance.draw_calibration(axes["D"], evaluation)
    performance.draw_gains(axes["E"], evaluation)
    if is_crowded:  # the curves share their colours, so one key serves
        for name in "DE":
            axes[name].legend([], []).remove()
    save(axes["A"], path)
