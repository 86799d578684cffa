"""The contract of a method, tried on small problems of every kind."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from optarena.checks.findings import Finding, examine, require
from optarena.core.noise import GaussianNoise
from optarena.core.problem import Data, Problem
from optarena.core.space import Array, Space
from optarena.core.variables import Categorical, Continuous, Integer, Ordinal
from optarena.errors import Skip
from optarena.protocol import Solution, drive
from optarena.registry.specs import MethodSpec

_BUDGET, _CURVE_POINTS = 3, 4
_SPACES = {
    "continuous": Space(
        [Continuous("a", -7, -2), Continuous("b", 100, 300), Continuous("open", 0, math.inf)]
    ),
    "integer": Space([Integer("a", -3, 12), Integer("b", 0, 1)]),
    "sequence": Space.sequence(5, "ACGT"),
    "log, ordered and summed": Space(
        [
            Continuous("a", 1e-4, 1, log=True),
            Ordinal("b", (0.5, 2, 8)),
            Continuous("c"),
            Continuous("d"),
        ],
        sums=[(("c", "d"), 10)],
    ),
    "mixed": Space(
        [Continuous("a", 2, 3), Categorical("b", "xyz"), Integer("c", 1, 9), Categorical("d", "uv")]
    ),
}


def check_method(spec: MethodSpec, device: str) -> Iterator[Finding]:
    """Each kind of space in the method's own setting, then the other setting, then the rest."""
    offline = spec.entry.supports.offline
    problems = {
        f"{kind} space": _problem(space, budget=0 if offline else _BUDGET, n_designs=128)
        for kind, space in _SPACES.items()
    }
    noisy = _problem(Space.box([(-1, 1), (0, 5)]), budget=_BUDGET, n_designs=1)
    problems["a budget, input noise and one design"] = dataclasses.replace(
        noisy, noise=GaussianNoise([0.05, 0.1])
    )
    if offline and spec.entry.supports.online:
        problems["a budget on a mixed space"] = _problem(_SPACES["mixed"], _BUDGET, n_designs=1)
    solve = cache(lambda name: _solve(spec, problems[name], device))
    working = []
    for name in problems:
        yield (finding := examine(name, partial(solve, name)))
        working += [name] * (finding.status == "ok")
    # The last problems are the most varied: a mixed space, and whatever has a budget.
    varied = {name: problems[name] for name in working[-3:]}
    if working:
        yield examine("repeatability", lambda: _repeats(spec, varied, solve, device))
        yield examine("device", lambda: _uses_device(spec, varied))


def _objective(x: Array) -> Array:
    return np.asarray(np.cos(x @ np.linspace(0.3, 0.01, x.shape[1])))


def _problem(space: Space, budget: int, n_designs: int) -> Problem:
    # An open side is closed at 10 for the starting data.
    x = space.sample(12 if budget else 200, np.random.default_rng(0), np.full((1, space.dim), 10.0))
    return Problem(space, Data(x, _objective(x)), budget, n_designs)


def _solve(spec: MethodSpec, problem: Problem, device: str) -> Solution:
    solution = drive(spec, problem, 0, device, _objective, _CURVE_POINTS)
    given, rows = solution.method.problem, len(problem.data)  # a bridge may have added rows
    before, after = (
        (p.data.x[:rows], p.data.y[:rows], p.space.lower, p.space.upper) for p in (problem, given)
    )
    require(
        all(map(np.array_equal, before, after)),
        "it changed the data or the bounds that it was given. Work on a copy.",
    )
    require(
        not solution.clipped,
        f"{solution.clipped} designs were out of bounds, between valid values, or off a sum. "
        "Pass them through self.space.clip().",
    )
    with spec.entry.origin.scope.entered():
        prediction = solution.method.predict(solution.designs)
    if prediction is not None:
        values = np.asarray(prediction, dtype=float)
        require(
            values.shape == (2, problem.n_designs)
            and np.isfinite(values).all()
            and (values[1] >= 0).all(),
            "predict() must give a finite mean and a standard deviation of 0 or more, each (n,).",
        )
    return solution


def _repeats(
    spec: MethodSpec, problems: dict[str, Problem], first: Callable[[str], Solution], device: str
) -> None:
    for name, problem in problems.items():
        require(
            np.array_equal(_solve(spec, problem, device).designs, first(name).designs),
            "one seed gave two different results. Draw from self.rng, seed any other generator "
            "from it, and keep no state in the class or module.",
        )


def _uses_device(spec: MethodSpec, problems: dict[str, Problem]) -> None:
    if not spec.entry.supports.torch:
        raise Skip("it does not use torch")
    from optarena.checks.placement import DEVICE, simulated_device

    with simulated_device() as simulation:
        for problem in problems.values():
            drive(spec, problem, 0, DEVICE, _objective, _CURVE_POINTS)
    require(
        simulation.on_device or not simulation.on_host,
        "it made tensors, but none on self.device, so on a GPU it would compute on the CPU.",
    )
