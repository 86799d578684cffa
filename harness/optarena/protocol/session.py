"""The books of one run: the clock, the budget and the intermediate recommendations."""

import copy
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from optarena.core.method import Checkpoint, Method
from optarena.core.problem import Data, Problem
from optarena.core.space import Array, Space
from optarena.errors import ContractError, UsageError
from optarena.protocol.machine import steady_clock


@dataclass
class Step:
    """An intermediate recommendation; `designs` is None if it is not to be scored."""

    evaluations: int
    diagnostics: dict[str, float]
    designs: Array | None


class Checkpoints:
    """Keeps intermediate recommendations. A method can reach it, so it has no way to the oracle."""

    def __init__(self, space: Space, n_designs: int, curve_points: int) -> None:
        self.space, self.n_designs, self.curve_points = space, n_designs, curve_points
        self.steps: list[Step] = []
        self.spent, self._stride = 0, 1

    def __call__(
        self, given: Checkpoint, diagnostics: dict[str, float], source: str = "checkpoint()"
    ) -> None:
        # The number of steps is not known ahead, so every other kept one goes when they overflow.
        index, designs = len(self.steps), None
        if self.curve_points and index == self._stride * self.curve_points:
            for step in self.steps[self._stride :: 2 * self._stride]:
                step.designs = None
            self._stride *= 2
        if self.curve_points and index % self._stride == 0:
            x = given() if callable(given) else given
            designs = self.space.clip(checked_designs(x, self.space, source, 1, self.n_designs))
        values = {name: float(value) for name, value in diagnostics.items()}
        self.steps.append(Step(self.spent, values, designs))


class Session:
    """Stands between a method and its evaluations, checking all that the method hands over.

    Attributes:
        asked_blind: whether the method was asked for designs while others were pending.
    """

    def __init__(
        self,
        problem: Problem,
        device: str,
        observe: Callable[[Array], Array] | None,
        curve_points: int,
    ) -> None:
        self.space, self.device, self.observe = problem.space, device, observe
        self.checkpoint = Checkpoints(copy.deepcopy(problem.space), problem.n_designs, curve_points)
        self.seconds = self.steady_seconds = 0.0
        self.spent = self.clipped = 0
        self.batch, self.asked_blind = problem.batch, False

    @contextmanager
    def clock(self) -> Iterator[None]:
        start, steady = time.perf_counter(), steady_clock()
        yield
        if self.device != "cpu" and (torch := sys.modules.get("torch")):
            torch.get_device_module(self.device).synchronize(self.device)
        self.steady_seconds += steady_clock() - steady
        self.seconds += time.perf_counter() - start

    def spend(self, method: Method, budget: int) -> None:
        """Ask and tell until the budget is gone or the method stops."""
        steps, steps_before = self.checkpoint.steps, 0
        while self.spent < budget:
            with self.clock():
                if self.checkpoint.curve_points and len(steps) == steps_before:
                    self.checkpoint(method.recommend, {}, "recommend()")
                steps_before = len(steps)
            # Without a batch size, a method chooses its own.
            left = budget - self.spent
            fewest, most = (1, left) if self.batch == 1 else (min(self.batch, left),) * 2
            if not len(x := self.gather(method, fewest, most)):
                return
            data = self.evaluate(x)
            with self.clock():
                method.tell(data)

    def gather(self, method: Method, fewest: int, most: int) -> Array:
        """Ask until there are `fewest` designs or the method stops; the first are then pending."""
        before, chosen = method.pending, np.empty((0, self.space.dim))
        while len(chosen) < fewest:
            limit, method.pending = most - len(chosen), np.concatenate([before, chosen])
            self.asked_blind |= bool(len(method.pending))
            with self.clock():
                asked = method.ask(limit)
            if not len(x := self.accept(asked, f"ask({limit})", 0, limit)):
                break
            chosen = np.concatenate([chosen, x])
        method.pending = before
        return chosen

    def accept(self, given: Any, source: str, fewest: int, most: int) -> Array:
        x = checked_designs(given, self.space, source, fewest, most)
        valid = self.space.clip(x)
        self.clipped += int((valid != x).any(axis=1).sum())
        return valid

    def evaluate(self, x: Array) -> Data:
        if self.observe is None:
            raise UsageError("A problem with a budget needs `observe` to spend it on.")
        self.spent += len(x)
        self.checkpoint.spent = self.spent
        return Data(x, np.asarray(self.observe(x.copy()), dtype=float))


def checked_designs(given: Any, space: Space, source: str, fewest: int, most: int) -> Array:
    """A finite float array of the right shape, or an error that says what `source` got wrong."""
    rows = str(most) if fewest == most else f"at most {most}"
    wanted = f"expected an array of shape ({rows}, {space.dim})"
    try:
        x = np.asarray(given).astype(float, casting="same_kind")
    except (TypeError, ValueError, RuntimeError) as error:
        kind = type(given).__name__
        raise ContractError(f"{source} gave a {kind}; {wanted}, of numbers. {error}") from error
    if not fewest and not x.size:
        return np.empty((0, space.dim))
    if x.ndim != 2 or x.shape[1] != space.dim or not fewest <= len(x) <= most:
        raise ContractError(f"{source} gave designs of shape {x.shape}; {wanted}.")
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        what = "NaN" if np.isnan(x[row, column]) else "an infinite value"
        raise ContractError(f"{source} gave {what} in design {row}, {space.names[column]!r}.")
    return x
