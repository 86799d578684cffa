"""Candidates for an acquisition function, found without gradients.

That way one search serves every kind of variable, chance constraints, and noise that jumps with x.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from optarena import Array, Problem
from optarena_airbo.feasibility import violation
from optarena_airbo.inputs import Inputs

#: Maps a posterior's means and standard deviations to scores, of which higher is better.
Criterion = Callable[[Array, Array], Array]
Predictor = Callable[[Array], tuple[Array, Array]]
_PARENTS = 3


@dataclass(frozen=True)
class Candidates:
    """Designs, with the posterior and the constraint violation at each."""

    x: Array
    mean: Array
    std: Array
    violation: Array

    @classmethod
    def judge(cls, problem: Problem, predict: Predictor, x: Array) -> "Candidates":
        return cls(x, *predict(x), violation(problem, x))

    def __add__(self, other: "Candidates") -> "Candidates":
        names = (field.name for field in fields(self))
        return Candidates(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))

    def order(self, criterion: Criterion) -> Array:
        """Row numbers, best first: by violation, then by `criterion`."""
        return np.lexsort((-criterion(self.mean, self.std), self.violation))


class Search:
    """Uniform draws, then rounds of ever smaller random steps from the best designs so far."""

    def __init__(self, problem: Problem, inputs: Inputs, rng: np.random.Generator) -> None:
        self.problem, self.inputs, self.rng = problem, inputs, rng
        dim = problem.space.dim
        self.steps = np.geomspace(0.2, 0.02, min(dim, 3) + 1) if dim > 1 else np.array([0.01])

    def run(
        self, predict: Predictor, start: Candidates, criteria: list[Criterion], size: int
    ) -> Candidates:
        """Add to `start` designs that do well on each of `criteria`, `size` in each round."""
        problem = self.problem
        uniform = problem.space.sample(size, self.rng, problem.data.x)
        found = start + Candidates.judge(problem, predict, uniform)
        for step in self.steps:
            best = np.concatenate([found.order(criterion)[:_PARENTS] for criterion in criteria])
            children = self._children(found.x[np.resize(best, size)], start.x, step)
            found += Candidates.judge(problem, predict, children)
        return found

    def _children(self, parents: Array, data: Array, step: float) -> Array:
        rng, inputs, (n, dim) = self.rng, self.inputs, parents.shape
        # Some children change one variable and some change many.
        changed = rng.random((n, dim)) < min(dim, 20) ** rng.random((n, 1)) / dim
        changed[np.arange(n), rng.integers(dim, size=n)] = True
        rows, columns = changed.nonzero()
        span = (inputs.upper - inputs.lower)[columns]
        sizes = step * np.exp(rng.normal(0, 0.7, n))
        moves = rng.standard_normal(len(rows)) * sizes[rows] * span
        whole = np.sign(moves) * np.ceil(np.abs(moves))
        moved = parents[rows, columns] + np.where(inputs.space.discrete[columns], whole, moves)
        children = parents.copy()
        children[rows, columns] = np.where(
            inputs.ordered[columns], moved, np.floor(rng.random(len(rows)) * (span + 1))
        )
        # Differences between observed designs span the directions that the model knows about,
        # which random steps hardly ever find in many dimensions.
        along = np.flatnonzero(rng.random(n) < 0.3)
        ends = data[rng.integers(len(data), size=(2, len(along)))]
        children[along] += sizes[along, None] * (ends[0] - ends[1]) * inputs.ordered
        return inputs.space.clip(np.clip(children, inputs.lower, inputs.upper))
