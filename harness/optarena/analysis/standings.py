"""Where each method stands on one task."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from statistics import fmean, median

import numpy as np

from optarena.analysis.statistics import (
    ALPHA,
    Estimate,
    Sample,
    best_set,
    estimate,
    holm,
    normal_scores,
    on_either_scale,
    p_greater,
)
from optarena.core.messages import natural_order
from optarena.core.space import Array
from optarena.results.record import Metric, Record
from optarena.results.versions import is_control

#: A seed reaches the optimum if its regret is at most this share of the task's reference range.
REACH = 0.01
#: Scores closer than this share of the reference range differ by rounding alone.
ROUNDING = 1e-6


def grouped(records: Iterable[Record], key: Callable[[Record], str]) -> dict[str, list[Record]]:
    """The records under each key, with the keys sorted and each list in order of seed."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: record.seed):
        groups[key(record)].append(record)
    return {name: groups[name] for name in sorted(groups, key=natural_order)}


def span(record: Record) -> float:
    """The width of the reference range of the record's task."""
    return abs(record.reference[1] - record.reference[0])


def sign(record: Record) -> int:
    """The factor that makes higher better on the record's task."""
    return 1 if record.direction == "maximize" else -1


def is_finished(record: Record) -> bool:
    """Whether the trial ended with a score."""
    best = record.metrics.get("best")
    return record.status == "ok" and best is not None and math.isfinite(best)


@dataclass
class Standing:
    """One method's trials on one task.

    Attributes:
        place: 1 for the leader, shared by equal methods, and None if no seed finished or the method
            has been edited since.
        leading: whether it cannot be told apart from the leader. None where nothing was tested.
        beats_controls: whether it is significantly better than every control. None for a control,
            and where nothing was tested.
        median_beats_controls: the same for `median`, on an offline task.
    """

    method: str
    records: list[Record]
    place: int | None = None
    leading: bool | None = None
    beats_controls: bool | None = None
    median_beats_controls: bool | None = None
    _estimates: dict[str, Estimate | None] = field(default_factory=dict, repr=False)

    @cached_property
    def finished(self) -> list[Record]:
        return [record for record in self.records if is_finished(record)]

    def signed(self, metric: str) -> Sample:
        """The metric for each finished seed that has it, signed so that higher is better."""
        factor = {"drop": -1, "stability": 1}.get(metric, sign(self.records[0]))
        return {r.seed: factor * r.metrics[metric] for r in self.finished if metric in r.metrics}

    @property
    def is_control(self) -> bool:
        return is_control(self.records[0])

    @property
    def made_by(self) -> str:
        """The version of optarena that made it, if it is from the reference board."""
        return self.records[0].made_by

    @property
    def outdated(self) -> bool:
        """Whether the method has been edited since."""
        return self.records[0].outdated == "method"

    @property
    def complete(self) -> bool:
        """Whether every trial that it was given ended with a score."""
        return len(self.finished) == len(self.records)

    @property
    def skipped(self) -> int:
        return sum(record.status == "skipped" for record in self.records)

    @property
    def failures(self) -> int:
        return len(self.records) - len(self.finished) - self.skipped

    @property
    def seconds(self) -> float | None:
        times = [record.seconds for record in self.finished if record.seconds is not None]
        return fmean(times) if times else None

    @property
    def median_regret(self) -> float | None:
        return median(regrets) if (regrets := self.values("regret")) else None

    @property
    def reached(self) -> float | None:
        """The share of its trials, failed ones included, that reach the optimum."""
        if not (regrets := self.values("regret")):
            return None
        tolerance = REACH * span(self.records[0])
        return sum(regret <= tolerance for regret in regrets) / len(self.records)

    def values(self, metric: str) -> list[float]:
        """The metric for each finished seed that has it."""
        found = (record.metrics.get(metric) for record in self.finished)
        return [value for value in found if value is not None and math.isfinite(value)]

    def estimate(self, metric: str) -> Estimate | None:
        if metric not in self._estimates:
            self._estimates[metric] = estimate(self.values(metric))
        return self._estimates[metric]

    def mean(self, metric: str) -> float | None:
        return found.mean if (found := self.estimate(metric)) else None


def ranked_metric(records: Iterable[Record], wanted: Metric | None) -> Metric:
    """The metric that was asked for, by default `top`; or `best` if some trial lacks that."""
    metric = wanted or "top"
    return metric if all(metric in r.metrics for r in records if is_finished(r)) else "best"


class TaskStandings:
    """The methods on one task, best first.

    Methods that finished every trial that they were given are ranked by their means, however many
    seeds each has. The others follow, so no method gains by failing where it would do badly.

    Attributes:
        facts: a record that stands for the task: its setting, direction, reference and optimum.
        ranked: the metric that decides places and marks.
    """

    def __init__(self, task: str, records: list[Record], metric: Metric | None = None) -> None:
        self.task = task
        self.facts = max(records, key=lambda record: record.stamp)
        self.ranked = ranked_metric(records, metric)
        by_method = grouped(records, lambda record: record.method)
        self.rows = sorted((Standing(*item) for item in by_method.items()), key=self._merit)
        place = 1
        for _, equals in groupby(self.rows, self._merit):
            shared = place
            for row in equals:
                row.place = shared if row.finished and not row.outdated else None
                place += 1
        tested = [row for row in self.rows if row.place and row.complete and len(row.records) > 1]
        if len(tested) > 1:
            self._mark(tested)

    @property
    def metric(self) -> str:
        """What the task's table and figures lead with. Regret ranks as `best` does."""
        has_regret = self.facts.setting != "offline" and self.facts.optimum is not None
        return "regret" if has_regret else self.ranked

    def _merit(self, row: Standing) -> tuple[bool, float, float]:
        mean = sign(self.facts) * (row.mean(self.ranked) or 0.0)
        return row.outdated, -len(row.finished) / len(row.records), -float(f"{mean:.12g}")

    def _mark(self, rows: list[Standing]) -> None:
        p = _tests(rows, self.ranked)
        for row, kept in zip(rows, best_set(len(rows), partial(p, 0)), strict=True):
            row.leading = kept
        for row, beats in _beating_controls(rows, p):
            row.beats_controls = beats
        if self.facts.setting == "offline":
            for row, beats in _beating_controls(rows, _tests(rows, "median")):
                row.median_beats_controls = beats


Test = Callable[[int, int], float]


def _tests(rows: list[Standing], metric: str) -> Test:
    """Gives the p-value for "row i is better than row j"."""
    rounding = ROUNDING * span(rows[0].records[0])
    raw = [row.signed(metric) for row in rows]
    pool: Array = np.array([value for sample in raw for value in sample.values()])
    scores = iter(normal_scores(pool, rounding).tolist())
    ranked = [{seed: next(scores) for seed in sample} for sample in raw]

    def p(i: int, j: int) -> float:
        sweep = 1 / math.comb(len(pool), min(len(raw[i]), len(raw[j]), 20))
        by_rank = p_greater(ranked[i], ranked[j])
        return on_either_scale(p_greater(raw[i], raw[j], by=rounding), by_rank, sweep)

    return p


def beating_controls(is_a_control: list[bool], p: Test) -> dict[int, bool]:
    """For each method that is no control, whether it beats them all; empty if there are none."""
    controls = [index for index, control in enumerate(is_a_control) if control]
    others = [index for index, control in enumerate(is_a_control) if controls and not control]
    # Beating every control is one claim, as strong as its weakest part.
    weakest = [max(p(index, control) for control in controls) for index in others]
    return dict(zip(others, (holm(weakest) <= ALPHA).tolist(), strict=True))


def _beating_controls(rows: list[Standing], p: Test) -> list[tuple[Standing, bool]]:
    found = beating_controls([row.is_control for row in rows], p)
    return [(rows[index], beats) for index, beats in found.items()]
