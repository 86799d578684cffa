"""What a method is allowed to see."""

import copy
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from optarena.core.constraints import Constraint, count_broken
from optarena.core.designs import design_keys, distinct_rows
from optarena.core.noise import Environment, Noise, as_noise
from optarena.core.risk import checked_share
from optarena.core.space import Array, Space
from optarena.errors import UsageError


@dataclass(frozen=True, eq=False)
class Data:
    """Designs `x` (n, d) and their observed values `y` (n,)."""

    x: Array
    y: Array

    def __len__(self) -> int:
        return len(self.y)

    def __add__(self, other: Self) -> "Data":
        if not len(self):
            return other
        return Data(np.concatenate([self.x, other.x]), np.concatenate([self.y, other.y]))

    def top(self, n: int) -> "Data":
        """The `n` rows with the highest y, best first; repeated in turn if there are fewer."""
        rows = np.resize(np.argsort(-self.y, kind="stable")[:n], n)
        return Data(self.x[rows], self.y[rows])


@dataclass(frozen=True, eq=False)
class Problem:
    """One seed's view of a task. Higher y is always better, whatever the task's direction.

    Attributes:
        space, noise: they may be given as anything that `Space.of` and `as_noise` take.
        data: the starting data.
        budget: how many more designs may be evaluated; 0 when offline.
        n_designs: how many designs to recommend.
        perturbed: True if designs are evaluated at x + δ, as in a real process, so that y scatters
            about the expectation. False if they run exactly at x, as in a simulator.
        cvar: the objective is the mean of this lowest share of outcomes; 1 is the expectation.
        batch: how many designs are chosen before their results are seen.
    """

    space: Space
    data: Data
    budget: int = 0
    n_designs: int = 128
    noise: Noise | None = None
    environment: Environment | None = None
    constraints: tuple[Constraint, ...] = ()
    perturbed: bool = True
    cvar: float = 1.0
    batch: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "space", space := Space.of(self.space))
        object.__setattr__(self, "cvar", checked_share(self.cvar))
        object.__setattr__(self, "constraints", tuple(self.constraints))
        if self.noise is not None:
            object.__setattr__(self, "noise", as_noise(self.noise))
        if not isinstance(self.data, Data):
            raise UsageError(f"data must be optarena.Data(x, y); got a {type(self.data).__name__}.")
        if np.ndim(self.data.x) != 2 or np.shape(self.data.x)[1] != space.dim:
            shape = np.shape(self.data.x)
            raise UsageError(f"The data's x must have shape (n, {space.dim}); got {shape}.")
        if not self.batch >= 1:
            raise UsageError(f"batch must be at least 1; got {self.batch}.")

    @property
    def uncertain(self) -> bool:
        """Whether a design's outcome in use varies, through input noise or an environment."""
        return self.noise is not None or self.environment is not None

    def copy(self) -> "Problem":
        """A problem that a method may change without changing this one or its task."""
        data = Data(np.array(self.data.x, dtype=float), np.array(self.data.y, dtype=float))
        space, noise, environment = copy.deepcopy((self.space, self.noise, self.environment))
        return replace(self, space=space, data=data, noise=noise, environment=environment)

    def broken(self, x: Array) -> Array:
        """How many constraints each design breaks, by the test that scores it: (n, d) -> (n,)."""
        return count_broken(self.constraints, x, self.space, self.noise)

    def first_feasible(self, ranked: Array, n: int) -> Array:
        """The first `n` of the designs that break no constraint, or as many as there are."""
        kept, start = ranked[:0], 0
        while len(kept) < n and start < len(ranked):
            block = ranked[start : 2 * start + n]  # a growing block, as most rows need no test
            kept = np.concatenate([kept, block[self.broken(block) == 0]])
            start += len(block)
        return kept[:n]

    def pick(
        self,
        ranked: Array,
        n: int | None = None,
        *,
        distinct: bool = False,
        skip: Container[bytes] = (),
    ) -> Array:
        """Exactly `n` designs to hand over, by default `n_designs`: the first that are feasible.

        If there are too few they repeat in turn, and if there are none the first of all serve.

        Args:
            ranked: designs, best first.
            distinct: pass over copies of an earlier design.
            skip: the `design_keys` of designs to pass over.
        """
        n = self.n_designs if n is None else n
        wanted = ranked[distinct_rows(ranked)] if distinct else ranked
        if skip:
            wanted = wanted[[key not in skip for key in design_keys(wanted).tolist()]]
        kept = self.first_feasible(wanted, n)
        return np.resize(kept if len(kept) else ranked, (n, self.space.dim))
