"""One row fewer in a bell curve or a kernel density."""

import math
from typing import cast

import numpy as np

from priorly.likelihoods.gaussian import Bells, Gaussian, spreads
from priorly.likelihoods.kernel import Kernel, KernelDensities
from priorly.likelihoods.left_out.removal import LEAST_LEFT, ClosedForm, as_fitted, by_class, less
from priorly.runtime.arrays import Flags, Floats, Ints, log, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.threads import spans
from priorly.summaries.grid import snapped
from priorly.summaries.moments import Moments
from priorly.summaries.tally import Tally
from priorly.summaries.values import ValueCounts
from priorly.tables.block import LabelledBlock
from priorly.tables.table import BLOCK_CELLS


@kernel()
def _change_own_bells(
    values: Floats, labels: Ints, removed: Floats, cells: Floats, added: float, scores: Floats, is_unsure: Flags
) -> None:
    """`cells` holds classes x columns of weight, mean, squares, divisor and precision: 0 for a column only to check."""
    for row in range(len(labels)):
        k, weight = np.uint64(labels[row]), removed[row]
        change, widening, is_sure = 0.0, 1.0, True
        for column in range(values.shape[1] if weight else 0):
            step = values[row, column] - cells[1, k, column]
            if step != step:
                continue
            growth = cells[0, k, column] / (cells[0, k, column] - weight)  # the mean moves away from the row
            squares = cells[2, k, column] - weight * growth * step * step
            is_sure &= (growth > 0) & (growth * LEAST_LEFT < 1) & (squares >= LEAST_LEFT * cells[2, k, column])
            divisor, precision = cells[3, k, column] - weight, cells[4, k, column]
            if precision:
                wider = (squares / divisor + added) * precision
                change += step * step * precision * (growth * growth / wider - 1)
                widening *= wider  # one logarithm serves many columns
                is_sure &= divisor > 0
                if not 1e-100 < widening < 1e100:
                    change, widening = change + np.log(widening), 1.0
        scores[row, k] -= 0.5 * (change + np.log(widening))
        is_unsure[row] = not is_sure


def bells(family: Gaussian, own: Bells, tally: Tally) -> ClosedForm:
    moments, sizes = cast(Moments, tally.summaries[family.name]), tally.sizes
    divisor = moments.count - sizes.unit[:, None] * family.unbiased
    # A class that borrows its spread changes with the rows of every class.
    has_none = (ratio(moments.squares, divisor) + own.added == 0) | (moments.count == 0)
    borrows = own.variance.any(axis=0) & has_none.any(axis=0)
    cells = np.array([moments.count, moments.mean, moments.squares, divisor, ratio(1, own.variance * ~borrows)])
    count, mean, squares = cells[:3, :, None][..., borrows]
    mean_before, variance_before = own.mean[:, None, borrows], own.variance[:, None, borrows]

    def borrowed_change(values: Floats, removed: Floats) -> Floats:
        """`spreads` again, with each cell of the block as a column of its own."""
        is_known = values == values
        step, weight = np.where(is_known, values - mean, 0.0), removed.T[:, :, None] * is_known
        move = ratio(weight, left := less(count, weight)) * step
        fewer = left, mean - move, np.maximum(squares - count * move * step, 0)
        after = spreads(Moments(*(part.reshape(len(mean), -1) for part in fewer)), sizes, family.unbiased, own.added)
        means, variances = (part.reshape(step.shape) for part in after[:2])
        change = (values - means) ** 2 / variances - (values - mean_before) ** 2 / variance_before
        return -0.5 * np.where(is_known, change + np.log(variances / variance_before), 0.0).sum(axis=2).T

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        values, scores, is_unsure = block.numbers(own.columns)[0], as_fitted(own, block), np.empty(block.size, bool)
        _change_own_bells(values, block.labels, block.weights, cells, float(own.added), scores, is_unsure)
        if count.size:
            removed = by_class(block)
            for rows in spans(block.size, BLOCK_CELLS // (8 * count.size)):
                scores[rows] += borrowed_change(values[rows][:, borrows], removed[rows])
        return scores, is_unsure

    return form


def kernel_densities(family: Kernel, own: KernelDensities, tally: Tally) -> ClosedForm:
    from scipy.special import logsumexp

    steps = cast(ValueCounts, tally.summaries[family.name]).steps

    def without(term: int, k: int, values: Floats, removed: Floats, before: Floats) -> Floats:
        centres, counts, bandwidth = own.values[term], own.counts[term][:, k], own.bandwidths[term, k]
        scale, total = math.log(bandwidth * math.sqrt(2 * math.pi)), counts.sum()
        places = np.minimum(np.searchsorted(centres, snapped(values, steps[term])), len(centres) - 1)
        sums = before + math.log(total)
        share = removed * np.exp(-0.5 * ((values - centres[places]) / bandwidth) ** 2 - scale - sums)
        sums += np.log1p(-np.minimum(share, 0.5))
        for row in np.flatnonzero(share > 0.5):  # few rows lie so far from all others, and their own kernel is most
            others = less(counts, removed[row] * (np.arange(len(counts)) == places[row]))
            sums[row] = logsumexp(log(others) - 0.5 * ((values[row] - centres) / bandwidth) ** 2) - scale
        return sums - log(less(total, removed))

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        values, scores = block.numbers(own.columns)[0], np.zeros((block.size, block.n_classes))
        removed = by_class(block)
        for (term, k), density in own.densities.items():
            logs, counts = density.log(values[:, term]), removed[:, k] if own.rows[term, k] else block.weights
            rows = np.flatnonzero((counts > 0) & ~np.isnan(values[:, term]))  # a class with no value has everyone's
            logs[rows] = without(term, k, values[rows, term], counts[rows], logs[rows])
            scores[:, k] += logs
        is_last = (less(own.rows.T[block.labels], block.weights[:, None]) == 0) & ~np.isnan(values)
        return scores, is_last.any(axis=1) & (block.weights > 0)

    return form
