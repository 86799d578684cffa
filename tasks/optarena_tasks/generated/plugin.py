"""Registers the generated tasks and their sets."""

import pkgutil
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from optarena import Task, TaskEntry, TaskSet, hookimpl, option
from optarena_tasks.data.sets import with_splits


@dataclass(frozen=True)
class GeneratedOptions:
    instance: int = option(0, "Each number draws another problem of the same kind", ge=0)
    rows: int | None = option(None, "Starting rows: 1000, or 10 with a budget", ge=2, le=1_000_000)
    budget: int = option(0, "Evaluations after the starting data; 0 is offline", ge=0, le=100_000)
    batch: int = option(1, "Designs that are chosen before their results are seen", ge=1)


def _load(target: str, sizes: dict[str, Any], options: GeneratedOptions) -> Task:
    task: Task = pkgutil.resolve_name(f"{__package__}.{target}")(options, **sizes)
    return task


def _entry(
    name: str, split: Literal["dev", "test"], summary: str, target: str, **sizes: Any
) -> TaskEntry:
    family, study = target.partition(":")[0], name.rpartition("-")[0]
    load = partial(_load, target, sizes)
    return TaskEntry(
        name, f"Offline: {summary}", load, GeneratedOptions, family=family, split=split, study=study
    )


def _ehrlich(length: int, letters: int, motifs: int, split: Literal["dev", "test"]) -> TaskEntry:
    summary = (
        f"an Ehrlich function: {motifs} spaced motifs in {length} positions of {letters} letters"
    )
    sizes = {"length": length, "letters": letters, "motifs": motifs}
    return _entry(f"ehrlich-{length}", split, summary, "ehrlich:Ehrlich", **sizes)


def _nk(length: int, letters: int, k: int, split: Literal["dev", "test"]) -> TaskEntry:
    summary = f"an NK landscape: {length} positions of {letters} letters, with K = {k}"
    return _entry(f"nk-{length}", split, summary, "nk:Nk", length=length, letters=letters, k=k)


def _shifted(name: str, dim: int, split: Literal["dev", "test"]) -> TaskEntry:
    summary = f"the {name.title()} function in {dim} variables, shifted"
    return _entry(f"{name}-{dim}", split, summary, "shifted:Shifted", function=name, dim=dim)


@hookimpl
def optarena_tasks() -> list[TaskEntry]:
    return [
        _ehrlich(16, 8, 2, "dev"),
        _ehrlich(32, 12, 3, "test"),
        _nk(20, 4, 1, "dev"),
        _nk(40, 2, 3, "dev"),
        _nk(12, 12, 1, "test"),
        _nk(30, 3, 2, "test"),
        _shifted("hartmann", 6, "dev"),
        _shifted("levy", 20, "dev"),
        _shifted("griewank", 200, "dev"),
        _shifted("ackley", 10, "test"),
        _shifted("styblinski-tang", 40, "test"),
        _shifted("rosenbrock", 100, "test"),
    ]


@hookimpl
def optarena_sets() -> list[TaskSet]:
    return with_splits("generated", "Offline: known optima, and no download", optarena_tasks())
