"""Chance constraints, and the one test of them that methods and scoring share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from optarena.core.noise import Noise, runs
from optarena.core.space import Array, Space

#: Every design meets the first number of draws, and those left in doubt meet the second.
_FEW, _MANY = 512, 8192
#: A verdict on few draws stands if Chernoff's bound gives it a chance under e⁻²⁰ of being wrong.
_EVIDENCE = 20


@dataclass(frozen=True)
class Constraint:
    """C(x + δ) ≤ 0, to hold with at least `probability`. `function` maps (n, d) to (n,)."""

    function: Callable[[Array], Array]
    probability: float = 0.95

    def values(self, ran: Array) -> Array:
        """C at designs as they ran: (n, m, d) -> (n, m)."""
        return np.reshape(self.function(ran.reshape(-1, ran.shape[2])), ran.shape[:2])

    def holds(self, x: Array, space: Space, noise: Noise | None) -> Array:
        """Whether each design meets the constraint, judged on the same fixed draws: (n,) bools."""
        shares = self._shares(x, space, noise, _FEW)
        if noise is not None:
            from scipy.special import rel_entr

            p = self.probability
            doubtful = _FEW * (rel_entr(shares, p) + rel_entr(1 - shares, 1 - p)) < _EVIDENCE
            shares[doubtful] = self._shares(x[doubtful], space, noise, _MANY)
        return shares >= self.probability

    def _shares(self, x: Array, space: Space, noise: Noise | None, draws: int) -> Array:
        shares = ((self.values(ran) <= 0).mean(axis=1) for ran in runs(x, space, noise, draws))
        return np.concatenate([np.empty(0), *shares])


@dataclass(frozen=True)
class _UnderNoise(Constraint):
    """A chance constraint for a problem that is otherwise free of noise."""

    test: Callable[[Array], Array] | None = None

    def holds(self, x: Array, space: Space, noise: Noise | None) -> Array:
        assert self.test is not None
        return self.test(x)


def under_noise(constraint: Constraint, space: Space, noise: Noise | None) -> Constraint:
    """The constraint with the noise built in: its function is the stated quantile of C(x + δ)."""

    def quantile(x: Array) -> Array:
        blocks = map(constraint.values, runs(x, space, noise, _FEW))
        return np.concatenate([np.quantile(c, constraint.probability, axis=1) for c in blocks])

    return _UnderNoise(quantile, test=lambda x: constraint.holds(x, space, noise))


def count_broken(
    constraints: Iterable[Constraint], x: Array, space: Space, noise: Noise | None
) -> Array:
    """How many of the constraints each design breaks: (n, d) -> (n,)."""
    counts = np.zeros(len(x), dtype=int)
    for constraint in constraints:
        counts += ~constraint.holds(x, space, noise)
    return counts
