"""A task on one measured landscape."""

from typing import Any

import numpy as np

from optarena import Array, Data, Optimum
from optarena_tasks.data.lookup import Lookup
from optarena_tasks.data.task import DataTask
from optarena_tasks.measured.catalog import Landscape

_ROWS, _CAMPAIGN_ROWS = 1000, 10
#: Below this many rows, 128 designs would be a large share of the space.
_SMALL_TABLE, _SMALL_BATCH = 5000, 16


class MeasuredTask(DataTask):
    """Scores by lookup. An unmeasured design scores the table's median, which normalises to 0.

    Offline, methods start from a sample of the rows below the 99th percentile: the worse half,
    which Design-Bench shows, would hold only dead variants. With a budget any row may be drawn.
    """

    def __init__(self, landscape: Landscape, options: Any) -> None:
        # Workers unpickle this class, and need neither of these.
        from optarena_tasks.data.download import obtain
        from optarena_tasks.measured.reading import read_landscape

        super().__init__(options)
        inventory = obtain(landscape.dataset)
        self.space, x, y = read_landscape(landscape, inventory.whole[landscape.file])
        self.oracle = Lookup(self.space, x, y)
        values = self.oracle.values
        measured = np.flatnonzero(np.isfinite(values))
        median, ceiling, best = np.percentile(values[measured], [50, 99, 100]).tolist()
        self.reference, self.optimum = (median, best), Optimum(best)
        self.budget, self.batch, self.measured = options.budget, options.batch, len(measured)
        self.visible = measured if self.budget else measured[values[measured] < ceiling]
        values[np.isnan(values)] = median
        self.facts = {"oracle": f"{self.measured:,} measurements", "credit": landscape.credit}

    @property
    def n_designs(self) -> int:
        return (
            _SMALL_BATCH if self.measured < _SMALL_TABLE and not self.budget else super().n_designs
        )

    def starting_data(self, rng: np.random.Generator) -> Data:
        usual = _CAMPAIGN_ROWS if self.budget else min(_ROWS, self.measured // 10)
        rows = rng.choice(self.visible, min(self.options.rows or usual, len(self.visible)), False)
        return Data(self.oracle.designs(rows), self.oracle.values[rows])

    def predict(self, x: Array) -> Array:
        return self.oracle(x)
