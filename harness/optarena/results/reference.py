"""The reference board: the built-in methods' scores, which ship with the package.

The file has a line of JSON for each task, and one for each method on each task. Scores are
normalised, one a seed, from seed 0.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import orjson

from optarena.core.messages import natural_order
from optarena.errors import UsageError
from optarena.results.output import replacing
from optarena.results.record import Record

BOARD = Path(__file__).with_name("reference.jsonl")
_FACTS = (
    *("setting", "direction", "reference", "optimum", "optimum_exact"),
    *("family", "split", "study", "signature"),
)
_METRICS = ("best", "top", "median")


def load(path: Path = BOARD) -> list[Record]:
    """Every trial on the board. They have no designs and no curves."""
    tasks, rows = _read(path)
    blank: dict[str, Any] = dict.fromkeys(("key", "method_digest", "task_digest"), "")
    records = []
    for row in rows.values():
        facts = tasks[row["task"]]
        for seed in range(len(row["best"])):
            record = Record(
                **facts,
                **blank,
                method=row["method"],
                seed=seed,
                method_options={},
                task_options={},
                seconds=row["seconds"],
                made_by=row["version"],
            )
            worst, best = record.reference
            for name in filter(row.__contains__, _METRICS):
                share = row[name][seed]
                record.metrics |= {name: worst + share * (best - worst), f"{name}_norm": share}
            if record.setting != "offline" and record.optimum is not None:
                gap = record.optimum - record.metrics["best"]
                record.metrics["regret"] = gap if record.direction == "maximize" else -gap
            records.append(record)
    return records


def joined(local: Sequence[Record], path: Path = BOARD) -> tuple[list[Record], list[str]]:
    """The board's trials that can be ranked with `local` ones, and messages about the others.

    They are those on the same tasks, less any method that was run here. Their times are dropped.
    """
    facts = {record.task: record for record in sorted(local, key=lambda record: record.stamp)}
    own = {(record.method, record.task) for record in local}
    board = load(path)
    theirs = {record.task: record for record in board if record.task in facts}
    alike = {task for task, record in theirs.items() if same_task(record, facts[task])}
    messages = [
        f"The reference board {why}: {', '.join(sorted(tasks, key=natural_order))}."
        for why, tasks in (
            ("does not have", facts.keys() - theirs.keys()),
            (
                "is left out where its starting data or oracle is not the same",
                theirs.keys() - alike,
            ),
        )
        if tasks
    ]
    kept = (r for r in board if r.task in alike and (r.method, r.task) not in own)
    return [dataclasses.replace(record, seconds=None) for record in kept], messages


def same_task(a: Record, b: Record) -> bool:
    """Whether two trials had the same starting data and oracle, but for a machine's rounding."""
    comparable = a.signature and len(a.signature) == len(b.signature) and a.terms == b.terms
    return bool(comparable and np.allclose(a.signature, b.signature, rtol=1e-4, atol=1e-4))


def update(records: Iterable[Record], path: Path = BOARD) -> None:
    """Put these trials on the board. A task that has changed loses its other methods' rows."""
    tasks, rows = _read(path) if path.exists() else ({}, {})
    before = {record.task: record for record in load(path)} if rows else {}
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: record.seed):
        groups[record.task, record.method].append(record)
    for (task, method), trials in groups.items():
        first = trials[0]
        if [r.seed for r in trials if r.status == "ok" and r.signature] != [*range(len(trials))]:
            raise UsageError(f"The board needs finished seeds 0, 1, … of {method} on {task}.")
        if task not in before or not same_task(before[task], first):
            rows = {key: row for key, row in rows.items() if key[0] != task}
            tasks[task] = {"task": task} | {name: getattr(first, name) for name in _FACTS}
            before[task] = first
        rows[task, method] = {
            "task": task,
            "method": method,
            "version": first.versions["optarena"],
            "seconds": float(f"{fmean(r.steady_seconds or 0 for r in trials):.2g}"),
            **{
                name: [round(r.metrics[f"{name}_norm"], 5) for r in trials]
                for name in _METRICS
                if name in first.metrics
            },
        }
    with replacing(path) as file:
        for lines in (tasks, rows):
            file.writelines(orjson.dumps(lines[key]) + b"\n" for key in sorted(lines))


def _read(path: Path) -> tuple[dict[Any, dict[str, Any]], dict[Any, dict[str, Any]]]:
    lines = [orjson.loads(line) for line in path.read_bytes().splitlines()]
    tasks = {line["task"]: line for line in lines if "method" not in line}
    return tasks, {(line["task"], line["method"]): line for line in lines if "method" in line}
