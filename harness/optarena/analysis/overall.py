"""Where each method stands across the tasks of one setting."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from optarena.analysis import aggregates
from optarena.analysis.standings import Standing, TaskStandings
from optarena.analysis.statistics import mid_ranks
from optarena.core.space import Array


@dataclass(frozen=True)
class OverallStanding:
    """One method across tasks. A figure that its unfinished trials leave open is None.

    Attributes:
        iqm, low, high: the interquartile mean of `best_norm`, and its 95% interval.
        ratio: the mean over tasks of `best` divided by the best starting score.
        finished: how many trials ended with a score.
    """

    method: str
    place: int
    iqm: float | None
    low: float | None
    high: float | None
    mean_rank: float
    ratio: float | None
    finished: int


class OverallStandings:
    """The methods across `tasks`, by interquartile mean, then finished trials, then mean rank.

    Attributes:
        trials: how many trials a method has if it finishes every seed of every task.
        ratio_tasks: the tasks on which a ratio to the best starting score means something.
    """

    def __init__(self, setting: str, tasks: list[TaskStandings]) -> None:
        self.setting, self.tasks = setting, tasks
        self.trials = sum(len(task.seeds) for task in tasks)
        self.ratio_tasks = [task for task in tasks if _has_ratio(task)]
        self._methods = sorted({row.method for task in tasks for row in task.rows})
        self._found = {(task.task, row.method): row for task in tasks for row in task.rows}
        self._scores = [self._normalised(task) for task in tasks]

        iqm = aggregates.interquartile_mean(self._scores)
        interval = aggregates.bootstrap_interval(self._scores)
        finished = np.isfinite(np.hstack(self._scores)).sum(axis=1)
        ranks = np.mean([self._ranks(task) for task in tasks], axis=0)
        merits = list(zip(-iqm.round(12), -finished, ranks, strict=True))
        self._order = sorted(range(len(merits)), key=merits.__getitem__)
        places: dict[tuple[float, int, float], int] = {}
        self.rows = []
        for position, index in enumerate(self._order, 1):
            low, high = interval[index] if interval is not None else (math.nan, math.nan)
            self.rows.append(
                OverallStanding(
                    self._methods[index],
                    places.setdefault(merits[index], position),
                    iqm=_finite(iqm[index]),
                    low=_finite(low),
                    high=_finite(high) if math.isfinite(iqm[index]) else None,
                    mean_rank=float(ranks[index]),
                    ratio=self._ratio(self._methods[index]),
                    finished=int(finished[index]),
                )
            )

    @cached_property
    def improvement(self) -> Array:
        """The probability that the row's method beats the column's, both in the order of `rows`."""
        return aggregates.probability_of_improvement([task[self._order] for task in self._scores])

    def _finished(self, task: TaskStandings, method: str) -> Standing | None:
        row = self._found.get((task.task, method))
        return row if row and row.finished else None

    def _normalised(self, task: TaskStandings) -> Array:
        columns = {seed: column for column, seed in enumerate(task.seeds)}
        scores = np.full((len(self._methods), len(columns)), -np.inf)
        for index, method in enumerate(self._methods):
            if row := self._finished(task, method):
                for record in row.finished:
                    scores[index, columns[record.seed]] = record.metrics["best_norm"]
        return scores

    def _ranks(self, task: TaskStandings) -> Array:
        """Places on one task. Equal methods share the mean of theirs; absent ones come last."""
        rows = [self._finished(task, method) for method in self._methods]
        places = np.array([row.place if row else math.inf for row in rows])
        return mid_ranks(places)

    def _ratio(self, method: str) -> float | None:
        ratios = []
        for task in self.ratio_tasks:
            row = self._finished(task, method)
            if row is None or len(row.finished) < len(task.seeds):
                return None
            ratios.append(fmean(row.values("best")) / fmean(row.values("best_start")))
        return fmean(ratios) if ratios else None


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _has_ratio(task: TaskStandings) -> bool:
    if task.facts.setting != "offline" or task.facts.direction != "maximize":
        return False
    starts = [record.metrics.get("best_start", 0) for row in task.rows for record in row.finished]
    return bool(starts) and min(starts) > 0
