"""What is sent to a worker.

These pickles pass only between the processes of one run. Nothing pickled is stored or downloaded.
"""

import io
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import cloudpickle
import numpy as np

from optarena.errors import UsageError
from optarena.planning.identity import imported_modules
from optarena.planning.source_files import is_hidden, source_digest
from optarena.planning.trials import Trial
from optarena.results.record import Designs, Record

Outcome = tuple[Record, Designs | None]


@dataclass(frozen=True)
class Payload:
    """A pickled method or task, which crosses to each worker once.

    Attributes:
        modules, source: where its code is imported from, and that code's digest when planned.
    """

    content: bytes = field(repr=False)
    modules: list[str]
    source: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Job:
    """A trial, ready to be sent."""

    planned: Record
    method: Payload
    task: Payload


def pack(trials: Sequence[Trial]) -> list[Job]:
    """Pickle each method and task once."""
    payloads: dict[int, Payload] = {}

    def payload(thing: Any, label: str, code: Any) -> Payload:
        if id(thing) not in payloads:
            content, modules = io.BytesIO(), imported_modules(code)
            try:
                _Pickler(content).dump(thing)
            except Exception as error:
                raise UsageError(f"{label} cannot be sent to a worker: {error}") from error
            payloads[id(thing)] = Payload(content.getvalue(), modules, source_digest(*modules))
        return payloads[id(thing)]

    return [
        Job(
            trial.planned,
            payload(trial.method, trial.planned.method, trial.method.entry.target),
            payload(trial.task, trial.planned.task, type(trial.task)),
        )
        for trial in trials
    ]


def _global_generator() -> Any:
    return np.random.mtrand._rand


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # SciPy's distributions hold NumPy's global generator. A copy would escape the trial's seed.
        if value is _global_generator():
            return _global_generator, ()
        if isinstance(value, type | FunctionType) and is_hidden(value.__module__ or ""):
            cloudpickle.register_pickle_by_value(sys.modules[value.__module__])
        return super().reducer_override(value)
