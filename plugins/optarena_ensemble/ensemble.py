"""An ensemble whose members are the folds of a cross-validation."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from optarena import Array, Data, UsageError
from optarena.core.designs import design_keys
from optarena.toolkit import Encoding, Scaler, torch_generator
from optarena_ensemble.gaussian_processes import GaussianProcesses
from optarena_ensemble.networks import MotifCounters, Perceptrons, fit_networks
from optarena_ensemble.plugin import EnsembleSearchOptions

_MIN_CONV_ROWS = 256
_MAX_GP_ROWS = 1000
_MAX_GP_CELLS = 500_000
_MAX_NARROW = 1024  # encoded numbers a design
_MAX_HELD_OUT = 1024  # rows a member
_CHUNK = 128


def suitable_kind(encoding: Encoding, x: Array) -> str:
    """The kind of member for the designs `x`."""
    if encoding.space.is_sequence and len(x) >= _MIN_CONV_ROWS:
        return "conv"
    if len(x) <= _MAX_GP_ROWS and len(x) * encoding.size <= _MAX_GP_CELLS:
        return "gp"
    # Where most amounts are zero, as in recipes, an ingredient's arrival is a kink, not a curve.
    amounts = x[:, encoding.numeric]
    return "relu" if np.count_nonzero(amounts) < amounts.size / 2 else "silu"


class FoldEnsemble:
    """Members that are each fitted without one fold, which then tests them at no extra cost.

    Replicates of a design share a fold, so that a held-out row is always a new design.

    Attributes:
        held_out: (measured, predicted) y of rows, each predicted by a member that never saw it.
        error: their root-mean-square difference, in standard deviations of y.
    """

    def __init__(
        self,
        encoding: Encoding,
        data: Data,
        options: EnsembleSearchOptions,
        rng: np.random.Generator,
    ) -> None:
        self.encoding, self.scaler = encoding, Scaler(data.y, encoding.device)
        space = encoding.space
        self.kind = kind = options.surrogate or suitable_kind(encoding, data.x)
        cheap = kind in ("relu", "silu") and encoding.size <= _MAX_NARROW
        members = options.members or (16 if cheap else 5)
        generator = torch_generator(rng, encoding.device)
        rows, y = encoding.rows(data.x), self.scaler.encode(data.y)
        kept, held = _folds(data.x, members, rng)
        # Batched training needs equal lengths. A network can see a row twice; a process cannot.
        length = (min if kind == "gp" else max)(map(len, kept))
        own = torch.tensor(np.stack([np.resize(each, length) for each in kept]), device=y.device)

        self.members: GaussianProcesses | Perceptrons | MotifCounters
        if kind == "gp":
            if len(data) > 5 * _MAX_GP_ROWS:
                raise UsageError(f"surrogate=gp takes at most {5 * _MAX_GP_ROWS} rows.")
            self.members = GaussianProcesses(encoding, rows[:], y, own, options.steps)
        else:
            if kind != "conv":
                self.members = Perceptrons(
                    encoding.size, members, options.width, kind == "silu", generator
                )
            elif space.is_sequence:
                letters = encoding.groups[0].classes
                self.members = MotifCounters(space.dim, letters, members, options.width, generator)
            else:
                raise UsageError("surrogate=conv needs a space that is one sequence.")
            fit_networks(self.members, rows, y, own, options.steps, generator)

        predicted = [self.each(data.x[fold])[k] for k, fold in enumerate(held) if len(fold)]
        self.held_out = data.y[np.concatenate(held)], self.scaler.decode(torch.cat(predicted))
        self.error = float(np.sqrt(np.mean(np.subtract(*self.held_out) ** 2))) / self.scaler.std
        if isinstance(self.members, GaussianProcesses):
            # Scarce rows are too dear to leave out once the test is done.
            self.members.condition(rows[:], y)

    def each(self, x: Array) -> Tensor:
        """Each member's standardised prediction: (n, d) -> (members, n)."""
        return self._chunked(self.members, x)

    def slope(self, x: Array) -> Array:
        """The gradient of the members' mean in the standardised numeric variables."""
        z = self.encoding.encode(x).requires_grad_()
        (gradient,) = torch.autograd.grad(self.members(z).mean(0).sum(), z)
        return gradient[:, : self.encoding.n_numeric].cpu().numpy()

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of a measurement at each design, in y's units.

        The deviation joins the members' disagreement with the held-out error, or with the
        processes' own variance where that is larger.
        """
        each = self.each(x)
        variance = torch.full_like(each[0], self.error**2)
        if isinstance(self.members, GaussianProcesses):
            variance = variance.maximum(self._chunked(self.members.variance, x).mean(0))
        deviation = (variance + each.var(0)).sqrt().cpu().double().numpy()
        return self.scaler.decode(each.mean(0)), deviation * self.scaler.std

    def _chunked(self, function: Callable[[Tensor], Tensor], x: Array) -> Tensor:
        return torch.cat([function(z) for z in self.encoding.rows(x).chunks(_CHUNK)], dim=1)


def _folds(x: Array, members: int, rng: np.random.Generator) -> tuple[list[Array], list[Array]]:
    """For each member, the rows that it is fitted to and those that test it, shuffled."""
    designs, design_of = np.unique(design_keys(x), return_inverse=True)
    fold = (rng.permutation(len(designs)) % members)[design_of]
    kept = [
        rng.permutation(np.flatnonzero((fold != k) | (len(designs) == 1))) for k in range(members)
    ]
    held = [rng.permutation(np.flatnonzero(fold == k))[:_MAX_HELD_OUT] for k in range(members)]
    return kept, held
