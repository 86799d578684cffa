"""Designs as a Gaussian process sees them: points in the unit cube, in float64."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor

from optarena.core.space import Array, Space

_CODE_LENGTH = 32


class UnitCube:
    """Scales ordered variables to [0, 1], and puts any two categories at distance 1.

    Attributes:
        lower, upper: (d,) the box, on the space's `to_scale`. `x` closes an open side.
        ordered: (d,) mask of the variables that are not categorical. They are encoded first.
        span: the width of each of those, or 1 where it has none.
        width: the number of encoded columns.
        variables: (width,) the variable that each column belongs to.
    """

    def __init__(self, space: Space, x: Array | None = None, device: str = "cpu") -> None:
        self.space, self.device = space, device
        self.lower, self.upper = space.to_scale(np.array(space.limits(x)))
        self.ordered = ~space.categorical
        self.span = np.where(self.upper > self.lower, self.upper - self.lower, 1.0)[self.ordered]
        columns = np.flatnonzero(~self.ordered)
        self._codes = {k: class_codes(int(self.upper[k]) + 1) / np.sqrt(2) for k in columns}
        widths = [len(self.span), *(codes.shape[1] for codes in self._codes.values())]
        self._offsets, self.width = np.cumsum(widths)[:-1], sum(widths)
        self.variables = np.append(np.flatnonzero(self.ordered), np.repeat(columns, widths[1:]))

    def encode(self, x: Array) -> Tensor:
        """(n, d) -> (n, width)."""
        scaled = (self.space.to_scale(x) - self.lower).compress(self.ordered, 1) / self.span
        choices = [codes[x[:, k].astype(int)] for k, codes in self._codes.items()]
        return torch.as_tensor(np.hstack([scaled, *choices]), device=self.device)

    def decode(self, u: Tensor) -> Array:
        """The nearest valid designs: (n, width) -> (n, d)."""
        ordered, *choices = np.split(u.detach().cpu().numpy(), self._offsets, axis=1)
        x = np.empty((len(u), self.space.dim))
        x[:, self.ordered] = self.lower[self.ordered] + ordered * self.span
        for (k, codes), scores in zip(self._codes.items(), choices, strict=True):
            x[:, k] = (scores @ codes.T).argmax(axis=1)
        return self.space.clip(self.space.from_scale(x))


@cache
def class_codes(classes: int) -> Array:
    """A row for each class: one-hot, or past 32 classes, fixed random signs about as far apart."""
    if classes <= _CODE_LENGTH:
        return np.eye(classes)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (classes, _CODE_LENGTH))
    return np.asarray(signs / math.sqrt(_CODE_LENGTH))
