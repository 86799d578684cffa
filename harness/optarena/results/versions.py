"""Which trials are of the newest version of a method or task, and how older ones are named."""

import dataclasses
import re
from collections.abc import Iterable

from optarena.results.record import Record


def plain_name(label: str) -> str:
    """The name in a label, without options or version."""
    return re.split(r"[\[@]", label, maxsplit=1)[0]


def current(records: Iterable[Record]) -> list[Record]:
    """For each method on each task, the newest version's trials, one a seed."""
    ordered = sorted(records, key=lambda record: record.stamp)
    newest = {(r.method, r.task): (r.method_digest, r.task_digest) for r in ordered}
    latest = {
        (r.method, r.task, r.seed): r
        for r in sorted(ordered, key=precedence)
        if (r.method_digest, r.task_digest) == newest[r.method, r.task]
    }
    return list(latest.values())


def precedence(record: Record) -> tuple[bool, float]:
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


def unversioned(record: Record) -> Record:
    """The record with its labels as they were typed, without the digest of an older version."""
    if "@" not in record.method + record.task:
        return record
    method = record.method.removesuffix(f"@{record.method_digest:.6}")
    return dataclasses.replace(
        record, method=method, task=record.task.removesuffix(f"@{record.task_digest:.6}")
    )
