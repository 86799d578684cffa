"""The kinds of variable that a space is made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Literal

from optarena.errors import UsageError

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
    """A real variable. An infinite bound leaves that side open.

    Attributes:
        log: sample and model it by its logarithm, as suits a range of several orders of magnitude.
        decimals: how finely it can be set. On a log scale they are those of 1.23 in 1.23e-5.
    """

    log: bool = False
    decimals: int | None = None
    kind: ClassVar[Kind] = "continuous"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.log and self.lower <= 0:
            raise UsageError(f"A log scale needs {self.name!r} to stay above 0; got {self.lower}.")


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
class Ordinal:
    """A few ordered levels. A design holds the level if it is a number, and else its index."""

    name: str
    levels: Sequence[Any]
    kind: ClassVar[Kind] = "integer"  # like one, it moves in steps

    def __post_init__(self) -> None:
        levels = tuple(self.levels)
        numeric = all(isinstance(level, Real) for level in levels)
        object.__setattr__(self, "levels", tuple(sorted(levels)) if numeric else levels)
        if not levels or len(set(levels)) < len(levels) or not all(map(math.isfinite, self.values)):
            raise UsageError(f"Variable {self.name!r} needs distinct, finite levels, at least one.")

    @property
    def values(self) -> tuple[float, ...]:
        """What a design holds for each level."""
        numeric = all(isinstance(level, Real) for level in self.levels)
        return tuple(map(float, self.levels if numeric else range(len(self.levels))))

    @property
    def lower(self) -> float:
        return self.values[0]

    @property
    def upper(self) -> float:
        return self.values[-1]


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


Variable = Continuous | Integer | Ordinal | Categorical
