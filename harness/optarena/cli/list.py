"""`optarena list`."""

import dataclasses
import json
import shutil
import textwrap
from typing import Annotated, Any

import typer

from optarena.core.messages import say
from optarena.core.options import defaults
from optarena.errors import UsageError, unknown_name
from optarena.registry.entries import MethodEntry, TaskEntry
from optarena.registry.plugins import Catalogue, Registry
from optarena.registry.specs import spell


def list_(
    what: Annotated[
        str | None,
        typer.Argument(metavar="[methods|tasks|sets|NAME]", help="A name shows its options."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, options included.")] = False,
) -> None:
    """List the installed methods and tasks, or the options of one."""
    registry = Registry.installed()
    say(*registry.failures)
    catalogues: dict[str, Catalogue[Any]] = {"methods": registry.methods, "tasks": registry.tasks}
    everything = [_describe(each, name) for each in catalogues.values() for name in each]
    conflicts = [message for each in catalogues.values() for message in each.conflicts.values()]
    everything += [
        {"name": each.name, "kind": "set", "summary": each.summary, "tasks": list(each.tasks)}
        for each in registry.sets.values()
    ]
    items = [item for item in everything if what in (None, f"{item['kind']}s", item["name"])]
    if not items and not conflicts and what not in (*catalogues, "sets"):
        names = [*catalogues, "sets", *(item["name"] for item in everything)]
        raise unknown_name("name", str(what), names)
    if as_json:
        print(json.dumps(items, indent=2, default=str))
    elif what in (None, *catalogues, "sets"):
        _print_overview(registry, what)
        say("`optarena list NAME` shows the tasks of a set, or the options of a method or task.")
    else:
        for item in items:
            if item["kind"] == "set":
                tasks = {name: registry.tasks.find(name).summary for name in item["tasks"]}
                _print_section(f"{item['name']}: {item['summary']}", tasks)
            else:
                _print_options(item)
    if conflicts:
        raise UsageError(" ".join(conflicts))


def _print_overview(registry: Registry, what: str | None) -> None:
    """Sets stand for their tasks, which keeps the list to one screen."""
    if what in (None, "methods"):
        _print_section("Methods", {name: each.summary for name, each in registry.methods.items()})
    if what != "methods":
        sets = registry.sets.values()
        _print_section("Sets of tasks", {f"{s.name} ({len(s.tasks)})": s.summary for s in sets})
    if what in (None, "tasks"):
        members = {name for each in registry.sets.values() for name in each.tasks}
        others = {
            name: each.summary for name, each in registry.tasks.items() if name not in members
        }
        _print_section("Other tasks", others)


def _describe(catalogue: Catalogue[Any], name: str) -> dict[str, Any]:
    entry: MethodEntry | TaskEntry = catalogue[name]
    values = defaults(entry.options)
    options = {
        field.name: {"help": field.metadata.get("help", "")}
        | ({"default": values[field.name]} if field.name in values else {"required": True})
        for field in dataclasses.fields(entry.options)
    }
    item = {"name": name, "kind": catalogue.kind, "summary": entry.summary, "options": options}
    item["presets"] = getattr(entry.options, "PRESETS", {})
    if isinstance(entry, MethodEntry):
        item["supports"] = vars(entry.supports)
    return item


def _print_options(item: dict[str, Any]) -> None:
    rows = {
        f"{name}={spell(each['default']) if 'default' in each else '…'}": each["help"]
        for name, each in item["options"].items()
    }
    for preset, values in item["presets"].items():
        rows[f"preset={preset}"] = ", ".join(f"{k}={spell(v)}" for k, v in values.items())
    _print_section(f"{item['name']}: {item['summary']}", rows or {"(no options)": ""})


def _print_section(title: str, rows: dict[str, str]) -> None:
    print(title)
    indent = max(map(len, rows), default=0) + 4
    for name, text in rows.items():
        lines = textwrap.wrap(text, max(30, shutil.get_terminal_size().columns - indent))
        print((f"  {name}".ljust(indent) + f"\n{'':{indent}}".join(lines)).rstrip())
    print()
