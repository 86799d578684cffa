"""What the published methods have in common: encoded data in, ranked designs out."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from optarena import Array
from optarena.toolkit import (
    MLP,
    Adam,
    Encoding,
    Motifs,
    Scaler,
    SurrogateMethod,
    count_steps,
    motifs_help,
    torch_generator,
)
from optarena_baselines.published.options import AscentOptions, NetworkOptions, SearchOptions


class CandidateSearch(SurrogateMethod):
    """An offline search over a batch of candidates. A subclass defines `search` and `worth`.

    Attributes:
        rows, y: the data, encoded and standardised.
        count: how many candidates to search with.
    """

    options: SearchOptions
    categories: ClassVar[Literal["logits", "onehot"]] = "onehot"

    def recommend(self) -> Array:
        self.encoding = Encoding(
            self.space,
            self.space.from_scale(_typical(self.space.to_scale(self.data.x))),
            categories=self.categories,
            device=self.device,
        )
        self.scaler = Scaler(self.data.y, self.device)
        self.rows, self.y = self.encoding.rows(self.data.x), self.scaler.encode(self.data.y)
        self.generator = torch_generator(self.rng, self.device)
        self.count = max(self.options.candidates, self.problem.n_designs)
        return self.ranked(self.search())

    def search(self) -> Tensor:
        """Run the method, and give its candidates as (count, encoding.size)."""
        raise NotImplementedError

    def worth(self, z: Tensor) -> Tensor:
        """What the method now thinks of each candidate, in any increasing units: (n,)."""
        raise NotImplementedError

    @torch.no_grad()
    def ranked(self, z: Tensor) -> Array:
        """The designs to hand over, each judged after it is rounded to a valid design."""
        return self.hand_over(
            self.encoding.decode(z),
            lambda x: self.worth(self.encoding.encode(x)).cpu().numpy(),
            self.options.distinct,
        )

    def report(self, z: Tensor, **diagnostics: Tensor | float) -> None:
        """Leave the candidates as a checkpoint."""
        with torch.no_grad():
            values = {name: float(value) for name, value in diagnostics.items()}
        self.checkpoint(lambda: self.ranked(z), **values)

    @cached_property
    def motifs_help(self) -> bool:
        """Whether held-out rows favour a convolution as a network's first layer."""
        return motifs_help(self.encoding, self.data)

    def best_rows(self) -> Tensor:
        """The `count` best designs of the data, encoded."""
        return self.encoding.encode(self.data.top(self.count).x)

    def some_rows(self, n: int) -> Tensor:
        """The numbers of at most `n` rows, drawn uniformly."""
        return torch.as_tensor(self.rng.permutation(len(self.y))[:n], device=self.device)

    def adam_ascent(self, numeric: float, categorical: float) -> Callable[[Tensor, Tensor], Tensor]:
        """A function that moves the candidates z by one step of Adam up a slope, within bounds."""
        sizes = self.step_sizes(numeric, categorical)
        # Adam has one rate, so it proposes a move of about 1, which is then scaled.
        move = sizes.new_zeros(self.count, len(sizes))
        optimizer = Adam([move], 1.0)

        def step(z: Tensor, slope: Tensor) -> Tensor:
            move.zero_()
            optimizer.step([-slope])
            return self.encoding.project_numbers(z.detach() + sizes * move)

        return step

    def noise(self, *shape: int) -> Tensor:
        """Standard normal draws from the trial's generator."""
        return torch.randn(shape, generator=self.generator, device=self.device)

    def by_kind(self, numeric: float, categorical: float) -> Tensor:
        """One value for each numeric coordinate and another for the rest: (size,)."""
        values = torch.full((self.encoding.size,), categorical, device=self.device)
        values[: self.encoding.n_numeric] = numeric
        return values

    def step_sizes(self, numeric: float, categorical: float) -> Tensor:
        """Like `by_kind`, but 0 where the data never varies, since a slope there is noise."""
        sizes = self.by_kind(numeric, categorical)
        constant = np.ptp(self.data.x, axis=0)[self.encoding.numeric] == 0
        sizes[np.flatnonzero(constant)] = 0
        return sizes


class Network(nn.Module):
    """Two hidden layers on encoded designs. On sequences, the first may be a convolution."""

    def __init__(
        self,
        search: CandidateSearch,
        options: AscentOptions,
        activation: Callable[[Tensor], Tensor],
        outputs: int = 1,
        members: int | None = None,
    ) -> None:
        super().__init__()
        encoding, generator, width = search.encoding, search.generator, options.width
        self.activation, self.motifs = activation, None
        sizes = [encoding.size, width, width, outputs]
        if options.motifs and search.motifs_help:
            self.motifs = Motifs(encoding, generator, members)
            sizes = [self.motifs.units, width, outputs]
        self.dense = MLP(sizes, generator, members=members, activation=activation)

    def forward(self, z: Tensor) -> Tensor:
        return self.dense.forward(self.activation(self.motifs.forward(z)) if self.motifs else z)


def _typical(x: Array) -> Array:
    """Two rows, one typical deviation either side of the mean, for an encoding to scale by.

    The deviation is E[d²] / E|d|. For a Gaussian that is 1.25 σ. For a column that is mostly zero
    it is about half a nonzero value, where σ would make those values outliers of tens of units.
    """
    mean, spread = x.mean(axis=0), np.zeros(x.shape[1])
    for column in np.flatnonzero(np.ptp(x, axis=0)):
        deviation = abs(x[:, column] - mean[column])
        spread[column] = np.average(deviation, weights=deviation)
    return np.stack([mean - spread, mean + spread])


def training_steps(options: NetworkOptions, rows: int) -> int:
    """How many minibatches the options ask for on data of this size."""
    cap = options.max_steps or math.inf
    return count_steps(rows, options.batch, options.epochs, at_least=options.min_steps, at_most=cap)
