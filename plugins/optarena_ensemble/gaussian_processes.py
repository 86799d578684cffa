"""Gaussian processes as the members of an ensemble, for data too scarce for networks."""

import contextlib
import math

import numpy as np
import torch
from torch import Tensor

from optarena.toolkit import Encoding, FitError, GaussianProcess, Prior, Stationary


class GaussianProcesses:
    """Matérn-5/2 processes with a lengthscale a variable: z (n, size) -> (members, n).

    The log-normal prior on lengthscales grows with the square root of the dimension (Hvarfner et
    al., 2024), which keeps a fit on a few dozen rows from chasing noise.
    """

    def __init__(
        self, encoding: Encoding, z: Tensor, y: Tensor, own_rows: Tensor, steps: int | None
    ) -> None:
        widths = [1] * encoding.n_numeric
        widths += [group.classes for group in encoding.groups for _ in group.columns]
        length = Prior(math.log(2 * math.sqrt(len(widths))), 1)
        kernel = Stationary(
            np.repeat(range(len(widths)), widths), length, Prior(0, 2), Prior(-3, 3)
        )
        self.members = [GaussianProcess(kernel, encoding.device) for _ in own_rows]
        for gp, rows in zip(self.members, own_rows, strict=True):
            gp.observe(z[rows].double(), y[rows].double().cpu().numpy())
            with contextlib.suppress(FitError):
                gp.fit(steps or 25, tolerance=1e-4)
            gp.condition()

    def condition(self, z: Tensor, y: Tensor) -> None:
        """Let every member predict from all these rows."""
        for gp in self.members:
            gp.observe(z.double(), y.double().cpu().numpy())
            gp.condition()

    def __call__(self, z: Tensor) -> Tensor:
        return torch.stack([gp.mean(z.double()) for gp in self.members]).float()

    def variance(self, z: Tensor) -> Tensor:
        """Each member's variance of a new measurement, (members, n)."""
        each = [gp.predict(z.double())[1] ** 2 + gp.typical_noise() ** 2 for gp in self.members]
        return z.new_tensor(np.array(each))
