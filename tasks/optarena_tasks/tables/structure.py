"""Applies `optarena.core.patterns` to a table's columns, and what the user says over them."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd

from optarena import Array, UsageError
from optarena.core import patterns
from optarena_tasks.tables.columns import Choice, Column, Follower, Letters, Number, Unused
from optarena_tasks.tables.reading import Reading, named

#: Relations between columns are looked for up to this many, and formulas among fewer.
_RELATED, _IN_FORMULAS = 300, 40
_LUCK = 1e-3


class Structure:
    """A table's columns, with their scales, levels, sums and links worked out.

    Args:
        spare: numbers that the user chose to ignore, which may still be shares of a sum.
        wanted: how many new designs the space must hold. If 0, decimals are not kept to.

    Attributes:
        sums: (names, total) for each group of shares.
        notes: lines for the user.
    """

    def __init__(
        self,
        columns: dict[str, Column | Follower | Unused],
        spare: list[Number],
        target: Number,
        reading: Reading,
        wanted: int,
    ) -> None:
        self.columns, self.reading, self.target = dict(columns), reading, target
        self.sums: list[tuple[list[str], float]] = []
        self.notes: list[str] = []
        self._names = [*columns, target.name]
        self._stated = reading.variables(self._names)
        # Replicates repeat every column together, so they are no evidence of a pattern.
        self._rows = np.flatnonzero(~self._frame().duplicated())
        self._drop_labels()
        self._find_sums(spare)
        self._find_scales()
        self._find_followers()
        self._refuse_results()
        self._set_decimals(wanted)

    def _varied(self) -> list[Number | Choice]:
        each = self.columns.values()
        return [c for c in each if isinstance(c, Number | Choice) and np.ptp(c.values)]

    def _numbers(self) -> list[Number]:
        return [c for c in self.columns.values() if isinstance(c, Number) and c.variables()]

    def _shares(self) -> set[str]:
        return {name for names, _ in self.sums for name in names}

    def _frame(self, without: str = "") -> pd.DataFrame:
        used = [c for name, c in self.columns.items() if isinstance(c, Column) and name != without]
        return pd.DataFrame(
            np.hstack([self.target.values[:, None] * 0, *(c.encode() for c in used)])
        )

    def _drop_labels(self) -> None:
        """A label that replicates share, and no other rows do, names the design."""
        designs, varied = len(self._rows), self._varied()
        if designs < 6 or designs > 0.8 * len(self.target.values) or len(varied) < 3:
            return
        for column in varied:
            if (
                isinstance(column, Choice)
                and column.name not in self._stated
                and len(column.labels) == designs == (~self._frame(column.name).duplicated()).sum()
            ):
                self.columns[column.name] = Unused("a name for each design")
                return

    def _find_sums(self, spare: list[Number]) -> None:
        numbers = {column.name: column for column in (*self._numbers(), *spare)}
        self.sums = [(named(names, self._names), total) for names, total in self.reading.sums]
        taken = self._shares()
        for name in taken - numbers.keys():
            raise UsageError(f"Only a number that varies can be in a sum; {name!r} is not one.")
        taken.update(named(self.reading.free, self._names))
        if 1 < len(names := [name for name in numbers if name not in taken]) <= _RELATED:
            x = np.column_stack([numbers[name].values[self._rows] for name in names])
            for group, total in patterns.fixed_sums(x):
                self.sums.append((shares := [names[k] for k in group], total))
                self.notes.append(
                    f"Found that {' + '.join(shares)} = {total:g}, so designs keep that sum. "
                    "If it is chance, list one of them under `free`."
                )
        for names, total in self.sums:
            whole = all(numbers[name].whole for name in names) and not total % 1
            self.columns |= {name: replace(numbers[name], whole=whole) for name in names}

    def _find_scales(self) -> None:
        reading, shares = self.reading, self._shares()
        log, linear = named(reading.log, self._names), named(reading.linear, self._names)
        numbers = {column.name: column for column in self._numbers() if column.name not in shares}
        for name in set(log) - numbers.keys():
            raise UsageError(
                f"Only a number that varies freely can have a log scale; not {name!r}."
            )
        ranges = (reading.continuous, reading.integer, reading.bounds, log, linear)
        ranged = {name for names in ranges for name in named(names, self._names)}
        for name, column in numbers.items():
            values = column.values[self._rows]
            if column.levels:
                continue
            if name not in ranged and (levels := patterns.repeated_levels(values)) is not None:
                self.columns[name] = replace(column, levels=tuple(levels.tolist()))
            elif name in log or (name not in linear and _is_log(column)):
                if min(column.lower, values.min()) <= 0:
                    raise UsageError(f"A log scale needs {name!r} to stay above 0.")
                self.columns[name] = replace(column, log=True)

    def _find_followers(self) -> None:
        varied, shares = self._varied(), self._shares()
        if len(varied) > _RELATED:
            return
        # Finer columns lead, and of two that are alike, the one that names the thing.
        counts = {column.name: len(pd.unique(column.values)) for column in varied}
        varied.sort(
            key=lambda c: (c.name not in self._stated, -counts[c.name], isinstance(c, Number))
        )
        luck = _LUCK / max(len(varied) ** 2 / 50, 1)
        leaders: set[str] = set()
        for leader, other in itertools.permutations(varied, 2):
            pair = (leader.name, other.name)
            if other.name in self._stated | leaders or shares.intersection(pair):
                continue
            if any(isinstance(self.columns[name], Follower) for name in pair):
                continue
            few = self._rows[:: len(self._rows) // 200 + 1]
            if self._follower(leader, other, few, 1) and (
                follower := self._follower(leader, other, self._rows, luck)
            ):
                self.columns[other.name] = follower
                leaders.add(leader.name)

    def _follower(
        self, leader: Number | Choice, other: Number | Choice, rows: Array, luck: float
    ) -> Follower | None:
        a, b = leader.values[rows], other.values[rows]
        if isinstance(leader, Number) and not leader.levels:
            line = patterns.line_through(a, b) if isinstance(other, Number) else None
            return Follower(other, leader, line) if line else None
        if isinstance(leader, Choice) and isinstance(other, Choice):
            pairs = len(np.unique(a * (b.max() + 1) + b))
            if 4 <= pairs == len(np.unique(a)) == len(np.unique(b)):  # two names for one thing
                return Follower(other, leader)
        return Follower(other, leader) if patterns.chance_of_following(a, b) < luck else None

    def _refuse_results(self) -> None:
        """A column that is tied to the result by a formula predicts it, but cannot be set."""
        y, shares = self.target, self._shares()
        measured = [
            column
            for column in self._numbers()
            if column.name not in self._stated | shares
            and len(pd.unique(column.values)) > min(len(self._rows) / 2, 20)
        ]
        for column in measured[:_RELATED]:
            # If nothing else bears on the result, this column is its cause and not its copy.
            if patterns.line_through(column.values, y.values) and any(
                patterns.bears_on(c.values, y.values) for c in self._varied() if c is not column
            ):
                self.columns[column.name] = Unused(f"{y.name!r} in other units; if not, see `free`")
        numbers = self._numbers()
        if not 1 < len(numbers) <= _IN_FORMULAS:
            return
        pair = patterns.worked_out(np.column_stack([c.values for c in numbers]), y.values)
        names = [numbers[k].name for k in pair or ()]
        if suspects := [column.name for column in measured if column.name in names]:
            raise UsageError(
                f"In every row, a formula gives {y.name!r} from {names[0]!r} and {names[1]!r}. "
                f"So {' or '.join(map(repr, suspects))} is a result too, which no design can set. "
                "List it under `ignore`. If you do set both, list them under `free`."
            )

    def _set_decimals(self, wanted: int) -> None:
        """Keep to the written decimals and the levels, unless that leaves too few designs."""
        if not wanted:
            return
        wanted += len(self._rows)
        self._round(finely=False)
        stated = named(self.reading.levels, self._names)
        guessed = [c for c in self._numbers() if c.levels and c.name not in stated]
        if guessed and self._size() < wanted:
            self.columns |= {c.name: replace(c, levels=(), log=_is_log(c)) for c in guessed}
            self.notes.append(
                "Too few designs are left at the levels seen, so these go between them."
            )
        if self._size() < wanted:
            self._round(finely=True)

    def _round(self, finely: bool) -> None:
        fine = named(self.reading.continuous, self._names)
        for column in self._numbers():
            # Nobody could set a value to finer than a thousandth of its range.
            span = column.upper - column.lower or 1
            decimals = 2 if column.log else max(3 - math.floor(math.log10(span)), 0)
            if not finely and column.name not in fine:
                values = np.append([column.lower, column.upper], column.values)
                decimals = min(
                    decimals, max(patterns.written_decimals(values, column.log), column.log)
                )
            self.columns[column.name] = replace(column, decimals=decimals)
        for names, total in self.sums:
            shares = [column for column in self._numbers() if column.name in names]
            places = max(column.decimals or 0 for column in shares)
            places = max(places, min(patterns.written_decimals(np.array([total])), 6))
            self.columns |= {column.name: replace(column, decimals=places) for column in shares}

    def _size(self) -> float:
        used = [column for column in self.columns.values() if isinstance(column, Column)]
        if any(isinstance(column, Letters) for column in used):
            return math.inf
        return math.prod(float(c.count) for c in used if not isinstance(c, Letters))


def _is_log(column: Number) -> bool:
    return column.lower > 0 and patterns.spans_orders(column.values)
