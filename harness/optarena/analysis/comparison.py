"""What got better or worse between two runs."""

import math
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean
from typing import Literal

from optarena.analysis.standings import (
    ROUNDING,
    Standing,
    grouped,
    is_finished,
    span,
)
from optarena.analysis.statistics import ALPHA, Estimate, Sample, estimate, holm, p_greater, simes
from optarena.errors import UsageError
from optarena.results.record import Record
from optarena.results.versions import unversioned

#: A change of fewer seconds a trial than this is within the noise of a clock, whatever its factor.
_NOTICEABLE = 0.1

#: The scores of the designs that were returned, and those of the path that led there.
_FINAL, _PATH = ("top", "best", "median"), ("drop", "stability")

Verdict = Literal["worse", "better", "identical", "no clear change", "too few seeds"]


@dataclass
class Change:
    """One method on one task in both runs, over the seeds that both finished.

    Runs with no seed in common are compared unpaired.

    Attributes:
        score: the verdict on all its scores. It is worse if any one is, whatever the others do.
        metric: the score that moved most clearly in that direction.
        p: its p-value, corrected for the whole suite.
        time: "slower", "faster", "unlike hardware" or "".
    """

    task: str
    method: str
    old: Standing = field(repr=False)
    new: Standing = field(repr=False)
    score: Verdict = "no clear change"
    p: float | None = None
    time: str = ""
    metric: str = "best"

    @property
    def regressed(self) -> bool:
        return self.score == "worse" or self.time == "slower"

    @property
    def difference(self) -> Estimate | None:
        """New minus old `metric`, in the task's units, with an interval if the seeds are paired."""
        old, new = self.old.values(self.metric), self.new.values(self.metric)
        if self.old.signed(self.metric).keys() != self.new.signed(self.metric).keys():
            return Estimate(fmean(new) - fmean(old))
        return estimate([after - before for before, after in zip(old, new, strict=True)])


class Comparison:
    """Two runs side by side.

    Attributes:
        old, new: each run's trials, by task and method.
        changes: one for each method and task that finished in both runs.
        new_failures: trials that failed, or are now skipped, and did not before.
    """

    def __init__(self, old: list[Record], new: list[Record], slowdown: float) -> None:
        if not 1 <= slowdown < math.inf:
            raise UsageError(f"The slowdown is a factor of at least 1; got {slowdown}.")
        self.slowdown, self.noticeable = slowdown, _NOTICEABLE
        old, new = ([unversioned(record) for record in run] for run in (old, new))
        self.old, self.new = _cells(old), _cells(new)
        shared = [cell for cell in self.new if cell in self.old]
        if not shared:
            raise UsageError("The two runs have no method and task in common.")
        pairs = ((cell, _paired(self.old[cell], self.new[cell])) for cell in shared)
        self.changes = [Change(*cell, *pair) for cell, pair in pairs if pair]
        before = {(record.task, record.method, record.seed): record for record in old}
        self.new_failures = [
            record
            for cell in self.new.values()
            for record in cell.records
            if _newly_failed(before.get((record.task, record.method, record.seed)), record)
        ]
        self._judge_scores()
        self._judge_times()

    @property
    def regressions(self) -> list[Change]:
        """The changes that are significantly worse or slower."""
        return [change for change in self.changes if change.regressed]

    @property
    def regressed(self) -> bool:
        """Whether there is a regression or a new failure, on which `optarena compare` exits 1."""
        return bool(self.regressions or self.new_failures)

    def _judge_scores(self) -> None:
        tested: list[tuple[Change, dict[str, float], dict[str, float]]] = []
        for change in self.changes:
            if not (moved := _moved(change)):
                # A trial repeats exactly, so an untouched method cannot raise a false alarm, and
                # takes no share of the error rate from those that changed.
                change.score = "identical"
            elif min(len(change.old.finished), len(change.new.finished)) < 2:
                change.score = "too few seeds"
            else:
                falls = {m: p_greater(a, b, by=by, pooled=True) for m, (a, b, by) in moved.items()}
                rises = {m: p_greater(b, a, by=by, pooled=True) for m, (a, b, by) in moved.items()}
                tested.append((change, falls, rises))
        fell = holm([simes(list(falls.values())) for _, falls, _ in tested])
        rose = holm([simes(list(rises.values())) for _, _, rises in tested])
        for (change, falls, rises), fall, rise in zip(tested, fell, rose, strict=True):
            worst, best = min(falls, key=falls.__getitem__), min(rises, key=rises.__getitem__)
            # A search that ends higher may well have a rougher path, which is then no regression.
            excused = (
                rise <= ALPHA
                and best in _FINAL
                and all(falls.get(metric, 1) > ALPHA for metric in _FINAL)
            )
            worse = not excused and (fall <= ALPHA or fall <= rise)
            change.metric, change.p = (worst, float(fall)) if worse else (best, float(rise))
            if change.p <= ALPHA:
                change.score = "worse" if worse else "better"

    def _judge_times(self) -> None:
        tested, by = [], math.log(self.slowdown)
        for change in self.changes:
            records = change.old.records + change.new.records
            if len({(record.hardware, record.device, record.threads) for record in records}) > 1:
                change.time = "unlike hardware"
                continue
            old, new, slack = _times(change.old.records, change.new.records)
            if abs(fmean(new.values()) - fmean(old.values())) >= self.noticeable:
                old, new = (
                    {k: math.log(max(t, 1e-6)) for k, t in run.items()} for run in (old, new)
                )
                # The machine's own change of speed moves the bar, but never down to equal times.
                slower = p_greater(new, old, by=max(by + slack, by / 2), pooled=True)
                faster = p_greater(old, new, by=max(by - slack, by / 2), pooled=True)
                tested.append((change, slower, faster))
        for verdict, column in (
            ("slower", [t[1] for t in tested]),
            ("faster", [t[2] for t in tested]),
        ):
            for (change, *_), p in zip(tested, holm(column), strict=True):
                if p <= ALPHA:
                    change.time = verdict


def _cells(records: list[Record]) -> dict[tuple[str, str], Standing]:
    return {
        (task, method): Standing(method, trials)
        for task, on_task in grouped(records, lambda record: record.task).items()
        for method, trials in grouped(on_task, lambda record: record.method).items()
    }


def _paired(old: Standing, new: Standing) -> tuple[Standing, Standing] | None:
    if not (old.finished and new.finished):
        return None
    earlier, later = ({record.seed for record in run.finished} for run in (old, new))
    seeds = earlier & later or earlier | later
    before, after = ([r for r in run.finished if r.seed in seeds] for run in (old, new))
    return Standing(old.method, before), Standing(new.method, after)


def _newly_failed(old: Record | None, new: Record) -> bool:
    if is_finished(new):
        return False
    if new.status == "skipped":
        return old is not None and is_finished(old)
    return old is None or is_finished(old) or old.status == "skipped"


def _moved(change: Change) -> dict[str, tuple[Sample, Sample, float]]:
    """Each score that both runs have and that differs: old, new, and what rounding may do to it."""
    moved = {}
    for metric in (*_FINAL, *_PATH):
        old, new = change.old.signed(metric), change.new.signed(metric)
        rounding = ROUNDING * (1 if metric == "stability" else span(change.old.records[0]))
        if old and any(abs(v - old.get(seed, math.inf)) > rounding for seed, v in new.items()):
            moved[metric] = old, new, rounding
    return moved


def _times(old: list[Record], new: list[Record]) -> tuple[Sample, Sample, float]:
    """Seconds by seed that a busy machine does not lengthen, and the log of how much it slowed."""
    if not all(record.steady_seconds is not None and record.pace for record in old + new):
        before, after = ({r.seed: r.seconds or 0 for r in run} for run in (old, new))
        return before, after, 0.0
    paces = [geometric_mean(record.pace or 1 for record in run) for run in (old, new)]
    before, after = (
        {r.seed: (r.steady_seconds or 0) * usual / (r.pace or 1) for r in run}
        for run, usual in zip((old, new), paces, strict=True)
    )
    return before, after, math.log(paces[1] / paces[0])
