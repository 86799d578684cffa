"""A user's table as a design space with data, and designs as rows of that table."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from optarena import Array, Space, UsageError
from optarena.core.patterns import slips
from optarena_tasks.tables.building import (
    MAX_MAGNITUDE,
    check_limit,
    make_column,
    with_bounds,
    with_levels,
)
from optarena_tasks.tables.columns import (
    Choice,
    Column,
    Follower,
    Number,
    Unused,
)
from optarena_tasks.tables.files import DISTANCE, Source, check_size, find_column, read_cells
from optarena_tasks.tables.kinds import (
    Kind,
    guess_kind,
    possible_results,
    read_labels,
    read_sequences,
)
from optarena_tasks.tables.numerals import Numerals, as_text, plain_digits, refuse_cell
from optarena_tasks.tables.reading import IGNORED, Reading
from optarena_tasks.tables.structure import Structure

MIN_ROWS = 3
MAX_VARIABLES, MAX_CHOICES = 10_000, 50_000
_TO_COME = r"(?i)|pending|running|planned|queued|tb[ad]|to ?do|in progress|\?"
_SUMMARY = r"(?i)((grand|sub) ?)?(totals?|sum|mean|average|avg|median|min|max|std|st?dev|count):?"


class Table:
    """The usable rows of a table.

    Attributes:
        target: the target column's name, as the table spells it.
        columns: every other column, in the table's order.
        x, y: the designs, (n, d), and their results, (n,).
        failed, pending: the designs of rows that have no result: a word in its place, or a blank.
        limits: the lowest and highest results that are possible.
        left_out: one phrase for each reason that rows were left out.
    """

    def __init__(
        self, source: Source, target: str, reading: Reading | None = None, wanted: int = 0
    ) -> None:
        """`wanted` new designs are to be written like the table's own rows."""
        reading = reading or Reading()
        cells = read_cells(source, target, reading.sheet)
        self.target = find_column(target, cells.frame)
        check_limit(cells.frame.shape[1] - 1, MAX_VARIABLES, "The table", "other columns")
        self.left_out: list[str] = []
        frame, unmeasured = self._measured_rows(cells.frame)
        kinds, numerals = self._kinds(frame, reading, len(cells.frame))

        marks = set().union(*(column.marks for column in numerals.values()))
        if not marks and not cells.semicolons and not any(map(_has_commas, numerals.values())):
            marks = {"point"}
        self._comma = reading.decimal == "comma" or (not reading.decimal and marks == {"comma"})
        values = {}
        for name, kind in kinds.items():
            if name in numerals:
                values[name] = numerals[name].values(marks, reading.decimal, name == self.target)
                huge = np.abs(values[name]) > MAX_MAGNITUDE
                refuse_cell(frame[name], huge, f"is past the limit of {MAX_MAGNITUDE:g}.")
            elif not isinstance(kind, Unused):
                values[name] = (read_sequences if kind == "sequence" else read_labels)(frame[name])
        complete = rows = self._complete_rows(pd.DataFrame(values, frame.index))
        if not reading.keep_outliers:
            rows = self._without_slips(rows, list(numerals))

        self.y: Array = rows[self.target].to_numpy()
        self.columns: dict[str, Column | Follower | Unused] = {
            name: kind if isinstance(kind, Unused) else make_column(rows[name], frame[name], kind)
            for name, kind in kinds.items()
            if name != self.target
        }
        self._ignored = {name for name, kind in kinds.items() if kind == IGNORED}
        self._apply(reading, kinds)
        result = Number(self.target, self.y, self.limits[0], self.limits[1], whole=False)
        structure = Structure(
            self.columns,
            self._spare(frame.loc[rows.index]),
            result,
            reading,
            wanted and wanted + len(unmeasured),
        )
        self.columns, self._notes = structure.columns, structure.notes
        variables = [variable for column in self._used() for variable in column.variables()]
        if not variables:
            raise UsageError("\n".join(["No column can serve as a variable.", *self.describe()]))
        self.space = Space(variables, structure.sums)
        check_size(len(rows), self.space.dim)
        check_limit(self.space.dim, MAX_VARIABLES, "The table", "variables")
        choices = int((self.space.upper[self.space.categorical] + 1).sum())
        check_limit(choices, MAX_CHOICES, "The table", "categories and letters to choose from")
        self.x: Array = np.hstack([column.encode() for column in self._used()], dtype=float)

        # In a DataFrame, NaN is the only way to mark a run that failed.
        blank = as_text(unmeasured[self.target]).str.fullmatch(_TO_COME).to_numpy(dtype=bool)
        blank = blank & (not isinstance(source, pd.DataFrame))
        doubted = frame.loc[complete.index.difference(rows.index)]
        self.failed = self._designs(unmeasured[~blank])
        self.pending = self._designs(pd.concat([unmeasured[blank], doubted]))

    @cached_property
    def design_of(self) -> Array:
        """For each row, the number of its design, from 0: replicates share one."""
        hashes = pd.util.hash_pandas_object(pd.DataFrame(self.x + 0.0), index=False)
        return np.asarray(pd.factorize(hashes)[0])

    def number(self, name: str, purpose: str) -> Number:
        """The numeric variable that the user means by `name`."""
        name = find_column(name, [*self.columns, self.target])
        if not isinstance(column := self.columns.get(name), Number):
            what = column.describe() if column else "the target"
            raise UsageError(f"Only a numeric variable can have {purpose}; {name!r} is {what}.")
        return column

    def decode(self, x: Array) -> pd.DataFrame:
        """Designs in the table's own columns and units."""
        ends = np.cumsum([len(column.variables()) for column in self._used()])
        parts = dict(zip((c.name for c in self._used()), np.split(x, ends[:-1], 1), strict=True))
        cells = {}
        for name, column in self.columns.items():
            if isinstance(column, Follower):
                cells[name] = column.decode(parts[column.leader.name][:, 0])
            elif not isinstance(column, Unused) and name not in self._ignored:
                cells[name] = column.decode(parts[name])
        return pd.DataFrame(cells)

    def describe(self) -> list[str]:
        """How each column was read, and which rows were left out."""
        lines = {name: column.describe() for name, column in self.columns.items()}
        lines[self.target] = f"target, {self.y.min():.10g} to {self.y.max():.10g}"
        if self.limits != (-math.inf, math.inf):
            low, high = self.limits
            lines[self.target] += f"; predictions stay within {low:g}:{high:g}, its `bounds`"
        width = max(map(len, lines))
        return [
            f"Using {len(self.y):,} rows.",
            *(f"Left out {rows}." for rows in self.left_out),
            *(f"  {name:{width}}  {line}" for name, line in lines.items()),
            *self._notes,
        ]

    @property
    def added_columns(self) -> tuple[str, str, str]:
        """What `suggest` adds to a design. Pasted back into the table, they are not variables."""
        return f"predicted_{self.target}", f"uncertainty_{self.target}", DISTANCE

    def _used(self) -> list[Column]:
        return [column for column in self.columns.values() if isinstance(column, Column)]

    def _apply(self, reading: Reading, kinds: Mapping[str, Kind | Unused]) -> None:
        """Give the columns the user's bounds and levels."""
        self.limits = possible_results(self.target, self.y)
        for name, (lower, upper) in reading.bounds.items():
            if find_column(name, kinds) == self.target:
                low, high = self.limits
                self.limits = low if lower is None else lower, high if upper is None else upper
                if not self.limits[0] < self.limits[1]:
                    raise UsageError(f"The bounds of {name!r} must be in order; got {self.limits}.")
                continue
            column = self.number(name, "bounds")
            integer = kinds[column.name] == "integer"
            self.columns[column.name] = with_bounds(column, lower, upper, integer)
        for name, levels in reading.levels.items():
            found = self.columns.get(find_column(name, kinds))
            given = found if isinstance(found, Choice) else self.number(name, "levels")
            self.columns[given.name] = with_levels(given, levels)

    def _spare(self, frame: pd.DataFrame) -> list[Number]:
        """The ignored columns that hold a number in every row."""
        each = {name: self._loose_numbers(frame[name]) for name in frame if name in self._ignored}
        spare = [
            make_column(values, values, "number")
            for values in each.values()
            if values.notna().all()
        ]
        return [column for column in spare if isinstance(column, Number)]

    def _loose_numbers(self, cells: pd.Series) -> pd.Series:
        numerals = Numerals.read(cells if cells.dtype != object else as_text(cells))
        return pd.Series(numerals.loosely(self._comma), cells.index, float, cells.name)

    def _designs(self, frame: pd.DataFrame) -> Array:
        """The designs of rows that are not in the data, less those that the space cannot hold."""
        if frame.empty:
            return self.x[:0]
        parts = [
            column.encode((self._loose_numbers if isinstance(column, Number) else as_text)(cells))
            for column, cells in ((column, frame[column.name]) for column in self._used())
        ]
        x = np.hstack(parts, dtype=float)
        return np.asarray(x[(np.abs(x) <= MAX_MAGNITUDE).all(axis=1)])

    def _without_slips(self, rows: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
        for name in numbers:
            values = rows[name].to_numpy()
            # A percentage that is possible may be the hit of the screen.
            if name != self.target or possible_results(name, values)[1] == math.inf:
                why = f"whose {name!r} seems to have lost its decimal mark; see `keep-outliers`"
                rows = self._leave_out(rows, slips(values), why)
        return rows

    def _leave_out(self, frame: pd.DataFrame, rows: Array, why: str) -> pd.DataFrame:
        if not (count := int(rows.sum())):
            return frame
        numbers = ", ".join(map(str, frame.index[rows][:5])) + (", …" if count > 5 else "")
        noun = "row" if count == 1 else "rows"
        self.left_out.append(f"{count:,} {noun} {why} ({noun} {numbers})")
        return frame[~rows]

    def _measured_rows(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows with a result, and those without. 'failed' is none; '>100' is refused later."""
        target = plain_digits(as_text(frame[self.target]))
        measured = (target.str.contains(r"\d") & ~target.str.startswith("#")).to_numpy(dtype=bool)
        others = frame[~measured]
        frame = self._leave_out(frame, ~measured, f"with no {self.target!r}")
        self._need_rows(frame)
        # A word such as "Total" marks a summary if it leads a last row and is nowhere above.
        leading = as_text(frame.iloc[:, 0])
        summary = leading.str.fullmatch(_SUMMARY) & ~leading.duplicated(keep=False)
        trailing = np.logical_and.accumulate(summary.to_numpy(dtype=bool)[::-1])[::-1]
        return self._leave_out(frame, trailing, "summing up the others"), others

    def _kinds(
        self, frame: pd.DataFrame, reading: Reading, table_rows: int
    ) -> tuple[dict[str, Kind | Unused], dict[str, Numerals]]:
        """Each column's kind, and the cells of those that are numbers."""
        said: dict[str, Kind | Unused] = {
            **{name: Unused("added by suggest") for name in self.added_columns},
            **reading.kinds(frame.columns),
        }
        if self.target in said:
            raise UsageError(f"{self.target!r} is the target, so it cannot be ignored or varied.")
        said[self.target] = "continuous"
        kinds, numerals, variables = {}, {}, reading.variables(frame.columns)
        for name, cells in frame.items():
            if (kind := said.get(name)) in (None, "number", "continuous", "integer"):
                column = Numerals.read(cells if cells.dtype != object else as_text(cells))
                kind = kind or guess_kind(column, table_rows, self.target)
                if isinstance(kind, Unused) and name in variables:
                    kind = "number" if column.share >= 0.5 else "categorical"
                if kind in ("number", "continuous", "integer"):
                    numerals[name] = column
            assert kind is not None
            kinds[name] = kind
        return kinds, numerals

    def _complete_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        for name in rows.columns[rows.isna().any()]:
            rows = self._leave_out(rows, rows[name].isna().to_numpy(), f"with no {name!r}")
        self._need_rows(rows)
        return rows

    def _need_rows(self, rows: pd.DataFrame) -> None:
        if len(rows) < MIN_ROWS:
            reasons = "".join(f" Left out {rows}." for rows in self.left_out)
            raise UsageError(
                f"The table has {len(rows)} usable rows; it needs {MIN_ROWS}.{reasons}"
            )


def _has_commas(numerals: Numerals) -> bool:
    return bool((numerals.readings["point"].abs() > numerals.readings["comma"].abs()).any())
