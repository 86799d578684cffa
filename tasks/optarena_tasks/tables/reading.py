"""What a user says about a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from optarena import UsageError
from optarena_tasks.tables.columns import Unused
from optarena_tasks.tables.files import find_column
from optarena_tasks.tables.kinds import Kind
from optarena_tasks.tables.numerals import Mark

Bounds = Mapping[str, tuple[float | None, float | None]]
IGNORED = Unused("ignored")


@dataclass(frozen=True)
class Reading:
    """Whatever is left unsaid is worked out from the cells. `suggest` describes each field."""

    ignore: Sequence[str] = ()
    continuous: Sequence[str] = ()
    integer: Sequence[str] = ()
    categorical: Sequence[str] = ()
    sequence: Sequence[str] = ()
    bounds: Bounds = field(default_factory=dict)
    decimal: Mark | None = None
    sheet: str | None = None
    levels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    log: Sequence[str] = ()
    linear: Sequence[str] = ()
    sums: Sequence[tuple[Sequence[str], float]] = ()
    free: Sequence[str] = ()
    keep_outliers: bool = False

    def kinds(self, columns: Sequence[str]) -> dict[str, Kind | Unused]:
        """The kind of each of the table's `columns` that the user gave one."""
        lists: dict[Kind | Unused, Sequence[str]] = {
            IGNORED: self.ignore,
            "continuous": self.continuous,
            "integer": self.integer,
            "categorical": self.categorical,
            "sequence": self.sequence,
        }
        kinds: dict[str, Kind | Unused] = {}
        for kind, names in lists.items():
            for name in named(names, columns):
                if kinds.setdefault(name, kind) != kind:
                    raise UsageError(f"The column {name!r} is to be read in two ways. Choose one.")
        return kinds

    def variables(self, columns: Sequence[str]) -> set[str]:
        """The columns that the user has shown to be variables in their own right."""
        lists = (self.continuous, self.integer, self.categorical, self.sequence, self.free)
        more = (self.bounds, self.levels, self.log, self.linear, *(each[0] for each in self.sums))
        return {name for names in (*lists, *more) for name in named(names, columns)}


def named(names: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The columns that a user means by one name or several."""
    columns = list(columns)
    return [
        find_column(str(name), columns) for name in ([names] if isinstance(names, str) else names)
    ]
