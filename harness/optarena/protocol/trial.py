"""One trial, from its seed to its record."""

import dataclasses
import itertools
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from optarena.core.space import Array
from optarena.core.task import Task
from optarena.errors import ContractError, Skip, UsageError
from optarena.planning.trials import planned_record
from optarena.protocol import machine
from optarena.protocol.driver import drive
from optarena.protocol.scoring import checked_values, score
from optarena.protocol.seeding import Stream, generator, seed_globals
from optarena.registry.plugins import Registry
from optarena.registry.specs import MethodSpec
from optarena.results.record import Designs, Record


def run_trial(
    method: Any, task: Task, seed: int = 0, device: str = "cpu"
) -> tuple[Record, Array | None]:
    """Run and score one trial in this process, with nothing stored and no time limit.

    What the method raises is raised here, which suits a debugger or a test.
    """
    registry = Registry.installed()
    spec = registry.method(method)
    planned = planned_record(spec, registry.task(task), task, device=device)
    record, designs = _run(dataclasses.replace(planned, seed=seed), spec, task, device)
    return record, designs.x


def attempt(
    planned: Record, spec: MethodSpec, task: Task, device: str, on_phase: Callable[[str], None]
) -> tuple[Record, Designs | None]:
    """Fill in a planned trial's record, whatever the method or the task raises."""
    try:
        return _run(planned, spec, task, device, on_phase)
    except Skip as reason:
        return dataclasses.replace(planned, status="skipped", message=str(reason)), None
    except BaseException as error:
        return failure(planned, error), None


def failure(planned: Record, error: BaseException) -> Record:
    """The record of a trial that ended in an exception."""
    plain = isinstance(error, ContractError | UsageError)
    message = str(error) if plain else f"{type(error).__name__}: {error}".removesuffix(": ")
    # Undecodable file names leave characters that UTF-8 cannot store.
    message, trace = (
        text.encode(errors="replace").decode()
        for text in (message, "".join(traceback.format_exception(error)))
    )
    return dataclasses.replace(planned, status="failed", message=message, traceback=trace)


def observer(task: Task, seed: int) -> Callable[[Array], Array]:
    """Evaluates designs for a method.

    Each evaluation has a generator of its own, so the i-th sees the same noise for every method,
    however they batch their questions.
    """
    counter = itertools.count()

    def observe(x: Array) -> Array:
        runs = (
            task.observe(row, generator(seed, Stream.NOISE, next(counter))) for row in x[:, None]
        )
        return np.concatenate([task.sign * checked_values(y, 1, "observe()") for y in runs])

    return observe


def _run(
    planned: Record,
    spec: MethodSpec,
    task: Task,
    device: str,
    on_phase: Callable[[str], None] = lambda phase: None,
) -> tuple[Record, Designs]:
    seed = planned.seed
    seed_globals(seed, device)
    problem = task.problem(generator(seed, Stream.STARTING_DATA))
    checked_values(problem.data.y, len(problem.data.x), "starting_data()")
    best_start = task.sign * float(problem.data.y.max()) if len(problem.data) else None
    machine.reset_peak_memory(device)
    solution = drive(
        spec,
        problem,
        seed,
        device,
        observer(task, seed),
        task.curve_points,
        on_start=lambda: on_phase("method"),
    )
    on_phase("scoring")
    seed_globals(seed, device)  # so that an oracle that uses them is not steered by the method
    metrics, curve, values = score(task, solution, best_start)
    record = dataclasses.replace(
        planned,
        seconds=solution.seconds,
        metrics=metrics,
        curve=curve,
        bridge=solution.bridge,
        notes=[str(note) for note in solution.method.context.notes],
        peak_gpu_bytes=machine.peak_memory(device),
    )
    return record, Designs.of(task.space, solution.designs, values)
