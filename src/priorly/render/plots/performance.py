"""An evaluation's confusion matrix and curves."""

import numpy as np
from matplotlib.axes import Axes

from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.pictures.performance import classes_drawn, confusion
from priorly.render.plots.style import (
    AGAINST,
    COLOURS,
    FOR,
    GREY,
    as_percents,
    colour,
    dashes,
    finish,
    legend,
    make_room,
    marker,
    name_groups,
    short,
)
from priorly.results import figure

MOST_NUMBERED = 12  # classes in a matrix whose cells are large enough for their counts
MOST_TICKS = 25


def draw_confusion(ax: Axes, evaluation: Evaluation) -> Axes:
    matrix, names = confusion(evaluation), [short(label, 16) for label in evaluation.classes]
    make_room(ax, min(1.6 + 0.3 * len(names), 5))
    ax.imshow(matrix.shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    if len(names) <= MOST_NUMBERED:
        for (row, column), count in np.ndenumerate(matrix.counts):
            ink = "white" if matrix.shares[row, column] > 0.55 else "black" if count else GREY
            ax.text(column, row, figure(count), ha="center", va="center", color=ink, fontsize=11 - len(names) / 2.5)
    step = -(-len(names) // MOST_TICKS)
    name_groups(ax, [*names, "undecided"][: matrix.counts.shape[1]], step)
    ax.set_yticks(range(0, len(names), step), names[::step])
    return finish(ax, "Confusion matrix", "predicted (shade: share of the actual class)", "actual")


def _title(title: str, evaluation: Evaluation, label: object) -> str:
    is_cut = label is None and len(evaluation.classes) > len(COLOURS)
    return f"{title} ({len(COLOURS)} commonest)" if is_cut else title


def _diagonal(ax: Axes, top: float = 1.0) -> None:
    ax.plot([0, top], [0, top], color=GREY, linestyle=":", linewidth=1)
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    as_percents(ax.xaxis, ax.yaxis)


def draw_roc(ax: Axes, evaluation: Evaluation, label: object = None) -> Axes:
    lines, names = [], []
    for k, (name, own) in enumerate(classes_drawn(evaluation, label, len(COLOURS)).items()):
        if own.roc is not None:
            lines += ax.plot(own.roc.false_positive_rate, own.roc.true_positive_rate, color=colour(k), ls=dashes(k))
            names.append(f"{short(name, 16)} (AUC {own.auc:.3f})")
    _diagonal(ax)
    legend(ax, lines, names, loc="lower right")
    return finish(ax, _title("ROC curve", evaluation, label), "false positive rate", "true positive rate")


def draw_calibration(ax: Axes, evaluation: Evaluation, label: object = None) -> Axes:
    chosen, lines, top = classes_drawn(evaluation, label, len(COLOURS)), [], 0.0
    for k, own in enumerate(chosen.values()):
        predicted, observed = [at.predicted for at in own.deciles], [at.observed for at in own.deciles]
        lines += ax.plot(predicted, observed, color=colour(k), marker=marker(k), markersize=4, linestyle=dashes(k))
        top = max(top, *predicted, *observed)
    _diagonal(ax, min(1.1 * top, 1.0) or 1.0)
    legend(ax, lines, chosen, loc="upper left")
    return finish(
        ax, _title("Calibration", evaluation, label), "predicted probability, by tenths of the rows", "observed share"
    )


def draw_gains(ax: Axes, evaluation: Evaluation, label: object = None) -> Axes:
    chosen, lines = classes_drawn(evaluation, label, len(COLOURS)), []
    for k, own in enumerate(chosen.values()):
        gains = np.array([0, *(at.gain for at in own.deciles)], float)
        lines += ax.plot(np.linspace(0, 1, 11), gains, color=colour(k), marker=marker(k), markersize=4, ls=dashes(k))
    _diagonal(ax)
    legend(ax, lines, chosen, loc="lower right")
    return finish(
        ax, _title("Gains", evaluation, label), "share of the rows, likeliest first", "share of the class found"
    )


def draw_tradeoff(ax: Axes, evaluation: Evaluation, label: object = None) -> Axes:
    asked = next(iter(evaluation.threshold or ()), evaluation.positive) if label is None else label
    [(name, own)] = classes_drawn(evaluation, asked, 1).items()
    rows = [(at.cutoff, at.accepted, at.promised, at.delivered) for at in own.cutoffs if at.accepted]
    cutoffs, *curves = np.array(rows, float).reshape(-1, 4).T
    looks = (GREY, "-"), (FOR, "--"), (AGAINST, "-")
    lines = [ax.plot(cutoffs, curve, color=ink, ls=line)[0] for curve, (ink, line) in zip(curves, looks, strict=True)]
    if (given := (evaluation.threshold or {}).get(name)) is not None:
        ax.axvline(given, color="black", linestyle=":", linewidth=1)
    ax.set_ylim(-0.02, 1.02)
    as_percents(ax.yaxis)
    legend(ax, lines, ["rows accepted", "promised error", "delivered error"], loc="best")
    return finish(ax, "Threshold trade-off", f"least probability of {short(name, 20)} to accept a row", "share")
