"""One class against the rest: its rates, ROC curve, deciles and cut-offs, from its histogram."""

import math
from dataclasses import dataclass, field

import numpy as np

from priorly.analysis.evaluation.histogram import Histogram, Ladder
from priorly.analysis.evaluation.outcomes import EXTRA_COST, HITS, MISSES, PROMISED, Outcomes
from priorly.runtime.arrays import Flags, Floats, Ints

USUAL_CUTOFFS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99
TELLING_SHARES = 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.95  # of the rows, for a class that those do not suit
RARE = 0.1
FEWEST_CUTOFFS = 6
MOST_ROC_POINTS = 400
FEWEST_ROWS_SHOWN = 10


@dataclass(frozen=True)
class Cutoff:
    """What comes of predicting a class exactly when its probability is at least `cutoff`."""

    cutoff: float
    hits: float  # rows accepted that are of the class
    misses: float  # rows accepted that are not
    accepted: float  # their share of all rows
    promised: float | None  # the share of them that the model expects to be wrong; None if there are none
    delivered: float | None  # the share that is wrong
    recall: float | None
    cost: float | None  # for each row of the table, if costs were given


@dataclass(frozen=True)
class Decile:
    """A tenth of the rows, from the likeliest to be of the class. Rows that tie at an edge are shared out."""

    predicted: float  # their mean probability
    observed: float  # the share of them that is of the class
    gain: float | None  # the share of the class that is found in this tenth and those before it
    lift: float | None  # `observed`, over the class's share of all rows


@dataclass(frozen=True)
class Roc:
    false_positive_rate: Floats
    true_positive_rate: Floats


@dataclass(frozen=True)
class ClassFigures:
    """A figure that the rows leave undefined is None."""

    rows: float
    precision: float | None
    recall: float | None
    specificity: float | None
    auc: float | None
    auc_error: float | None
    calibration_error: float
    deciles: list[Decile]
    thresholds: list[Cutoff]  # the few worth printing
    cheapest: Cutoff | None
    roc: Roc | None
    cutoffs: list[Cutoff] = field(repr=False)  # those few, every 0.01, and about every 1% of the rows


def _share(part: float, whole: float) -> float | None:
    return min(max(float(part / whole), 0.0), 1.0) if whole > 0 else None


def class_figures(outcomes: Outcomes, k: int, ladder: Ladder, asked: float | None, unit: float) -> ClassFigures:
    """`asked` is the class's own threshold, and `unit` the weight that is worth one row."""
    histogram, confusion = outcomes.histograms[k], outcomes.confusion
    running = histogram.from_the_top()
    own, others = running[HITS, -1], running[MISSES, -1]
    right, predicted = confusion[k, k], confusion[:, k].sum()
    auc, error = _auc(histogram, unit) if own and others else (None, None)
    deciles = _deciles(running)

    reached = histogram.reaching(ladder.cutoff_heights)
    accepted = (reached[HITS] + reached[MISSES]) / (own + others)
    costs = (outcomes.refusal_costs[k] + reached[EXTRA_COST]) / (own + others) if len(reached) > EXTRA_COST else None

    def cutoff(at: int) -> Cutoff:
        hits, misses, promised = reached[:EXTRA_COST, at].tolist()
        wrong = _share(hits + misses - promised, hits + misses), _share(misses, hits + misses)
        cost = None if costs is None else float(costs[at])
        return Cutoff(float(ladder.cutoffs[at]), hits, misses, float(accepted[at]), *wrong, _share(hits, own), cost)

    cheapest = [] if costs is None else [_cheapest(costs, ladder)]
    marked = [*cheapest, *np.searchsorted(ladder.cutoffs, [] if asked is None else [asked]).tolist()]
    shown = sorted({*_worth_printing(accepted, ladder, own / (own + others)), *marked})
    percents = np.arange(1, 100) / 100
    fine = {*shown, *np.searchsorted(ladder.cutoffs, percents).tolist(), *_accepting(accepted, percents).tolist()}
    return ClassFigures(
        rows=float(own),
        precision=_share(right, predicted),
        recall=_share(right, own),
        specificity=_share(others - (predicted - right), others),
        auc=auc,
        auc_error=error,
        calibration_error=float(np.mean([abs(decile.predicted - decile.observed) for decile in deciles])),
        deciles=deciles,
        thresholds=[cutoff(at) for at in shown],
        cheapest=cutoff(cheapest[0]) if cheapest else None,
        roc=_roc(running) if own and others else None,
        cutoffs=[cutoff(at) for at in sorted(fine)],
    )


def _auc(histogram: Histogram, unit: float) -> tuple[float, float]:
    """With DeLong's standard error. Rows in one cell count as tied."""
    totals = histogram.sums[:PROMISED].sum(axis=1)
    hits, misses = histogram.sums[:PROMISED] / totals[:, None]
    misses_below, hits_above = misses.cumsum() - misses / 2, 1 - hits.cumsum() + hits / 2
    auc = min(float(hits @ misses_below), 1.0)
    spreads = np.array([hits @ (misses_below - auc) ** 2, misses @ (hits_above - auc) ** 2])
    return auc, math.sqrt((spreads / np.maximum(totals / unit - 1, 1)).sum())


def _roc(running: Floats) -> Roc:
    rates = running[:PROMISED] / running[:PROMISED, -1:]
    travelled = rates.sum(axis=0)
    after = np.searchsorted(travelled, np.linspace(0, 2, MOST_ROC_POINTS // 2))
    kept = np.arange(len(travelled)) if len(travelled) <= MOST_ROC_POINTS else np.union1d(after[1:] - 1, after)
    return Roc(rates[MISSES, kept], rates[HITS, kept])


def _deciles(running: Floats) -> list[Decile]:
    rows = running[HITS] + running[MISSES]
    found, promised = (np.interp(np.linspace(0, rows[-1], 11), rows, running[own]) for own in (HITS, PROMISED))
    predicted, observed = (np.clip(np.diff(sums) * 10 / rows[-1], 0, 1).tolist() for sums in (promised, found))
    share = float(found[-1] / rows[-1])
    return [
        Decile(predicted[at], observed[at], _share(found[at + 1], found[-1]), observed[at] / share if share else None)
        for at in range(10)
    ]


def _accepting(accepted: Floats, shares: Floats) -> Ints:
    """The highest cut-offs that accept at least these shares of the rows."""
    return np.maximum(np.searchsorted(-accepted, -shares, side="right") - 1, 0)


def _worth_printing(accepted: Floats, ladder: Ladder, share: float) -> list[int]:
    usual = np.searchsorted(ladder.cutoffs, USUAL_CUTOFFS)
    usual = usual[accepted[usual] > 0]
    telling = _accepting(accepted, np.array(TELLING_SHARES))
    if len(np.unique(accepted[usual])) < FEWEST_CUTOFFS:
        return [*usual[accepted[usual] < 1].tolist(), *telling.tolist()]
    return [*usual.tolist(), *(telling[ladder.cutoffs[telling] < RARE].tolist() if share < RARE else [])]


def _cheapest(costs: Floats, ladder: Ladder) -> int:
    """Of cut-offs that cost the same, the one nearest to even odds."""
    is_least = costs <= costs.min() + 1e-12 * np.abs(costs).max()
    return int(np.where(is_least, np.abs(ladder.cutoffs - 0.5), np.inf).argmin())


def worth_showing(sizes: Floats) -> Flags:
    """The classes from which to take a default. Among several, one with a handful of rows has no curves to speak of."""
    is_enough = sizes >= FEWEST_ROWS_SHOWN
    return is_enough if len(sizes) > 2 and is_enough.any() else sizes > 0
