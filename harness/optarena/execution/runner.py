"""A whole run: plan, skip what is stored, execute and store."""

import dataclasses
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from optarena.core.messages import say
from optarena.errors import UsageError
from optarena.execution.cluster import ClusterExecutor
from optarena.execution.job import pack
from optarena.execution.local import LocalExecutor
from optarena.execution.progress import trial_progress
from optarena.planning.suite import Settings
from optarena.planning.trials import Group, Trial, plan
from optarena.results import store
from optarena.results.collection import Trials
from optarena.results.record import Record
from optarena.results.versions import current, mark_older_versions


def execute(
    groups: Sequence[Group],
    settings: Settings,
    executor: LocalExecutor | ClusterExecutor,
    folder: Path,
    progress: bool,
) -> Trials:
    """Give every trial of the groups, running and storing those that the folder lacks."""
    trials = plan(groups, executor.device, settings.threads, stamp=time.time())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        records, missing, messages = _resume(trials, folder)
        if progress:
            reused = f", {len(records)} of them already in {folder}" if records else ""
            say(*messages, f"{len(trials)} trials on {executor.device}{reused}.")
        if missing:
            outcomes = executor.run(pack(missing), settings.timeout)
            with closing(outcomes), trial_progress(len(missing), progress) as advance:
                for record, designs in outcomes:
                    records.append(store.save(folder, record, designs))
                    advance(record)
    except OSError as error:
        cause = f"Cannot write to {folder}: {error.strerror}" if error.strerror else error
        raise UsageError(f"{cause}. Stored trials are kept: run again to go on.") from error
    return Trials(records, messages)


def _resume(trials: Sequence[Trial], folder: Path) -> tuple[list[Record], list[Trial], list[str]]:
    """Split the plan into stored records and missing trials, with messages on damaged files."""
    stored, messages = store.load(folder)
    finished = {record.key: record for record in stored if record.status == "ok"}
    shown = {(r.key, r.method, r.task) for r in mark_older_versions(current(stored))}
    records, missing = [], []
    for trial in trials:
        record = finished.get(trial.planned.key)
        if record is None:
            missing.append(trial)
        elif (record.key, record.method, record.task) in shown:
            records.append(record)
        else:
            # An edit was undone, so the older version is the one to show again.
            assert record.path is not None
            renewed = dataclasses.replace(record, stamp=trial.planned.stamp)
            records.append(
                store.save(record.path.parent, renewed, store.load_trial(record.path)[1])
            )
    return records, missing, messages
