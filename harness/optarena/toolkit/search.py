"""A search by random steps, which needs no gradient.

So one search serves every kind of variable, chance constraints, and noise that jumps with x.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from optarena.core.constraints import under_noise
from optarena.core.problem import Problem
from optarena.core.space import Array, Space

#: Maps a posterior's means and standard deviations to scores, of which higher is better.
Criterion = Callable[[Array, Array], Array]
Predictor = Callable[[Array], tuple[Array, Array]]
_PARENTS = 3


def mutate(
    space: Space, parents: Array, steps: Array, rng: np.random.Generator, most: int = 20
) -> Array:
    """A child of each parent, in which from one to about `most` variables have changed.

    A number moves by a Gaussian whose standard deviation is in `steps`, (n, d), on the space's
    `to_scale`; an integer or level moves by at least one. A category is drawn anew. The children
    are not clipped.
    """
    n, dim = parents.shape
    changed = rng.random((n, dim)) < min(dim, most) ** rng.random((n, 1)) / dim
    changed[np.arange(n), rng.integers(dim, size=n)] = True
    rows, columns = changed.nonzero()
    moves = rng.standard_normal(len(rows)) * steps[rows, columns]
    moves = np.where(space.stepped[columns], np.sign(moves) * np.ceil(np.abs(moves)), moves)
    classes = np.where(space.categorical, space.upper + 1, 0)[columns]
    redrawn = np.floor(rng.random(len(rows)) * classes)
    children = space.to_scale(parents).copy()
    children[rows, columns] = np.where(classes, redrawn, children[rows, columns] + moves)
    return children if space.plain else np.where(changed, space.from_scale(children), parents)


def violation(problem: Problem, x: Array) -> Array:
    """How far the stated quantile of each C(x + δ) lies above 0, summed: (n, d) -> (n,).

    It steers a search towards feasible designs; `Problem.broken` is the test that counts.
    """
    margins = (under_noise(each, problem.space, problem.noise) for each in problem.constraints)
    return sum((np.maximum(each.function(x), 0) for each in margins if len(x)), np.zeros(len(x)))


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

    def ranked(self, criterion: Criterion) -> Array:
        """The designs, best first."""
        return self.x[self.order(criterion)]

    def order(self, criterion: Criterion) -> Array:
        """Row numbers, best first: by violation, then by `criterion`."""
        return np.lexsort((-criterion(self.mean, self.std), self.violation))


class MutationSearch:
    """Uniform draws, then rounds of ever smaller random steps from the best designs so far."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        self.lower, self.upper = problem.space.limits(problem.data.x)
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
            children = self.children(found.x[np.resize(best, size)], start.x, step)
            found += Candidates.judge(problem, predict, children)
        return found

    def children(self, parents: Array, data: Array, step: float) -> Array:
        """Valid designs about `step` of each variable's range away from their parents."""
        rng, space = self.rng, self.problem.space
        sizes = step * np.exp(rng.normal(0, 0.7, (len(parents), 1)))
        span = np.diff(space.to_scale(np.array([self.lower, self.upper])), axis=0)
        children = mutate(space, parents, sizes * span, rng)
        # Differences between observed designs span the directions that the model knows about,
        # which random steps hardly ever find in many dimensions.
        along = np.flatnonzero(rng.random(len(parents)) < 0.3)
        ends = space.to_scale(data[rng.integers(len(data), size=(2, len(along)))])
        moves = sizes[along] * (ends[0] - ends[1]) * ~space.categorical
        children[along] = space.from_scale(space.to_scale(children[along]) + moves)
        return space.clip(np.clip(children, self.lower, self.upper))
