"""Entries for what was handed over as it is: a class, a function, a task, or `file.py:Name`."""

import dataclasses
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import cloudpickle

from optarena.entries import MethodEntry, TaskEntry
from optarena.errors import UsageError, unknown_name
from optarena.method import Method, Supports
from optarena.space import Array
from optarena.task import Task


class FunctionMethod(Method):
    """Runs `function(problem, [rng], [device], **options)`, which returns the designs."""

    function: ClassVar[Callable[..., Array]]

    def recommend(self) -> Array:
        function = type(self).function
        wanted = inspect.signature(function).parameters
        context = {name: getattr(self, name) for name in ("rng", "device") if name in wanted}
        return function(self.problem, **context, **vars(self.options))


def method_entry(thing: Any, name: str | None = None) -> MethodEntry:
    """Describe a `Method` subclass or a plain function."""
    if isinstance(thing, MethodEntry):
        return thing
    if inspect.isfunction(thing):
        thing = _wrap_function(thing)
    if not (isinstance(thing, type) and issubclass(thing, Method)):
        raise UsageError(
            f"{name or thing!r} is not a method: give a name, a subclass of optarena.Method or a "
            "function."
        )
    online = thing.ask is not Method.ask
    supports = thing.supports or Supports(offline=not online, online=online)
    return MethodEntry(name or _name(thing), _summary(thing), thing, _options(thing), supports)


def task_entry(thing: Any, name: str | None = None) -> TaskEntry:
    """Describe a `Task` subclass or instance."""
    if isinstance(thing, TaskEntry):
        return thing
    if isinstance(thing, Task):
        return TaskEntry(name or _name(thing), _summary(thing), thing)
    if not (isinstance(thing, type) and issubclass(thing, Task)):
        raise UsageError(
            f"{name or thing!r} is not a task: give a name, a subclass of optarena.Task, or a "
            "function wrapped in optarena.FunctionTask."
        )
    return TaskEntry(name or _name(thing), _summary(thing), thing, _options(thing))


def is_file_reference(name: str) -> bool:
    """Whether a name points into a Python file, and not at the registry."""
    return name.endswith(".py") or ".py:" in name


def load_from_file(reference: str) -> tuple[Any, str]:
    """Run the file in `path.py:Name`; give that object, and the reference without its folder."""
    location, _, name = reference.rpartition(":")
    if not location.endswith(".py"):
        raise UsageError(f"Say what to take from that file, as in {reference}:MyMethod.")
    path = Path(location).expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no file {location}.")
    spec = importlib.util.spec_from_file_location(f"optarena_file_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    try:
        # Compiled from source, because cached bytecode misses an edit made within one second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise UsageError(
            f"Cannot load {location}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error
    if name not in vars(module):
        raise unknown_name(f"name in {path.name}:", name, (n for n in dir(module) if n[0] != "_"))
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return getattr(module, name), f"{path.name}:{name}"


def _wrap_function(function: Callable[..., Array]) -> type[Method]:
    """Make a method whose options are the function's keyword defaults."""
    fields = [
        (name, Any if each.default is None else type(each.default), each.default)
        for name, each in inspect.signature(function).parameters.items()
        if each.default is not each.empty and name not in ("rng", "device")
    ]
    members = {
        "function": staticmethod(function),
        "Options": dataclasses.make_dataclass("Options", fields, frozen=True),
        "__doc__": function.__doc__,
    }
    return type(function.__name__, (FunctionMethod,), members)


def _name(thing: Any) -> str:
    """The `name` attribute, or else the class's name: HillClimb becomes hill-climb."""
    kind = thing if isinstance(thing, type) else type(thing)
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__)
    return str(vars(thing).get("name") or words.lower().replace("_", "-"))


def _summary(thing: Any) -> str:
    return str(thing.__doc__ or "").strip().partition("\n")[0]


def _options(kind: type[Method] | type[Task]) -> type[Any]:
    if not dataclasses.is_dataclass(kind.Options):
        raise UsageError(f"{kind.__name__}.Options must be a dataclass.")
    return kind.Options
