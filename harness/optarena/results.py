"""A set of trials: opened from folders, merged, and with older versions set aside."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optarena import store
from optarena.errors import UsageError
from optarena.record import Designs, Record
from optarena.space import Array

if TYPE_CHECKING:
    import pandas as pd

    from optarena.analysis.leaderboard import Leaderboard


class Results:
    """Trials, with `messages` about any that were left out."""

    def __init__(self, records: Iterable[Record], messages: Iterable[str] = ()) -> None:
        self.records = sorted(records, key=lambda record: (record.task, record.method, record.seed))
        self.messages = list(messages)

    @property
    def failures(self) -> list[Record]:
        """The trials that failed or ran out of time."""
        return [record for record in self.records if record.status in ("failed", "timeout")]

    def designs(self, record: Record) -> Array:
        """The designs that a finished trial returned, as (n, d)."""
        return _stored_designs(record).x

    def to_frame(self) -> "pd.DataFrame":
        """One row a trial."""
        from optarena import frames  # pandas is slow to import

        return frames.trials_frame(self.records)

    def curves_frame(self) -> "pd.DataFrame":
        """One row a step of each trial's curve."""
        from optarena import frames

        return frames.curves_frame(self.records)

    def designs_frame(self) -> "pd.DataFrame":
        """One row a returned design: its true `score`, and a column for each variable."""
        from optarena import frames

        finished = (record for record in self.records if record.status == "ok")
        return frames.designs_frame((record, _stored_designs(record)) for record in finished)

    def leaderboard(self, published: bool = False) -> "Leaderboard":
        """The statistics of these trials, which print as a table and render in notebooks."""
        from optarena.analysis.leaderboard import Leaderboard

        return Leaderboard(self.records, published)

    def report(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write one self-contained HTML file; `options` are those of `write_report`."""
        from optarena.report.page import write_report

        write_report(self, path, **options)

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<Results: {len(self)} trials, {len(self.failures)} failed>"

    def _repr_html_(self) -> str:
        return self.leaderboard()._repr_html_()


def load_results(
    *folders: str | os.PathLike[str], superseded: bool = False, curves: bool = True
) -> Results:
    """Open and merge results folders.

    Args:
        superseded: also keep the trials that a newer version has replaced.
        curves: False leaves the curves unread, which is faster.
    """
    records: list[Record] = []
    messages: list[str] = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise UsageError(f"There is no results folder {folder}.")
        found, damaged = store.load(folder, curves=curves)
        if not found:
            raise UsageError(" ".join([f"There are no trials in {folder}.", *damaged]))
        records += found
        messages += damaged
    unique = {record.key: record for record in sorted(records, key=_precedence)}.values()
    kept = list(unique) if superseded else current(unique)
    if replaced := len(unique) - len(kept):
        messages.append(
            f"Left out {replaced} trial(s) replaced by a later run with other source, data, oracle "
            "or device. `optarena export --superseded` includes them."
        )
    return Results(mark_older_versions(kept), messages)


def current(records: Iterable[Record]) -> list[Record]:
    """For each method on each task, the newest version's trials, one a seed."""
    ordered = sorted(records, key=lambda record: record.stamp)
    newest = {(r.method, r.task): (r.method_digest, r.task_digest) for r in ordered}
    latest = {
        (r.method, r.task, r.seed): r
        for r in sorted(ordered, key=_precedence)
        if (r.method_digest, r.task_digest) == newest[r.method, r.task]
    }
    return list(latest.values())


def _precedence(record: Record) -> tuple[bool, float]:
    return record.status == "ok", record.stamp


def mark_older_versions(records: list[Record]) -> list[Record]:
    """Where one name has several versions, add the digest to all but the newest."""
    ordered = sorted(records, key=lambda record: record.stamp)
    methods = {record.method: record.method_digest for record in ordered}
    tasks = {record.task: record.task_digest for record in ordered}
    marked = []
    for record in records:
        if record.method_digest != methods[record.method]:
            record = dataclasses.replace(
                record, method=f"{record.method}@{record.method_digest:.6}"
            )
        if record.task_digest != tasks[record.task]:
            record = dataclasses.replace(record, task=f"{record.task}@{record.task_digest:.6}")
        marked.append(record)
    return marked


def _stored_designs(record: Record) -> Designs:
    designs = store.load_trial(record.path)[1] if record.path else None
    if designs is None:
        raise UsageError(f"{record.method} on {record.task}, seed {record.seed}, has no designs.")
    return designs
