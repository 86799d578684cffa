"""Keeps what one method's or task's code sets up for itself away from any other's."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, ClassVar

from optarena.registry.installed import library_of

#: Folders of `file.py:Name` that were added to the import path, for code used outside its scope.
ADDED_TO_PATH: set[str] = set()


class Scope:
    """The modules beside a `file.py`, and torch's default dtype, as one piece of code sees them.

    Two files may each have a `utils.py` beside them, and one may switch torch to float64. One scope
    is in force at a time.
    """

    _active: ClassVar["Scope | None"] = None

    def __init__(self, folder: str | None = None, dtype: str = "float32") -> None:
        self.folder, self.first_dtype, self.dtype = folder, dtype, dtype
        self._names = _names_beside(folder) if folder else set()
        self._modules: dict[str, ModuleType] = {}

    @classmethod
    def of_the_caller(cls) -> "Scope":
        """For code from a script or notebook, which has chosen its dtype already."""
        return cls(dtype=_dtype())

    def __reduce__(self) -> tuple[Any, ...]:
        return Scope, (self.folder, self.first_dtype)

    @property
    def in_force(self) -> bool:
        return Scope._active is self

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """The import system's hook."""
        return PathFinder.find_spec(name, [str(self.folder)]) if name in self._names else None

    @contextmanager
    def entered(self) -> Iterator[None]:
        outer = Scope._active
        if outer is self:
            yield
            return
        changes = [outer, self] if outer else [self]
        for scope in changes:
            scope._swap()
        Scope._active = self
        try:
            yield
        finally:
            Scope._active = outer
            for scope in reversed(changes):
                scope._swap()

    def _swap(self) -> None:
        """Exchange what the process has in force with what this scope holds."""
        wanted, self.dtype = self.dtype, _dtype()
        if wanted != self.dtype:
            torch = import_module("torch")
            torch.set_default_dtype(getattr(torch, wanted))
        if self._names:
            present = list(sys.modules) if any(name in sys.modules for name in self._names) else []
            own = [name for name in present if name.partition(".")[0] in self._names]
            held, self._modules = self._modules, {name: sys.modules.pop(name) for name in own}
            sys.modules.update(held)
            if self in sys.meta_path:
                sys.meta_path.remove(self)
            else:
                sys.meta_path.insert(0, self)


def own_path() -> list[str]:
    """The import path without the folders of files that were loaded."""
    return [os.path.abspath(entry) for entry in sys.path if entry not in ADDED_TO_PATH]


def _dtype() -> str:
    torch = sys.modules.get("torch")
    return str(torch.get_default_dtype()).removeprefix("torch.") if torch else "float32"


def _names_beside(folder: str) -> set[str]:
    """The folder's modules, but for those that a library or the import path provides already."""
    names, path = set(), own_path()
    for entry in os.listdir(folder) if os.path.isdir(folder) else ():
        name = entry.partition(".")[0]
        if not name.isidentifier() or name == "optarena" or name in sys.stdlib_module_names:
            continue
        if (here := PathFinder.find_spec(name, [folder])) is None:
            continue
        usual = PathFinder.find_spec(name, path)
        origin = usual.origin if usual else getattr(sys.modules.get(name), "__file__", None)
        # A folder without __init__.py is no match for a real package of its name.
        provided = origin and (library_of(origin) or (usual and here.origin in (origin, None)))
        if not provided:
            names.add(name)
    return names
