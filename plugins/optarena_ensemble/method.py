"""`ensemble-search`: evolve a varied batch of designs on a pessimistic ensemble."""

from functools import partial

import numpy as np

from optarena import Array, Data
from optarena.core.designs import design_keys, distinct_rows
from optarena.toolkit import Encoding, SurrogateMethod
from optarena_ensemble.ensemble import FoldEnsemble
from optarena_ensemble.geometry import Neighbourhood
from optarena_ensemble.moves import Moves
from optarena_ensemble.plugin import EnsembleSearchOptions

_POPULATION, _ARCHIVE = 128, 2048
_ARCHIVE_NUMBERS = 2_000_000  # wide designs get a smaller archive
_SAMPLE = 1024  # of the best rows, and as many again at random
_STRAY_COST = 4.0  # standard deviations of y for each radius beyond the data's neighbourhood
_MIN_DOUBT = 0.05
# Far below any score, so that such designs are returned only when the space has no others.
_KNOWN_COST, _INFEASIBLE_COST = 1e4, 1e8


class EnsembleSearch(SurrogateMethod):
    """Fits one model a fold of the data, then evolves distinct designs in the space itself.

    A design's score, in standard deviations of y, is

        mean of the members - pessimism × their deviation - a cost for straying from the data.

    Survivors are picked in turn, each for its score less a penalty for likeness to those before,
    which grows with the held-out error. The batch is picked the same way from the best designs
    ever met, with a penalty that rises along it: it begins with the model's best bets and ends by
    hedging against the model. A design gains nothing from being absent from the data, unless the
    option `new` asks for that.
    """

    options: EnsembleSearchOptions
    surrogate: FoldEnsemble

    def recommend(self) -> Array:
        options = self.options
        # Numbers can move by any amount, so a penalty sends them much further than categories.
        pessimism, hedge = (1.0, 1.0) if self.space.categorical.all() else (0.4, 0.2)
        self.pessimism = pessimism if options.pessimism is None else options.pessimism
        self.hedge = hedge if options.hedge is None else options.hedge
        self.encoding = Encoding(self.space, self.data.x, device=self.device)
        self.surrogate = FoldEnsemble(self.encoding, self.data, options, self.rng)
        drawn = self.rng.permutation(len(self.data))[:_SAMPLE]
        sample = _distinct(np.concatenate([self.data.top(_SAMPLE).x, self.data.x[drawn]]))
        self.region = Neighbourhood(self.encoding.encode(sample), options.reach)
        self.known = set(design_keys(self.data.x).tolist()) if options.new else set()
        moves = Moves(self.space, sample, self.surrogate.slope, self.rng)

        # Random designs fill the batch where the rows are too few, or lie outside the bounds.
        size = max(self.problem.n_designs, _POPULATION)
        archive = min(_ARCHIVE, _ARCHIVE_NUMBERS // self.encoding.size)
        starts = [self.space.clip(sample), self.space.sample(size, self.rng, sample)]
        pool = self._scored(_distinct(np.concatenate(starts)))
        for number in range(options.rounds):
            self.checkpoint(partial(self._batch, pool), score=float(pool.y.max()))
            # The first parents are the best rows, even where no row may be returned.
            wanted = self._wanted(pool)
            survivors = self._pick(wanted if number else pool, np.full(size, options.crowding))
            kept = np.union1d(survivors, np.argsort(-wanted.y, kind="stable")[:archive])
            offspring = moves(pool.x[survivors], options.offspring)
            offspring = _distinct(np.concatenate([pool.x, offspring]))[len(pool) :]
            pool = Data(pool.x[kept], pool.y[kept])
            if len(offspring):
                pool += self._scored(offspring)
        return self._batch(pool)

    def held_out(self) -> tuple[Array, Array]:
        """After `recommend`: (measured, predicted) y of rows hidden from their predictor."""
        return self.surrogate.held_out

    def _scored(self, x: Array) -> Data:
        each = self.surrogate.each(x)
        bound = each.mean(0) - self.pessimism * each.std(0)
        scores = bound.cpu().double().numpy()
        scores -= _STRAY_COST * self.region.excess(self.encoding.encode(x))
        scores -= _INFEASIBLE_COST * self.problem.broken(x)
        return Data(x, scores)

    def _wanted(self, pool: Data) -> Data:
        """The pool, with known designs ranked last if new ones were asked for."""
        if not self.known:
            return pool
        known = np.array([key in self.known for key in design_keys(pool.x).tolist()])
        return Data(pool.x, pool.y - _KNOWN_COST * known)

    def _batch(self, pool: Data) -> Array:
        n = self.problem.n_designs
        crowding = self.options.crowding + self.hedge * np.arange(n) / n
        return np.resize(pool.x[self._pick(self._wanted(pool), crowding)], (n, self.space.dim))

    def _pick(self, pool: Data, crowding: Array) -> Array:
        doubt = max(self.surrogate.error, _MIN_DOUBT)
        return self.region.choose_varied(self.encoding.encode(pool.x), pool.y, doubt * crowding)


def _distinct(x: Array) -> Array:
    """The first copy of each design, in their order."""
    return x[distinct_rows(x)]
