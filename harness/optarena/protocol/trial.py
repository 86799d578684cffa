"""One trial, from its seed to its record."""

import dataclasses
import itertools
import os
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from optarena.core.messages import abridged, storable
from optarena.core.space import Array
from optarena.core.task import Task
from optarena.errors import ContractError, Skip, UsageError
from optarena.planning.trials import build_task, method_facts, task_facts
from optarena.protocol.driver import drive
from optarena.protocol.machine import pace, peak_memory, reset_peak_memory
from optarena.protocol.scoring import checked_values, score
from optarena.protocol.seeding import Stream, generator, seed_globals
from optarena.registry.installed import below, library_of
from optarena.registry.plugins import Registry
from optarena.registry.scope import Scope
from optarena.registry.specs import MethodSpec
from optarena.results.record import Designs, Record

#: The most characters that are kept of a message or note.
_MESSAGE = 4000


def run_trial(
    method: Any, task: Task, seed: int = 0, device: str = "cpu"
) -> tuple[Record, Array | None]:
    """Run and score one trial in this process, with nothing stored and no time limit.

    What the method raises is raised here, which suits a debugger or a test.
    """
    registry = Registry.installed()
    spec, task_spec = registry.method(method), registry.task(task)
    facts = method_facts(spec) | task_facts(task_spec, build_task(task_spec))
    planned = Record(key="", seed=seed, device=device.partition(":")[0], **facts)
    record, designs = run_planned(planned, spec, task, task_spec.entry.origin.scope, device)
    return record, designs.x


def attempt(
    planned: Record,
    spec: MethodSpec,
    task: Task,
    scope: Scope,
    device: str,
    on_phase: Callable[[str], None],
) -> tuple[Record, Designs | None]:
    """Fill in a planned trial's record, whatever the method or the task raises."""
    try:
        return run_planned(planned, spec, task, scope, device, on_phase)
    except Skip as reason:
        return dataclasses.replace(planned, status="skipped", message=_text(reason)), None
    except BaseException as error:
        return failure(planned, error), None


def failure(planned: Record, error: BaseException) -> Record:
    """The record of a trial that ended in an exception."""
    plain = isinstance(error, ContractError | UsageError)
    message = str(error) if plain else f"{type(error).__name__}: {error}".removesuffix(": ")
    trace = "".join(abridged(part, _MESSAGE) for part in traceback.format_exception(error))
    return dataclasses.replace(
        planned,
        status="failed",
        message=_text(message),
        traceback=storable(abridged(trace, 10 * _MESSAGE)),
        location=storable(own_line(error)),
    )


def own_line(error: BaseException) -> str:
    """The file and line at which an exception left the author's own code, if it passed there."""
    places = [""]
    for frame, line in traceback.walk_tb(error.__traceback__):
        top, file = frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename
        library = (
            top == "optarena" or file.startswith("<frozen") or library_of(os.path.abspath(file))
        )
        if top.startswith("optarena_") or not library:
            places.append(f"{below(file, os.getcwd()) or file}, line {line}")
    return places[-1]


def _text(message: object) -> str:
    return storable(abridged(str(message), _MESSAGE))


def observer(task: Task, scope: Scope, seed: int) -> Callable[[Array], Array]:
    """Evaluates designs for a method.

    Each evaluation has a generator of its own, so the i-th sees the same noise for every method,
    however they batch their questions.
    """
    counter = itertools.count()

    def observe(x: Array) -> Array:
        runs = (
            task.observe(row, generator(seed, Stream.NOISE, next(counter))) for row in x[:, None]
        )
        with scope.entered():
            return np.concatenate([task.sign * checked_values(y, 1, "observe()") for y in runs])

    return observe


def run_planned(
    planned: Record,
    spec: MethodSpec,
    task: Task,
    scope: Scope,
    device: str,
    on_phase: Callable[[str], None] = lambda phase: None,
) -> tuple[Record, Designs]:
    """Run and score a planned trial. `scope` is the task's."""
    seed = planned.seed
    seed_globals(seed, device)
    with scope.entered():
        problem = task.problem(generator(seed, Stream.STARTING_DATA))
    checked_values(problem.data.y, len(problem.data.x), "starting_data()")
    best_start = task.sign * float(problem.data.y.max()) if len(problem.data) else None
    reset_peak_memory(device)
    solution = drive(
        spec,
        problem,
        seed,
        device,
        observer(task, scope, seed) if task.budget else None,
        task.curve_points,
        on_start=lambda: on_phase("method"),
    )
    on_phase("scoring")
    seed_globals(seed, device)  # so that an oracle that uses them is not steered by the method
    with scope.entered():
        metrics, curve, values = score(task, solution, best_start)
    record = dataclasses.replace(
        planned,
        seconds=solution.seconds,
        steady_seconds=solution.steady_seconds,
        pace=pace(),
        metrics=metrics,
        curve=curve,
        bridge=solution.bridge,
        ignored=solution.ignored,
        notes=[_text(note) for note in solution.method.context.notes],
        peak_gpu_bytes=peak_memory(device),
    )
    return record, Designs.of(task.space, solution.designs, values)
