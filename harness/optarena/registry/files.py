"""Methods and tasks named by their file, as in `file.py:Name`."""

import hashlib
import importlib.util
import os
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from optarena.errors import UsageError, unknown_name
from optarena.registry.scope import ADDED_TO_PATH, Scope

#: The file behind each module that was loaded here, by the module's name.
LOADED: dict[str, "SourceFile"] = {}


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A file as it was when it was named. Workers run this text, so they need no shared disk."""

    path: Path
    source: bytes = field(repr=False)
    module: str
    scope: Scope

    def run(self) -> ModuleType:
        """Run the text as a module. The caller enters the scope."""
        spec = importlib.util.spec_from_file_location(self.module, self.path)
        assert spec is not None
        module = sys.modules[self.module] = importlib.util.module_from_spec(spec)
        exec(compile(self.source, self.path, "exec"), vars(module))
        return module


def is_file_reference(name: str) -> bool:
    """Whether a name points into a Python file, and not at the registry."""
    return name.endswith(".py") or ".py:" in name


def split_reference(reference: str) -> tuple[str, str]:
    """The file and the name in `path.py:Name`."""
    location, _, name = reference.rpartition(":")
    if not location.endswith(".py"):
        raise UsageError(f"Say what to take from that file, as in {reference}:MyMethod.")
    if not os.path.isfile(path := os.path.expanduser(location)):
        raise UsageError(f"There is no file {location}.")
    return os.path.realpath(path), name


def load_file(location: str) -> ModuleType:
    """Run a file in a scope of its own."""
    path = Path(location)
    place = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    # Cached bytecode would hide an edit to a neighbour that is made within the same second.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        file = SourceFile(
            path, path.read_bytes(), f"optarena_file_{place}", Scope(str(path.parent))
        )
        LOADED[file.module] = file
        make_importable(file.scope)
        with file.scope.entered():
            return file.run()
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == location]
        raise UsageError(
            f"Cannot load {path.name}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error
    finally:
        sys.dont_write_bytecode = writes_bytecode


def make_importable(scope: Scope) -> None:
    """Put a scope's folder last on the import path, for what runs outside the scope."""
    if scope.folder and scope.folder not in sys.path:
        sys.path.append(scope.folder)
        ADDED_TO_PATH.add(scope.folder)


def take(module: ModuleType, name: str) -> Any:
    """The object of that name in a file that was loaded."""
    if name not in vars(module):
        known = (each for each in dir(module) if not each.startswith("_"))
        raise unknown_name(f"name in {LOADED[module.__name__].path.name}:", name, known)
    return getattr(module, name)
