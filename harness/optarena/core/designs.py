"""Telling equal designs apart from different ones."""

import numpy as np

from optarena.core.space import Array


def design_keys(x: Array) -> Array:
    """One sortable item a design, equal exactly where the designs are: (n, d) -> (n,).

    Sorting these is far quicker than `np.unique(x, axis=0)` on wide rows.
    """
    return np.asarray(np.add(x, 0.0, dtype=float, order="C").view(f"V{8 * x.shape[1]}")[:, 0])


def key_set(*designs: Array) -> set[bytes]:
    """The `design_keys` of all these designs."""
    return set(design_keys(np.concatenate(designs)).tolist())


def distinct_rows(x: Array) -> Array:
    """The row of each design's first copy, in order."""
    return np.sort(np.unique(design_keys(x), return_index=True)[1])
