"""How far a design lies from the data, and so how far a model of that data deserves trust."""

import torch
from torch import Tensor

#: A design is as far from the data as its fifth-nearest row, so one mistyped row opens no region.
_NEIGHBOURS = 5
#: Dense data in few dimensions would otherwise forbid the holes in it, where optima hide.
_MIN_RADIUS = 2.0
#: Past the data, a model's error grows by this share of itself for each `spread`.
_GROWTH = 0.5


class Neighbourhood:
    """The region that holds 95% of a sample `z` of the data's rows.

    Distances are Euclidean, so z's numbers should be standardised.

    Attributes:
        radius: the `distance` at which the region ends.
        spread: how much the rows' own distances vary.
        typical: the root-mean-square distance between two rows.
    """

    def __init__(self, z: Tensor) -> None:
        self.z = z
        between = torch.cdist(z, z)
        self.typical = float(between.square().mean().sqrt()) or 1.0
        gaps = _kth_smallest(between, _NEIGHBOURS + 1)  # the nearest is itself
        self.radius = max(float(gaps.quantile(0.95)), _MIN_RADIUS)
        self._core = z[gaps <= self.radius]
        # In many dimensions all rows lie almost equally far apart, and a little more is a lot.
        self.spread = max(self.radius - float(gaps.median()), 0.02 * self.radius)

    def distance(self, z: Tensor) -> Tensor:
        """How far each design lies from the data."""
        return _kth_smallest(torch.cdist(z, self.z), _NEIGHBOURS)

    def growth(self, z: Tensor) -> Tensor:
        """The error that a model adds past the region, as a multiple of its held-out error."""
        return _GROWTH * (self.distance(z) - self.radius).relu() / self.spread

    def confine(self, z: Tensor) -> Tensor:
        """Designs outside the region, drawn towards the nearest row in it until they are inside."""
        outside = self.distance(z) > self.radius
        inner, outer = self._core[torch.cdist(z[outside], self._core).argmin(1)], z[outside]
        for _ in range(8):
            middle = (inner + outer) / 2
            inside = (self.distance(middle) <= self.radius)[:, None]
            inner, outer = middle.where(inside, inner), outer.where(inside, middle)
        return z.index_put((outside,), inner)


def _kth_smallest(distances: Tensor, k: int) -> Tensor:
    return distances.topk(min(k, distances.shape[1]), largest=False).values[:, -1]
