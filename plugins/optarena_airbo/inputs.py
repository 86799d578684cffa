"""Designs as the surrogates see them: places in the unit cube, and the noise around each."""

import numpy as np
import torch
from torch import Tensor

from optarena import Array, Problem
from optarena.core.noise import common_draws
from optarena.toolkit import UnitCube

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


class Inputs(UnitCube):
    """The unit cube, and the input noise in its coordinates."""

    def __init__(self, problem: Problem, seed: int, device: str) -> None:
        super().__init__(problem.space, problem.data.x, device)
        self.noise, self.seed = problem.noise, seed
        self.varies = self.noise is not None and (self.noise.depends_on_x or not self.space.plain)

    def deviations(self, x: Array, m: int, seed: int | None = None) -> Tensor:
        """Encoded noise: (n, m, width); (1, m, width) if shared; one zero if there is none."""
        if self.noise is None:
            return torch.zeros(1, 1, self.width, dtype=torch.float64, device=self.device)
        draws = common_draws(self.noise, x, m, self.seed if seed is None else seed)
        draws = np.where(self.space.discrete, np.rint(draws), draws)
        if not self.space.plain:
            draws = self.space.to_scale(x[:, None] + draws) - self.space.to_scale(x[:, None])
        encoded = np.zeros((*draws.shape[:2], self.width))
        encoded[..., : len(self.span)] = draws[..., self.ordered] / self.span
        return torch.as_tensor(encoded, device=self.device)
