"""Ask and tell: any method, on a user's own process or simulator."""

import dataclasses
import math
import os
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from optarena.core.constraints import Constraint
from optarena.core.messages import say
from optarena.core.problem import Data, Problem
from optarena.core.quality import Quality, deviation_of_a_result, within_limits
from optarena.core.space import Array, Space
from optarena.core.spacing import Spacing, differences
from optarena.core.task import Direction
from optarena.errors import UsageError
from optarena.execution.devices import one_device
from optarena.protocol.advising import Adviser, spread_out
from optarena.protocol.driver import ignored_settings
from optarena.registry.plugins import Registry
from optarena.registry.specs import MethodSpec, parse

if TYPE_CHECKING:
    import pandas as pd

MAX_BATCH = 1000
_FOR_FEW, _FOR_MANY = "robust-search", "ensemble-search"
#: The second serves from this many rows, or from fewer if there are many variables or designs.
_MANY_ROWS, _SOME_ROWS, _MANY_VARIABLES, _LARGE_BATCH = 200, 50, 20, 48
#: A lab wants new designs, no more isolated than its own rows, that each teach it something.
_FOR_A_LAB = {"new": True, "reach": 1, "crowding": 0.15, "hedge": 0}
#: Without a budget, methods plan for this many more runs.
_HORIZON = 20


class Optimizer:
    """Chooses the designs to run next, and learns from their results.

    All its state is the table that `to_frame` gives: the same table, settings and seed always
    give the same designs.

    Args:
        space: a `Space`, its variables, or (lower, upper) pairs in a list or by name.
        noise: how a design comes out in use, as anything that `as_noise` takes.
        perturbed: True if the runs suffer that noise too, as a real process does. False if they
            run exactly as asked, as a simulator does.
        cvar: optimize the mean of this worst share of outcomes; 1 is the expectation.
        method: any registered method, or your own. By default it is `robust-search`, or
            `ensemble-search` for much data.
        data: a DataFrame of earlier runs, as from `to_frame`.
        budget: how many runs there will be in all, if that is known.
        target: the name of the column of results: "y", or "result" if a variable has that name.
        limits: the lowest and highest results that are possible, which predictions keep to.
        apart: keep each new design clearly apart from every other, as suits costly runs.
    """

    def __init__(
        self,
        space: Any,
        *,
        noise: Any = None,
        perturbed: bool = True,
        cvar: float = 1.0,
        direction: Direction = "maximize",
        constraints: Iterable[Constraint] = (),
        method: Any = None,
        data: Any = None,
        budget: int | None = None,
        target: str | None = None,
        limits: tuple[float, float] = (-math.inf, math.inf),
        apart: bool = False,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        from optarena.api.runs import Runs  # late, as `import optarena` needs no pandas

        self.space = space = Space.of(space)
        self.target = target or ("result" if "y" in space.names else "y")
        if direction not in get_args(Direction):
            raise UsageError(f"direction must be 'maximize' or 'minimize'; got {direction!r}.")
        for k in np.flatnonzero(~np.isfinite(space.upper - space.lower)):
            raise UsageError(f"Variable {space.names[k]!r} needs a lower and an upper bound.")
        if self.target in space.names:
            raise UsageError(f"{self.target!r} cannot be both a variable and the target.")
        self._problem = Problem(
            space,
            Data(np.empty((0, space.dim)), np.empty(0)),
            noise=noise,
            constraints=tuple(constraints),
            perturbed=perturbed,
            cvar=cvar,
        )
        if self._problem.noise is not None:  # a wrong width is refused before any run is made
            rng = np.random.default_rng(0)
            self._problem.noise.sample(space.sample(1, rng), 1, rng)
        elif cvar < 1:
            raise UsageError("cvar needs noise: without it, a design has only one outcome.")
        self.sign, self.limits, self.apart = 1 if direction == "maximize" else -1, limits, apart
        self.seed, self.device = whole("seed", seed, 0), one_device(device)
        self.budget = None if budget is None else whole("budget", budget, 1)
        self._registry = Registry.installed()
        self._given = None if method is None else self._resolve(method)
        if self._given and (lost := ignored_settings(self._given, self._problem, blind=False)):
            say(f"{self._given.label} ignores the setting {' and '.join(map(repr, lost))}.")
        self.runs = Runs(space, self.target, data)
        self._last: Adviser | None = None

    def ask(self, n: int = 1) -> "pd.DataFrame":
        """`n` designs to run, which are now pending; fewer only if the space has no more."""
        return self.runs.decode(self.propose(n))

    def tell(self, x: Any, y: Any) -> None:
        """Enter the results `y` of any designs `x`, asked for or not. NaN marks a failed run."""
        from optarena.api.runs import results

        self.runs.enter(self.runs.encode(x), results(y))
        self._last = None

    def best(self) -> "pd.DataFrame":
        """One row: the design to use, its predicted objective, and that prediction's deviation."""
        self._require_results(1)
        self._last = self._adviser(self._spec(), n_designs=1, to_come=0)
        x = self._last.recommend(self.runs.failed)
        if len(failed := self.runs.failed):
            # A model of the results cannot see where runs begin to fail, so stay by one that ran.
            ran = self.runs.done.x
            to_failed, to_ran = (differences(self.space, x, each).min() for each in (failed, ran))
            if to_failed < 4 * to_ran:
                rated = self._with_predictions(ran, measurement=False).iloc[:, -2].to_numpy()
                x = self._problem.pick(self.space.clip(ran[np.argsort(-self.sign * rated)]), 1)
        if self._problem.broken(x)[0]:
            raise UsageError("No design that meets the constraints has been found.")
        return self._with_predictions(x, measurement=False)

    def predict(self, x: Any) -> "pd.DataFrame":
        """The designs, each with its predicted objective and the deviation of one result."""
        return self._with_predictions(self.runs.encode(x), measurement=True)

    def quality(self) -> Quality:
        """How well the model behind `predict` does on rows that it was not fitted to."""
        return Quality.measure(*self._held_out())

    def to_frame(self) -> "pd.DataFrame":
        """Every run, with its result and its status: done, pending or failed."""
        return self.runs.to_frame()

    def report(self, path: str | os.PathLike[str], designs: Any = None) -> None:
        """Write an HTML page about the model and `designs`, by default the pending ones."""
        from optarena.report.model_page import ModelView, write_model_page

        x = self.runs.pending if designs is None else self.runs.encode(designs)
        measured, predicted = self._held_out()
        view = ModelView(
            self.space,
            self.target,
            self.sign,
            self.runs.done,
            x,
            (self.sign * measured, (self.sign * predicted).clip(*self.limits)),
            lambda x: self._forecast(x, measurement=False),
            self._with_predictions(x, measurement=True),
        )
        write_model_page(view, path)

    def propose(self, n: int, adviser: Adviser | None = None) -> Array:
        """`ask`, as an array. `adviser` is one that has been told every result."""
        runs, problem, n = self.runs, self._problem, whole("n", n, 1, MAX_BATCH)
        # Under noise that each run suffers, a replicate is new evidence.
        repeats = problem.noise is not None and problem.perturbed and not self.apart
        tried = runs.pending if repeats and self.is_ready else runs.tried
        spacing = Spacing(self.space, tried, runs.failed, self.apart)
        if self.is_ready:
            self._last = adviser or self.start(n)
            exact = problem.noise is not None and not problem.perturbed
            x = self._last.propose(n, runs.pending, spacing, best_first=exact and self.apart)
        else:
            x = spread_out(problem, n, self.seed, spacing)
        if not len(x) and problem.constraints and not len(runs.x):
            raise UsageError("No design that meets the constraints was found.")
        runs.await_results(x)
        return x

    @property
    def is_ready(self) -> bool:
        """Whether there are enough results to model. Until then, designs are spread evenly."""
        return len(self.runs.done) >= min(2 * self.space.dim + 1, 10)

    def start(self, n: int) -> Adviser:
        """The method, told every result, and ready to propose batches of `n`."""
        left = _HORIZON if self.budget is None else self.budget - len(self.runs.done)
        spec, self._problem = self._spec(n), dataclasses.replace(self._problem, batch=n)
        return self._adviser(
            spec, 1 if spec.entry.supports.online else max(2 * n, 128), max(left, n)
        )

    def _resolve(self, method: Any) -> MethodSpec:
        if isinstance(method, str) and (parsed := parse(method))[0] == _FOR_MANY:
            method = (_FOR_MANY, {**_FOR_A_LAB, **parsed[1]})
        return self._registry.method(method)

    def _spec(self, n: int = 1) -> MethodSpec:
        return self._given or self._default(n)

    def _default(self, n: int) -> MethodSpec:
        large = self.space.dim > _MANY_VARIABLES or n > _LARGE_BATCH
        if len(self.runs.done) >= (_SOME_ROWS if large else _MANY_ROWS):
            spec = self._resolve(_FOR_MANY)
            if not ignored_settings(spec, self._problem, blind=False):
                return spec
        return self._resolve(_FOR_FEW)

    def _adviser(self, spec: MethodSpec, n_designs: int, to_come: int) -> Adviser:
        done = self.runs.done
        problem = dataclasses.replace(
            self._problem,
            data=Data(done.x, self.sign * done.y),
            budget=to_come,
            n_designs=n_designs,
        )
        return Adviser(spec, problem, self.seed, len(self.runs.x), self.device)

    def _held_out(self) -> tuple[Array, Array]:
        """It leaves a model in `_last`: the method's own, if that is tested and heeds the noise."""
        self._require_results(2)
        self._last = self._last or self._adviser(self._spec(), 1, 0)
        if ignored_settings(self._last.spec, self._problem, False) or not self._last.held_out:
            self._last = self._adviser(self._default(1), 1, 0)
        if (held_out := self._last.held_out) is None:
            raise UsageError("A model needs the results of two different designs.")
        return held_out

    def _forecast(self, x: Array, measurement: bool) -> tuple[Array, Array]:
        """The objective's mean and deviation, in the user's units."""
        held_out = self._held_out()
        prediction = self._last.predict(x) if self._last and len(x) else (np.empty(0),) * 2
        assert prediction is not None
        mean, std = prediction
        deviation = deviation_of_a_result(mean, std, *held_out) if measurement else std
        return within_limits(self.sign * mean, std, self.limits), deviation

    def _with_predictions(self, x: Array, measurement: bool) -> "pd.DataFrame":
        alone = not np.ptp(self.runs.done.x, axis=0).any() if len(self.runs.done) else False
        if alone:  # one design says nothing of any other
            mean, std = np.full(len(x), self.runs.done.y.mean()), np.full(len(x), np.nan)
        else:
            mean, std = self._forecast(x, measurement)
        added = {f"predicted_{self.target}": mean, f"uncertainty_{self.target}": std}
        return self.runs.decode(x).assign(**added)

    def _require_results(self, least: int) -> None:
        if (count := len(self.runs.done)) < least:
            raise UsageError(f"This needs {least} or more results; there are {count}. Use tell().")


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """`value`, if it is a whole number in that range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"from {least} to {most}" if math.isfinite(most) else f"of {least} or more"
        raise UsageError(f"{name} must be a whole number {span}; got {value!r}.")
    return int(value)
