"""A whole run: plan, set aside what is stored, execute and store."""

import dataclasses
import hashlib
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from optarena.core.messages import counted, say, storable
from optarena.errors import UsageError
from optarena.execution.cluster import ClusterExecutor
from optarena.execution.job import Job, Payload, Spool
from optarena.execution.local import LocalExecutor
from optarena.execution.progress import trial_progress
from optarena.planning.dependencies import Snapshot
from optarena.planning.suite import Settings
from optarena.planning.trials import Group, Plan, build_task
from optarena.results import store
from optarena.results.collection import Trials
from optarena.results.record import Record
from optarena.results.versions import current

Executor = LocalExecutor | ClusterExecutor


def execute(
    groups: Sequence[Group], settings: Settings, executor: Executor, folder: Path, progress: bool
) -> Trials:
    """Give every trial of the groups, running and storing those that the folder lacks."""
    plan = Plan(groups, executor.device_for, settings.threads, stamp=time.time())
    try:
        with closing(Spool()) as spool:
            run = _Run(plan, folder, spool)
            run.prepare()
            if progress:
                total = counted(len(run.records) + len(run.jobs), "trial")
                reused = f", {len(run.records)} of them already in {folder}" if run.records else ""
                devices = " and ".join(sorted(set(plan.devices.values())))
                say(*run.messages, f"{total} on {devices}{reused}.")
            if run.jobs:
                outcomes = executor.run(run.jobs, settings.timeout)
                with closing(outcomes), trial_progress(len(run.jobs), progress) as advance:
                    for record, designs in outcomes:
                        record = run.checked(record, executor.remote)
                        saved = store.save(
                            folder, record, designs if record.status == "ok" else None
                        )
                        run.records.append(saved)
                        advance(saved)
    except OSError as error:
        cause = f"Cannot write to {folder}: {error.strerror}" if error.strerror else error
        raise UsageError(f"{cause}. Stored trials are kept: run again to go on.") from error
    return Trials(run.records, run.messages, run.unloaded)


class _Run:
    """What a run has and what it lacks.

    Attributes:
        records: the trials that are stored.
        jobs: those that are not, method by method, since a worker holds one method at a time.
        unloaded: why each task that could not be loaded could not.
    """

    def __init__(self, plan: Plan, folder: Path, spool: Spool) -> None:
        self.plan, self.folder, self.spool = plan, folder, spool
        self.records: list[Record] = []
        self.jobs: list[Job] = []
        self.unloaded: dict[str, str] = {}
        self._methods = {storable(label): spec for label, spec in plan.methods.items()}
        self._tasks = {storable(label): spec for label, spec in plan.tasks.items()}
        self._payloads: dict[str, Payload] = {}
        self._snapshot = Snapshot()
        self._edits: dict[tuple[str, str], tuple[dict[str, str], dict[str, str]]] = {}
        stored, self.messages = store.load(folder)
        self._shown = {record.key for record in current(stored) if not record.outdated}
        self._stored = defaultdict(list)
        for record in stored:
            if record.status == "ok":
                self._stored[_terms(record)].append(record)

    def prepare(self) -> None:
        """Load each task, and sort its trials. One that fails to load costs its own trials."""
        for label, spec in self._methods.items():
            self._payloads[label] = self.spool.pack(spec, spec.entry, label, rerun_file=True)
        for label in self.plan.tasks:
            try:
                self._prepare_task(label)
            except UsageError as error:
                self.unloaded[label] = str(error)
        if len(self.unloaded) == len(self.plan.tasks):
            raise UsageError(next(iter(self.unloaded.values())))
        self.messages += [f"Left out {label}: {why}" for label, why in self.unloaded.items()]
        order = {label: place for place, label in enumerate(self._methods)}
        self.jobs.sort(key=lambda job: order[job.planned.method])
        self.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.folder).close()

    def checked(self, record: Record, remote: bool) -> Record:
        """A new trial with its key. It fails if it used another version of a file than the rest."""
        files = record.method_files, record.task_files
        changed = [
            path
            for each, folder in zip(files, self._folders(record), strict=True)
            for path in self._snapshot.admit(each, folder, remote)
        ]
        if changed:
            message = (
                f"{changed[0]} was edited during the run, or the worker has another version of it. "
                "Run again."
            )
            record = dataclasses.replace(
                record, status="failed", message=message, metrics={}, curve={}
            )
        if record.status != "ok":
            # A crash names no files, yet must show that the results of the older ones are old.
            method_edits, task_edits = self._edits.get((record.method, record.task), ({}, {}))
            record.method_files = method_edits | record.method_files
            record.task_files = task_edits | record.task_files
        record.key = _digest(_terms(record))
        if record.status == "ok":
            record.key += "-" + _digest([sorted(each.items()) for each in files])[:8]
        return record

    def _prepare_task(self, label: str) -> None:
        spec = self.plan.tasks[label]
        task = build_task(spec)
        trials = [(planned, self._reusable(planned)) for planned in self.plan.trials(label, task)]
        if missing := [planned for planned, stored in trials if stored is None]:
            payload = self.spool.pack(task, spec.entry, label, rerun_file=False)
            for planned in missing:
                torch = (
                    self._methods[planned.method].entry.supports.torch or planned.device != "cpu"
                )
                self.jobs.append(Job(planned, self._payloads[planned.method], payload, torch))
        self.records += [stored for _, stored in trials if stored]

    def _reusable(self, planned: Record) -> Record | None:
        """The stored trial whose files are all as they were."""
        folders = self._folders(planned)
        for record in self._stored.get(_terms(planned), ()):
            files = record.method_files, record.task_files
            method_edits, task_edits = map(self._snapshot.changed, files, folders)
            if method_edits or task_edits:
                self._edits[record.method, record.task] = method_edits, task_edits
            elif record.key in self._shown:
                return record
            else:
                # An edit was undone, so the older version is the one to show again.
                assert record.path is not None
                renewed = dataclasses.replace(record, stamp=planned.stamp)
                return store.save(record.path.parent, renewed, store.load_trial(record.path)[1])
        return None

    def _folders(self, record: Record) -> tuple[str | None, str | None]:
        method, task = self._methods[record.method], self._tasks[record.task]
        return method.entry.origin.scope.folder, task.entry.origin.scope.folder


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _terms(record: Record) -> tuple[str | int, ...]:
    """All that a trial's result depends on, but for the files that it reads."""
    return (
        *(record.method, record.method_digest, record.task, record.task_digest),
        *(record.seed, record.device, record.threads),
    )
