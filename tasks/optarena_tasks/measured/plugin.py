"""Registers the measured landscapes and their sets."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from optarena import Task, TaskEntry, TaskSet, hookimpl, option
from optarena_tasks.data.sets import with_splits
from optarena_tasks.measured.catalog import Landscape, landscapes

_FAMILIES = {
    "protein": "Measured protein variants",
    "rna": "Measured splice sites and an intron",
    "dna": "Measured binding of transcription factors to DNA",
    "chemistry": "Measured reaction screens",
}


@dataclass(frozen=True)
class MeasuredOptions:
    budget: int = option(0, "Evaluations after the starting data; 0 is offline", ge=0, le=100_000)
    batch: int = option(1, "Designs that are chosen before their results are seen", ge=1)
    rows: int | None = option(
        None, "Starting rows: 1000 or a tenth of the table, and 10 with a budget", ge=1
    )


def _load(landscape: Landscape, options: Any) -> Task:
    from optarena_tasks.measured.task import MeasuredTask  # imported when it is needed

    return MeasuredTask(landscape, options)


@hookimpl
def optarena_tasks() -> list[TaskEntry]:
    return [
        TaskEntry(
            each.name,
            f"Offline: {each.summary}",
            partial(_load, each),
            MeasuredOptions,
            each.dataset,
            family=each.family,
            split=each.split,
            study=each.study,
        )
        for each in landscapes()
    ]


@hookimpl
def optarena_sets() -> list[TaskSet]:
    entries = optarena_tasks()
    families = [
        TaskSet(family, summary, [entry.name for entry in entries if entry.family == family])
        for family, summary in _FAMILIES.items()
    ]
    return (
        with_splits("measured", "Offline: tables of measurements, scored by lookup", entries)
        + families
    )
