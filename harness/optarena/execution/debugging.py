"""Trials in this process, where a debugger can reach them."""

import dataclasses
import time
from collections.abc import Iterator, Sequence

from optarena.errors import Skip
from optarena.execution.devices import device_kind, one_device
from optarena.planning.trials import Group, Plan, build_task
from optarena.protocol.trial import run_planned
from optarena.results.record import Record


def trials_in_this_process(groups: Sequence[Group], wanted: str) -> Iterator[Record]:
    """Yield each trial's record. What a method raises is raised here.

    Nothing keeps these trials from affecting each other, so they are not for storing.
    """
    device_of = {m.label: one_device(wanted, m) for group in groups for m in group.methods}
    plan = Plan(
        groups, lambda spec: device_kind(device_of[spec.label]), threads=1, stamp=time.time()
    )
    for label, spec in plan.tasks.items():
        task = build_task(spec)
        for planned in plan.trials(label, task):
            method = plan.methods[planned.method]
            device = device_of[method.label]
            try:
                yield run_planned(planned, method, task, spec.entry.origin.scope, device)[0]
            except Skip as reason:
                yield dataclasses.replace(planned, status="skipped", message=str(reason))
