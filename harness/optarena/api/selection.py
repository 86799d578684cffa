"""Choosing among stored trials by name, pattern, set or seed, and giving them display names."""

import dataclasses
import re
from collections.abc import Iterable, Mapping

from optarena.errors import UsageError, unknown_name
from optarena.planning.trials import Seeds, parse_seeds
from optarena.registry.plugins import Registry
from optarena.registry.specs import parse
from optarena.results.record import Record
from optarena.results.versions import plain_name

Patterns = str | Iterable[str]


def select(
    records: list[Record], methods: Patterns, tasks: Patterns, seeds: Seeds | None
) -> list[Record]:
    """The trials that match a pattern of each kind. One that matches nothing is an error."""
    if methods := _listed(methods):
        known = {record.method for record in records}
        chosen = set().union(
            *(_found("method", each, _matching(each, known), known) for each in methods)
        )
        records = [record for record in records if record.method in chosen]
    if tasks := _listed(tasks):
        known, registry = {record.task for record in records}, Registry.installed()
        chosen = set().union(
            *(_found("task", each, _tasks(each, known, registry), known) for each in tasks)
        )
        records = [record for record in records if record.task in chosen]
    if seeds is not None:
        wanted = set(parse_seeds(seeds))
        if not (records := [record for record in records if record.seed in wanted]):
            raise UsageError(f"None of these trials has a seed among {seeds}.")
    return records


def renamed(records: list[Record], names: Mapping[str, str]) -> list[Record]:
    """The trials, with display names in place of the labels of methods or tasks."""
    kinds = [{record.method for record in records}, {record.task for record in records}]
    for label in names.keys() - set().union(*kinds):
        raise unknown_name("method or task to rename:", label, set().union(*kinds))
    if any(len({names.get(label, label) for label in kind}) < len(kind) for kind in kinds):
        raise UsageError("Those display names would give two methods, or two tasks, one name.")
    return [
        dataclasses.replace(
            r,
            method=names.get(r.method, r.method),
            task=names.get(r.task, r.task),
            typed=r.typed or (r.method, r.task),
        )
        if r.method in names or r.task in names
        else r
        for r in records
    ]


def _listed(patterns: Patterns) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def _matching(pattern: str, known: set[str]) -> set[str]:
    """The label itself; or else those that fit, with or without their options.

    Only * and ? are wild, since labels have brackets of their own.
    """
    if pattern in known:
        return {pattern}
    rule = re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), re.DOTALL)
    return {label for label in known if rule.fullmatch(label) or rule.fullmatch(plain_name(label))}


def _tasks(pattern: str, known: set[str], registry: Registry) -> set[str]:
    if pattern.partition("[")[0] not in registry.sets:
        return _matching(pattern, known)
    name, options = parse(pattern)
    labels = (
        [spec.label for spec in registry.expand(pattern)] if options else registry.sets[name].tasks
    )
    return set().union(*(_matching(label, known) for label in labels))


def _found(kind: str, pattern: str, labels: set[str], known: set[str]) -> set[str]:
    if not labels:
        raise unknown_name(f"{kind} among these results:", pattern, known)
    return labels
