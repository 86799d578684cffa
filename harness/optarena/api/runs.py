"""An optimizer's runs, as arrays and as the table that a person sees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from optarena.core.messages import counted
from optarena.core.problem import Data
from optarena.core.space import Array, Space
from optarena.core.spacing import differences
from optarena.core.variables import Categorical, Continuous, Integer, Ordinal, Variable
from optarena.errors import UsageError, unknown_name

_STATUSES = DONE, PENDING, FAILED = "done", "pending", "failed"
#: A result settles a pending design that is within this share of every range, as if rounded.
_SAME_RUN = 0.02
_LARGEST = 1e100  # squares must stay finite


class Runs:
    """Designs `x` (n, d), results `y` (n,) in the user's units, and the `status` of each."""

    def __init__(self, space: Space, target: str, table: Any = None) -> None:
        self.space, self.target = space, target
        self.x, self.y = np.empty((0, space.dim)), np.empty(0)
        self.status = np.empty(0, dtype="U7")
        taken = [name.casefold() for name in (*space.names, target)]
        self._status_column = "run_status" if "status" in taken else "status"
        self._others = pd.DataFrame()  # a person's own columns, such as notes
        if table is not None:
            self._load(table)

    @property
    def done(self) -> Data:
        return Data(self.x[self.status == DONE], self.y[self.status == DONE])

    @property
    def pending(self) -> Array:
        return np.asarray(self.x[self.status == PENDING])

    @property
    def failed(self) -> Array:
        return np.asarray(self.x[self.status == FAILED])

    @property
    def tried(self) -> Array:
        """The designs that are done or pending."""
        return np.asarray(self.x[self.status != FAILED])

    def encode(self, designs: Any) -> Array:
        return _encode(self.space, designs)

    def decode(self, x: Array) -> pd.DataFrame:
        return _decode(self.space, x)

    def await_results(self, x: Array) -> None:
        self._add(x, np.full(len(x), np.nan), PENDING)

    def enter(self, x: Array, y: Array) -> None:
        """Enter results, each in the row of its pending design if it has one."""
        if len(x) != len(y):
            raise UsageError(f"There are {counted(len(x), 'design')} and {len(y)} results.")
        status, new = np.where(np.isfinite(y), DONE, FAILED), np.ones(len(x), dtype=bool)
        waiting = np.flatnonzero(self.status == PENDING)
        gaps = differences(self.space, x, self.x[waiting])
        close = np.argwhere(gaps <= _SAME_RUN)
        for told, k in close[np.argsort(gaps[tuple(close.T)], kind="stable")]:
            if new[told] and self.status[row := waiting[k]] == PENDING:
                self.x[row], self.y[row], self.status[row] = x[told], y[told], status[told]
                new[told] = False
        self._add(x[new], y[new], status[new])

    def to_frame(self) -> pd.DataFrame:
        own = {self.target: self.y, self._status_column: self.status}
        return self.decode(self.x).assign(**own).join(self._others)

    def _add(self, x: Array, y: Array, status: Array | str) -> None:
        self.x, self.y = np.concatenate([self.x, x]), np.concatenate([self.y, y])
        self.status = np.concatenate([self.status, np.broadcast_to(status, len(x))])

    def _load(self, table: Any) -> None:
        if not isinstance(table, pd.DataFrame):
            raise UsageError(f"data must be a DataFrame; got a {type(table).__name__}.")
        table = table.dropna(how="all").reset_index(drop=True)
        names = [_column(table, name) for name in (*self.space.names, self.target)]
        y = results(table[names[-1]])
        marks = _column(table, self._status_column, required=False)
        said = table[marks].astype("string").fillna("") if marks else pd.Series("", table.index)
        said = said.astype("string").str.strip().str.lower()
        if len(strange := said[~said.isin(["", *_STATUSES])]):
            raise unknown_name(f"status in row {strange.index[0]}:", strange.iloc[0], _STATUSES)
        # A result that was typed into a pending row is done, without a second edit.
        waiting = np.where((said == PENDING) & table[names[-1]].isna(), PENDING, FAILED)
        status = np.where(np.isfinite(y) & (said != FAILED), DONE, waiting)
        self._add(self.encode(table), y, status)
        self._others = table.drop(columns=[*names, *[marks] * bool(marks)])


def _decode(space: Space, x: Array) -> pd.DataFrame:
    """Designs in the user's names and units."""

    def cells(variable: Variable, values: Array) -> Any:
        if (labels := _labels(variable)) is not None:
            return pd.Series(labels).to_numpy()[values.astype(int)]
        levels = getattr(variable, "levels", [0.5])
        whole = isinstance(variable, Integer) or all(isinstance(each, int) for each in levels)
        return values.astype(np.int64) if whole and not (values % 1).any() else values

    return pd.DataFrame({v.name: cells(v, c) for v, c in zip(space.variables, x.T, strict=True)})


def _encode(space: Space, designs: Any) -> Array:
    """Designs (n, d) from a table, a mapping, or rows of values in the order of the variables."""
    table, columns = _as_table(space, designs), []
    for variable in space.variables:
        cells = table[_column(table, variable.name)]
        if (labels := _labels(variable)) is not None:
            values, wanted = _places(cells, labels), f"one of {', '.join(map(str, labels[:20]))}"
        else:
            values, wanted = _numbers(cells), "a number"
            if isinstance(variable, Continuous) and variable.log:
                values, wanted = np.where(values > 0, values, np.nan), "above 0"
        if len(wrong := np.flatnonzero(~(np.abs(values) < _LARGEST))):
            cell = str(cells.iloc[wrong[0]])
            raise UsageError(f"Row {wrong[0]}, column {variable.name!r}: {cell!r} is not {wanted}.")
        columns.append(values)
    return np.column_stack(columns)


def results(given: Any) -> Array:
    """Results (n,), with NaN for a run that failed: None, NaN, infinity or a word."""
    numeric = getattr(getattr(given, "dtype", None), "kind", "") in ("f", "i")
    cells = pd.Series(np.ravel(np.asarray(given, dtype=float if numeric else object)))
    y = _numbers(cells)
    unread = cells[np.isnan(y)].astype(str)
    if len(unread := unread[unread.str.contains(r"\d", na=False)]):
        raise UsageError(f"The result {unread.iloc[0]!r} in row {unread.index[0]} is not a number.")
    return np.where(np.abs(y) < _LARGEST, y, np.nan)


def _as_table(space: Space, designs: Any) -> pd.DataFrame:
    if isinstance(designs, pd.DataFrame):
        return designs
    try:
        if isinstance(designs, Mapping | pd.Series):
            return pd.DataFrame({name: np.atleast_1d(cells) for name, cells in designs.items()})
        if isinstance(designs, list | tuple) and designs and isinstance(designs[0], Mapping):
            return pd.DataFrame(designs)
        rows = designs if isinstance(designs, np.ndarray) else np.array(designs, dtype=object)
        rows = rows.reshape(-1, 1) if space.dim == 1 and rows.ndim < 2 else np.atleast_2d(rows)
        return pd.DataFrame(rows, columns=list(space.names))
    except (TypeError, ValueError) as error:
        names = ", ".join(space.names[:20])
        raise UsageError(f"Each design needs one value for each of: {names}. {error}") from error


def _column(table: pd.DataFrame, name: str, required: bool = True) -> Any:
    """The table's column of that name, forgiving letter case and stray spaces."""
    matches = [each for each in table if each == name] or [
        each for each in table if str(each).strip().casefold() == name.casefold()
    ]
    if len(matches) > 1 or (required and not matches):
        names = ", ".join(map(str, table.columns[:20]))
        raise UsageError(f"The table needs one column named {name!r}; it has: {names}.")
    return matches[0] if matches else None


def _labels(variable: Variable) -> list[Any] | None:
    """What a design's index stands for, unless it holds the value itself."""
    if isinstance(variable, Ordinal) and variable.values != tuple(variable.levels):
        return list(variable.levels)
    return list(variable.categories) if isinstance(variable, Categorical) else None


def _places(cells: pd.Series, labels: list[Any]) -> Array:
    """Each cell's index among the labels. A trip through a file may have changed its type."""
    texts = [str(label) for label in labels]
    folded = pd.Series([text.strip().casefold().removesuffix(".0") for text in texts])
    loosely = {text: place for place, text in folded.drop_duplicates(keep=False).items()}
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    places = [
        texts.index(text)
        if text in texts
        else loosely.get(text.strip().casefold().removesuffix(".0"), np.nan)
        for text in map(str, distinct)
    ]
    return np.asarray(np.array(places, dtype=float)[codes])


def _numbers(cells: pd.Series) -> Array:
    return np.asarray(pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan))
