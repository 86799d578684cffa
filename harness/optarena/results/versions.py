"""Which trials are of the newest version of a method or task, and how older ones are named."""

import dataclasses
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from optarena.results.record import CONTROLS, Record

_VERSION = re.compile(r"@\w{6}$")


def plain_name(label: str) -> str:
    """The name in a label, without options or version."""
    return re.split(r"[\[@]", label, maxsplit=1)[0]


def is_control(record: Record) -> bool:
    return plain_name(record.typed[0] if record.typed else record.method) in CONTROLS


def unversioned(record: Record) -> Record:
    """The record with its labels as they were typed, without the mark of an older version."""
    if not record.typed and "@" not in record.method + record.task:
        return record
    labels = record.typed or (record.method, record.task)
    method, task = (_VERSION.sub("", label) for label in labels)
    return dataclasses.replace(record, method=method, task=task)


def precedence(record: Record) -> tuple[bool, float]:
    """Of two trials that are otherwise the same, the greater is the one to keep."""
    return record.status == "ok", record.stamp


def marked(records: Iterable[Record]) -> list[Record]:
    """The records, oldest first. The names of older versions end in a digest, as in mine@3fa2c1.

    Trials of one version need not have read the same files, but agree on those that both read.
    """
    ordered = sorted(records, key=lambda record: record.stamp)
    # A label's name is shared by its other options, and its owner by all else in the same file.
    names = {label: plain_name(label) for label in {record.method for record in ordered}}
    owners = {label: name.partition(".py:")[0] for label, name in names.items()}
    sources = {names[r.method]: r.source_digest for r in ordered}
    methods = {r.method: r.method_digest for r in ordered}
    tasks = {r.task: r.task_digest for r in ordered}
    method_files: dict[str, dict[str, str]] = defaultdict(dict)
    task_files: dict[str, dict[str, str]] = defaultdict(dict)
    for r in ordered:
        method_files[owners[r.method]].update(r.method_files)
        task_files[r.task].update(r.task_files)
    found = []
    for r in ordered:
        newest = (
            r.method_digest == methods[r.method] and r.source_digest == sources[names[r.method]]
        )
        method = _mark(r.method_digest, newest, r.method_files, method_files[owners[r.method]])
        task = _mark(
            r.task_digest, r.task_digest == tasks[r.task], r.task_files, task_files[r.task]
        )
        if method or task:
            r = dataclasses.replace(r, method=r.method + method, task=r.task + task)
            r.outdated = "task" if task else "method"
        found.append(r)
    return found


def current(records: Iterable[Record]) -> list[Record]:
    """For each method on each task, its latest version's trials, one a seed, and `marked`."""
    ordered = marked(records)
    pairs = {(r.method, r.task): r for r in ordered}
    versions = sorted(pairs.values(), key=lambda r: (not r.outdated, r.stamp))
    latest = {((plain := unversioned(r)).method, plain.task): (r.method, r.task) for r in versions}
    shown = set(latest.values())
    kept = (r for r in sorted(ordered, key=precedence) if (r.method, r.task) in shown)
    return list({(r.method, r.task, r.seed): r for r in kept}.values())


def _mark(digest: str, newest: bool, files: Mapping[str, str], known: Mapping[str, str]) -> str:
    if files.items() <= known.items():
        return "" if newest else f"@{digest:.6}"
    older = sorted(files.items() - known.items())
    return f"@{hashlib.sha256(repr((digest, older)).encode()).hexdigest():.6}"
