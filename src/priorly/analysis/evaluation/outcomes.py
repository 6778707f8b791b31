"""All that an evaluation keeps of the rows: exact sums, and a histogram for each class."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from priorly.analysis.evaluation.histogram import Histogram, Ladder
from priorly.likelihoods.posterior import UNDERFLOW
from priorly.models.decisions import Rule
from priorly.runtime.arrays import Floats, Ints, Rows, log
from priorly.runtime.memory import require_memory
from priorly.runtime.threads import serial_blas, spans
from priorly.summaries.base import merge_all
from priorly.summaries.moments import Moments
from priorly.tables.table import BLOCK_CELLS

MOST_LOSS = float(-np.log(np.finfo(float).eps))  # as in scikit-learn, so that one row cannot make the mean infinite
MOST_CELLS, MOST_CELLS_IN_ALL, LEAST_CELLS = 1 << 15, 1 << 19, 1 << 12
HITS, MISSES, PROMISED, EXTRA_COST = range(4)  # the quantities of a histogram
LOSS, BRIER = range(2)  # the columns of `Outcomes.losses`


@dataclass(frozen=True)
class Scored:
    """Some rows with their log-probabilities. `rows` are their places in the table; no label is -1."""

    rows: Ints
    labels: Ints
    weights: Floats
    logs: Floats

    def take(self, rows: Rows) -> "Scored":
        return Scored(self.rows[rows], self.labels[rows], self.weights[rows], self.logs[rows])

    def counted(self) -> "Scored":
        """The rows with a label and some weight."""
        counts = (self.labels >= 0) & (self.weights > 0)
        return self if counts.all() else self.take(np.flatnonzero(counts))

    def losses(self) -> Floats:
        return np.minimum(-self.logs[np.arange(len(self.labels)), self.labels], MOST_LOSS)


@dataclass(frozen=True)
class Outcomes:
    confusion: Floats  # actual x predicted, and a last column for no decision
    losses: Moments
    weights: Floats  # the sum of their squares, how many are fractional, and the weight of the rows at MOST_LOSS
    refusal_costs: Floats  # for each class, the total cost of never predicting it
    histograms: list[Histogram]

    @classmethod
    def of(cls, scored: Scored, rule: Rule, ladder: Ladder) -> "Outcomes":
        labels, weights, logs = scored.labels, scored.weights, scored.logs
        n_classes, each = logs.shape[1], np.arange(len(labels))
        cells = labels.astype(np.int64) * (n_classes + 1) + rule.decide(logs) % (n_classes + 1)
        confusion = np.bincount(cells, weights, n_classes * (n_classes + 1)).reshape(n_classes, -1).astype(np.float64)

        chances, losses = np.exp(np.maximum(logs, UNDERFLOW)), scored.losses()
        errors = chances.copy()
        errors[each, labels] -= 1
        brier = np.einsum("ij,ij->i", errors, errors) / (2 if n_classes <= 2 else 1)
        moments = Moments.of(np.column_stack([losses, brier]), np.zeros(len(labels), np.int32), weights, 1)
        sums = np.array(
            [weights @ weights, np.count_nonzero(weights != np.floor(weights)), weights @ (losses >= MOST_LOSS)]
        )

        best, second, log_odds = _against_the_rest(logs, chances)
        most = int(np.clip(MOST_CELLS_IN_ALL // n_classes, LEAST_CELLS, MOST_CELLS))
        histograms, refusal_costs = [], np.zeros(n_classes)
        for k in range(n_classes):
            hits = weights * (labels == k)
            quantities = [hits, weights - hits, weights * chances[:, k]]
            if rule.costs is not None:
                if_refused = rule.costs[labels, np.where(best == k, second, best)]
                quantities.append(weights * (rule.costs[labels, k] - if_refused))
                refusal_costs[k] = weights @ if_refused
            histograms.append(Histogram.of(log_odds[:, k].copy(), quantities, ladder, most))
        return cls(confusion, moments, sums, refusal_costs, histograms)

    def merge(self, other: "Outcomes") -> "Outcomes":
        return Outcomes(
            self.confusion + other.confusion,
            self.losses.merge(other.losses),
            self.weights + other.weights,
            self.refusal_costs + other.refusal_costs,
            [own.merge(others) for own, others in zip(self.histograms, other.histograms, strict=True)],
        )

    @property
    def unit(self) -> float:
        """The weight that is worth one row: 1, or by Kish's rule if any weight is fractional."""
        return float(self.weights[0] / self.confusion.sum()) if self.weights[1] else 1.0


def _against_the_rest(logs: Floats, chances: Floats) -> tuple[Ints, Ints, Floats]:
    """Each row's two likeliest classes, and each class's log-odds, exact also where a probability rounds to 1."""
    each, ones, best = np.arange(len(logs)), np.ones(logs.shape[1]), logs.argmax(axis=1)
    rest = np.maximum(logs, -1e300)
    rest[each, best] = -np.inf
    second = rest.argmax(axis=1)
    runner_up = np.maximum(rest[each, second], -1e300)
    others = log(1 - np.minimum(chances, 1))
    others[each, best] = runner_up + np.log(np.exp(np.maximum(rest - runner_up[:, None], -100)) @ ones)
    return best, second, logs - others


def outcomes_of(parts: Iterable[Scored], rule: Rule, ladder: Ladder) -> Outcomes:
    """On this thread alone: each other one would keep the memory that it frees, which adds up over a long file."""

    def of_blocks() -> Iterator[Outcomes]:
        is_empty = True
        for scored in _in_long_runs(parts):
            n_rows, n_classes = scored.logs.shape
            size = max(BLOCK_CELLS // (2 * n_classes), LEAST_CELLS)
            needed = 8 * n_classes * (16 * min(size, n_rows) + 4 * n_classes)
            require_memory(needed, f"Evaluating {n_classes:,} classes", "Join some classes.")
            is_empty = False
            for rows in spans(n_rows, size):
                with serial_blas():
                    outcomes = Outcomes.of(scored.take(rows), rule, ladder)
                yield outcomes
        if is_empty:
            raise ValueError("No row has both a label and some weight, so there is nothing to evaluate.")

    return merge_all(of_blocks())


def _in_long_runs(parts: Iterable[Scored]) -> Iterator[Scored]:
    """The rows that count, with short parts joined: a histogram costs much the same however few its rows."""
    waiting: list[Scored] = []
    n_rows = 0
    for part in parts:
        waiting.append(part.counted())
        n_rows += len(waiting[-1].labels)
        if n_rows >= LEAST_CELLS and n_rows * part.logs.shape[1] >= BLOCK_CELLS // 2:
            yield _joined(waiting)
            waiting, n_rows = [], 0
    if n_rows:
        yield _joined(waiting)


def _joined(parts: list[Scored]) -> Scored:
    if len(parts) == 1:
        return parts[0]
    return Scored(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
