"""Methods and tasks named by their file, as in `file.py:Name`."""

import importlib.util
import sys
import traceback
from pathlib import Path
from typing import Any

import cloudpickle

from optarena.errors import UsageError, unknown_name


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
