"""Registers the Design-Bench tasks."""

from typing import Any

from optarena import TaskEntry, TaskSet, hookimpl
from optarena_tasks.design_bench.options import (
    BridgeOptions,
    DatasetOptions,
    HopperOptions,
    TFBind10Options,
)
from optarena_tasks.design_bench.published import published_scores

_PACKAGE = "optarena_tasks.design_bench"


def _task(name: str, target: str, summary: str, options: type[Any] = DatasetOptions) -> TaskEntry:
    dataset = None if options is BridgeOptions else f"{_PACKAGE}.catalog:{name.upper()}"
    target = f"{_PACKAGE}.{target}"
    return TaskEntry(
        name,
        f"Offline: {summary}",
        target,
        options,
        dataset,
        published_scores(name),
        "design-bench",
    )


@hookimpl
def optarena_tasks() -> list[TaskEntry]:
    return [
        _task("tfbind8", "dna:TFBind8", "DNA 8-mers that bind SIX6"),
        _task(
            "tfbind10",
            "dna:TFBind10",
            "DNA 10-mers that bind Pho4 most weakly (highest ΔΔG)",
            TFBind10Options,
        ),
        _task("utr", "dna:UTR", "DNA 50-mers with a high ribosome load"),
        _task(
            "superconductor",
            "superconductor:Superconductor",
            "amounts of 86 elements for a high critical temperature",
        ),
        _task("chembl", "chembl:ChEMBL", "molecules as SMILES tokens (extra: chem)"),
        _task(
            "hopper",
            "simulators.hopper:Hopper",
            "5126 weights of a hopping policy (extra: mujoco)",
            HopperOptions,
        ),
        _task("dkitty", "simulators.dkitty:DKitty", "legs of a walking robot (extra: mujoco)"),
        _task("ant", "simulators.ant:Ant", "legs of a running robot (extra: mujoco)"),
        _task(
            "design-bench",
            "bridge.task:Bridge",
            "any task of the design-bench package, from its own interpreter",
            BridgeOptions,
        ),
    ]


@hookimpl
def optarena_sets() -> list[TaskSet]:
    names = [entry.name for entry in optarena_tasks() if entry.dataset]
    return [
        TaskSet("design-bench-all", "Offline: tfbind8, utr and Design-Bench's other tasks", names)
    ]
