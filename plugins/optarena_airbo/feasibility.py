"""Chance constraints: a quick measure to steer a search, and the task's own test to end it."""

from collections.abc import Container

import numpy as np

from optarena import Array, Problem
from optarena.duplicates import design_keys, distinct_rows
from optarena.noise import runs

_DRAWS = 512


def violation(problem: Problem, x: Array) -> Array:
    """How far the stated quantile of each C(x + δ) lies above 0, summed: (n, d) -> (n,)."""
    if not problem.constraints:
        return np.zeros(len(x))
    quantiles = [
        [np.quantile(each.values(ran), each.probability, axis=1) for each in problem.constraints]
        for ran in runs(x, problem.space, problem.noise, _DRAWS)
    ]
    return np.asarray(np.maximum(np.hstack(quantiles), 0).sum(axis=0))


def first_feasible(problem: Problem, ranked: Array, n: int, skip: Container[bytes] = ()) -> Array:
    """The first `n` distinct rows of `ranked` that meet the constraints, repeated if too few.

    Rows whose keys are in `skip` are passed over. If no row will do, the first is given.
    """
    x = ranked[distinct_rows(ranked)]
    kept = problem.first_feasible(x[[key not in skip for key in design_keys(x).tolist()]], n)
    return np.resize(kept if len(kept) else ranked[:1], (n, ranked.shape[1]))
