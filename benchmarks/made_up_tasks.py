"""Tasks of any size that no default was tuned on, each named after what its `scale` multiplies."""

import numpy as np
from scipy import stats

from optarena import Categorical, Constraint, Continuous, FunctionTask, Integer, Space


def valley(x):
    """A rippled bowl off the centre of the unit cube."""
    gaps = x - np.linspace(0.2, 0.7, x.shape[1])
    return -(gaps**2 - 0.01 * np.cos(20 * gaps)).mean(axis=1)


def motifs(x):
    """Counts the letters that follow their predecessor in the alphabet."""
    return (np.diff(x) == 1).sum(axis=1) + 0.1 * (x == 0).sum(axis=1)


def widening(x, m, rng):
    """Skewed noise that grows with the design."""
    return 0.05 * x[:, None] * rng.exponential(size=(len(x), m, x.shape[1]))


def too_much(x):
    return x[:, 0] + x[:, 1] - 0.9


def _task(dim, **keywords):
    return FunctionTask(valley, [(0, 1)] * dim, **keywords)


def rows(scale):
    return _task(20, budget=0, initial=4000 * scale)


def variables(scale):
    return _task(20 * scale, budget=0)


def letters(scale):
    return FunctionTask(motifs, Space.sequence(24 * scale, "ACDEFGHIKLMNPQRSTVWY"), budget=0)


def constrained_rows(scale):
    return _task(8, noise=0.05, constraints=[Constraint(too_much)], budget=0, initial=4000 * scale)


def budget(scale):
    return _task(3, noise=stats.laplace(0, 0.03), budget=40 * scale)


def constrained_budget(scale):
    return _task(3, noise=0.05, constraints=[Constraint(too_much)], budget=40 * scale)


def noisy_variables(scale):
    """Mixed variables, under noise that depends on the design."""
    kinds = [(Continuous, 0, 1), (Integer, 0, 3), (Categorical, "abc")] * scale
    space = Space(kind(f"x{i}", *rest) for i, (kind, *rest) in enumerate(kinds))
    return FunctionTask(valley, space, noise=widening, budget=40)


TASKS = {
    task.__name__.replace("_", "-"): task
    for task in (
        rows,
        variables,
        letters,
        constrained_rows,
        budget,
        constrained_budget,
        noisy_variables,
    )
}
