"""Where each method stands across the tasks of one setting."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean

import numpy as np

from optarena.analysis import aggregates
from optarena.analysis.standings import (
    ROUNDING,
    Standing,
    TaskStandings,
    beating_controls,
    is_finished,
)
from optarena.analysis.statistics import (
    ALPHA,
    best_set,
    mid_ranks,
    normal_scores,
    on_either_scale,
    p_positive,
)
from optarena.core.messages import natural_order
from optarena.core.space import Array
from optarena.results.record import Metric
from optarena.results.versions import plain_name, unversioned


@dataclass
class OverallStanding:
    """One method across tasks. A figure that its unfinished trials leave open is None.

    Attributes:
        iqm, low, high: the interquartile mean of normalised scores, and its 95% interval.
        mean, mean_low, mean_high: the same for their plain mean.
        ratio: the mean over tasks of `best` divided by the best starting score.
        finished, trials: how many of its trials ended with a score, and how many there are.
        leading, beats_controls: as on one task, but for other tasks like these.
        made_by: the versions of optarena that made its rows on the reference board, if it has any.
    """

    method: str
    place: int
    iqm: float | None
    low: float | None
    high: float | None
    mean: float | None
    mean_low: float | None
    mean_high: float | None
    mean_rank: float
    ratio: float | None
    finished: int
    trials: int
    seconds: float | None
    is_control: bool
    made_by: str
    leading: bool | None = None
    beats_controls: bool | None = None


class OverallStandings:
    """Methods across tasks, by interquartile mean, then share of finished trials, then mean rank.

    Only methods that ran the same tasks can be ranked together, so where some ran fewer, the
    ranking covers the methods and tasks that make the largest whole table.

    Args:
        part: the family or split that `tasks` are, if they are not all of the setting.

    Attributes:
        left_out: the methods and the tasks that are not in that table.
        studies: for each task, the number of its study. Tasks of one study are not independent.
        scores: the normalised scores of each of `rows`, task by task.
        ratio_tasks: the tasks on which a ratio to the best starting score means something.
    """

    def __init__(self, setting: str, tasks: list[TaskStandings], part: str = "") -> None:
        self.setting, self.part = setting, part
        self._found = {(t.task, r.method): r for t in tasks for r in t.rows if not r.outdated}
        methods, self.tasks = self._largest_table(tasks)
        absent = {method for _, method in self._found} - set(methods)
        self.left_out = (
            sorted(absent, key=natural_order),
            [t.task for t in tasks if t not in self.tasks],
        )
        ranked = {task.ranked for task in self.tasks}
        self.metric: Metric = ranked.pop() if len(ranked) == 1 else "best"
        self.ratio_tasks = [task for task in self.tasks if _has_ratio(task)]
        names = [t.facts.study or plain_name(unversioned(t.facts).task) for t in self.tasks]
        self.one_study = len(set(names)) == 1
        self.studies = (
            np.arange(len(names)) if self.one_study else np.unique(names, return_inverse=True)[1]
        )

        scores = [[self._normalised(task, method) for task in self.tasks] for method in methods]
        places = [
            [self._found[t.task, method].place or math.inf for method in methods]
            for t in self.tasks
        ]
        ranks = np.mean([mid_ranks(np.array(each)) for each in places], axis=0)
        rows = [self._row(*each) for each in zip(methods, scores, ranks.tolist(), strict=True)]
        order = sorted(range(len(rows)), key=lambda index: _merit(rows[index]))
        self.rows, self.scores = [rows[i] for i in order], [scores[i] for i in order]
        shared: dict[tuple[float, ...], int] = {}
        for position, row in enumerate(self.rows, 1):
            row.place = shared.setdefault(_merit(row), position)
        if len(self.tasks) > 1 and len(rows) > 1:
            self._mark()

    @cached_property
    def improvement(self) -> Array:
        """The probability that the row's method beats the column's, both in the order of `rows`."""
        return aggregates.probability_of_improvement(self.scores)

    @cached_property
    def separated(self) -> list[tuple[str, str]]:
        """The pairs of methods that can be told apart, better first.

        At most 5% of them are expected to be wrong (Benjamini and Hochberg, 1995). The marks are
        stricter: they allow no error at all in 95% of rankings.
        """
        pairs = [
            (i, j) if self._p(i, j) <= self._p(j, i) else (j, i)
            for i, j in itertools.combinations(range(len(self.rows)), 2)
        ]
        p_values = [2 * self._p(*pair) for pair in pairs]
        ranked = enumerate(sorted(p_values), 1)
        cut = max((p for place, p in ranked if p <= ALPHA * place / len(pairs)), default=-1.0)
        told = (pair for pair, p in zip(pairs, p_values, strict=True) if p <= cut)
        return [(self.rows[i].method, self.rows[j].method) for i, j in told]

    def standing(self, task: TaskStandings, method: str) -> Standing:
        return self._found[task.task, method]

    def _largest_table(self, tasks: list[TaskStandings]) -> tuple[list[str], list[TaskStandings]]:
        ran: dict[str, set[str]] = {}
        for task, method in self._found:
            ran.setdefault(method, set()).add(task)
        own = list(dict.fromkeys(map(frozenset, ran.values())))
        choices = dict.fromkeys(a & b for a, b in itertools.combinations_with_replacement(own, 2))
        covering = {each: [method for method in ran if each <= ran[method]] for each in choices}

        def size(each: frozenset[str]) -> tuple[int, int]:
            # A method on its own ranks nothing, and nor do the controls that every run adds.
            rivals = (
                [m for m in covering[each] if not self._found[min(each), m].is_control]
                if each
                else []
            )
            return len(each) * len(rivals) * (len(covering[each]) > 1), len(each)

        chosen = max(choices, key=size)
        return sorted(covering[chosen], key=natural_order), [t for t in tasks if t.task in chosen]

    def _normalised(self, task: TaskStandings, method: str) -> Array:
        name, records = f"{self.metric}_norm", self.standing(task, method).records
        return np.array(
            [r.metrics.get(name, -np.inf) if is_finished(r) else -np.inf for r in records]
        )

    def _row(self, method: str, scores: list[Array], rank: float) -> OverallStanding:
        rows = [self.standing(task, method) for task in self.tasks]
        times = [seconds for row in rows if (seconds := row.seconds) is not None]
        return OverallStanding(
            method,
            0,
            *self._interval(scores, trim=True),
            *self._interval(scores, trim=False),
            mean_rank=rank,
            ratio=self._ratio(method),
            finished=sum(len(row.finished) for row in rows),
            trials=sum(len(row.records) for row in rows),
            seconds=fmean(times) if times else None,
            is_control=rows[0].is_control,
            made_by=" and ".join(sorted({row.made_by for row in rows} - {""})),
        )

    def _interval(
        self, scores: list[Array], trim: bool
    ) -> tuple[float | None, float | None, float | None]:
        if (found := aggregates.across_tasks(scores, self.studies, trim)) is None:
            return None, None, None
        if found.margin is None:
            return found.mean, None, None
        return found.mean, found.mean - found.margin, found.mean + found.margin

    def _ratio(self, method: str) -> float | None:
        rows = [self.standing(task, method) for task in self.ratio_tasks]
        if not rows or not all(row.complete for row in rows):
            return None
        return fmean(fmean(row.values("best")) / fmean(row.values("best_start")) for row in rows)

    @cached_property
    def _by_study(self) -> tuple[Array, Array]:
        """Each method's mean on each study, of the scores and of their normal scores: (M, S)."""
        raw, ranked = np.empty((2, len(self.rows), len(self.tasks)))
        for column, task in enumerate(zip(*self.scores, strict=True)):
            sizes = np.array([len(seeds) for seeds in task])
            pool, starts = np.concatenate(task), np.cumsum(sizes) - sizes
            raw[:, column] = np.add.reduceat(pool, starts) / sizes
            ranked[:, column] = np.add.reduceat(normal_scores(pool, ROUNDING), starts) / sizes
        members = [self.studies == study for study in range(self.studies.max() + 1)]
        raw, ranked = (np.array([each[:, m].mean(1) for m in members]).T for each in (raw, ranked))
        return raw, ranked

    def _p(self, i: int, j: int) -> float:
        """For "row i is better than row j", from their differences on each study."""
        raw, ranked = self._by_study
        by_score = (
            p_positive((raw[i] - raw[j]).tolist(), ROUNDING)
            if np.isfinite(raw[[i, j]]).all()
            else 1.0
        )
        sweep = float(len(self.rows)) ** -raw.shape[1]
        return on_either_scale(by_score, p_positive((ranked[i] - ranked[j]).tolist()), sweep)

    def _mark(self) -> None:
        for row, kept in zip(self.rows, best_set(len(self.rows), partial(self._p, 0)), strict=True):
            row.leading = kept
        controls = [row.is_control for row in self.rows]
        for index, beats in beating_controls(controls, self._p).items():
            self.rows[index].beats_controls = beats


def _merit(row: OverallStanding) -> tuple[float, ...]:
    iqm = -math.inf if row.iqm is None else round(row.iqm, 12)
    return -iqm, -row.finished / row.trials, row.mean_rank


def _has_ratio(task: TaskStandings) -> bool:
    if task.facts.setting != "offline" or task.facts.direction != "maximize":
        return False
    starts = [record.metrics.get("best_start", 0) for row in task.rows for record in row.finished]
    return bool(starts) and min(starts) > 0
