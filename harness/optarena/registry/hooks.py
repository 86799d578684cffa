"""The hooks that a plugin implements, in a module named by an `optarena` entry point."""

from collections.abc import Iterable

import pluggy

from optarena.core.method import Method
from optarena.core.task import Task
from optarena.registry.entries import CommandEntry, MethodEntry, TaskEntry, TaskSet

hookspec = pluggy.HookspecMarker("optarena")
hookimpl = pluggy.HookimplMarker("optarena")


@hookspec
def optarena_methods() -> Iterable[MethodEntry | type[Method]]:
    """Return methods, as light entries or as classes."""
    return ()


@hookspec
def optarena_tasks() -> Iterable[TaskEntry | type[Task]]:
    """Return tasks, as light entries or as classes."""
    return ()


@hookspec
def optarena_sets() -> Iterable[TaskSet]:
    """Return sets of tasks, or more tasks for a set that exists."""
    return ()


@hookspec
def optarena_commands() -> Iterable[CommandEntry]:
    """Return subcommands of `optarena`."""
    return ()
