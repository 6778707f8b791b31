"""Grouping rows by which of their cells are known, so that what a group shares is worked out once."""

from collections.abc import Iterator

import numpy as np

from priorly.runtime.arrays import Flags, Ints


def by_pattern(known: Flags) -> Iterator[tuple[Ints | slice, Flags]]:
    """The rows and the pattern of each group, given cells x rows."""
    if known.all():
        yield slice(None), np.ones(len(known), bool)
        return
    packed = np.ascontiguousarray(np.packbits(known, axis=0).T)
    groups = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]
    for rows in np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1]):
        yield rows, known[:, rows[0]]
