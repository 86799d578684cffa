"""What a run is asked for: names, a suite and settings, checked and joined into groups."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from optarena.core.messages import say
from optarena.core.options import build_options
from optarena.errors import UsageError
from optarena.planning.suite import QUICK, Settings, Suite, read_suite
from optarena.planning.trials import Group, Seeds, parse_seeds
from optarena.registry.plugins import Registry, is_pair
from optarena.results.record import CONTROLS


def resolve(
    methods: Any,
    tasks: Any,
    seeds: Seeds | None,
    suite: str | os.PathLike[str] | None,
    **settings: Any,
) -> tuple[list[Group], Settings]:
    """Check every name and option, and give the groups of trials that they ask for."""
    registry = Registry.installed()
    say(*registry.failures)
    methods = [registry.method(each) for each in _several(methods)]
    tasks = [task for each in _several(tasks) for task in registry.expand(each)]
    if suite is not None:
        base = read_suite(Path(os.path.expanduser(suite)), registry)
        groups = [Group([*g.methods, *methods], [*g.tasks, *tasks], g.seeds) for g in base.groups]
    else:
        base = Suite([Group([], [])]) if methods and tasks else read_suite(QUICK, registry)
        groups = [Group(methods or g.methods, tasks or g.tasks, g.seeds) for g in base.groups]
    if not all(group.methods for group in groups):
        raise UsageError(f"{suite}: methods: this key is missing, and no -m was given.")
    given = {name: value for name, value in settings.items() if value is not None}
    chosen: Settings = build_options(Settings, {**base.settings, **given}, "the run")
    added = [registry.method(name) for name in CONTROLS] if chosen.controls else []
    own_seeds = None if seeds is None else parse_seeds(seeds)
    return [Group([*g.methods, *added], g.tasks, own_seeds or g.seeds) for g in groups], chosen


def _several(given: Any) -> Iterable[Any]:
    single = isinstance(given, str) or is_pair(given) or not isinstance(given, Iterable)
    return [given] if single else given
