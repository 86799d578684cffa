"""Nevergrad's NGOpt (Meunier et al., 2021), which picks an algorithm to suit the problem."""

import contextlib
from typing import Any

from optarena import Array, Context, Data, Problem
from optarena.errors import require_extra
from optarena_baselines.outside.base import Outside

require_extra("nevergrad", "nevergrad")

import nevergrad as ng  # noqa: E402


class Nevergrad(Outside):
    """It is told the budget, the batch size and, if its algorithm takes them, the starting rows."""

    def __init__(self, problem: Problem, options: Any, context: Context) -> None:
        super().__init__(problem, options, context)
        self._space = ng.p.Tuple(*(_parameter(*each) for each in self.ranges.values()))
        self._space.random_state.seed(int(self.rng.integers(2**31)))
        budget = len(problem.data) + problem.budget
        self._optimizer = ng.optimizers.NGOpt(self._space, budget, num_workers=problem.batch)
        self._asked: list[Any] = []

    def tell(self, data: Data) -> None:
        super().tell(data)
        # Results come back in the order in which they were asked for, unless a run failed.
        asked, self._asked = self._asked if len(self._asked) == len(data) else [], []
        others = (self._space.spawn_child(new_value=tuple(row)) for row in self.values(data.x))
        for candidate, y in zip(asked or others, data.y.tolist(), strict=True):
            with contextlib.suppress(ng.errors.TellNotAskedNotSupportedError):
                self._optimizer.tell(candidate, -y)

    def ask(self, limit: int) -> Array:
        self._asked.append(self._optimizer.ask())
        return self.designs([self._asked[-1].value])


def _parameter(lower: float, upper: float, kind: str) -> Any:
    if kind == "categorical":
        return ng.p.Choice(range(int(upper) + 1))
    scalar = ng.p.Scalar(lower=lower, upper=upper)
    return scalar.set_integer_casting() if kind == "integer" else scalar
