"""`ensemble-search`: a varied batch of the designs that a stack of models rates highest."""

from functools import partial

import numpy as np
import torch

from optarena import Array, Data
from optarena.core.designs import design_keys, distinct_rows, key_set
from optarena.toolkit import SurrogateMethod
from optarena_ensemble.ensemble import Stack
from optarena_ensemble.features import Features
from optarena_ensemble.moves import Moves
from optarena_ensemble.plugin import EnsembleSearchOptions
from optarena_ensemble.variety import choose_varied

_POPULATION, _ARCHIVE = 128, 2048
_ARCHIVE_NUMBERS = 2_000_000  # wide designs get a smaller archive
#: A space of up to this many designs is ranked whole. The quick models pick a shortlist from it.
_WHOLE_SPACE, _SHORTLIST = 2**18, 8192
_STRAY_COST = 4.0  # standard deviations of y for each radius beyond the data's neighbourhood
_MIN_DOUBT = 0.05
# Far below any score, so that such designs are returned only when the space has no others.
_KNOWN_COST, _INFEASIBLE_COST = 1e4, 1e8


class EnsembleSearch(SurrogateMethod):
    """Fits unlike models, weighs them on held-out rows, and searches the space itself.

    A design's score, in standard deviations of y, is

        the prediction - pessimism × its doubt - a cost for straying from the data.

    A small space is ranked whole, and a large one is searched by evolution. The batch is picked in
    turn, each design for its score less a penalty for likeness to those before. That penalty grows
    with the held-out error and along the batch, which so begins with the models' best bets and ends
    by hedging against them. A design gains nothing from being absent from the data, unless the
    option `new` asks for that.
    """

    options: EnsembleSearchOptions
    surrogate: Stack

    def recommend(self) -> Array:
        if len(self.data) < 2:
            return self.problem.pick(
                self.space.sample(4 * self.problem.n_designs, self.rng, self.data.x)
            )
        options = self.options
        # Numbers can move by any amount, so both a model's errors and a penalty send them further.
        pessimism, hedge = (0.0, 0.0) if self.space.stepped.all() else (0.5, 0.2)
        self.pessimism = pessimism if options.pessimism is None else options.pessimism
        self.hedge = hedge if options.hedge is None else options.hedge
        self.features = Features(self.space, self.data.x, self.device)
        self.surrogate = Stack(self.features, self.data, options, self.rng)
        tried = [self.data.x] * options.new + [self.pending, self.failed]
        self.known = key_set(*tried)
        small = self.space.size <= _WHOLE_SPACE
        return self._batch(self._whole_space() if small else self._evolve(self.surrogate.sample))

    def held_out(self) -> tuple[Array, Array] | None:
        return self.surrogate.held_out if len(self.data) >= 2 else None

    def _whole_space(self) -> Data:
        x, stack = self.space.everything(), self.surrogate
        if len(x) > _SHORTLIST and stack.quick_models and not self.problem.constraints:
            each = stack.over(lambda z: torch.stack([m.mean(z) for m in stack.quick_models]), x)
            count = (_SHORTLIST + len(self.known)) // 2
            x = x[np.unique(np.argpartition(-each, min(count, len(x) - 1))[:, :count])]
        pool = self._scored(x)
        best = np.argsort(-self._wanted(pool).y, kind="stable")[
            : max(_ARCHIVE, self.problem.n_designs)
        ]
        return Data(pool.x[best], pool.y[best])

    def _evolve(self, sample: Array) -> Data:
        options = self.options
        moves = Moves(self.space, sample, self.surrogate.slope, self.rng)
        # Random designs fill the batch where the rows are too few, or lie outside the bounds.
        size = max(self.problem.n_designs, _POPULATION)
        archive = min(_ARCHIVE, _ARCHIVE_NUMBERS // self.features.width)
        starts = [self.space.clip(sample), self.space.sample(size, self.rng, sample)]
        pool = self._scored(_distinct(np.concatenate(starts)))
        for number in range(options.rounds):
            if number % 3 == 0:
                self.checkpoint(partial(self._batch, pool), score=float(pool.y.max()))
            # The first parents are the best rows, even where no row may be returned.
            wanted = self._wanted(pool)
            survivors = self._pick(wanted if number else pool, np.full(size, options.crowding))
            kept = np.union1d(survivors, np.argsort(-wanted.y, kind="stable")[:archive])
            offspring = moves(pool.x[survivors], options.offspring)
            offspring = _distinct(np.concatenate([pool.x, offspring]))[len(pool) :]
            pool = Data(pool.x[kept], pool.y[kept])
            if len(offspring):
                pool += self._scored(self._promising(offspring))
        return pool

    def _promising(self, x: Array) -> Array:
        """The better part by prediction alone, which costs far less than its doubt."""
        if not self.pessimism or self.problem.constraints:
            return x
        order = np.argsort(-self.surrogate.over(self.surrogate.mean, x), kind="stable")
        return x[np.union1d(order[: len(x) // 4], order[::8])]

    def _scored(self, x: Array) -> Data:
        stack = self.surrogate
        if self.pessimism:
            mean, doubt = stack.over(stack.moments, x)
            scores = mean - self.pessimism * doubt
        else:
            scores = stack.over(stack.mean, x)
        if self.features.n_numeric:
            radii = stack.over(stack.region.distance, x) / (
                self.options.reach * stack.region.radius
            )
            scores -= _STRAY_COST * np.maximum(radii - 1, 0)
        return Data(x, scores - _INFEASIBLE_COST * self.problem.broken(x))

    def _wanted(self, pool: Data) -> Data:
        """The pool, with designs that are not to be returned ranked last."""
        if not self.known:
            return pool
        known = np.array([key in self.known for key in design_keys(pool.x).tolist()])
        return Data(pool.x, pool.y - _KNOWN_COST * known)

    def _batch(self, pool: Data) -> Array:
        n = self.problem.n_designs
        crowding = self.options.crowding + self.hedge * np.arange(n) / n
        return self.problem.pick(pool.x[self._pick(self._wanted(pool), crowding)])

    def _pick(self, pool: Data, crowding: Array) -> Array:
        doubt = max(self.surrogate.error, _MIN_DOUBT)
        return choose_varied(
            self.features(pool.x), pool.y, doubt * crowding, self.surrogate.region.typical
        )


def _distinct(x: Array) -> Array:
    """The first copy of each design, in their order."""
    return x[distinct_rows(x)]
