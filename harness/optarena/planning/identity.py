"""Digests of methods and tasks, which decide whether a stored trial still stands.

Code that workers import is known by its source files. Code that travels by value, from a script,
a notebook or `file.py:Name`, is known by its bytecode and all the values that it refers to.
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
from optarena.planning.source_files import is_hidden, is_library, source_digest
from optarena.registry.specs import MethodSpec

#: Raised whenever a change to the harness would change the result of a trial.
PROTOCOL = 2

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


def method_digest(spec: MethodSpec) -> str:
    """Of the method's source and options."""
    entry = spec.entry
    modules = imported_modules(entry.target)
    if not entry.supports.offline:
        modules.append("optarena.protocol.surrogate_bridge")
    return _digest(
        entry.name, (entry.target, option_values(spec.options), vars(entry.supports)), modules
    )


def task_digest(task: Task) -> str:
    """Of the task's source, data and oracle, and of the protocol that it is run under."""
    terms = (task.direction, task.reference, task.optimum, task.budget, task.n_designs)
    kind = type(task)
    return _digest(kind.__name__, (PROTOCOL, kind, terms, task.contents()), imported_modules(kind))


def imported_modules(target: Any) -> list[str]:
    """The module that a worker imports a class or "module:attribute" from, if it does."""
    if isinstance(target, str):
        return [target.partition(":")[0]]
    return [target.__module__] if _is_imported(target) else []


def _digest(owner: str, value: Any, modules: list[str]) -> str:
    walk = _Walk()
    try:
        walk.feed(value)
    except (TypeError, RuntimeError) as error:
        raise UsageError(f"{owner} holds what cannot be sent to a worker: {error}") from error
    local = [module for module in walk.modules if not is_library(module)]
    walk.hash.update(source_digest(*modules, *sorted(local)).encode())
    return walk.hash.hexdigest()[:_LENGTH]


def _is_imported(thing: Any) -> bool:
    """Whether a class or function is pickled as a name to import, and not by value."""
    name = getattr(thing, "__module__", None) or ""
    if name == "__main__" or is_hidden(name):
        return False
    found: Any = sys.modules.get(name)
    for part in getattr(thing, "__qualname__", "").split("."):
        found = getattr(found, part, None)
    return found is thing


class _Walk:
    """Hashes an object by what it holds.

    A pickle would not do: it varies with object identity, set order and the names of files.
    """

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.modules: set[str] = set()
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
            self.modules.add(value.__name__)
            yield value.__name__
        elif isinstance(value, types.CodeType):
            steps = dis.get_instructions(value)
            self.modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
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
        if _is_imported(value):
            self.modules.add(value.__module__)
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
