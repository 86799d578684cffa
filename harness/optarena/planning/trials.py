"""From methods, tasks and seeds to the trials that are to run."""

import itertools
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from optarena.core.messages import storable
from optarena.core.options import option_values
from optarena.core.space import Space
from optarena.core.task import Optimum, Task
from optarena.errors import UsageError
from optarena.planning.dependencies import OWN_FILE, text_digest
from optarena.planning.identity import method_digest, releases, source_digest, task_digest
from optarena.registry.specs import MethodSpec, TaskSpec
from optarena.results import store
from optarena.results.record import Record

#: Regret is far from normal, because a few seeds miss the peak, so it takes more seeds to pin down.
DEFAULT_SEEDS = {"offline": 8, "online": 20}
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
    with _loading(spec), redirect_stdout(sys.stderr):  # stdout is for results
        task = task if isinstance(task, Task) else spec.entry.load()(spec.options)
        if fault := _fault(task):
            raise UsageError(f"Task {spec.label} {fault}.")
    assert isinstance(task, Task)
    if isinstance(task.optimum, Real):
        task.optimum = Optimum(float(task.optimum))
    return task


class Plan:
    """The trials of a run. Tasks are loaded one at a time, so memory does not grow with them.

    Attributes:
        methods, tasks: by label. devices: the kind that each method runs on.
    """

    def __init__(
        self,
        groups: Sequence[Group],
        device_for: Callable[[MethodSpec], str],
        threads: int,
        stamp: float,
    ) -> None:
        _check_size(sum(group.fewest_trials for group in groups))
        self._groups = groups
        self._terms: dict[str, Any] = {"threads": threads, "stamp": stamp}
        self.methods: dict[str, MethodSpec] = _by_label(m for g in groups for m in g.methods)
        self.tasks: dict[str, TaskSpec] = _by_label(t for g in groups for t in g.tasks)
        self.devices = {label: device_for(spec) for label, spec in self.methods.items()}
        self._facts = {label: method_facts(spec) for label, spec in self.methods.items()}

    def trials(self, label: str, task: Task) -> list[Record]:
        """The records, without outcomes, of every method's trials on one task."""
        facts, planned = task_facts(self.tasks[label], task), {}
        for group in self._groups:
            if any(spec.label == label for spec in group.tasks):
                seeds = group.seeds or range(DEFAULT_SEEDS["online" if task.budget else "offline"])
                for method, seed in itertools.product(group.methods, seeds):
                    fields = self._facts[method.label] | facts | self._terms
                    planned[method.label, seed] = Record(
                        key="", seed=seed, device=self.devices[method.label], **fields
                    )
        return list(planned.values())


def method_facts(spec: MethodSpec) -> dict[str, Any]:
    """The fields of a record that the method settles."""
    origin = spec.entry.origin
    with origin.scope.entered():
        source = source_digest(spec.entry)
        digest = method_digest(spec, source)
    file = origin.file
    return {
        "method": storable(spec.label),
        "method_options": store.as_stored(option_values(spec.options)),
        "method_digest": digest,
        "source_digest": source,
        "method_files": {OWN_FILE: text_digest(file.source)} if file else {},
        "versions": releases(spec.entry),
    }


def task_facts(spec: TaskSpec, task: Task) -> dict[str, Any]:
    """The fields of a record that the task settles."""
    noisy = task.noise is not None or task.environment is not None
    with _loading(spec):
        return {
            "task": storable(spec.label),
            "task_options": store.as_stored(option_values(spec.options)),
            "task_digest": task_digest(task),
            "setting": "offline" if not task.budget else "noisy" if noisy else "campaign",
            "cvar": float(task.cvar),
            "batch": int(task.batch) if task.budget else 1,
            "family": spec.entry.family,
            "split": spec.entry.split,
            "study": spec.entry.study,
            "perturbed": bool(task.perturbed or task.noise is None),
            "direction": task.direction,
            "reference": [float(bound) for bound in task.reference],
            "optimum": float(task.optimum.value) if task.optimum else None,
            "optimum_exact": bool(task.optimum and task.optimum.exact),
            "task_details": store.as_stored(dict(task.details())),
            "signature": _signature(task) if spec.entry.split else [],
        }


def _signature(task: Task) -> list[float]:
    """A few numbers that change with the task's starting data or oracle.

    A digest would change with a machine's rounding too, and these can be compared within it.
    """
    rng, (worst, best) = np.random.default_rng(0), task.reference
    data = task.starting_data(rng)
    x = np.concatenate([task.space.clip(data.x[:2]), task.space.sample(4, rng, data.x)])
    results = (data.y - worst) / (best - worst)
    sums = [np.cos(np.arange(each.size)) @ each.ravel() for each in (data.x, results)]
    scores = (task.score(x) - worst) / (best - worst)
    numbers = [*sums, *scores, worst, best, task.budget, task.n_designs]
    return [float(f"{number:.7g}") for number in numbers]


@contextmanager
def _loading(spec: TaskSpec) -> Iterator[None]:
    """Run a task's own code in its scope, and word whatever it raises for the user."""
    try:
        with spec.entry.origin.scope.entered():
            yield
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"Task {spec.label} failed to load: {cause}") from error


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
    reference: Any = getattr(task, "reference", None)
    is_pair = np.shape(reference) == (2,) and np.asarray(reference).dtype.kind in "iuf"
    if not is_pair or not 0 < task.sign * (reference[1] - reference[0]) < math.inf:
        return f"must set `reference` to its (worst, best) scores, in that order; got {reference}"
    value = task.optimum.value if isinstance(task.optimum, Optimum) else task.optimum
    if task.optimum is not None and not (isinstance(value, Real) and math.isfinite(value)):
        return f"must set `optimum` to a finite number, an Optimum or None; got {task.optimum!r}"
    if not isinstance(task.budget, Integral) or task.budget < 0:
        return f"must set `budget` to a whole number, 0 or more; got {task.budget!r}"
    return None
