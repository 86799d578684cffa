"""Finds the installed methods, tasks and commands, and turns what users write into specs."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import redirect_stdout
from importlib import metadata
from typing import Any, Generic, Self, TypeVar

import pluggy

from optarena.core.options import build_options
from optarena.errors import UsageError, unknown_name
from optarena.registry import files, hooks
from optarena.registry.describe import method_entry, task_entry
from optarena.registry.entries import CommandEntry, Entry, MethodEntry, Origin, TaskEntry, TaskSet
from optarena.registry.installed import canonical, distribution_of, library_of
from optarena.registry.scope import Scope
from optarena.registry.specs import E, MethodSpec, Spec, TaskSpec, parse

AnyEntry = TypeVar("AnyEntry", bound=Entry)


class Catalogue(Mapping[str, AnyEntry], Generic[AnyEntry]):
    """The entries of one kind, by name.

    A name that two plugins claim is an error to look up; every other name still works.
    """

    def __init__(self, kind: str, failures: list[str]) -> None:
        self.kind = kind
        self._failures = failures
        self._claims: dict[str, list[tuple[str, AnyEntry]]] = {}

    def add(self, plugin: str, entry: AnyEntry) -> None:
        self._claims.setdefault(entry.name, []).append((plugin, entry))

    def find(self, name: str, also: Iterable[str] = ()) -> AnyEntry:
        """Look up a name that a user wrote, who may have meant one of `also`."""
        if name in self.conflicts:
            raise UsageError(self.conflicts[name])
        if name not in self:
            error = unknown_name(self.kind, name, [*self, *also])
            raise UsageError(" ".join([str(error), *self._failures]))
        return self[name]

    def plugin(self, name: str) -> str:
        """The plugin that registered a name."""
        return self._claims[name][0][0]

    @property
    def conflicts(self) -> dict[str, str]:
        """The error for each name that is claimed more than once."""
        return {
            name: f"The {self.kind} name {name!r} is claimed by "
            f"{' and '.join(f'plugin {plugin}' for plugin, _ in claims)}. Rename or uninstall one."
            for name, claims in self._claims.items()
            if len(claims) > 1
        }

    def __getitem__(self, name: str) -> AnyEntry:
        if len(self._claims[name]) > 1:
            raise KeyError(name)
        return self._claims[name][0][1]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(name for name, claims in self._claims.items() if len(claims) == 1))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Registry:
    """What a set of plugins offers.

    Attributes:
        failures: a message for each plugin that could not be loaded.
    """

    def __init__(self, entry_points: Iterable[metadata.EntryPoint]) -> None:
        self.failures: list[str] = []
        self.methods = Catalogue[MethodEntry]("method", self.failures)
        self.tasks = Catalogue[TaskEntry]("task", self.failures)
        self.commands = Catalogue[CommandEntry]("command", self.failures)
        self.sets: dict[str, TaskSet] = {}
        self._load_file = functools.cache(files.load_file)
        for point in entry_points:
            plugin = f"{point.name!r} ({point.value})"
            try:
                scope = _scope_of_plugin(point.value)
                with redirect_stdout(sys.stderr), scope.entered():  # stdout is for results
                    self._add(
                        plugin, point.load(), Origin(scope, distribution=_distribution(point))
                    )
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                self.failures.append(f"Plugin {plugin} failed to load: {cause}")

    @classmethod
    def installed(cls) -> Self:
        """Load every plugin in the `optarena` entry-point group."""
        return cls(metadata.entry_points(group="optarena"))

    def method(self, wanted: Any) -> MethodSpec:
        """Resolve a name, `file.py:Name`, a class or a function, alone or paired with options."""
        return self._resolve(wanted, self.methods, method_entry)

    def task(self, wanted: Any) -> TaskSpec:
        """Resolve a name, `file.py:Name`, a class or an instance, alone or paired with options."""
        return self._resolve(wanted, self.tasks, task_entry)

    def expand(self, wanted: Any) -> list[TaskSpec]:
        """Resolve a task, or each task of a set, whose options go to every member."""
        thing, given = wanted if is_pair(wanted) else (wanted, {})
        if isinstance(thing, str):
            name, spelled = parse(thing)
            if name in self.sets and name not in self.tasks:
                return [
                    self.task((member, {**spelled, **given})) for member in self.sets[name].tasks
                ]
            if name not in self.tasks and not files.is_file_reference(name):
                self.tasks.find(name, also=self.sets)
        return [self.task(wanted)]

    def from_file(self, reference: str) -> tuple[Any, files.SourceFile]:
        """What `path.py:Name` names, and its file, which this registry runs once."""
        location, name = files.split_reference(reference)
        module = self._load_file(location)
        return files.take(module, name), files.LOADED[module.__name__]

    def _resolve(self, wanted: Any, catalogue: Catalogue[E], describe: Callable[..., E]) -> Spec[E]:
        if isinstance(wanted, Spec):
            return wanted
        given: dict[str, Any] = {}
        if is_pair(wanted):
            wanted, given = wanted
        if isinstance(wanted, str):
            name, spelled = parse(wanted)
            given = {**spelled, **given}
            if files.is_file_reference(name):
                thing, file = self.from_file(name)
                entry = describe(thing, f"{file.path.name}:{name.rpartition(':')[2]}")
                entry = dataclasses.replace(entry, origin=Origin(file.scope, file))
            else:
                entry = catalogue.find(name)
        else:
            entry = dataclasses.replace(describe(wanted), origin=_origin_of(wanted))
        return Spec(entry, build_options(entry.options, given, entry.name))

    def _add(self, plugin: str, module: object, origin: Origin) -> None:
        # A manager for each plugin, so that one that raises takes no other with it.
        manager = pluggy.PluginManager("optarena")
        manager.add_hookspecs(hooks)
        manager.register(module)
        manager.check_pending()
        if not manager.get_hookcallers(module):
            raise TypeError("it has no function marked with @optarena.hookimpl")
        hook = manager.hook
        methods = [method_entry(each) for given in hook.optarena_methods() for each in given]
        tasks = [task_entry(each) for given in hook.optarena_tasks() for each in given]
        commands = [each for given in hook.optarena_commands() for each in given]
        for new in [each for given in hook.optarena_sets() for each in given]:
            old = self.sets.get(new.name, TaskSet(new.name, "", ()))
            members = tuple(dict.fromkeys([*old.tasks, *new.tasks]))
            # The larger part describes the set, in whatever order the plugins load.
            summary = max(old, new, key=lambda part: len(part.tasks)).summary
            self.sets[new.name] = TaskSet(new.name, summary, members)
        for method in methods:
            self.methods.add(plugin, dataclasses.replace(method, origin=origin))
        for task in tasks:
            self.tasks.add(plugin, dataclasses.replace(task, origin=origin))
        for command in commands:
            self.commands.add(plugin, command)


@functools.cache
def _scope_of_plugin(module: str) -> Scope:
    """One for each plugin, since what it sets up on import happens once a process."""
    return Scope()


def _distribution(point: metadata.EntryPoint) -> str | None:
    return canonical(point.dist.name) if point.dist else None


def _origin_of(thing: Any) -> Origin:
    """Of a class, function or task that was handed over as it is."""
    module = str(getattr(thing, "__module__", ""))
    if file := files.LOADED.get(module):
        return Origin(file.scope)
    path = getattr(sys.modules.get(module), "__file__", None)
    installed = path and library_of(path) and not module.startswith("optarena.")
    return Origin(
        Scope.of_the_caller(), distribution=distribution_of(module) if installed else None
    )


def is_pair(wanted: Any) -> bool:
    """Whether this is (method or task, {option: value})."""
    return isinstance(wanted, tuple) and len(wanted) == 2 and isinstance(wanted[1], Mapping)
