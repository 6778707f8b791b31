"""How far one class leads another in terms that are linear in their columns."""

import numpy as np

from priorly.runtime.arrays import Floats, Ints
from priorly.runtime.kernels import kernel
from priorly.runtime.lanes import LANES, load, store


@kernel()
def _subtract_lines(values: Floats, slopes: Floats, heights: Floats, own: Ints, rival: Ints, out: Floats) -> None:
    for row in range(values.shape[0]):
        a, b = own[row], rival[row]
        for at in range(0, values.shape[1], LANES):
            left = values.shape[1] - at
            slope = load(slopes, (a, at), left) - load(slopes, (b, at), left)
            height = load(heights, (a, at), left) - load(heights, (b, at), left)
            store(out, (row, at), slope * load(values, (row, at), left) + height, left)


def line_leads(values: Floats, slopes: Floats, heights: Floats, own: Ints, rival: Ints) -> Floats:
    """Slopes and heights are classes x columns."""
    out = np.empty(values.shape)
    _subtract_lines(values, np.ascontiguousarray(slopes), np.ascontiguousarray(heights), own, rival, out)
    return out
