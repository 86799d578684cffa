"""Methods ranked on each task, across the tasks of each setting, and in each family and split."""

from collections.abc import Iterable
from functools import cached_property

from optarena.analysis.overall import OverallStandings
from optarena.analysis.standings import TaskStandings, grouped
from optarena.results.record import Metric, Record


class Rankings:
    """The statistics of some trials, no two of which have the same method, task and seed.

    Args:
        metric: what offline tasks are ranked by; by default `top`.
    """

    def __init__(self, records: Iterable[Record], metric: Metric | None = None) -> None:
        by_task = grouped(records, lambda record: record.task)
        tasks = [TaskStandings(task, trials, metric) for task, trials in by_task.items()]
        self.tasks = sorted(tasks, key=lambda t: (t.facts.setting != "offline", t.facts.terms))

    @cached_property
    def overall(self) -> list[OverallStandings]:
        """A ranking for each setting. Unlike settings are never pooled, nor are older versions."""
        settings: dict[str, list[TaskStandings]] = {}
        for task in self.tasks:
            if task.facts.outdated != "task" and not all(row.outdated for row in task.rows):
                settings.setdefault(task.facts.terms, []).append(task)
        return [OverallStandings(*item) for item in settings.items()]

    def parts(self, overall: OverallStandings) -> list[OverallStandings]:
        """The ranking of each split and each family that is several of its tasks, but not all."""
        found = []
        for kind in ("split", "family"):
            for name in sorted({getattr(task.facts, kind) for task in overall.tasks} - {""}):
                tasks = [task for task in overall.tasks if getattr(task.facts, kind) == name]
                if 1 < len(tasks) < len(overall.tasks):
                    found.append(OverallStandings(overall.setting, tasks, name))
        return found
