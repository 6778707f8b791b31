"""A model beside rows: its likelihoods, its decision regions, its discriminant scores, and runs drawn from it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.lines import Line2D

from priorly.analysis.pictures.fits import LevelFit, NumberFit
from priorly.analysis.pictures.regions import Regions, Side
from priorly.analysis.pictures.runs import Runs
from priorly.analysis.pictures.scores import Scores
from priorly.render.plots.style import (
    as_dates,
    as_percents,
    colour,
    column_name,
    dashes,
    finish,
    legend,
    make_room,
    marker,
    name_groups,
    name_rows,
    short,
)
from priorly.results import figure
from priorly.runtime.arrays import Floats, Ints

MOST_FILLED = 4  # more histograms than this hide one another unless they are outlines
MOST_TICKS = 15


def draw_fit(ax: Axes, fit: LevelFit | NumberFit) -> Axes:
    return _draw_levels(ax, fit) if isinstance(fit, LevelFit) else _draw_numbers(ax, fit)


def _histograms(ax: Axes, edges: Floats, densities: Floats) -> None:
    is_filled = densities.shape[1] <= MOST_FILLED
    for k, own in enumerate(densities.T):
        ax.stairs(own, edges, fill=is_filled, color=colour(k), alpha=0.25 if is_filled else 0.4)
    ax.locator_params(nbins=5)


def _draw_numbers(ax: Axes, fit: NumberFit) -> Axes:
    _histograms(ax, fit.edges, fit.observed)
    lines = [ax.plot(fit.points, own, color=colour(k), linestyle=dashes(k))[0] for k, own in enumerate(fit.fitted.T)]
    if fit.is_date:
        as_dates(ax.xaxis)
    ax.set_ylim(0, min(ax.get_ylim()[1], 3 * fit.observed.max()) or None)
    legend(ax, lines, fit.classes, loc="best")
    up = f"density (bars: rows; lines: {'implied by ' * fit.is_implied}model)"
    return finish(ax, column_name(fit.name, 34), column_name(fit.name, 40), up.replace(" (", "\n("))


def _beside(n_classes: int) -> tuple[float, Floats]:
    """The width of each class's bar in a group, and where each stands."""
    return 0.8 / n_classes, 0.8 * ((np.arange(n_classes) + 0.5) / n_classes - 0.5)


def _draw_levels(ax: Axes, fit: LevelFit) -> Axes:
    (height, offsets), rows, bars = _beside(len(fit.classes)), np.arange(len(fit.levels)), []
    make_room(ax, max(min(0.08 * len(fit.classes) + 0.1, 1) * len(rows), 1.9))
    for k, offset in enumerate(offsets):
        bars.append(ax.barh(rows + offset, fit.observed[:, k], height, color=colour(k), alpha=0.45))
        ax.plot(fit.fitted[:, k], rows + offset, marker(k), color=colour(k), markersize=4.5)
    name_rows(ax, [short(level, 18) for level in fit.levels])
    as_percents(ax.xaxis)
    ax.locator_params(axis="x", nbins=4)
    legend(ax, _keys(len(bars)), fit.classes, loc="best")
    return finish(ax, column_name(fit.name, 30), "share of the class\n(bars: rows; marks: model)", "level")


def _keys(count: int) -> list[Line2D]:
    return [Line2D([], [], color=colour(k), marker=marker(k), linestyle="") for k in range(count)]


def _scatter(ax: Axes, points: Floats, labels: Ints) -> None:
    size = float(np.clip(9000 / len(points), 7, 26))
    for k in np.unique(labels).tolist():
        x, y = points[labels == k].T
        ax.scatter(x, y, s=size, color=colour(k), marker=marker(k), alpha=0.8, edgecolors="white", linewidths=0.3)


def draw_regions(ax: Axes, regions: Regions) -> Axes:
    count, circle = len(regions.classes), regions.circle
    tints = ListedColormap([0.8 + 0.2 * np.array(to_rgb(colour(k))) for k in range(count)])
    edges = regions.across.edges, regions.up.edges
    ax.pcolormesh(*edges, regions.predictions, cmap=tints, vmin=-0.5, vmax=count - 0.5, rasterized=True)
    _scatter(ax, regions.points, regions.labels)
    keys, names, title = _keys(count), [short(label, 20) for label in regions.classes], "Decision regions"
    if circle is not None:
        ax.plot(*circle.outline.T, color="black", linewidth=1.2)
        ax.scatter(
            circle.inside[:, 0], circle.inside[:, 1], s=55, facecolors="none", edgecolors="black", linewidths=0.6
        )
        names = [f"{name}: {figure(own)}" for name, own in zip(names, circle.counts, strict=True)]
        title = "Rows counted within the radius"
    if regions.query is not None:
        keys += ax.plot(*regions.query[:, None], "*", color="black", markersize=15, markeredgecolor="white")
        names.append("query")
    ax.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    _name_levels(ax.xaxis, regions.across, rotation=30, ha="right")
    _name_levels(ax.yaxis, regions.up)
    legend(ax, keys, names)
    return finish(ax, title, column_name(regions.across.name, 50), column_name(regions.up.name, 40))


def _name_levels(axis: Any, side: Side, **options: Any) -> None:
    if side.is_date:
        as_dates(axis)
    elif side.levels:
        shown = range(0, len(side.levels), -(-len(side.levels) // MOST_TICKS))
        axis.set_ticks([at + 1 for at in shown], [short(side.levels[at], 16) for at in shown], **options)


def draw_scores(ax: Axes, scores: Scores) -> Axes:
    names = [f"discriminant {at} ({share:.1%} of the separation)" for at, share in enumerate(scores.shares, 1)]
    if scores.histogram is not None:
        _histograms(ax, *scores.histogram)
        keys = [ax.axvline(own, color=colour(k), linestyle=dashes(k)) for k, own in enumerate(scores.centroids[:, 0])]
        legend(ax, keys, scores.classes, loc="best")
        return finish(ax, "Discriminant scores (lines: centroids)", names[0], "density")
    _scatter(ax, scores.points, scores.labels)
    for k, centroid in enumerate(scores.centroids):
        ax.plot(*centroid, marker(k), color=colour(k), markersize=12, markeredgecolor="black", markeredgewidth=1.5)
    legend(ax, _keys(len(scores.classes)), scores.classes)
    return finish(ax, "Discriminant scores (large marks: centroids)", *names)


def draw_runs(ax: Axes, runs: Runs) -> Axes:
    (width, offsets), faces = _beside(len(runs.classes)), np.arange(len(runs.faces))
    spread = np.linspace(-0.3, 0.3, runs.counts.shape[1])[:, None] * width
    for k, offset in enumerate(offsets):
        ax.bar(faces + offset, runs.means[k], width, color=colour(k), alpha=0.3)
        ax.scatter(faces + offset + spread, runs.counts[k], s=9, color=colour(k), marker=marker(k), linewidths=0)
    name_groups(ax, [short(face, 16) for face in runs.faces])
    legend(ax, _keys(len(runs.classes)), runs.classes)
    return finish(ax, f"{runs.counts.shape[1]:,} sampled runs of each class", "column", "count in a run (bars: mean)")
