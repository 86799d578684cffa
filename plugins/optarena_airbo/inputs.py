"""Designs as the surrogates see them: places in the unit cube, and the noise around each."""

import numpy as np
import torch
from torch import Tensor

from optarena import Array, Problem
from optarena.noise import common_draws
from optarena.toolkit import class_codes

#: A GP is given at most this many rows, since its cost is cubic in them.
MAX_ROWS = 512
#: Past this many rows a step gets no more kernel values, so that time is linear in the budget.
FULL_EFFORT_ROWS = 128


def training_rows(worth: Array) -> Array:
    """Every row; or, past `MAX_ROWS`, the latest half of that many and the best of the others.

    They are in order, and a row that has been left out never returns as more are added.
    """
    rows, half = np.arange(len(worth)), MAX_ROWS // 2
    if len(rows) <= MAX_ROWS:
        return rows
    best = np.argsort(-worth[:-half], kind="stable")[:half]
    return np.concatenate([np.sort(best), rows[-half:]])


class Inputs:
    """Scales ordered variables to [0, 1], and puts any two categories at distance 1.

    Attributes:
        lower, upper: (d,) the box that is searched; an open side ends at the starting data.
        ordered: (d,) mask of the variables that are not categorical. They are encoded first.
        width: the number of encoded columns.
    """

    def __init__(self, problem: Problem, seed: int, device: str) -> None:
        self.space, self.noise = problem.space, problem.noise
        self.seed, self.device = seed, device
        self.lower, self.upper = self.space.limits(problem.data.x)
        self.ordered = ~self.space.categorical
        self._span = np.where(self.upper > self.lower, self.upper - self.lower, 1.0)[self.ordered]
        columns = np.flatnonzero(~self.ordered)
        self._codes = {k: class_codes(int(self.upper[k]) + 1) / np.sqrt(2) for k in columns}
        widths = [len(self._span), *(codes.shape[1] for codes in self._codes.values())]
        self._offsets, self.width = np.cumsum(widths)[:-1], sum(widths)

    def encode(self, x: Array) -> Tensor:
        """(n, d) -> (n, width)."""
        scaled = (x - self.lower).compress(self.ordered, 1) / self._span
        choices = [codes[x[:, k].astype(int)] for k, codes in self._codes.items()]
        return torch.as_tensor(np.hstack([scaled, *choices]), device=self.device)

    def decode(self, u: Tensor) -> Array:
        """The nearest valid designs: (n, width) -> (n, d)."""
        ordered, *choices = np.split(u.detach().cpu().numpy(), self._offsets, axis=1)
        x = np.empty((len(u), self.space.dim))
        x[:, self.ordered] = self.lower[self.ordered] + ordered * self._span
        for (k, codes), scores in zip(self._codes.items(), choices, strict=True):
            x[:, k] = (scores @ codes.T).argmax(axis=1)
        return self.space.clip(x)

    def deviations(self, x: Array, m: int, seed: int | None = None) -> Tensor:
        """Encoded noise: (n, m, width); (1, m, width) if shared; one zero if there is none."""
        if self.noise is None:
            return torch.zeros(1, 1, self.width, dtype=torch.float64, device=self.device)
        draws = common_draws(self.noise, x, m, self.seed if seed is None else seed)
        draws = np.where(self.space.discrete, np.rint(draws), draws)
        encoded = np.zeros((*draws.shape[:2], self.width))
        encoded[..., : len(self._span)] = draws[..., self.ordered] / self._span
        return torch.as_tensor(encoded, device=self.device)
