"""The contract that a task implements."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from optarena.core.constraints import Constraint, count_broken
from optarena.core.noise import Environment, Noise
from optarena.core.options import NoOptions
from optarena.core.problem import Data, Problem
from optarena.core.space import Array, Space

Direction = Literal["maximize", "minimize"]
OFFLINE_DESIGNS = 128


@dataclass(frozen=True)
class Optimum:
    """The best true score. If it is only the best known, regret may dip below 0."""

    value: float
    exact: bool = True


class Task:
    """A benchmark: a space, starting data and an oracle, all in the task's own units.

    The constructor runs once, before the trials and off their clock, and does all the slow work:
    downloading, loading, fitting an oracle. It raises `UsageError` for what the user can mend.
    The instance is then pickled to the workers, which may not share its disk, so it holds all
    that it needs. Each trial gets a copy of its own.

    Attributes:
        reference: (worst, best), the scores that normalise to 0 and 1.
        optimum: what regret is measured against, on a task with a budget.
        budget: evaluations after the starting data; 0 makes the task offline.
        perturbed: whether `observe` runs a design at x + δ, and not exactly at x.
        cvar: `score` is the mean of this worst share of outcomes; 1 is the expectation.
        batch: how many designs a method must choose before it sees their results.
        curve_points: at most this many intermediate recommendations of a trial are scored.
    """

    #: For a class that is registered directly: its frozen dataclass of options.
    Options: ClassVar[type[Any]] = NoOptions

    space: Space
    reference: tuple[float, float]
    direction: Direction = "maximize"
    optimum: Optimum | None = None
    budget: int = 0
    noise: Noise | None = None
    environment: Environment | None = None
    constraints: tuple[Constraint, ...] = ()
    perturbed: bool = True
    cvar: float = 1.0
    batch: int = 1
    curve_points: int = 256

    def __init__(self, options: Any = None) -> None:
        self.options = options

    def warm_up(self) -> None:
        """Called in a worker before its trials, for slow set-up that cannot be pickled."""

    def starting_data(self, rng: np.random.Generator) -> Data:
        """The rows that every method starts from; `rng` depends on the seed alone."""
        raise NotImplementedError(f"{type(self).__name__} does not define starting_data().")

    def evaluate(self, x: Array) -> Array:
        """Noise-free values: (n, d) -> (n,)."""
        raise NotImplementedError(f"{type(self).__name__} does not define evaluate().")

    def observe(self, x: Array, rng: np.random.Generator) -> Array:
        """What one real run of each design would measure: (n, d) -> (n,)."""
        return self.evaluate(x)

    def score(self, x: Array) -> Array:
        """The true worth of each design, which under noise is its expected value or its CVaR."""
        return self.evaluate(x)

    def feasible(self, x: Array) -> Array:
        """Whether each design meets every constraint with its stated probability: (n,) bools.

        A design that does not is scored no better than the worst of the reference range.
        """
        return np.asarray(count_broken(self.constraints, x, self.space, self.noise) == 0)

    def contents(self) -> Any:
        """What the task's digest covers beside its options and its code.

        By default that is every attribute. A task that also holds what may differ between equal
        copies, such as a path or a handle, returns its data and its oracle's parameters instead.
        """
        return vars(self)

    def details(self) -> dict[str, str | float]:
        """Facts to store with the results and show in reports, such as the oracle's quality."""
        return {}

    @property
    def sign(self) -> int:
        """The factor that turns the task's values into ones to maximise."""
        return 1 if self.direction == "maximize" else -1

    @property
    def n_designs(self) -> int:
        """How many designs a method hands back."""
        return 1 if self.budget else OFFLINE_DESIGNS

    def problem(self, rng: np.random.Generator) -> Problem:
        """What a method sees. The data is a copy, so it leads to no hidden row."""
        data = self.starting_data(rng)
        return Problem(
            self.space,
            Data(np.array(data.x, dtype=float), self.sign * np.array(data.y, dtype=float)),
            self.budget,
            self.n_designs,
            self.noise,
            self.environment,
            self.constraints,
            self.perturbed,
            self.cvar,
            self.batch,
        )
