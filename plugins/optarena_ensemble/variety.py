"""Picks designs that score well and are unlike each other."""

import numpy as np
from torch import Tensor

from optarena import Array

#: Likeness falls by a factor e over this share of the typical distance between two rows.
_LIKENESS_SHARE = 1 / 3


def choose_varied(z: Tensor, scores: Array, crowding: Array, typical: float) -> Array:
    """Pick in turn: pick i has the best score less `crowding[i]` × likeness to those before.

    Likeness is 1 for equal designs, and falls exponentially with their distance in z, in which
    two rows of the data are `typical` apart.
    """
    points = (z - z[0]).cpu().numpy() / (_LIKENESS_SHARE * typical)
    norms = np.einsum("ij,ij->i", points, points)
    scores, crowd, picks = scores.copy(), np.zeros(len(scores)), []
    for weight in crowding[: len(scores)]:
        picks.append(best := int((scores - weight * crowd).argmax()))
        crowd += np.exp(-np.sqrt(np.abs(norms + norms[best] - 2 * (points @ points[best]))))
        scores[best] = -np.inf
    return np.array(picks)
