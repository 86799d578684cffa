"""The contract that a method implements."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from optarena.core.options import NoOptions
from optarena.core.problem import Data, Problem
from optarena.core.space import Array
from optarena.core.variables import Kind

#: Designs, or a function that gives them and is called at once if the step will be scored.
Checkpoint = Array | Callable[[], Array]


@dataclass(frozen=True)
class Supports:
    """What a method does itself. The harness bridges the setting that it lacks.

    Attributes:
        offline: it recommends from data alone. If not, on an offline task it is given a budget
            on a surrogate fitted to the data.
        online: it spends a budget through `ask`. If not, the budget is spent for it on a
            space-filling design.
        variables: the kinds it handles; a task with another kind is skipped.
        torch: it uses torch, which is then imported and seeded before its clock starts.
        settings: those of the problem that it heeds. It still runs under the others, and its
            results say that it ignored them. "exact": it allows for input noise that evaluations
            do not show (`perturbed` is False). "cvar": it optimizes `problem.cvar`. "batch": `ask`
            fills a batch at once, or heeds `pending`.
        gpu: it is quicker on a GPU, so `--device auto` gives it one. A function says so by options.
    """

    offline: bool = True
    online: bool = False
    variables: tuple[Kind, ...] = ("continuous", "integer", "categorical")
    torch: bool = True
    settings: tuple[Literal["exact", "cvar", "batch"], ...] = ()
    gpu: bool | Callable[[Any], bool] = False


@dataclass(frozen=True)
class Context:
    """A trial's randomness and device, and its channels back to the harness."""

    rng: np.random.Generator
    device: str = "cpu"
    checkpoint: Callable[[Checkpoint, dict[str, float]], None] = lambda designs, diagnostics: None
    notes: list[str] = field(default_factory=list)


class Method:
    """An optimizer. It always maximises y, and `recommend` is all that it must define.

    The harness makes one instance a trial and tells it the starting data. While there is budget,
    it calls `ask`, `tell` and, for the regret curve, `recommend` (unless the method left a
    checkpoint in that round). It ends with `recommend`.

    Attributes:
        data: everything told so far.
        pending, failed: designs (n, d) whose results are still to come, and whose runs gave none.
        rng: the trial's generator. The global generators of Python, NumPy and torch are seeded too.
        device: the torch device to compute on, such as "cpu" or "cuda:0".
    """

    #: For a class that is registered directly: its frozen dataclass of options.
    Options: ClassVar[type[Any]] = NoOptions
    #: For a class that is registered directly. By default it is online if it defines `ask`, and
    #: otherwise offline.
    supports: ClassVar[Supports | None] = None
    #: For a class that is registered directly: the distributions that do its work, such as
    #: ("optuna",). A new release of one reruns its trials.
    engines: ClassVar[tuple[str, ...]] = ()

    def __init__(self, problem: Problem, options: Any, context: Context) -> None:
        self.problem = problem
        self.space = problem.space
        self.options = options
        self.context = context
        self.rng = context.rng
        self.device = context.device
        self.data = Data(np.empty((0, self.space.dim)), np.empty(0))
        self.pending: Array = self.data.x
        self.failed: Array = self.data.x

    def tell(self, data: Data) -> None:
        """Take in new observations."""
        self.data += data

    def ask(self, limit: int) -> Array:
        """Choose up to `limit` designs to evaluate, as (q, d). Choosing none ends the search."""
        raise NotImplementedError(f"{type(self).__name__} does not define ask().")

    def recommend(self) -> Array:
        """The designs that the method would hand over now, as (problem.n_designs, d)."""
        raise NotImplementedError(f"{type(self).__name__} does not define recommend().")

    def predict(self, x: Array) -> tuple[Array, Array] | None:
        """After `recommend`: a surrogate's mean and standard deviation of y, each (n,), or None."""
        return None

    def held_out(self) -> tuple[Array, Array] | None:
        """After `recommend`: (measured, predicted) y of rows that their predictor never saw.

        None if the method makes no such test of its surrogate.
        """
        return None

    def checkpoint(self, designs: Checkpoint, **diagnostics: float) -> None:
        """Leave an intermediate recommendation, to be scored into the trial's curve."""
        self.context.checkpoint(designs, diagnostics)

    def note(self, message: str) -> None:
        """Record something that a reader of the results should know, such as a failed fit."""
        self.context.notes.append(message)
