"""Where each method stands on one task."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from statistics import fmean, median

from optarena.analysis.statistics import ALPHA, Estimate, Sample, estimate, holm, p_greater
from optarena.results.record import CONTROLS, Record
from optarena.results.versions import plain_name

#: A seed reaches the optimum if its regret is at most this share of the task's reference range.
REACH = 0.01
#: Scores closer than this share of the reference range differ by rounding alone.
ROUNDING = 1e-6


def grouped(records: Iterable[Record], key: Callable[[Record], str]) -> dict[str, list[Record]]:
    """The records under each key, with the keys sorted and each list in order of seed."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: record.seed):
        groups[key(record)].append(record)
    return dict(sorted(groups.items()))


def is_control(method: str) -> bool:
    return plain_name(method) in CONTROLS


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
        place: 1 for the leader, shared by equal methods, and None if no seed finished.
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

    @cached_property
    def scores(self) -> Sample:
        """`best` for each finished seed, signed so that higher is better."""
        return self.signed("best")

    def signed(self, metric: str) -> Sample:
        """The metric for each finished seed that has it, signed so that higher is better."""
        return {r.seed: sign(r) * r.metrics[metric] for r in self.finished if metric in r.metrics}

    @property
    def is_control(self) -> bool:
        return is_control(self.method)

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


class TaskStandings:
    """The methods on one task, best first.

    More finished seeds always rank ahead, and the mean decides among methods with as many. So no
    method gains by failing, or by leaving out, a seed on which it would do badly.

    Attributes:
        facts: a record that stands for the task: its setting, direction, reference and optimum.
        seeds: every seed that any method ran.
    """

    def __init__(self, task: str, records: list[Record]) -> None:
        self.task = task
        self.facts = max(records, key=lambda record: record.stamp)
        self.seeds = sorted({record.seed for record in records})
        by_method = grouped(records, lambda record: record.method)
        self.rows = sorted((Standing(*item) for item in by_method.items()), key=self._merit)
        place = 1
        for _, equals in groupby(self.rows, self._merit):
            shared = place
            for row in equals:
                row.place, place = shared if row.finished else None, place + 1
        most = len(self.rows[0].finished)
        contenders = [row for row in self.rows if len(row.finished) == most >= 2]
        self._test_against_leader(contenders)
        self._test_against_controls(contenders)

    @property
    def metric(self) -> str:
        """What the task is judged on."""
        has_regret = self.facts.setting == "noisy" and self.facts.optimum is not None
        return "regret" if has_regret else "best"

    @property
    def controls(self) -> list[Standing]:
        """The controls that ran on enough seeds to be tested against."""
        return [row for row in self.rows if row.is_control and len(row.finished) >= 2]

    def _merit(self, row: Standing) -> tuple[int, float]:
        mean = sign(self.facts) * (row.mean("best") or 0.0)
        return -len(row.finished), -float(f"{mean:.12g}")

    def _p(self, better: Sample, worse: Sample) -> float:
        return p_greater(better, worse, by=ROUNDING * span(self.facts))

    def _test_against_leader(self, contenders: list[Standing]) -> None:
        if len(contenders) < 2:
            return
        leader, *others = contenders
        leader.leading = True
        # The leader is picked after seeing the scores, so any ordered pair could have been tested.
        pairs = len(contenders) * len(others)
        adjusted = holm([self._p(leader.scores, row.scores) for row in others], pairs)
        for row, p in zip(others, adjusted, strict=True):
            row.leading = bool(p > ALPHA)

    def _test_against_controls(self, contenders: list[Standing]) -> None:
        if not self.controls:
            return
        methods = [row for row in contenders if not row.is_control]
        for row, beats in zip(methods, self._beat_controls(methods, "best"), strict=True):
            row.beats_controls = beats
        if self.facts.setting == "offline":
            for row, beats in zip(methods, self._beat_controls(methods, "median"), strict=True):
                row.median_beats_controls = beats

    def _beat_controls(self, methods: list[Standing], metric: str) -> list[bool]:
        controls = [control.signed(metric) for control in self.controls]
        samples = (row.signed(metric) for row in methods)
        # Beating every control is one claim, as strong as its weakest part.
        weakest = [max(self._p(sample, control) for control in controls) for sample in samples]
        return [bool(p <= ALPHA) for p in holm(weakest)]
