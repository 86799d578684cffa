"""What the four baselines share: the ensemble, the ranking of designs and the curve."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

from optarena import Array
from optarena.toolkit import Encoding, Ensemble, SurrogateMethod
from optarena_baselines.design_bench.options import EnsembleOptions

#: On a task with no starting data, the budget first buys this many uniform designs.
_FIRST_ROWS = 10


class Baseline(SurrogateMethod, ABC):
    """A search of the bootstrap ensemble."""

    options: EnsembleOptions
    _ensemble: Ensemble
    _fitted_rows = 0

    def ask(self, limit: int) -> Array:
        if not len(self.data):
            return self.space.sample(min(limit, _FIRST_ROWS), self.rng)
        return self.propose(limit)

    def recommend(self) -> Array:
        if not len(self.data):
            return self.space.sample(self.problem.n_designs, self.rng)
        return self.conclude() if self.problem.budget else self.search()

    @abstractmethod
    def propose(self, limit: int) -> Array:
        """`ask`, once there is data."""

    @abstractmethod
    def search(self) -> Array:
        """`recommend`, offline."""

    def conclude(self) -> Array:
        """`recommend` with a budget: evaluated designs only, as few rows extrapolate badly."""
        return self.ranked(self.data.x)

    @property
    def members(self) -> int:
        """How many networks the ensemble has."""
        return self.options.members

    @property
    def ensemble(self) -> Ensemble:
        """The ensemble of everything told so far, refitted when there is more."""
        if self._fitted_rows != len(self.data):
            options, self._fitted_rows = self.options, len(self.data)
            self.surrogate = self._ensemble = Ensemble(
                self.make_encoding(),
                self.data,
                self.rng,
                members=self.members,
                width=options.width,
                depth=options.depth,
                epochs=options.epochs,
                lr=options.lr,
                max_steps=options.max_updates,
            )
        return self._ensemble

    def make_encoding(self) -> Encoding:
        """Coordinates in which the numbers told so far have mean 0 and deviation 1."""
        categories = self.options.categories
        return Encoding(
            self.space,
            self.data.x,
            categories=categories,
            standardize="all" if categories == "logits" else "numeric",
            device=self.device,
        )

    def ranked(self, x: Array) -> Array:
        """The recommendation among designs x: those that the ensemble predicts to be best."""
        distinct = self.options.distinct and not self.problem.budget
        return self.hand_over(x, self.ensemble.mean, distinct)

    def trace(self, candidates: Callable[[], Array], **diagnostics: float) -> None:
        """Leave a point of the offline curve. With a budget, the curve is one of regret instead."""
        if not self.problem.budget:
            self.checkpoint(lambda: self.ranked(candidates()), **diagnostics)

    def batch_size(self, rounds: int, limit: int) -> int:
        """How many designs to ask for, so that the budget lasts `rounds` batches."""
        return min(limit, max(math.ceil(self.problem.budget / rounds), self.problem.batch))
