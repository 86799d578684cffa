"""Names with options riding on them, as in `arcoo[preset=paper]`."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from optarena.core.options import changed_options
from optarena.errors import UsageError
from optarena.registry.entries import MethodEntry, TaskEntry

E = TypeVar("E", MethodEntry, TaskEntry)

# An unquoted value runs up to the next `, name=`, so paths and column names rarely need quotes.
_PAIR = re.compile(
    r"""\s*(?P<key>[\w-]+)\s*=\s*(?P<value>"(?:[^"\\]|\\.)*"|'[^']*'|.*?)"""
    r"""\s*(?:,(?=\s*[\w-]+\s*=)|,?\s*$)""",
    re.DOTALL,
)


@dataclass(frozen=True)
class Spec(Generic[E]):
    """A method or task with all of its options settled."""

    entry: E
    options: Any

    @cached_property
    def label(self) -> str:
        """The shortest spelling, which `parse` reads back."""
        pairs = [f"{key}={spell(value)}" for key, value in changed_options(self.options).items()]
        return f"{self.entry.name}[{','.join(pairs)}]" if pairs else self.entry.name


MethodSpec = Spec[MethodEntry]
TaskSpec = Spec[TaskEntry]


def parse(text: str) -> tuple[str, Mapping[str, str]]:
    """Split `name[key=value,…]` into the name and its options, which are still text."""
    name, bracket, rest = text.strip().partition("[")
    if bracket and not rest.endswith("]"):
        raise UsageError(f"{text!r} lacks its closing bracket: write name[option=value,…].")
    options: dict[str, str] = {}
    rest = rest[:-1].strip()
    while rest:
        pair = _PAIR.match(rest)
        if pair is None:
            raise UsageError(f"Cannot read {rest!r} in {text!r}: write name[option=value,…].")
        key = pair["key"].replace("-", "_")
        if key in options:
            raise UsageError(f"Option {key!r} is given twice in {text!r}.")
        options[key] = _unquote(pair["value"])
        rest = rest[pair.end() :]
    return name.strip(), options


def _unquote(value: str) -> str:
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "'\"":
        return value
    return value[1:-1] if value[0] == "'" else re.sub(r'\\(["\\])', r"\1", value[1:-1])


def spell(value: Any) -> str:
    """An option's value as it is typed."""
    if isinstance(value, tuple | list):
        return f"({','.join(map(spell, value))})"
    if value is None or isinstance(value, bool):
        return json.dumps(value).replace("null", "none")
    text = str(value)
    if text != text.strip() or re.search(r"""[,'"]""", text):
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
    return text
