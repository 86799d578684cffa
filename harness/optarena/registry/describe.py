"""Entries for what was handed over as it is: a class, a function or a task."""

import dataclasses
import inspect
import re
from collections.abc import Callable
from typing import Any, ClassVar

from optarena.core.method import Method, Supports
from optarena.core.space import Array
from optarena.core.task import Task
from optarena.errors import UsageError
from optarena.registry.entries import MethodEntry, TaskEntry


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
    engines = (thing.engines,) if isinstance(thing.engines, str) else tuple(thing.engines)
    return MethodEntry(
        name or _name(thing), _summary(thing), thing, _options(thing), supports, engines
    )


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
        "engines": getattr(function, "engines", ()),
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
