"""One row fewer in a bell curve or a kernel density."""

import math
from typing import cast

import numpy as np

from priorly.likelihoods.gaussian import Bells, Gaussian, spreads
from priorly.likelihoods.kernel import Kernel, KernelDensities
from priorly.likelihoods.left_out.removal import LEAST_LEFT, ClosedForm, by_class, less
from priorly.runtime.arrays import Flags, Floats, Ints, log, ratio
from priorly.runtime.kernels import kernel
from priorly.runtime.threads import spans
from priorly.summaries.grid import snapped
from priorly.summaries.moments import Moments
from priorly.summaries.tally import Tally
from priorly.summaries.values import ValueCounts
from priorly.tables.block import LabelledBlock
from priorly.tables.table import BLOCK_CELLS


@kernel(lambda values, *rest: values.size * rest[-2].shape[1])
def _add_bells(
    values: Floats, labels: Ints, removed: Floats, cells: Floats, added: float, out: Floats, is_unsure: Flags
) -> None:
    """`cells` is classes x columns of weight, mean, squares, divisor, precision and half the log-variance.

    A column of precision 0 is only checked.
    """
    for row in range(len(labels)):
        for k in range(out.shape[1]):
            total = 0.0
            for column in range(values.shape[1]):
                cell = cells[k, column]
                step = values[row, column] - cell[1]
                if step != step:
                    continue
                if k != labels[row]:
                    total -= 0.5 * step * step * cell[4] + cell[5]
                    continue
                growth = cell[0] / (cell[0] - removed[row])  # the mean moves away from the row
                squares = cell[2] - removed[row] * growth * step * step
                is_unsure[row] |= not (0 < growth * LEAST_LEFT < 1 and squares >= LEAST_LEFT * cell[2])
                if cell[4]:
                    variance = squares / (cell[3] - removed[row]) + added
                    is_unsure[row] |= not cell[3] > removed[row]
                    total -= 0.5 * ((step * growth) ** 2 / variance + np.log(variance))
            out[row, k] += total


def bells(family: Gaussian, own: Bells, tally: Tally) -> ClosedForm:
    moments, sizes = cast(Moments, tally.summaries[family.name]), tally.sizes
    divisor = moments.count - sizes.unit[:, None] * family.unbiased
    varies = own.variance.any(axis=0)
    # A class that borrows its spread changes with the rows of every class.
    borrows = varies & ((ratio(moments.squares, divisor) + own.added == 0) | (moments.count == 0)).any(axis=0)
    variance = own.variance * ~borrows
    parts = (
        moments.count,
        moments.mean,
        moments.squares,
        divisor,
        ratio(1, variance),
        log(variance + (variance == 0)) / 2,
    )
    cells, shared = np.stack(parts, axis=2), np.flatnonzero(borrows)
    count, mean, squares = (part[:, None, shared] for part in parts[:3])

    def borrowed(values: Floats, removed: Floats) -> Floats:
        """`spreads` again, with each cell of the block as a column of its own."""
        is_known = values == values
        step, weight = np.where(is_known, values - mean, 0.0), removed.T[:, :, None] * is_known
        move = ratio(weight, left := less(count, weight)) * step
        fewer = left, mean - move, np.maximum(squares - count * move * step, 0)
        means, variances, _ = spreads(
            Moments(*(part.reshape(len(mean), -1) for part in fewer)), sizes, family.unbiased, own.added
        )
        terms = ((values.ravel() - means) ** 2 / variances + np.log(variances)).reshape(step.shape)
        return -0.5 * np.where(is_known, terms, 0.0).sum(axis=2).T

    def form(block: LabelledBlock) -> tuple[Floats, Flags]:
        values = block.numbers(own.columns)[0]
        scores, is_unsure = np.zeros((block.size, block.n_classes)), np.zeros(block.size, bool)
        _add_bells(values, block.labels, block.weights, cells, float(own.added), scores, is_unsure)
        if len(shared):
            removed = by_class(block)
            for rows in spans(block.size, BLOCK_CELLS // (8 * count.size)):
                scores[rows] += borrowed(values[rows][:, shared], removed[rows])
        return scores, is_unsure & (block.weights > 0)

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
