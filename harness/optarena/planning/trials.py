"""From methods, tasks and seeds to the trials that are to run."""

import dataclasses
import hashlib
import math
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from optarena.core.options import option_values
from optarena.core.space import Space
from optarena.core.task import Task
from optarena.errors import UsageError
from optarena.planning.identity import method_digest, task_digest
from optarena.planning.source_files import source_digest
from optarena.registry.specs import MethodSpec, TaskSpec
from optarena.results import store
from optarena.results.record import Record

#: Regret is far from normal, because a few seeds miss the peak, so it takes more seeds to pin down.
DEFAULT_SEEDS = {"offline": 8, "noisy": 20}
MAX_TRIALS = 1_000_000

Seeds = int | str | Iterable[int]


@dataclass(frozen=True)
class Group:
    """Every method on every task, with the given seeds or else each task's default ones."""

    methods: Sequence[MethodSpec]
    tasks: Sequence[TaskSpec]
    seeds: Sequence[int] | None = None

    @property
    def fewest_trials(self) -> int:
        """A task's default seeds are not known until it is loaded, so they count as one."""
        seeds = len(self.seeds) if self.seeds else 1
        return len(self.methods) * len(self.tasks) * seeds


@dataclass(frozen=True)
class Trial:
    """A planned trial; `planned` is its record without the outcome."""

    planned: Record
    method: MethodSpec
    task: Task


def parse_seeds(seeds: Seeds) -> list[int]:
    """A count (8 means 0 to 7), text such as "100-107" or "1,5,9", or the seeds themselves."""
    text = str(seeds).replace(" ", "")
    spans: list[range] = []
    if re.fullmatch(r"\d{1,18}", text):
        spans = [range(int(text))]
    elif isinstance(seeds, str):
        bounds = [re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", part) for part in text.split(",")]
        spans = [range(int(b[1]), int(b[2] or b[1]) + 1) if b else range(0) for b in bounds]
    elif isinstance(seeds, range):
        spans = [seeds if seeds and min(seeds[0], seeds[-1]) >= 0 else range(0)]
    elif isinstance(seeds, Iterable):
        whole = (int(seed) if isinstance(seed, Integral) else -1 for seed in seeds)
        spans = [range(seed, seed + (0 <= seed < 2**63)) for seed in whole]
    if not spans or not all(spans):
        raise UsageError(
            f"Cannot read the seeds {seeds!r}: give a count such as 8, a range such as 100-107, "
            "or a list such as 1,5,9."
        )
    _check_size(sum(map(len, spans)))
    return list(dict.fromkeys(seed for span in spans for seed in span))


def build_task(spec: TaskSpec) -> Task:
    """Construct a task, which may download its data and fit its oracle."""
    task = spec.entry.target
    try:
        with redirect_stdout(sys.stderr):  # stdout is for results
            task = task if isinstance(task, Task) else spec.entry.load()(spec.options)
    except UsageError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"Task {spec.label} failed to load: {cause}") from error
    if fault := _fault(task):
        raise UsageError(f"Task {spec.label} {fault}.")
    assert isinstance(task, Task)
    return task


def plan(groups: Sequence[Group], device: str, threads: int, stamp: float) -> list[Trial]:
    """Load the tasks and list the trials: task by task, and within a task seed by seed."""
    _check_size(sum(group.fewest_trials for group in groups))
    source_digest.cache_clear()
    methods = _by_label(method for group in groups for method in group.methods)
    digests = {label: method_digest(method) for label, method in methods.items()}
    wanted = [{task.label for task in group.tasks} for group in groups]
    trials: dict[str, Trial] = {}
    for label, spec in _by_label(task for group in groups for task in group.tasks).items():
        task = build_task(spec)
        digest = task_digest(task)
        for group in (g for g, labels in zip(groups, wanted, strict=True) if label in labels):
            unseeded = [
                planned_record(method, spec, task, digests[method.label], digest, device)
                for method in group.methods
            ]
            for seed in group.seeds or range(DEFAULT_SEEDS[unseeded[0].setting]):
                for method, record in zip(group.methods, unseeded, strict=True):
                    terms = (
                        record.method,
                        record.method_digest,
                        label,
                        digest,
                        seed,
                        record.device,
                    )
                    key = hashlib.sha256(repr((*terms, threads)).encode()).hexdigest()[:16]
                    seeded = dataclasses.replace(
                        record, key=key, seed=seed, threads=threads, stamp=stamp
                    )
                    trials[key] = Trial(seeded, method, task)
    return list(trials.values())


def planned_record(
    method: MethodSpec,
    spec: TaskSpec,
    task: Task,
    method_digest: str = "",
    task_digest: str = "",
    device: str = "cpu",
) -> Record:
    """What is known of a method's trials on a task before they run."""
    return Record(
        key="",
        method=method.label,
        task=spec.label,
        seed=0,
        method_options=store.as_stored(option_values(method.options)),
        task_options=store.as_stored(option_values(spec.options)),
        method_digest=method_digest,
        task_digest=task_digest,
        setting="noisy" if task.budget else "offline",
        direction=task.direction,
        reference=[float(bound) for bound in task.reference],
        optimum=float(task.optimum.value) if task.optimum else None,
        optimum_exact=bool(task.optimum and task.optimum.exact),
        task_details=store.as_stored(task.details()),
        device=device.partition(":")[0],
    )


def _by_label(specs: Iterable[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for spec in specs:
        first = found.setdefault(spec.label, spec)
        if _origin(first.entry.target) != _origin(spec.entry.target):
            raise UsageError(f"Two different things are named {spec.label!r}: rename one.")
    return found


def _origin(target: Any) -> Any:
    """Equal for two readings of one name, though a function is wrapped anew each time."""
    return getattr(target, "function", target) if isinstance(target, type) else target


def _check_size(trials: int) -> None:
    if trials > MAX_TRIALS:
        raise UsageError(f"That is {trials:,} trials; one run takes at most {MAX_TRIALS:,}.")


def _fault(task: Any) -> str | None:
    if not isinstance(task, Task):
        return f"must be an optarena.Task, not a {type(task).__name__}"
    if not isinstance(getattr(task, "space", None), Space):
        return "must set `space` to an optarena.Space"
    if task.direction not in ("maximize", "minimize"):
        return f"has direction {task.direction!r}; it must be 'maximize' or 'minimize'"
    reference: Any = getattr(task, "reference", ())
    if len(reference) != 2 or not 0 < task.sign * (reference[1] - reference[0]) < math.inf:
        return f"must set `reference` to its (worst, best) scores, in that order; got {reference}"
    return None
