"""What got better or worse between two runs."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from optarena.analysis.standings import (
    ROUNDING,
    Standing,
    grouped,
    is_finished,
    span,
)
from optarena.analysis.statistics import ALPHA, Estimate, Sample, estimate, holm, p_greater
from optarena.errors import UsageError
from optarena.results.record import Record
from optarena.results.versions import unversioned

#: A change of fewer seconds a trial than this is within the noise of a clock, whatever its factor.
_NOTICEABLE = 0.1

Verdict = Literal["worse", "better", "identical", "no clear change", "too few seeds"]


@dataclass
class Change:
    """One method on one task in both runs, over the seeds that both finished.

    Runs with no seed in common are compared unpaired.

    Attributes:
        score: the verdict on `best`.
        p: its p-value, corrected for the whole suite, in the direction that the mean moved.
        time: "slower", "faster", "unlike hardware" or "".
    """

    task: str
    method: str
    old: Standing = field(repr=False)
    new: Standing = field(repr=False)
    score: Verdict = "no clear change"
    p: float | None = None
    time: str = ""

    @property
    def regressed(self) -> bool:
        return self.score == "worse" or self.time == "slower"

    @property
    def difference(self) -> Estimate | None:
        """New minus old `best`, in the task's units, with an interval if the seeds are paired."""
        old, new = self.old.values("best"), self.new.values("best")
        if self.old.scores.keys() != self.new.scores.keys():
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
        tested = []
        for change in self.changes:
            old, new = change.old.scores, change.new.scores
            rounding = ROUNDING * span(change.old.records[0])
            if all(abs(value - old.get(seed, math.inf)) <= rounding for seed, value in new.items()):
                # A trial repeats exactly, so an untouched method cannot raise a false alarm, and
                # takes no share of the error rate from those that changed.
                change.score = "identical"
            elif min(len(old), len(new)) < 2:
                change.score = "too few seeds"
            else:
                tested.append((change, old, new, rounding))
        for change, worse, p in _moves(tested):
            change.p = p
            if p <= ALPHA:
                change.score = "worse" if worse else "better"

    def _judge_times(self) -> None:
        tested = []
        for change in self.changes:
            records = change.old.records + change.new.records
            if len({(record.hardware, record.device, record.threads) for record in records}) > 1:
                change.time = "unlike hardware"
            elif abs((change.new.seconds or 0) - (change.old.seconds or 0)) >= self.noticeable:
                old, new = _log_speeds(change.old), _log_speeds(change.new)
                tested.append((change, old, new, math.log(self.slowdown)))
        for change, worse, p in _moves(tested):
            if p <= ALPHA:
                change.time = "slower" if worse else "faster"


def _cells(records: list[Record]) -> dict[tuple[str, str], Standing]:
    return {
        (task, method): Standing(method, trials)
        for task, on_task in grouped(records, lambda record: record.task).items()
        for method, trials in grouped(on_task, lambda record: record.method).items()
    }


def _paired(old: Standing, new: Standing) -> tuple[Standing, Standing] | None:
    if not (old.finished and new.finished):
        return None
    seeds = old.scores.keys() & new.scores.keys() or old.scores.keys() | new.scores.keys()
    before, after = ([r for r in run.finished if r.seed in seeds] for run in (old, new))
    return Standing(old.method, before), Standing(new.method, after)


def _newly_failed(old: Record | None, new: Record) -> bool:
    if is_finished(new):
        return False
    if new.status == "skipped":
        return old is not None and is_finished(old)
    return old is None or is_finished(old) or old.status == "skipped"


def _log_speeds(run: Standing) -> Sample:
    return {record.seed: -math.log(max(record.seconds or 0, 1e-6)) for record in run.records}


def _moves(tested: list[tuple[Change, Sample, Sample, float]]) -> list[tuple[Change, bool, float]]:
    """Whether each moved down, and its corrected p-value. Falls and rises are two families."""
    falls = holm([p_greater(old, new, by=by, pooled=True) for _, old, new, by in tested])
    rises = holm([p_greater(new, old, by=by, pooled=True) for _, old, new, by in tested])
    return [
        (change, bool(fall <= rise), float(min(fall, rise)))
        for (change, *_), fall, rise in zip(tested, falls, rises, strict=True)
    ]
