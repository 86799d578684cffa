"""Where a set of trials came from, and how to run it again."""

import shlex
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from optarena.analysis.standings import grouped
from optarena.core.messages import one_line
from optarena.report.tables import Row, Table
from optarena.results.record import CONTROLS, Record
from optarena.results.versions import unversioned


def commands(records: list[Record]) -> list[str]:
    """`optarena run` commands that together give exactly these trials."""
    seeds = defaultdict(set)
    for record in map(unversioned, records):
        seeds[record.task, record.method, record.device, record.threads].add(record.seed)
    methods = defaultdict(list)
    for (task, method, device, threads), chosen in sorted(seeds.items()):
        methods[task, _seed_text(chosen), device, threads].append(method)
    tasks = defaultdict(list)
    for (task, text, device, threads), names in methods.items():
        tasks[tuple(names), text, device, threads].append(task)
    return [_command(on, *terms) for terms, on in tasks.items()]


def provenance_tables(records: list[Record]) -> list[Table]:
    """The machines, software, options and digests behind the trials."""
    machines = Counter((r.hardware or "unknown", r.device, str(r.threads)) for r in records)
    versions = defaultdict(list)
    for package, version in dict.fromkeys(item for r in records for item in r.versions.items()):
        versions[package].append(version)
    methods = grouped(records, lambda record: record.method).items()
    tasks = grouped(records, lambda record: record.task).items()
    contents = {
        "Hardware": (
            ["processor", "device", "threads", "trials"],
            [[*machine, f"{count:,}"] for machine, count in machines.items()],
        ),
        "Software": (
            ["package", "version"],
            [[package, ", ".join(found)] for package, found in versions.items()],
        ),
        "Methods": (
            ["method", "digest", "options"],
            [[name, r.method_digest, _options(r.method_options)] for name, (r, *_) in methods],
        ),
        "Tasks": (
            ["task", "digest", "options"],
            [[name, r.task_digest, _options(r.task_options)] for name, (r, *_) in tasks],
        ),
    }
    return [
        Table(title, "", header, [Row(cells) for cells in rows], tuple(range(len(header))))
        for title, (header, rows) in contents.items()
        if rows
    ]


def dates(records: list[Record]) -> str:
    """The day, or the first and last day, on which the trials were run."""
    stamps = [record.stamp for record in records if record.stamp]
    ends = (min(stamps), max(stamps)) if stamps else ()
    days = (datetime.fromtimestamp(stamp, UTC).date().isoformat() for stamp in ends)
    return " to ".join(dict.fromkeys(days))


def _command(
    tasks: list[str], methods: tuple[str, ...], seeds: str, device: str, threads: int
) -> str:
    words = ["optarena", "run"]
    words += [word for method in methods for word in ("-m", method)]
    words += [word for task in tasks for word in ("-t", task)]
    words += ["--seeds", seeds, "--device", device]
    words += ["--threads", str(threads)] if threads != 1 else []
    words += [] if set(CONTROLS) <= set(methods) else ["--no-controls"]
    return shlex.join(map(one_line, words))


def _seed_text(seeds: set[int]) -> str:
    """Ranges, such as "0-7,100-100": a bare number would be read as a count."""
    runs = groupby(enumerate(sorted(seeds)), lambda item: item[1] - item[0])
    return ",".join(f"{run[0][1]}-{run[-1][1]}" for run in (list(items) for _, items in runs))


def _options(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())
