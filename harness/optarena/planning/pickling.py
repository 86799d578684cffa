"""Pickles of methods and tasks, for the processes of one run. None is stored or downloaded."""

import importlib.machinery
import io
import sys
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from optarena.registry.files import LOADED
from optarena.registry.installed import distribution_of
from optarena.registry.scope import Scope, own_path


def pickled(thing: Any, by_name: str | None = None) -> bytes:
    """Code that a worker could not import goes by value, but for that of the module `by_name`."""
    pickler = _Pickler(content := io.BytesIO(), protocol=5)
    pickler.by_name = by_name
    try:
        pickler.dump(thing)
    finally:
        for module in pickler.by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return content.getvalue()


def travels_by_name(thing: Any) -> bool:
    """Whether a class or function is pickled as a name to import, and not by value."""
    name = getattr(thing, "__module__", None) or ""
    if (
        name == "__main__"
        or name in cloudpickle.list_registry_pickle_by_value()
        or _is_hidden(name)
    ):
        return False
    found: Any = sys.modules.get(name)
    for part in getattr(thing, "__qualname__", "").split("."):
        found = getattr(found, part, None)
    return found is thing


def _is_hidden(module: str) -> bool:
    """Whether a module is Python source that no worker could import.

    Test runners and asv load such modules by path, or through import hooks that workers lack. The
    hooks of an installed package, such as an editable one, are in every interpreter.
    """
    top, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
    if top == "__main__" or not str(file).endswith(".py"):
        return False
    if module in LOADED:
        return True
    if importlib.machinery.PathFinder.find_spec(top, own_path()) or distribution_of(top):
        return False
    hooks = (each for each in sys.meta_path if _is_in_every_worker(each))
    return not any(hook.find_spec(top, None, None) for hook in hooks)


def _is_in_every_worker(hook: Any) -> bool:
    """An editable install adds its hook as Python starts. Others, such as asv's, come later."""
    return isinstance(hook, Scope) or "editable" in str(getattr(hook, "__module__", ""))


def _global_generator() -> Any:
    return np.random.mtrand._rand


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.by_name: str | None = None
        self.by_value: list[ModuleType] = []

    def reducer_override(self, value: Any) -> Any:
        # SciPy's distributions hold NumPy's global generator. A copy would escape the trial's seed.
        if value is _global_generator():
            return _global_generator, ()
        if isinstance(value, type | FunctionType):
            name = value.__module__ or ""
            known = name == self.by_name or name in cloudpickle.list_registry_pickle_by_value()
            if not known and _is_hidden(name):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                self.by_value.append(sys.modules[name])
        return super().reducer_override(value)
