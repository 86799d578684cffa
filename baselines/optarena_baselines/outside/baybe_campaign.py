"""A BayBE campaign (Fitzner et al., 2025)."""

import math
from typing import Any

import pandas as pd

from optarena import Array, Context, Data, Problem, Skip
from optarena.errors import require_extra
from optarena_baselines.outside.base import Outside

require_extra("baybe", "baybe")

from baybe import Campaign, parameters  # noqa: E402
from baybe.exceptions import NotEnoughPointsLeftError  # noqa: E402
from baybe.searchspace import SearchSpace  # noqa: E402
from baybe.targets import NumericalTarget  # noqa: E402

#: BayBE holds a table of every combination of the discrete variables.
_COMBINATIONS = 200_000


class Baybe(Outside):
    """Its default recommender, with categories coded one-hot. It chooses a batch at once."""

    def __init__(self, problem: Problem, options: Any, context: Context) -> None:
        super().__init__(problem, options, context)
        sizes = [b - a + 1 for a, b, kind in self.ranges.values() if kind != "continuous"]
        if math.prod(sizes) > _COMBINATIONS:
            raise Skip(f"BayBE would list more than {_COMBINATIONS:,} discrete combinations")
        self._names = [f"x{k}" for k in self.ranges]
        space = SearchSpace.from_product([_parameter(f"x{k}", *r) for k, r in self.ranges.items()])
        self._campaign = Campaign(space, NumericalTarget("y"))

    def tell(self, data: Data) -> None:
        super().tell(data)
        if len(data):
            self._campaign.add_measurements(self._frame(data.x).assign(y=data.y))

    def ask(self, limit: int) -> Array:
        pending = self._frame(self.pending) if len(self.pending) else None
        try:
            chosen = self._campaign.recommend(min(limit, self.problem.batch), pending)
        except NotEnoughPointsLeftError:
            return self.data.x[:0]
        return self.designs(chosen[self._names].to_numpy(dtype=float))

    def _frame(self, x: Array) -> pd.DataFrame:
        kinds = {f"x{k}": str if r[2] == "categorical" else float for k, r in self.ranges.items()}
        return pd.DataFrame(self.values(x), columns=self._names).astype(kinds)


def _parameter(name: str, lower: float, upper: float, kind: str) -> Any:
    if kind == "continuous":
        return parameters.NumericalContinuousParameter(name, (lower, upper))
    values = range(int(lower), int(upper) + 1)
    if kind == "integer":
        return parameters.NumericalDiscreteParameter(name, list(values))
    return parameters.CategoricalParameter(name, list(map(str, values)))
