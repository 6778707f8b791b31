"""A report as one HTML file that asks nothing of the network."""

import base64
import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from matplotlib import style as matplotlib_style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorly import __version__
from priorly.analysis.evaluation.result import rate
from priorly.analysis.report import Report
from priorly.analysis.report.slider import Slider, Stop, sliders
from priorly.render.cells import cell_text
from priorly.render.html import as_html
from priorly.render.plots import evidence, performance, rows
from priorly.render.plots.sheets import as_svg
from priorly.render.plots.style import new_axes
from priorly.results import Grid, figure
from priorly.runtime.atomic import replacing
from priorly.runtime.notes import counted, printable

PICTURE = 4.5, 3.3  # inches: half a page, or a whole phone


def write_report(report: Report, path: str | os.PathLike[str], title: str | None = None) -> None:
    page = as_page(report, title)
    with replacing(path) as stream:
        stream.write(page.encode())


def as_page(report: Report, title: str | None = None) -> str:
    evaluation, importance, script = report.evaluation, report.diagnosis.importance, _asset("slider.js")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.finalize = lambda value: value if isinstance(value, Markup) else printable(str(value))
    environment.filters |= {"table": _table, "counted": counted}
    with matplotlib_style.context("default"):
        pictures = {
            "tradeoff": _picture(performance.draw_tradeoff, evaluation, "tradeoff"),
            "roc": _picture(performance.draw_roc, evaluation, "roc"),
            "calibration": _picture(performance.draw_calibration, evaluation, "calibration"),
            "gains": _picture(performance.draw_gains, evaluation, "gains"),
            "importance": importance.columns and _picture(evidence.draw_importance, importance, "importance"),
        }
        fits = [(fit.name, _picture(rows.draw_fit, fit, f"fit{at}")) for at, fit in enumerate(report.fits)]
    ranking = report.comparison.ranking_grid()  # without its last column, the seconds, so that a report is repeatable
    return environment.from_string(_asset("page.html")).render(
        title=title or ("Predicting the class" if evaluation.target is None else f"Predicting {evaluation.target}"),
        report=report,
        ranking=replace(ranking, header=ranking.header[:-1], rows=[row[:-1] for row in ranking.rows]),
        pictures=pictures,
        fits=fits,
        sliders=[_slider(own) for own in sliders(evaluation)],
        style=Markup(_asset("style.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _table(grid: Grid) -> Markup:
    return Markup(as_html(grid))


def _picture(draw: Callable[[Axes, Any], Axes], shown: Any, salt: str) -> Markup:
    return Markup(as_svg(draw(new_axes(Figure(PICTURE, layout="constrained")), shown), salt))


def _slider(slider: Slider) -> dict[str, Any]:
    """Each name is that of the elements which show it, so the page's script only has to copy text."""
    label = printable(str(slider.label))
    other = f"not {label}" if slider.other is None else printable(str(slider.other))
    return {"names": {"label": label, "other": other}, "start": slider.start, "stops": list(map(_stop, slider.stops))}


def _stop(stop: Stop) -> dict[str, str]:
    own = stop.cutoff
    counts = dict(zip(("hits", "missed", "alarms", "passed"), map(figure, stop.matrix), strict=True))
    rates = {name: cell_text(rate(getattr(own, name))) for name in ("accepted", "promised", "delivered", "recall")}
    return {
        "cutoff": f"{own.cutoff:.10g}",
        **counts,
        **rates,
        **({} if own.cost is None else {"cost": figure(own.cost)}),
    }
