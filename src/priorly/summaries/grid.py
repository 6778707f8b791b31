"""Coarsening numbers onto a power-of-two grid. Such grids nest, so summaries on them merge in any order."""

from bisect import bisect_left

import numpy as np

from priorly.runtime.arrays import Floats

EXACT = 0.0
STEPS = 2.0 ** np.arange(-500, 501)


def snapped(values: Floats, step: float) -> Floats:
    """The lower edge of each value's cell."""
    return values if step == EXACT else np.floor(values / step) * step + 0.0


def finest_step(values: Floats, at_least: float, most_cells: int) -> float:
    """The finest step at which the known values occupy no more than `most_cells`."""
    distinct = np.unique(values[~np.isnan(values)])

    def is_coarse_enough(step: float) -> bool:
        return step >= at_least and int(np.count_nonzero(np.diff(snapped(distinct, step)))) < most_cells

    return at_least if is_coarse_enough(at_least) else float(STEPS[bisect_left(STEPS, True, key=is_coarse_enough)])
