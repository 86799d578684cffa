"""Light descriptions of methods, tasks and commands, which import nothing until they run."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from optarena.core.method import Supports
from optarena.core.options import NoOptions
from optarena.registry.files import SourceFile
from optarena.registry.scope import Scope


@dataclass(frozen=True, eq=False)
class Origin:
    """Where an entry's code came from: a `file.py`, an installed distribution, or neither."""

    scope: Scope = field(default_factory=Scope)
    file: SourceFile | None = None
    distribution: str | None = None


@dataclass(frozen=True)
class Entry:
    """A name, one line about it, and its implementation: "module:attribute" or the object."""

    name: str
    summary: str
    target: Any
    #: Filled in by the registry.
    origin: Origin = field(default_factory=Origin, kw_only=True, compare=False, repr=False)

    def load(self) -> Any:
        """Import the implementation."""
        return pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target


@dataclass(frozen=True)
class MethodEntry(Entry):
    """A method; `target` is a `Method` subclass, and `engines` is as on `Method`."""

    options: type[Any] = NoOptions
    supports: Supports = field(default_factory=Supports)
    engines: tuple[str, ...] = ()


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
        dataset: the files that it downloads, for `optarena data`: a `Dataset` of
            `optarena_tasks.data.dataset`, or "module:attribute".
        published: other people's scores on it, for `--published`.
        family, split: the leaderboard ranks each apart as well. Defaults are chosen on the split
            "dev", and never on "test".
        study: tasks from one study count as one piece of evidence. By default it is the name.
    """

    options: type[Any] = NoOptions
    dataset: Any = None
    published: Published | None = None
    family: str = ""
    split: Literal["", "dev", "test"] = ""
    study: str = ""


@dataclass(frozen=True)
class TaskSet:
    """A name that stands for several tasks. Sets of one name, from any plugins, are joined."""

    name: str
    summary: str
    tasks: Sequence[str]


@dataclass(frozen=True)
class CommandEntry(Entry):
    """A subcommand; `target` is a function in Typer's style, or a `typer.Typer` group."""
