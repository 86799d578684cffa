"""How far designs lie from a table's rows."""

import math

import numpy as np
import torch

from optarena import Array, Space
from optarena.toolkit import Encoding


def distance_to_rows(space: Space, x: Array, rows: Array) -> Array:
    """Each design's Euclidean distance to the nearest row.

    A number counts in standard deviations of its column, and a changed category or letter counts 1.
    """
    encoding = Encoding(space, rows)
    weights = torch.ones(encoding.size, dtype=torch.float64)
    weights[encoding.n_numeric :] = math.sqrt(0.5)
    z, nearest = encoding.encode(x) * weights, np.full(len(x), math.inf)
    for chunk in encoding.rows(rows).chunks():
        nearest = np.minimum(nearest, torch.cdist(z, chunk * weights).amin(1).numpy())
    return nearest
