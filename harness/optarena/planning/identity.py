"""Digests of what is known of a method or task before it runs.

The files that it imports and reads are not guessed here: each trial records them as it runs (see
`dependencies`). Code from a script or notebook has no file, and is known by value.
"""

import dis
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from typing import Any

import cloudpickle
import numpy as np

from optarena.core.options import option_values
from optarena.core.task import Task
from optarena.errors import UsageError
from optarena.planning.pickling import travels_by_name
from optarena.registry.entries import MethodEntry
from optarena.registry.installed import canonical, version_of
from optarena.registry.specs import MethodSpec

#: Raised whenever a change to the harness would change the result of a trial.
PROTOCOL = 3

_LENGTH = 16
#: Members that Python adds to a class, which vary between equal definitions.
_BOOKKEEPING = {
    "__dict__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def releases(entry: MethodEntry) -> dict[str, str]:
    """The versions that are part of a method's identity: its distribution's and its engines'."""
    names = [name for name in (entry.origin.distribution, *entry.engines) if name]
    return {canonical(name): version_of(name) or "not installed" for name in names}


def source_digest(entry: MethodEntry) -> str:
    """Of the method's code, whatever its options."""
    origin = entry.origin
    code = origin.file.source.replace(b"\r\n", b"\n") if origin.file else entry.target
    return _digest(
        entry.name, (code, vars(entry.supports), releases(entry), origin.scope.first_dtype)
    )


def method_digest(spec: MethodSpec, source: str) -> str:
    """Of the method's `source_digest` and its options."""
    return _digest(spec.entry.name, (source, option_values(spec.options)))


def task_digest(task: Task) -> str:
    """Of the task's data and oracle, and of the protocol that it is run under."""
    terms: tuple[Any, ...] = (
        task.direction,
        task.reference,
        task.optimum,
        task.budget,
        task.n_designs,
    )
    terms += (task.perturbed, task.cvar, task.batch)
    return _digest(type(task).__name__, (PROTOCOL, type(task), terms, task.contents()))


def _digest(owner: str, value: Any) -> str:
    fingerprint = _Fingerprint()
    try:
        fingerprint.feed(value)
    except (TypeError, RuntimeError) as error:
        raise UsageError(f"{owner} holds what cannot be sent to a worker: {error}") from error
    return fingerprint.hash.hexdigest()[:_LENGTH]


class _Fingerprint:
    """Hashes an object by what it holds.

    A pickle would not do: it varies with object identity, set order and the names of files.
    """

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._open: list[int] = []
        self._definitions: set[int] = set()

    def feed(self, value: Any) -> None:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.hash.update(f"{value.dtype}{value.shape}".encode())
            self.hash.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        elif value is None or isinstance(value, str | bytes | int | float | complex):
            self.hash.update(repr(value).encode(errors="backslashreplace") + b",")
        elif id(value) not in self._open:
            self._open.append(id(value))
            self.hash.update(b"(")
            for part in self._parts(value):
                self.feed(part)
            self.hash.update(b")")
            self._open.pop()

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, Mapping):
            yield from value.items()
        elif isinstance(value, set | frozenset):
            yield from sorted(value, key=repr)
        elif isinstance(value, list | tuple):
            yield from value
        elif isinstance(value, types.ModuleType):
            yield value.__name__
        elif isinstance(value, types.CodeType):
            yield from (value.co_code, value.co_consts, value.co_names)
        elif isinstance(value, type | types.FunctionType):
            yield from self._definition(value)
        elif "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            yield value.detach().cpu().double().numpy()
        elif value is not np.random.mtrand._rand:  # SciPy's distributions hold the global generator
            reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
            for part in [reduced] if isinstance(reduced, str) else reduced:
                yield list(part) if isinstance(part, Iterator) else part

    def _definition(self, value: type | types.FunctionType) -> Iterator[Any]:
        yield value.__qualname__
        if travels_by_name(value):
            yield value.__module__
        elif id(value) not in self._definitions and value.__module__ != "builtins":
            self._definitions.add(id(value))
            if isinstance(value, type):
                yield value.__bases__
                yield sorted(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
            else:
                yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
                yield value.__closure__
                names = sorted(_names(value.__code__) & value.__globals__.keys())
                yield [value.__globals__[name] for name in names]


def _names(code: types.CodeType) -> set[str]:
    """The global names that this code, or any nested in it, reads."""
    steps = dis.get_instructions(code)
    nested = (_names(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}.union(
        *nested
    )
