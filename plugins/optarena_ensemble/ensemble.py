"""Unlike models, weighed by how well they predict rows that they have not seen."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from optarena import Array, Data, UsageError
from optarena.core.designs import design_keys, distinct_rows
from optarena.core.quality import error_by_level
from optarena.toolkit import Neighbourhood, Scaler, torch_generator
from optarena_ensemble.features import Features
from optarena_ensemble.kernel_models import Additive, KernelModel, Smooth
from optarena_ensemble.networks import Motifs, Network, Perceptron, Traits
from optarena_ensemble.plugin import EnsembleSearchOptions

Model = KernelModel | Network

#: The GPs learn from at most this many rows, or half of it where there are far more, and
#: all the models are tested on those.
_TESTED_ROWS = 2000
#: Networks are tried from the first number of rows, and deep ones always past the second.
_FEW_ROWS, _MANY_ROWS = 30, 2000
#: The weights are drawn towards equal as strongly as this many rows would draw them apart.
_PRIOR_ROWS = 30
_SAMPLE = 512  # of the best rows, and as many again at random
_LEAST_WEIGHT = 0.04
_CELLS_AT_ONCE = 2**19


class Stack:
    """Stacked regression (Breiman, 1996): non-negative weights on cross-validated predictions.

    Replicates of a design share a fold, so that a held-out row is always a new design.

    Attributes:
        models, weights: those that earned a weight, by name.
        sample, region: distinct rows of the data, and their neighbourhood.
        held_out: (measured, predicted) y of rows, each predicted by models that never saw it.
        error: their root-mean-square difference, in standard deviations of y.
    """

    def __init__(
        self,
        features: Features,
        data: Data,
        options: EnsembleSearchOptions,
        rng: np.random.Generator,
    ) -> None:
        self.features, self.scaler = features, Scaler(data.y, features.device)
        y = (data.y - self.scaler.mean) / self.scaler.std
        designs, design_of = np.unique(design_keys(data.x), return_inverse=True)
        folds = (rng.permutation(len(designs)) % options.members)[design_of]
        tested = rng.permutation(len(y))[: _TESTED_ROWS // (2 if len(y) > 2 * _TESTED_ROWS else 1)]
        sample = np.concatenate([data.top(_SAMPLE).x, data.x[tested[:_SAMPLE]]])
        self.sample = sample[distinct_rows(sample)]
        self.region = Neighbourhood(features(self.sample))
        z, generator = features(data.x[tested]), torch_generator(rng, features.device)
        fitted: dict[str, Model] = {}
        for name, kernel in (("gp", Smooth), ("additive", Additive)):
            if options.surrogate in (None, name):
                fitted[name] = KernelModel(
                    kernel(features, z, y[tested]), z, y[tested], folds[tested], options.steps
                )
        for name, network in _networks(features, y, options, generator):
            network.fit(features, data.x, y, folds, tested, options.steps)
            fitted[name] = network
        if not fitted:
            raise UsageError("surrogate=conv needs a space that is one sequence.")

        each = np.nan_to_num([model.held_out for model in fitted.values()], nan=1e3).clip(-1e3, 1e3)
        weights = _weigh(each, y[tested])
        self.weights = {name: float(w) for name, w in zip(fitted, weights, strict=True) if w}
        self.models = {name: fitted[name] for name in self.weights}
        self.quick_models = [model for model in fitted.values() if model.quick]
        predicted = weights @ each
        self.held_out = data.y[tested], self.scaler.mean + self.scaler.std * predicted
        self.error = float(np.sqrt(np.mean(np.square(predicted - y[tested]))))
        self._scatter = error_by_level(y[tested], predicted)

    def mean(self, z: Tensor) -> Tensor:
        """The standardised prediction, differentiable in z."""
        return torch.stack([self.weights[name] * m.mean(z) for name, m in self.models.items()]).sum(
            0
        )

    def moments(self, z: Tensor) -> Tensor:
        """The prediction, and the models' own doubt joined with their disagreement: (2, n).

        The doubt also grows past the data, as fast as the held-out error is large. So a model may
        lead as far from the rows as it has earned.
        """
        means, variances = map(
            torch.stack, zip(*(m.moments(z) for m in self.models.values()), strict=True)
        )
        weights = z.new_tensor(list(self.weights.values()))
        mean = weights @ means
        beyond = self.error * self.region.growth(z)
        doubt = weights @ (variances + (means - mean).square()) + beyond**2
        return torch.stack([mean, doubt.sqrt()])

    def over(self, function: Callable[[Tensor], Tensor], x: Array) -> Array:
        """A function of features at many designs, which lie along its last axis."""
        step = max(16, _CELLS_AT_ONCE // max(self.features.width, 256))
        parts = [function(self.features(x[k : k + step])) for k in range(0, len(x), step)]
        return torch.cat(parts, dim=-1).cpu().double().numpy()

    def slope(self, x: Array) -> Array:
        """The gradient of the prediction in the standardised numeric variables."""
        z = self.features(x).requires_grad_()
        (gradient,) = torch.autograd.grad(self.mean(z).sum(), z)
        return gradient[:, : self.features.n_numeric].cpu().numpy()

    def predict(self, x: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of a measurement at each design, in y's units."""
        mean, doubt = self.over(self.moments, x)
        deviation = np.hypot(doubt, self._scatter(mean))
        return self.scaler.mean + self.scaler.std * mean, self.scaler.std * deviation


def _networks(
    features: Features, y: Array, options: EnsembleSearchOptions, generator: torch.Generator
) -> Iterator[tuple[str, Network]]:
    """Every network that the space allows and the rows could support, or the one asked for."""
    space, members, floor = features.space, options.members, float(np.percentile(y, 20))
    many = len(y) > _MANY_ROWS

    def wanted(name: str, suits: bool = True) -> bool:
        return options.surrogate == name or (
            not options.surrogate and suits and len(y) >= _FEW_ROWS
        )

    for name, traits in (("product", 1), ("traits", 16)):
        if wanted(name):
            yield name, Traits(features, members, traits, floor, generator)
    if space.is_sequence and wanted("conv", space.dim >= 6):
        motifs = options.width // (4 if many else 16) or 1
        yield "conv", Motifs(features, members, motifs, floor, False, generator)
        if getattr(space.variables[0], "categories", None) == tuple("ACGT"):
            yield "conv on both strands", Motifs(features, members, motifs, floor, True, generator)
    for name in ("relu", "silu"):
        if wanted(name, many or (features.n_numeric > 0 and len(y) > 10 * _FEW_ROWS)):
            yield name, Perceptron(features, members, options.width, name == "silu", generator)


def _weigh(each: Array, y: Array) -> Array:
    """Weights that sum to 1, for held-out predictions (models, n). Small ones become 0."""
    count = len(each)
    pull = np.sqrt(_PRIOR_ROWS * np.square(each - y).mean(axis=1).min()) + 1e-9
    centred = (each - each.mean(axis=1, keepdims=True)).T
    weights = nnls(
        np.vstack([centred, pull * np.eye(count)]), np.append(y, [pull / count] * count)
    )[0]
    weights = np.where(weights >= _LEAST_WEIGHT * weights.sum(), weights, 0) + (not weights.any())
    return np.asarray(weights / weights.sum())
