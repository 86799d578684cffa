"""Single tasks and single methods from Python, by the names that the command line takes."""

from collections.abc import Callable
from typing import Any

from optarena.core.problem import Problem
from optarena.core.space import Array
from optarena.core.task import Task
from optarena.execution.devices import one_device
from optarena.planning.trials import build_task
from optarena.protocol import Solution, drive
from optarena.registry.plugins import Registry


def load_task(task: Any, **options: Any) -> Task:
    """Load a task, such as "double-peak[budget=20]", with its data and its oracle."""
    return build_task(Registry.installed().task((task, options)))


def solve(
    method: Any,
    problem: Problem,
    seed: int = 0,
    device: str = "cpu",
    observe: Callable[[Array], Array] | None = None,
) -> Solution:
    """Run one method on one problem, in this process and unscored.

    If the problem has a budget, `observe` maps designs (n, d) to the values to maximise (n,).
    If it has none, an online method queries a model of the data.
    """
    spec = Registry.installed().method(method)
    return drive(spec, problem, seed, one_device(device, spec), observe)
