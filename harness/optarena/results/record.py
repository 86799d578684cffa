"""What is kept of a trial."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from optarena.core.space import Array, Space
from optarena.core.variables import Categorical, Ordinal

Status = Literal["ok", "failed", "timeout", "skipped"]
Setting = Literal["offline", "noisy", "campaign"]
Metric = Literal["best", "median", "top"]

#: The controls, which `run` adds and every other method is held against.
CONTROLS = ("random", "best-known")


@dataclass(slots=True)
class Record:
    """One trial: what was run, where, and what came of it. Its designs stay on disk.

    Attributes:
        key: a digest of everything that the result depends on. That of its files follows a dash.
        method, task: names with the options that are not defaults, as typed after -m and -t.
        method_options, task_options: every option, defaults included.
        source_digest: of the method's code, engines and release. method_digest: of that and its
            options. task_digest: of the task's data and oracle.
        method_files, task_files: a digest of each of the user's files that the trial imported or
            read, by the names that `planning.dependencies` describes.
        perturbed: whether evaluations ran at x + δ, and not exactly at x.
        setting: "offline"; or with a budget, "noisy" under input noise and "campaign" without.
        cvar, batch: as on the task. family, split, study: as on its entry.
        ignored: those of "exact", "cvar" and "batch" that applied and were not heeded.
        reference: the (worst, best) scores that normalise to 0 and 1.
        optimum: what regret is measured against; `optimum_exact` is False for a best known value.
        task_details: the task's own facts, such as its oracle's quality.
        device: the kind of device, "cpu" or "cuda".
        stamp: when a run last chose this trial, in seconds since 1970. The newest version wins.
        message: why the trial failed or was skipped. location: where, in the user's own code.
        seconds: the method's own time, without imports, evaluations and scoring.
        steady_seconds: that time less what it spent waiting for a core.
        pace: the processor time of a fixed piece of work, done beside the trial.
        metrics: in task units unless named `_norm`. Always `best`, `best_norm`, `clipped`
            (designs moved into bounds) and `best_start` (the best starting y). Offline also
            `top`, `median`, their `_norm`s, `distinct` and, with a curve, `drop`, `drop_norm` and,
            where defined, `stability`.
            With a budget, `evaluations` and, given an optimum, `regret`.
            With constraints, `infeasible`.
        curve: columns of equal length, with None at the steps that were not scored: `step`,
            `evaluations` (budget spent), `best`, then `median` or `regret`, and the method's
            diagnostics. The last row is the final recommendation.
        bridge: "space-filling" if the budget was spent for the method, "surrogate" if it was given
            a surrogate to query, else "".
        hardware: the processor or GPU. Times compare only where it and `threads` are equal.
        signature: for a task with a split, numbers that change with its starting data or oracle.
        made_by: for a trial from the reference board, the version of optarena. It is not stored.
        path: the file that holds the trial.
        outdated: whose newer version, if any, was loaded with it. It is not stored.
        typed: the method and task as they were run, where they go by display names. Nor is this.
    """

    key: str
    method: str
    task: str
    seed: int
    method_options: dict[str, Any]
    task_options: dict[str, Any]
    method_digest: str
    task_digest: str
    setting: Setting
    direction: str
    reference: list[float]
    optimum: float | None = None
    optimum_exact: bool = False
    task_details: dict[str, str | float] = field(default_factory=dict)
    device: str = "cpu"
    threads: int = 1
    stamp: float = 0.0
    status: Status = "ok"
    message: str = ""
    traceback: str = ""
    seconds: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    curve: dict[str, list[float | None]] = field(default_factory=dict)
    bridge: str = ""
    notes: list[str] = field(default_factory=list)
    hardware: str = ""
    peak_gpu_bytes: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    source_digest: str = ""
    method_files: dict[str, str] = field(default_factory=dict)
    task_files: dict[str, str] = field(default_factory=dict)
    perturbed: bool = True
    cvar: float = 1.0
    batch: int = 1
    ignored: list[str] = field(default_factory=list)
    family: str = ""
    split: str = ""
    study: str = ""
    location: str = ""
    steady_seconds: float | None = None
    pace: float | None = None
    signature: list[float] = field(default_factory=list)
    made_by: str = ""
    path: Path | None = None
    outdated: Literal["", "method", "task"] = ""
    typed: tuple[str, str] | None = None

    @property
    def terms(self) -> str:
        """The setting with all that varies it, as in "noisy, exact, cvar=0.2"."""
        words = [self.setting, *(() if self.perturbed else ["exact"])]
        words += [f"cvar={self.cvar:g}"] if self.cvar != 1 else []
        return ", ".join(words + ([f"batch={self.batch}"] if self.batch != 1 else []))


@dataclass(frozen=True, eq=False)
class Designs:
    """The exact designs `x` (n, d) that a trial returned, and their true `scores` (n,).

    Attributes:
        categories: for each categorical variable, what its indices stand for.
    """

    names: list[str]
    categories: dict[str, list[str]]
    x: Array
    scores: Array

    @classmethod
    def of(cls, space: Space, x: Array, scores: Array) -> Self:
        categories = {
            variable.name: [str(category) for category in variable.categories]
            for variable in space.variables
            if isinstance(variable, Categorical)
        }
        for variable in space.variables:
            if isinstance(variable, Ordinal) and variable.levels != variable.values:
                categories[variable.name] = [str(level) for level in variable.levels]
        return cls(list(space.names), categories, x, scores)
