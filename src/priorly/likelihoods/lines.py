"""How far one class leads another in terms that are linear in their columns."""

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel


@kernel()
def _subtract_lines(values: Floats, slopes: Floats, heights: Floats, own: Ints, rival: Ints, out: Floats) -> None:
    for row in range(values.shape[0]):
        a, b = np.uint64(own[row]), np.uint64(rival[row])
        for at in range(values.shape[1]):
            out[row, at] = (slopes[a, at] - slopes[b, at]) * values[row, at] + (heights[a, at] - heights[b, at])


def line_leads(values: Floats, slopes: Floats, heights: Floats, own: Ints, rival: Ints) -> Floats:
    """Slopes and heights are classes x columns."""
    out = np.empty(values.shape)
    _subtract_lines(values, slopes, heights, own, rival, out)
    return out
