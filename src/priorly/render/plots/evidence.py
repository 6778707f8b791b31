"""Why one row got its answer, and what each value of each column says."""

import math

import numpy as np
from matplotlib.axes import Axes

from priorly.analysis.importance import Importance
from priorly.analysis.pictures.nomogram import Nomogram, Scale
from priorly.analysis.pictures.waterfall import Waterfall
from priorly.render.plots.style import AGAINST, FAINT, FOR, GREY, column_name, finish, make_room, name_rows, short
from priorly.results import figure
from priorly.runtime.notes import counted
from priorly.tables.dates import date_text

PROBABILITIES = 0.5, 0.9, 0.1, 0.99, 0.01, 0.75, 0.25, 0.999, 0.001, 0.97, 0.03, 0.6, 0.4, 0.9999, 0.0001
LETTERS_ACROSS = 70  # about how many small letters fit the width of a picture
MOST_COLUMNS = 15


def chance(probability: float) -> str:
    return (
        "over 99.9%" if 0.999 < probability < 1 else "under 0.1%" if 0 < probability < 0.001 else f"{probability:.1%}"
    )


def _factor(step: float) -> str:
    """What a step does to the odds."""
    if math.isinf(step):
        return "decisive"
    size = f"e^{figure(abs(step), 3)}" if abs(step) > 13 else figure(math.exp(abs(step)), 3)
    return f"{'×' if step >= 0 else '÷'} {size}"


def draw_waterfall(ax: Axes, fall: Waterfall) -> Axes:
    levels, n, label, rival = fall.levels, len(fall.steps), short(fall.label, 20), short(fall.rival, 20)
    make_room(ax, 0.3 * (n + 2) + 0.3)
    colours = [FOR if step >= 0 else AGAINST for step in fall.steps]
    ax.barh(range(1, n + 1), np.diff(levels), 0.62, levels[:-1], color=colours)
    ax.vlines(levels, np.arange(n + 1), np.arange(n + 1) + 1, color=GREY, linewidth=0.8)
    ax.plot(levels[[0, -1]], [0, n + 1], "o", color="black")
    ends = [levels[0], *np.maximum(levels[1:], levels[:-1]), levels[-1]]
    texts = [chance(fall.prior), *map(_factor, fall.steps), chance(fall.posterior)]
    for row, (end, text) in enumerate(zip(ends, texts, strict=True)):
        weight = "bold" if row in (0, n + 1) else "normal"
        ax.annotate(text, (end, row), (7, 0), textcoords="offset points", va="center", fontsize=9, fontweight=weight)
    low, high = min(levels.min(), 0), max(levels.max(), 0)
    width = max(high - low, 1)
    ax.set_xlim(low - 0.08 * width, low + 1.28 * width)
    ax.axvline(0, color=FAINT, zorder=0)
    name_rows(ax, ["prior", *(short(name, 32) for name in fall.names), "posterior"])
    across = f"log-odds of {label} against {rival}"
    if fall.is_binary and width < 16:
        _mark_probabilities(ax)
        across = f"probability of {label} (log-odds scale)"
    return finish(ax, f"Why {label} is at {chance(fall.posterior)}", across, "evidence")


def _mark_probabilities(ax: Axes) -> None:
    (low, high), marks = ax.get_xlim(), dict[float, str]()
    for probability in PROBABILITIES:
        at = math.log(probability / (1 - probability))
        if low <= at <= high and all(abs(at - other) > (high - low) / 8 for other in marks):
            marks[at] = f"{100 * probability:.4g}%"
    ax.set_xticks(list(marks), list(marks.values()))


def draw_nomogram(ax: Axes, nomogram: Nomogram) -> Axes:
    scales = nomogram.scales
    make_room(ax, 0.56 * max(len(scales), 2))
    every = np.concatenate([[0], *(scale.evidence for scale in scales)])
    width = np.ptp(every) or 1.0
    ax.set_xlim(every.min() - 0.12 * width, every.max() + 0.12 * width)
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    for row, scale in enumerate(scales):
        ax.axhline(row + 0.5, color=FAINT, linewidth=0.6)
        (_draw_numbers if scale.is_number else _draw_levels)(ax, row, scale, 1.24 * width / LETTERS_ACROSS)
    name_rows(ax, [column_name(scale.name) for scale in scales])
    title = "What each value says" + ("" if nomogram.adds_up else " on its own")
    across = f"log-odds added for {short(nomogram.label, 20)}, against {short(nomogram.others, 20)}"
    return finish(ax, title, across, f"column ({nomogram.hidden:,} more not shown)" if nomogram.hidden else "column")


def _draw_levels(ax: Axes, row: int, scale: Scale, letter: float) -> None:
    ax.plot(np.sort(scale.evidence), np.full(len(scale.evidence), row), "o-", color=FOR, markersize=4, linewidth=1)
    order = np.argsort(-np.abs(scale.evidence))[:200]
    _label(ax, [(scale.evidence[at], row, short(scale.values[at], 16)) for at in order], letter, (-3, 3, -11, 11))


def _draw_numbers(ax: Axes, row: int, scale: Scale, letter: float) -> None:
    """The values rise through the row, so that a scale that doubles back does not hide itself."""
    last = len(scale.values) - 1
    heights = row + np.linspace(0.14, -0.14, last + 1)
    marked = scale.marks
    ax.plot(scale.evidence, heights, "o-", color=FOR, markersize=3, linewidth=1, markevery=marked)
    names = dict(zip(marked, _distinct([float(scale.values[at]) for at in marked], scale.is_date), strict=True))
    for side in 3, -3:
        own = [at for at in marked if (2 * at < last) == (side > 0)]
        texts = [(scale.evidence[at], heights[at], names[at]) for at in own]
        _label(ax, texts, letter, (side,))


def _distinct(values: list[float], are_dates: bool) -> list[str]:
    """The shortest texts that tell the values apart."""
    if are_dates:
        ways = [[date_text(value, with_time) for value in values] for with_time in (False, True)]
    else:
        ways = [[figure(value, digits) for value in values] for digits in range(3, 12)]
    return next((texts for texts in ways if len(set(texts)) == len(texts)), ways[0])


def _label(ax: Axes, texts: list[tuple[float, float, str]], letter: float, sides: tuple[int, ...]) -> None:
    """Each text goes on the first side where no earlier one is in the way. A side is so many points below."""
    taken: dict[int, list[tuple[float, float]]] = {side: [] for side in sides}
    for x, y, text in texts:
        half = letter * (len(text) + 1) / 2
        for side, others in taken.items():
            if all(abs(x - at) > half + reach for at, reach in others):
                others.append((x, half))
                edge = "top" if side > 0 else "bottom"
                ax.annotate(text, (x, y), (0, -side), textcoords="offset points", fontsize=7.5, ha="center", va=edge)
                break


def draw_importance(ax: Axes, importance: Importance) -> Axes:
    if not importance.columns:
        raise ValueError(f"Importance is undefined. {importance.reason}")
    shown, hidden = importance.columns[:MOST_COLUMNS], len(importance.columns[MOST_COLUMNS:])
    make_room(ax, 0.24 * max(len(shown), 4))
    errors = [own.error for own in shown]
    ax.barh(range(len(shown)), [own.rise for own in shown], 0.66, color=FOR, xerr=errors, error_kw={"elinewidth": 1})
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.locator_params(axis="x", nbins=4)
    name_rows(ax, [column_name(own.name, 22) for own in shown])
    up = f"column (and {counted(hidden, 'other')})" if hidden else "column"
    return finish(ax, "Importance", "rise in Brier score when shuffled\n(± one standard error)", up)
