"""Messages between a `Sandbox` and its worker.

Nothing is buffered, so a worker's forks can take turns at the same two pipes.
"""

import os
import pickle
from dataclasses import dataclass, field
from typing import Any, Literal

from optarena.results.record import Record

_HEADER = 8


@dataclass(frozen=True)
class Step:
    """Load a method, load a task, or run a trial, in a new copy of the process that gets this."""

    kind: Literal["method", "task", "trial"]
    planned: Record
    code: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Preload:
    """Import libraries into the worker itself, for all its later copies."""

    modules: list[str]


@dataclass(frozen=True)
class Ready:
    """A process waits for a request. It has done `depth` steps: none, the method, or the task."""

    depth: int


@dataclass(frozen=True)
class Phase:
    """The process `pid` has begun "loading", "method" or "scoring"."""

    name: str
    pid: int


@dataclass(frozen=True)
class Imported:
    """The top-level modules that a trial added, and the slow libraries among all that it held."""

    added: set[str]
    slow: list[str]


def send(descriptor: int, message: Any) -> None:
    content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    rest = memoryview(len(content).to_bytes(_HEADER) + content)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def receive(descriptor: int) -> Any:
    """The next message. Raises EOFError once the other end has gone."""
    return pickle.loads(_read(descriptor, int.from_bytes(_read(descriptor, _HEADER))))


def _read(descriptor: int, size: int) -> bytearray:
    content = bytearray()
    while len(content) < size:
        if not (part := os.read(descriptor, min(size - len(content), 2**20))):
            raise EOFError
        content += part
    return content
