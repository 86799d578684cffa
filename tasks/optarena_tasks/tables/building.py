"""Makes a column from its cells, and gives it the user's bounds or levels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from optarena import UsageError
from optarena_tasks.tables.columns import Choice, Column, Letters, Number, label_key
from optarena_tasks.tables.files import check_size
from optarena_tasks.tables.kinds import MAX_CATEGORIES, Kind
from optarena_tasks.tables.numerals import refuse_cell

MAX_MAGNITUDE = 1e100  # squares must stay finite
MAX_LETTERS = 2_000


def check_limit(count: int, limit: int, owner: str, things: str) -> None:
    if count > limit:
        raise UsageError(f"{owner} has {count:,} {things}. The limit is {limit:,}.")


def make_column(values: pd.Series, cells: pd.Series, kind: Kind) -> Column:
    name = str(values.name)
    if kind == "sequence":
        check_limit(len(values.iloc[0]), MAX_LETTERS, repr(name), "letters a sequence")
        check_size(len(values), len(values.iloc[0]))
        return Letters(name, values)
    if kind == "categorical":
        labels, first, codes = np.unique(
            values.to_numpy(dtype=object), return_index=True, return_inverse=True
        )
        check_limit(len(labels), MAX_CATEGORIES, repr(name), "categories")
        # A DataFrame's booleans and numbers go back to it as they came.
        originals = cells[values.index[first]]
        pairs = zip(labels, originals, strict=True)
        return Choice(
            name, codes, [text if isinstance(cell, str) else cell for text, cell in pairs]
        )
    numbers = values.to_numpy(dtype=float)
    whole = (numbers % 1 == 0) & (np.abs(numbers) < 2**53)
    if kind == "integer":
        refuse_cell(cells[values.index], ~whole, "is not a whole number.")
    integer = kind != "continuous" and bool(whole.all())
    return Number(name, numbers, float(numbers.min()), float(numbers.max()), integer)


def with_bounds(column: Number, lower: float | None, upper: float | None, integer: bool) -> Number:
    """Apply the user's bounds. One with a fraction shows that whole numbers were a coincidence."""
    lower = column.lower if lower is None else lower
    upper = column.upper if upper is None else upper
    if not -MAX_MAGNITUDE <= lower <= upper <= MAX_MAGNITUDE:
        raise UsageError(
            f"The bounds of {column.name!r} must be finite and in order; got {lower}, {upper}."
        )
    if integer:
        lower, upper = math.ceil(lower), math.floor(upper)
    return replace(
        column, lower=lower, upper=upper, whole=column.whole and not lower % 1 + upper % 1
    )


def with_levels(column: Number | Choice, levels: Sequence[Any]) -> Number | Choice:
    """A number with only these values, or a choice with these categories too."""
    if isinstance(column, Choice):
        labels = {label_key(str(label)): label for label in column.labels}
        for level in levels:
            labels.setdefault(label_key(str(level)), level)
        check_limit(len(labels), MAX_CATEGORIES, repr(column.name), "categories")
        known = len({label_key(str(label)) for label in column.labels})
        return replace(column, labels=[*column.labels, *list(labels.values())[known:]])
    values = np.unique(pd.to_numeric(pd.Series(list(levels)), errors="coerce").astype(float))
    if not len(values) or not np.isfinite(values).all():
        raise UsageError(f"The levels of {column.name!r} must be numbers; got {list(levels)}.")
    whole = column.whole and not (values % 1).any()
    return replace(
        column, lower=values[0], upper=values[-1], whole=whole, levels=tuple(values.tolist())
    )
