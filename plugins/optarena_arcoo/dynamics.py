"""How designs move up the prediction: Langevin chains, and the risk that slows the search."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from optarena.toolkit import Encoding
from optarena_arcoo.options import ArcooOptions

#: The authors' m, for numbers in their own units and for logits.
_M_RAW, _M_LOGITS = 0.02, 2.0
#: Ours, for standardised numbers and for one-hot classes.
_M_STANDARDISED, _M_ONEHOT = 0.06, 0.05
_NOISE = 1e-3


class Ascent:
    """Steps of m times the encoding's `step_scale`, which is set where a chain or search starts."""

    def __init__(self, encoding: Encoding, options: ArcooOptions) -> None:
        self._encoding, self._project = encoding, options.project
        m_numbers = _M_STANDARDISED if options.standardize else _M_RAW
        m_categories = _M_LOGITS if encoding.logits else _M_ONEHOT
        self._m = torch.full((encoding.size,), options.m or m_categories, device=encoding.device)
        self._m[: encoding.n_numeric] = options.m or m_numbers

    def start(self, slope: Tensor) -> None:
        """Set the step from the slopes at the starting designs."""
        self.rate = self._m * self._encoding.step_scale(slope.float())

    def step(self, z: Tensor, direction: Tensor) -> Tensor:
        """z moved once along `direction`."""
        z = torch.addcmul(z, self.rate, direction)
        return self._encoding.project_numbers(z) if self._project else z

    def chain(
        self,
        z: Tensor,
        gradient: Callable[[Tensor], Tensor],
        k: int,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        """The end of `k` Langevin steps from z. Their noise fades to 0, and needs a generator."""
        self.start(gradient(z))
        for left in reversed(range(k)):
            if generator is not None:
                noise = torch.randn(z.shape, generator=generator, device=z.device)
                z = torch.add(z, noise, alpha=_NOISE * left / k)
            z = self.step(z, gradient(z))
        return z


@dataclass(frozen=True)
class RiskScale:
    """The mean energies of the starting designs, E_P, and of their Langevin image, E_Q."""

    low: float
    high: float

    @property
    def informative(self) -> bool:
        """Whether E_Q > E_P. If not, the paper's factor changes sign or divides by zero."""
        return self.high > self.low

    def factor(self, energy: Tensor) -> Tensor:
        """R/m = (E_Q - E)/(E_Q - E_P), clipped to [0, 1]: the share of a full step to take."""
        return ((self.high - energy) / (self.high - self.low)).clamp(0, 1)
