"""What a `GaussianProcess` needs of a kernel, and the usual kernels on vectors."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from optarena.core.space import Array


class Prior(NamedTuple):
    """A Gaussian prior on one hyperparameter, which is usually a logarithm, and its bounds."""

    mean: float
    sd: float
    lower: float = -math.inf
    upper: float = math.inf


class Kernel(ABC):
    """The covariance of standardised values at points (n, …), given hyperparameters `theta`.

    Attributes:
        priors: one for each entry of `theta`.
    """

    priors: Sequence[Prior]

    @abstractmethod
    def between(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        """The (M, N) covariances, differentiable in `theta`."""

    def roughly(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        """`between`, perhaps in single precision, which serves to predict but not to factorise."""
        return self.between(a, b, theta)

    @abstractmethod
    def variance(self, a: Tensor, theta: Tensor) -> Tensor:
        """Each point's covariance with itself; it broadcasts to (n,)."""

    @abstractmethod
    def noise(self, a: Tensor, levels: Tensor, theta: Tensor) -> Tensor:
        """The variance (n,) of an observation about the function, whose value is near `levels`."""


def squared_distances(u: Tensor, v: Tensor) -> Tensor:
    """(M, k), (N, k) -> (M, N). They stay above 0, so that their roots have a gradient."""
    norms = u.square().sum(1)[:, None] + v.square().sum(1)
    return torch.addmm(norms, u, v.T, alpha=-2).clamp_min(1e-30)


def matern(squares: Tensor) -> Tensor:
    """Matérn 5/2, of squared distances in lengthscales."""
    r = (5 * squares).sqrt()
    return (1 + r + r.square() / 3) * torch.exp(-r)


def rbf(squares: Tensor) -> Tensor:
    """The Gaussian kernel, of squared distances in lengthscales."""
    return torch.exp(-squares / 2)


class Stationary(Kernel):
    """A function of distance, with a lengthscale for each variable and constant noise.

    Args:
        variables: for each column of a point, the number of the variable that it belongs to.
        length, signal, noise: priors on the logs of each lengthscale and of the two variances.
    """

    def __init__(
        self,
        variables: Array,
        length: Prior,
        signal: Prior,
        noise: Prior,
        profile: Callable[[Tensor], Tensor] = matern,
    ) -> None:
        self._lengths, self.profile = torch.as_tensor(variables + 2), profile
        self.priors = [signal, noise, *[length] * (int(variables.max()) + 1)]

    def between(self, a: Tensor, b: Tensor, theta: Tensor) -> Tensor:
        scale = torch.exp(-theta[self._lengths])
        return theta[0].exp() * self.profile(squared_distances(a * scale, b * scale))

    def variance(self, a: Tensor, theta: Tensor) -> Tensor:
        return theta[0].exp()

    def noise(self, a: Tensor, levels: Tensor, theta: Tensor) -> Tensor:
        return theta[1].exp().expand(len(a))
