"""Design spaces.

Designs are float64 arrays of shape (n, d) in the task's own units, one column a variable. A
categorical column holds the index of its category.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from optarena.core.shares import Shares
from optarena.core.variables import Categorical, Continuous, Integer, Ordinal, Variable
from optarena.errors import UsageError, unknown_name

Array = NDArray[Any]


class Space:
    """An ordered set of named variables.

    Args:
        sums: (names, total) for each group of variables whose values must add up to a total.

    Attributes:
        lower, upper: (d,) bounds, infinite on an open side.
        discrete: (d,) mask of the integer and categorical columns.
        categorical: (d,) mask of the categorical columns.
        plain: whether there is no log scale and no `Ordinal`, so that `to_scale` changes nothing.
    """

    def __init__(
        self, variables: Iterable[Variable], sums: Iterable[tuple[Sequence[str], float]] = ()
    ) -> None:
        self.variables = tuple(variables)
        if strays := [each for each in self.variables if not isinstance(each, Variable)]:
            raise UsageError(
                f"A space is made of variables, such as Continuous; got {strays[0]!r}."
            )
        self.names = tuple(variable.name for variable in self.variables)
        if not self.variables:
            raise UsageError("A space needs at least one variable.")
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise UsageError(f"Two variables are named {repeated[0]!r}.")
        self.dim = len(self.variables)
        self.kinds = frozenset(variable.kind for variable in self.variables)
        self.lower = np.array([variable.lower for variable in self.variables], dtype=float)
        self.upper = np.array([variable.upper for variable in self.variables], dtype=float)
        self.discrete = np.array([isinstance(v, Integer | Categorical) for v in self.variables])
        self.categorical = np.array([variable.kind == "categorical" for variable in self.variables])
        self._logs = np.flatnonzero([getattr(each, "log", False) for each in self.variables])
        self._levels = {
            k: np.array(each.values)
            for k, each in enumerate(self.variables)
            if isinstance(each, Ordinal)
        }
        self._decimals = {
            k: each.decimals
            for k, each in enumerate(self.variables)
            if isinstance(each, Continuous) and each.decimals is not None
        }
        self.plain = not len(self._logs) and not self._levels
        self.sums = tuple((tuple(names), float(total)) for names, total in sums)
        summed = Counter(name for names, _ in self.sums for name in names)
        if repeated := [name for name, count in summed.items() if count > 1]:
            raise UsageError(f"{repeated[0]!r} is in a sum twice, or in two sums.")
        self.shares = [self._shares(*each) for each in self.sums]

    @classmethod
    def of(cls, given: "Space | Mapping[str, Sequence[float]] | Iterable[Any]") -> "Space":
        """A space from itself, from variables, or from (lower, upper) pairs, named or not."""
        if isinstance(given, Space):
            return given
        try:
            if isinstance(given, Mapping):
                return cls(Continuous(str(name), low, high) for name, (low, high) in given.items())
            items: list[Any] = list(given)
            return cls(items) if any(isinstance(i, Variable) for i in items) else cls.box(items)
        except UsageError:
            raise
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"bounds must be a (lower, upper) pair a variable, such as [(0, 1)]; got {given!r}."
            ) from error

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
        """The nearest valid designs: whole numbers, decimals, levels, bounds and sums are kept."""
        valid = np.clip(np.where(self.discrete, np.rint(x), x), self.lower, self.upper)
        for k, decimals in self._decimals.items():
            rounded = (_significant if k in self._logs else np.round)(valid[..., k], decimals)
            valid[..., k] = rounded.clip(self.lower[k], self.upper[k])
        for k, values in self._levels.items():
            valid[..., k] = values[np.searchsorted((values[1:] + values[:-1]) / 2, valid[..., k])]
        for shares in self.shares:
            valid[:, shares.columns] = shares.project(np.asarray(x)[:, shares.columns])
        return np.asarray(valid + 0.0)  # -0.0 becomes 0.0

    def to_scale(self, x: Array) -> Array:
        """Designs (…, d) as they are best modelled: logs for log scales, and places for levels."""
        if self.plain:
            return x
        scaled = np.array(x, dtype=float)
        # Noise can take a design below 0, which has no logarithm.
        scaled[..., self._logs] = np.log(
            np.maximum(x[..., self._logs], self.lower[self._logs] / 1e3)
        )
        for k, values in self._levels.items():
            scaled[..., k] = np.interp(x[..., k], values, np.arange(len(values)))
        return scaled

    def from_scale(self, scaled: Array) -> Array:
        """The inverse of `to_scale`, at the nearest level. It clips nothing else."""
        if self.plain:
            return scaled
        x = np.array(scaled, dtype=float)
        x[..., self._logs] = np.exp(np.minimum(scaled[..., self._logs], 700))
        for k, values in self._levels.items():
            x[..., k] = values[np.rint(scaled[..., k]).clip(0, len(values) - 1).astype(int)]
        return x

    @property
    def scaled_bounds(self) -> Array:
        """(2, d): `lower` and `upper` on `to_scale`."""
        return self.to_scale(np.array([self.lower, self.upper]))

    @property
    def stepped(self) -> Array:
        """(d,) mask of the columns that `to_scale` gives as whole numbers."""
        return np.array([variable.kind != "continuous" for variable in self.variables])

    @property
    def size(self) -> float:
        """How many designs there are, sums apart; infinite if any variable is continuous."""
        lower, upper = self.scaled_bounds
        counts = np.where(self.stepped | (lower == upper), upper - lower + 1, math.inf)
        return math.prod(counts.tolist())

    def everything(self) -> Array:
        """Every design of a space of finite `size`."""
        lower, upper = self.scaled_bounds
        places = np.indices(np.rint(upper - lower + 1).astype(int)).reshape(self.dim, -1).T
        x = self.from_scale(lower + places)
        return x[np.isclose(self.clip(x), x).all(axis=1)] if self.shares else x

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
        limits, stepped = np.array(self.limits(x)), self.stepped
        lower, upper = self.to_scale(limits)
        stretched = lower + u * (upper - lower + stepped)
        designs = np.clip(
            self.from_scale(np.where(stepped, np.floor(stretched), stretched)), *limits
        )
        for shares in self.shares:
            designs[:, shares.columns] = shares.from_unit(u[:, shares.columns])
        return self.clip(designs) if self._decimals else np.asarray(designs)

    def sample(self, n: int, rng: np.random.Generator, x: Array | None = None) -> Array:
        """Draw `n` designs uniformly from `limits(x)`."""
        return self.from_unit(rng.random((n, self.dim)), x)

    def __repr__(self) -> str:
        sums = f", sums={list(self.sums)!r}" if self.sums else ""
        return f"Space({list(self.variables)!r}{sums})"

    def _shares(self, names: Sequence[str], total: float) -> Shares:
        """Check a sum, and tighten the bounds to what it allows. An open lower side closes at 0."""
        for name in set(names) - set(self.names):
            raise unknown_name("variable in a sum:", name, self.names)
        columns = np.array([self.names.index(name) for name in names])
        kinds = {type(self.variables[k]) for k in columns}
        if (
            len(names) < 2
            or kinds not in ({Continuous}, {Integer})
            or (Integer in kinds and total % 1)
        ):
            raise UsageError(
                f"A sum needs two or more variables, all continuous or all whole; got {names}."
            )
        lower = np.where(np.isfinite(self.lower[columns]), self.lower[columns], 0)
        upper = np.minimum(self.upper[columns], total - (lower.sum() - lower))
        slack = 1e-9 * abs(total)
        if not lower.sum() - slack <= total <= upper.sum() + slack:
            raise UsageError(f"Within their bounds, {', '.join(names)} cannot add up to {total:g}.")
        self.lower[columns], self.upper[columns] = lower, np.maximum(upper, lower)
        decimals = {0 if Integer in kinds else self._decimals.get(k) for k in columns}
        if len(decimals) > 1:
            raise UsageError(f"The variables of a sum need the same decimals; got {names}.")
        if (places := decimals.pop()) is not None:
            lower, self.upper[columns] = lower.round(places), self.upper[columns].round(places)
        return Shares(columns, total, lower, self.upper[columns], places)


def _significant(values: Array, decimals: int) -> Array:
    """Positive numbers, rounded to `decimals` after their first digit."""
    powers = np.floor(np.log10(values)) - decimals
    # Whole powers of ten are exact, so this gives the floats that the digits spell.
    up, down = 10 ** np.maximum(-powers, 0), 10 ** np.maximum(powers, 0)
    return np.asarray(np.rint(values * up / down) * down / up)
