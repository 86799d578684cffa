"""The contract of a task."""

import pickle
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from optarena.checks.findings import Finding, examine, require
from optarena.core.space import Array
from optarena.core.task import Task
from optarena.errors import Skip
from optarena.planning.identity import task_digest
from optarena.planning.pickling import pickled
from optarena.planning.trials import build_task
from optarena.protocol.scoring import checked_values
from optarena.protocol.session import checked_designs
from optarena.registry.specs import TaskSpec

_rng = np.random.default_rng


def check_task(spec: TaskSpec) -> Iterator[Finding]:
    """Load the task, then try each part of it."""
    load = cache(partial(build_task, spec))
    yield (loaded := examine("loading", load))
    if loaded.status != "ok":
        return
    with spec.entry.origin.scope.entered():
        findings = list(_parts(spec, load()))
    yield from findings


def _parts(spec: TaskSpec, task: Task) -> Iterator[Finding]:
    digest = cache(partial(task_digest, task))
    yield examine("digest", lambda: _same_digest(digest(), build_task(spec)))
    yield (data := examine("starting data", lambda: _starting_data(task)))
    if data.status != "ok":
        return
    rows = task.starting_data(_rng(0)).x
    x = np.concatenate([rows[:2], task.space.sample(4, _rng(1), rows)], dtype=float)
    yield examine("evaluate", lambda: _oracle(task.evaluate, "evaluate()", x))
    yield examine("score", lambda: _oracle(task.score, "score()", x))
    yield examine("observe", lambda: _observe(task, x))
    yield examine("input noise", lambda: _noise(task, x))
    yield examine("optimum", lambda: _optimum(task, x))
    yield examine("reaching a worker", lambda: _travels(task, x))


def _same_digest(digest: str, again: Task) -> None:
    require(
        digest == task_digest(again),
        "two loads differ, so no stored trial would be reused. Seed whatever the constructor "
        "draws or fits, or return the data and the oracle alone from contents().",
    )


def _starting_data(task: Task) -> None:
    data, again = task.starting_data(_rng(0)), task.starting_data(_rng(0))
    require(len(data), "starting_data() must give at least one row.")
    x = checked_designs(data.x, task.space, "starting_data()", len(data), len(data))
    checked_values(data.y, len(x), "starting_data()")
    require(np.array_equal(task.space.clip(x), x), "some starting designs lie outside the space.")
    require(
        np.array_equal(data.x, again.x) and np.array_equal(data.y, again.y),
        "one seed gave two different sets. Draw only from the rng that is passed in.",
    )


def _oracle(function: Callable[[Array], Array], name: str, x: Array) -> None:
    given = x.copy()
    y = checked_values(function(given), len(x), name)
    require(np.array_equal(given, x), f"{name} changed the designs that it was given.")
    require(
        np.allclose(function(x[::-1][:3].copy()), y[::-1][:3], rtol=1e-4, atol=1e-4 * y.std()),
        f"{name} must give a design the same value every time and in any batch. Use fixed draws, "
        "and put randomness in observe().",
    )


def _observe(task: Task, x: Array) -> None:
    y = checked_values(task.observe(x.copy(), _rng(0)), len(x), "observe()")
    require(
        np.array_equal(y, task.observe(x.copy(), _rng(0))),
        "one seed gave two different observations. Draw only from the rng that is passed in.",
    )


def _noise(task: Task, x: Array) -> None:
    if task.noise is None:
        raise Skip("it has none")
    draws, shape = task.noise.sample(x, 5, _rng(0)), (len(x), 5, task.space.dim)
    require(np.shape(draws) == shape, f"sample() gave shape {np.shape(draws)}; expected {shape}.")
    require(
        np.array_equal(draws, task.noise.sample(x, 5, _rng(0))),
        "one seed gave two different samples. Draw only from the rng that is passed in.",
    )


def _optimum(task: Task, x: Array) -> None:
    if task.optimum is None:
        require(not task.budget, "a task with a budget needs `optimum`, to measure regret from.")
        raise Skip("it states none")
    margin = task.sign * (task.score(x) - task.optimum.value)[task.feasible(x)]
    require(
        not task.optimum.exact or (margin <= 1e-6 * np.ptp(task.reference)).all(),
        "a random design beats the exact optimum. Check the direction, or pass exact=False.",
    )


def _travels(task: Task, x: Array) -> None:
    copy = pickle.loads(pickled(task))
    require(
        np.array_equal(copy.score(x.copy()), task.score(x.copy())),
        "a pickled copy scores differently. The instance must hold all of its data.",
    )
