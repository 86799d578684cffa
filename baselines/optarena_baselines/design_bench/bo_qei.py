"""Bayesian optimization by batch expected improvement."""

from functools import partial

import numpy as np

from optarena import Array, Data
from optarena.core.designs import distinct_rows
from optarena_baselines.design_bench.base import Baseline
from optarena_baselines.design_bench.options import BoQeiOptions
from optarena_baselines.design_bench.qei import BatchImprovement

#: A GP's time grows with the cube of its rows, so it sees only this many of the best.
_GP_ROWS = 500


class BoQei(Baseline):
    """Proposes batches by qEI, to the ensemble's mean or, with a budget, for real evaluation.

    Wilson et al., "The reparameterization trick for acquisition functions" (2017). Unlike
    Design-Bench's code, it labels the starting rows by the ensemble too: true labels beside
    shrunken predictions would make the GP and the ranking favour the rows over every proposal.
    By default it draws proposals back to the data's neighbourhood, where the ensemble was tested.
    """

    options: BoQeiOptions
    _online: BatchImprovement | None = None
    _gp_rows = 0

    def propose(self, limit: int) -> Array:
        size = min(self.options.q, self.batch_size(self.options.rounds, limit))
        return self._online_gp().propose(size, self.rng)

    def conclude(self) -> Array:
        gp = self._online_gp()
        return self.best_first(gp.data.x, gp.predict(gp.data.x)[0])

    def search(self) -> Array:
        options = self.options
        start = self.data.top(min(len(self.data), options.start_rows)).x
        seen = self._labelled(start)
        gp = BatchImprovement(self.space, start, options.iterations, self.device)
        for _ in range(options.rounds):
            self._fit(gp, seen)
            self.trace(partial(_designs, seen), predicted=float(seen.y.max()))
            seen += self._labelled(self._confined(gp.propose(options.q, self.rng)))
        return self.ranked(_designs(seen))

    def _confined(self, x: Array) -> Array:
        encoding = self.ensemble.encoding
        if not self.options.confine or not encoding.n_numeric:
            return x
        rows = encoding.rows(x)
        numbers = self.ensemble.region.confine(rows.numeric)
        moved = (numbers != rows.numeric).any(1).cpu().numpy()
        return np.where(moved[:, None], encoding.designs(numbers, rows.tokens), x)

    def _labelled(self, x: Array) -> Data:
        return Data(x, self.ensemble.mean(x))

    def _online_gp(self) -> BatchImprovement:
        if self._online is None:
            self._online = BatchImprovement(
                self.space, self.data.x, self.options.iterations, self.device
            )
            self.surrogate = self._online
        if self._gp_rows != len(self.data):
            self._gp_rows = len(self.data)
            self._fit(self._online, self.data)
        return self._online

    def _fit(self, gp: BatchImprovement, data: Data) -> None:
        if not gp.fit(data.top(min(len(data), _GP_ROWS))):
            self.note(f"The GP fit on {len(data)} rows failed; the last good one was kept.")


def _designs(data: Data) -> Array:
    return data.x[distinct_rows(data.x)]
