"""Design spaces.

Designs are float64 arrays of shape (n, d) in the task's own units, one column a variable. A
categorical column holds the index of its category.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from optarena.errors import UsageError

Array = NDArray[Any]
Kind = Literal["continuous", "integer", "categorical"]


@dataclass(frozen=True)
class _Range:
    name: str
    lower: float = -math.inf
    upper: float = math.inf

    def __post_init__(self) -> None:
        if not self.lower <= self.upper:
            raise UsageError(
                f"Variable {self.name!r} needs lower <= upper, got {self.lower} and {self.upper}."
            )


@dataclass(frozen=True)
class Continuous(_Range):
    """A real variable. An infinite bound leaves that side open."""

    kind: ClassVar[Kind] = "continuous"


@dataclass(frozen=True)
class Integer(_Range):
    """A whole-numbered variable, both bounds included."""

    kind: ClassVar[Kind] = "integer"

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(math.isfinite(bound) and bound % 1 for bound in (self.lower, self.upper)):
            raise UsageError(
                f"Variable {self.name!r} needs whole bounds, got {self.lower} and {self.upper}."
            )


@dataclass(frozen=True)
class Categorical:
    """An unordered choice, held in a design as an index into `categories`."""

    name: str
    categories: Sequence[str]
    kind: ClassVar[Kind] = "categorical"
    lower: ClassVar[float] = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "categories", tuple(self.categories))
        if not self.categories or len(set(self.categories)) < len(self.categories):
            raise UsageError(f"Variable {self.name!r} needs distinct categories, at least one.")

    @property
    def upper(self) -> float:
        return len(self.categories) - 1


Variable = Continuous | Integer | Categorical


class Space:
    """An ordered set of named variables.

    Attributes:
        lower, upper: (d,) bounds, infinite on an open side.
        discrete: (d,) mask of the integer and categorical columns.
        categorical: (d,) mask of the categorical columns.
    """

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables = tuple(variables)
        self.names = tuple(variable.name for variable in self.variables)
        if not self.variables:
            raise UsageError("A space needs at least one variable.")
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise UsageError(f"Two variables are named {repeated[0]!r}.")
        self.dim = len(self.variables)
        self.kinds = frozenset(variable.kind for variable in self.variables)
        self.lower = np.array([variable.lower for variable in self.variables], dtype=float)
        self.upper = np.array([variable.upper for variable in self.variables], dtype=float)
        self.discrete = np.array([variable.kind != "continuous" for variable in self.variables])
        self.categorical = np.array([variable.kind == "categorical" for variable in self.variables])

    @classmethod
    def box(cls, bounds: Iterable[Sequence[float]]) -> Self:
        """Continuous variables x1, x2, … from (lower, upper) pairs."""
        return cls(Continuous(f"x{i}", lower, upper) for i, (lower, upper) in enumerate(bounds, 1))

    @classmethod
    def sequence(cls, length: int, alphabet: Sequence[str]) -> Self:
        """A fixed-length sequence: categoricals p1, p2, … over one alphabet."""
        return cls(Categorical(f"p{i}", alphabet) for i in range(1, length + 1))

    @property
    def is_sequence(self) -> bool:
        """Whether there are several variables, all categorical over the same alphabet."""
        alphabets = {getattr(variable, "categories", None) for variable in self.variables}
        return self.dim > 1 and len(alphabets) == 1 and None not in alphabets

    def clip(self, x: Array) -> Array:
        """The nearest valid designs: discrete columns rounded, every column within bounds."""
        rounded = np.where(self.discrete, np.rint(x), x)
        return np.asarray(np.clip(rounded, self.lower, self.upper) + 0.0)  # -0.0 becomes 0.0

    def perturb(self, x: Array, deviations: Array) -> Array:
        """The designs that run in place of x (n, d), given deviations (n or 1, m, d): (n, m, d).

        Categories stay as they are, integers are rounded, and bounds do not apply.
        """
        ran = x[:, None] + deviations
        if self.discrete.any():
            ran[..., self.discrete] = np.rint(ran[..., self.discrete])
            ran[..., self.categorical] = x[:, None, self.categorical]
        return np.asarray(ran)

    def limits(self, x: Array | None = None) -> tuple[Array, Array]:
        """Finite (lower, upper): the bounds, with each open side closed at the range of `x`."""
        lower, upper = self.lower.copy(), self.upper.copy()
        if np.isfinite(lower).all() and np.isfinite(upper).all():
            return lower, upper
        if x is None or not len(x):
            raise UsageError("The space has an open side, and there is no data to close it with.")
        return (
            np.where(np.isfinite(lower), lower, x.min(axis=0)),
            np.where(np.isfinite(upper), upper, x.max(axis=0)),
        )

    def from_unit(self, u: Array, x: Array | None = None) -> Array:
        """Map the unit cube onto `limits(x)`, giving each discrete value an equal share."""
        lower, upper = self.limits(x)
        stretched = lower + u * (upper - lower + self.discrete)
        floored = np.where(self.discrete, np.floor(stretched), stretched)
        return np.asarray(np.clip(floored, lower, upper))

    def sample(self, n: int, rng: np.random.Generator, x: Array | None = None) -> Array:
        """Draw `n` designs uniformly from `limits(x)`."""
        return self.from_unit(rng.random((n, self.dim)), x)

    def __repr__(self) -> str:
        return f"Space({list(self.variables)!r})"
