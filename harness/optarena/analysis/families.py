"""A family of tasks as if it were one task, which is how papers tabulate many."""

import dataclasses
from statistics import fmean

from optarena.analysis.standings import TaskStandings, is_finished
from optarena.results.metrics import normalised
from optarena.results.record import Metric, Record


def merged(name: str, tasks: list[TaskStandings], metric: Metric) -> TaskStandings | None:
    """Standings on each seed's mean normalised score, over the seeds that ran on all the tasks.

    None if no method ran them all.
    """
    trials: dict[tuple[str, int], list[Record]] = {}
    for record in (
        r for task in tasks for row in task.rows if not row.outdated for r in row.records
    ):
        trials.setdefault((record.method, record.seed), []).append(record)
    records = [_mean(each, metric) for each in trials.values() if len(each) == len(tasks)]
    return TaskStandings(name, records, "best") if records else None


def _mean(records: list[Record], metric: Metric) -> Record:
    first = dataclasses.replace(
        records[0], direction="maximize", reference=[0, 1], setting="campaign"
    )
    if not all(map(is_finished, records)):
        return dataclasses.replace(first, status="failed", metrics={})
    metrics = {"best": fmean(record.metrics[f"{metric}_norm"] for record in records)}
    if all("best_start" in record.metrics for record in records):
        starts = (
            normalised(r.metrics["best_start"], (r.reference[0], r.reference[1])) for r in records
        )
        metrics["best_start"] = fmean(starts)
    return dataclasses.replace(first, metrics=metrics)
