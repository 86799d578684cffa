"""Whole benchmarks from Python."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

from optarena.api.results import Results
from optarena.errors import UsageError
from optarena.execution.cluster import ClusterExecutor
from optarena.execution.local import LocalExecutor
from optarena.execution.runner import execute
from optarena.planning.request import resolve
from optarena.planning.trials import Seeds

DEFAULT_FOLDER = "results"


def run(
    methods: Any = (),
    tasks: Any = (),
    seeds: Seeds | None = None,
    out: str | os.PathLike[str] = DEFAULT_FOLDER,
    *,
    suite: str | os.PathLike[str] | None = None,
    device: str = "auto",
    jobs: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    scheduler: Any = None,
    controls: bool | None = None,
    progress: bool = True,
) -> Results:
    """Run every method on every task, store the trials in `out`, and return them.

    Trials that `out` already holds are reused. A trial that fails is stored, and raises nothing.
    A task that fails to load is named in the results' `unloaded`, unless every task fails.

    Args:
        methods, tasks: one or a list of: a name such as "arcoo[preset=paper]", "file.py:Name", a
            class, a function (methods), an instance (tasks), or a pair of such and a dict of
            options. They add to a suite's; without a suite, the quick one fills in for either.
        seeds: a count, text such as "100-107", or a list. By default 8, or 20 with a budget.
        suite: a TOML file, whose settings the arguments here override.
        device: "auto", "cpu", "cuda" or "cuda:N".
        jobs: worker processes; by default as many as fit the cores, memory and GPUs.
        threads: for each trial; 1 by default.
        timeout: seconds after which a method is killed.
        scheduler: a Dask scheduler's address, or a `distributed.Client`.
        controls: False leaves out `random` and `best-known`, which are otherwise added.
        progress: False silences the progress bar and messages.
    """
    groups, settings = resolve(
        methods, tasks, seeds, suite, controls=controls, threads=threads, timeout=timeout
    )
    if jobs is not None and (jobs < 1 or scheduler is not None):
        raise UsageError("jobs must be at least 1, and on a cluster its workers decide it.")
    executor = (
        LocalExecutor(device, settings.threads, jobs)
        if scheduler is None
        else ClusterExecutor(scheduler, device, settings.threads)
    )
    with closing(executor):
        trials = execute(groups, settings, executor, Path(os.path.expanduser(out)), progress)
    return Results(trials.records, trials.messages, trials.unloaded)
