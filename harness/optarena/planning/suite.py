"""Suite files: methods, tasks, option grids and seeds, in TOML."""

import itertools
import math
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optarena.core.options import build_options, option
from optarena.errors import UsageError, unknown_name
from optarena.planning.trials import Group, parse_seeds
from optarena.registry.files import is_file_reference
from optarena.registry.plugins import Registry
from optarena.registry.specs import parse

QUICK = Path(__file__).with_name("quick.toml")
MAX_GRID = 10_000

_GROUP_KEYS = ("methods", "tasks", "seeds")


@dataclass(frozen=True)
class Settings:
    """What a suite file or the caller may set for a whole run."""

    controls: bool = option(True, "add the controls `random` and `best-known`")
    threads: int = option(1, "threads for each trial", ge=1, le=1024)
    timeout: float | None = option(None, "seconds that a method may take", gt=0, le=1e8)


@dataclass(frozen=True)
class Suite:
    groups: list[Group]
    settings: Mapping[str, Any] = field(default_factory=dict)


def read_suite(path: Path, registry: Registry) -> Suite:
    """Read and check a suite file. The error for a mistake names its key."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the suite {path}: {error.strerror}.") from error
    except RecursionError as error:
        raise UsageError(f"The suite {path} is nested too deeply.") from error
    except ValueError as error:
        raise UsageError(f"The suite {path} is not valid TOML in UTF-8: {error}") from error
    with _at(str(path)):
        return _Reader(registry, path.parent).suite(table)


class _Reader:
    def __init__(self, registry: Registry, folder: Path) -> None:
        self.registry, self.folder = registry, folder

    def suite(self, table: dict[str, Any]) -> Suite:
        _check_keys(table, (*_GROUP_KEYS, "groups", *vars(Settings())))
        settings = {key: table[key] for key in vars(Settings()) if key in table}
        build_options(Settings, settings, "the suite")
        shared = self._fields(table, "")
        groups = []
        for index, own in enumerate(_listed(table.get("groups", [{}]), "groups")):
            prefix = f"groups[{index}]." if "groups" in table else ""
            with _at(f"groups[{index}]"):
                _check_keys(own, _GROUP_KEYS)
            fields = shared | self._fields(own, prefix)
            if "tasks" not in fields:
                raise UsageError(f"{prefix}tasks: this key is missing.")
            groups.append(Group(fields.get("methods", []), fields["tasks"], fields.get("seeds")))
        return Suite(groups, settings)

    def _fields(self, table: dict[str, Any], prefix: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        resolvers: dict[str, Callable[[Any], list[Any]]] = {
            "methods": lambda wanted: [self.registry.method(wanted)],
            "tasks": self.registry.expand,
        }
        for key, resolve in resolvers.items():
            for index, item in enumerate(_listed(table[key], prefix + key) if key in table else ()):
                with _at(f"{prefix}{key}[{index}]"):
                    for wanted in self._expand(item):
                        fields.setdefault(key, []).extend(resolve(wanted))
        if "seeds" in table:
            with _at(f"{prefix}seeds"):
                fields["seeds"] = parse_seeds(table["seeds"])
        return fields

    def _expand(self, item: Any) -> Iterator[tuple[str, dict[str, Any]]]:
        """A name and options for each point of the item's grid."""
        item = {"name": item} if isinstance(item, str) else item
        _check_keys(item, ("name", "options", "grid"))
        if not isinstance(item.get("name"), str):
            raise UsageError('it needs a name, as in {name = "arcoo", grid = {steps = [50, 100]}}.')
        name, spelled = parse(item["name"])
        fixed, grid = (_table(item.get(key, {}), key) for key in ("options", "grid"))
        axes = [_listed(values, f"grid.{key}") for key, values in grid.items()]
        if (size := math.prod(map(len, axes))) > MAX_GRID:
            raise UsageError(f"the grid has {size:,} points; the limit is {MAX_GRID:,}.")
        for point in itertools.product(*axes):
            options = {**spelled, **fixed, **dict(zip(grid, point, strict=True))}
            if isinstance(options.get("path"), str):
                options["path"] = self._beside(options["path"])
            yield self._beside(name) if is_file_reference(name) else name, options

    def _beside(self, path: str) -> str:
        """Paths in a suite are relative to the suite."""
        return str(self.folder / Path(os.path.expanduser(path)))


@contextmanager
def _at(key: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{key}: {error}") from error
    except RecursionError as error:
        raise UsageError(f"{key}: it is nested too deeply.") from error


def _table(value: Any, key: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{key} must be a table; got {value!r}.")
    return value


def _listed(value: Any, key: str) -> list[Any]:
    if isinstance(value, dict) or value == []:
        raise UsageError(f"{key}: expected a list of one or more; got {value!r}.")
    return value if isinstance(value, list) else [value]


def _check_keys(table: Any, known: tuple[str, ...]) -> None:
    for key in _table(table, "it"):
        if key not in known:
            raise unknown_name("key", key, known)
