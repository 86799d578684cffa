"""The ensemble's Gaussian processes."""

import contextlib
import math

import numpy as np
import torch
from torch import Tensor

from optarena import Array
from optarena.toolkit import FitError, GaussianProcess, Kernel, Prior
from optarena.toolkit.kernels import squared_distances
from optarena_ensemble.features import Features

#: The polynomials' degree lies between these, as there are this many rows for each coefficient.
_DEGREES, _ROWS_A_TERM = (4, 12), 8


class Smooth(Kernel):
    """A rational quadratic kernel, with a weight for each variable and each kind of descriptor."""

    def __init__(self, features: Features, z: Tensor, y: Array) -> None:
        dim, kinds = features.space.dim, int(features.kinds.max()) + 1
        self._kinds = torch.as_tensor(3 + features.kinds)
        self._variables = torch.as_tensor(3 + kinds + features.variables)
        # Two designs differ by about 1 in a category, and by √2 in a number.
        common = Prior(-math.log(dim + 3 * features.n_numeric) / 2, 1)
        self.priors = [Prior(0, 1), Prior(-2, 1.5), common, *[Prior(0, 0.7)] * (kinds + dim)]

    def points(self, z: Tensor) -> Tensor:
        return z

    def between(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        scale = (theta[2] + theta[self._kinds] + theta[self._variables]).exp()
        return theta[0].exp() * (1 + squared_distances(a * scale, b * scale)).reciprocal().square()

    def variance(self, a: Tensor, theta: Tensor) -> Tensor:
        return theta[0].exp()

    def noise(self, a: Tensor, levels: Tensor, theta: Tensor) -> Tensor:
        return theta[1].exp().expand(len(a))


class Additive(Kernel):
    """Main effects, their pairwise products, and a polynomial in each number.

    Each degree also has a term that all numbers share. Hundreds of variables have too few rows to
    show each one's curvature, but enough to show the curvature that they have in common. One more
    term bends the main slope: a bowl is steepest along its most curved directions, so a search
    that knew only the usual curvature would overshoot.
    """

    def __init__(self, features: Features, z: Tensor, y: Array) -> None:
        self.count = features.n_numeric
        self._degree = int(np.clip(len(y) // (_ROWS_A_TERM * max(self.count, 1)), *_DEGREES))
        lower, upper = z[:, : self.count].aminmax(dim=0)
        self._middle, self._half = (lower + upper) / 2, ((upper - lower) / 2).clamp_min(1e-6)
        self._scale = z.square().sum(1).mean().clamp_min(1e-12).rsqrt()
        self._centres = self._powers(z).mean(0)
        # Each column's term: linear, then each higher degree's own and shared ones.
        terms = [2] * z.shape[1]
        for degree in range(self._degree - 1 if self.count else 0):
            terms += [3 + 2 * degree] * self.count + [4 + 2 * degree]
        if self.count:
            numbers = z[:, : self.count].double()
            gram = numbers.T @ numbers + self.count * torch.eye(self.count).to(numbers)
            slope = torch.linalg.solve(gram, numbers.T @ numbers.new_tensor(y))
            self._slope = (slope / (numbers @ slope).square().mean().sqrt().clamp_min(1e-9)).float()
            terms.append(terms[-1] + 1)
        self._terms, self._linear = torch.as_tensor(terms), z.shape[1]
        self.priors = [
            Prior(-2, 2),
            Prior(-2, 2),
            Prior(-1, 1.5),
            *[Prior(-3, 2)] * (max(terms) - 2),
        ]

    def _powers(self, z: Tensor) -> Tensor:
        """Legendre polynomials of degree 2 and up, of unit variance on the range of the data."""
        v = (z[:, : self.count] - self._middle) / self._half
        inside = v.clamp(-1, 1)
        each = [inside, (3 * inside.square() - 1) / 2]
        for n in range(2, self._degree):  # Bonnet's recursion
            each.append(((2 * n + 1) * inside * each[-1] - n * each[-2]) / (n + 1))
        each[1] = (3 * v.square() - 1) / 2  # this one alone goes on past the data
        return torch.stack([(2 * n + 1) ** 0.5 * p for n, p in enumerate(each[1:], 2)], dim=1)

    def points(self, z: Tensor) -> Tensor:
        if not self.count:
            return z * self._scale
        powers = (self._powers(z) - self._centres) / self.count**0.5
        shared = torch.cat([powers, powers.sum(2, keepdim=True)], dim=2)
        bend = ((z[:, : self.count] @ self._slope).square() - 1) / 2**0.5
        return torch.hstack([z * self._scale, shared.flatten(1), bend[:, None]])

    def between(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        linear = a[:, : self._linear] @ b[:, : self._linear].T
        total = (theta[2].exp() + theta[0].exp() * linear) * linear
        weights = theta[self._terms[self._linear :]].exp()
        return total.addmm(a[:, self._linear :] * weights, b[:, self._linear :].T)

    def variance(self, a: Tensor, theta: Tensor) -> Tensor:
        linear = a[:, : self._linear].square().sum(1)
        return a.square() @ theta[self._terms].exp() + theta[0].exp() * linear.square()

    def noise(self, a: Tensor, levels: Tensor, theta: Tensor) -> Tensor:
        return theta[1].exp().expand(len(a))


class KernelModel:
    """A GP on standardised values.

    Attributes:
        held_out: each row's prediction from the other folds.
    """

    quick = False

    def __init__(
        self, kernel: Smooth | Additive, z: Tensor, y: Array, folds: Array, steps: int | None
    ) -> None:
        self.kernel = kernel
        # A block must have more rows than there are numbers, to tell their effects from noise.
        block = max(256, min(2 * kernel.count, 1024) if isinstance(kernel, Additive) else 0)
        self.gp = GaussianProcess(kernel, str(z.device), block=block)
        self.gp.observe(kernel.points(z).double(), y)
        with contextlib.suppress(FitError):  # the priors' means are then as good as it gets
            self.gp.fit(steps or 12)
        self.gp.condition()
        self.held_out = self.gp.left_out(folds if len(np.unique(folds)) > 1 else None)

    def mean(self, z: Tensor) -> Tensor:
        # Nearly exact data has large weights of both signs, which single precision would lose.
        exact = self.gp.typical_noise() < 0.1
        return self.gp.mean(self.kernel.points(z).to(torch.float64 if exact else z.dtype)).float()

    def moments(self, z: Tensor) -> tuple[Tensor, Tensor]:
        mean, deviation = self.gp.predict(self.kernel.points(z).double())
        return z.new_tensor(mean), z.new_tensor(deviation).square()
