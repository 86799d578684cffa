"""Light descriptions of methods, tasks and commands, which import nothing until they run."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from optarena.core.method import Supports
from optarena.core.options import NoOptions


@dataclass(frozen=True)
class Entry:
    """A name, one line about it, and its implementation: "module:attribute" or the object."""

    name: str
    summary: str
    target: Any

    def load(self) -> Any:
        """Import the implementation."""
        return pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target


@dataclass(frozen=True)
class MethodEntry(Entry):
    """A method; `target` is a `Method` subclass."""

    options: type[Any] = NoOptions
    supports: Supports = field(default_factory=Supports)


@dataclass(frozen=True)
class Published:
    """Scores from a paper, which are shown for reference and never ranked with measured ones.

    Attributes:
        scores: each method's (mean, standard deviation) of `best`, in the task's units.
        same_oracle: whether the paper scored designs as the task does under its default options.
    """

    credit: str
    trials: int
    scores: Mapping[str, tuple[float, float]]
    same_oracle: bool = False


@dataclass(frozen=True)
class TaskEntry(Entry):
    """A task; `target` is called with the options and returns a `Task`.

    Attributes:
        dataset: the files that it downloads, for `optarena data`: an `optarena_tasks.data.Dataset`,
            or "module:attribute".
        published: other people's scores on it, for `--published`.
    """

    options: type[Any] = NoOptions
    dataset: Any = None
    published: Published | None = None


@dataclass(frozen=True)
class CommandEntry(Entry):
    """A subcommand; `target` is a function in Typer's style, or a `typer.Typer` group."""
