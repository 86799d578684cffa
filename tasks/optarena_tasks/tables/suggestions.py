"""New designs worth trying, from a table of past experiments."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from optarena import GaussianNoise, Noise, Optimizer, UsageError
from optarena.core.messages import say
from optarena.core.risk import checked_share
from optarena.registry.plugins import Registry
from optarena_tasks.tables.files import Source
from optarena_tasks.tables.numerals import Mark
from optarena_tasks.tables.reading import Bounds, Reading
from optarena_tasks.tables.table import Table

MAX_DESIGNS = 1000


def suggest(
    table: Source,
    target: str,
    n: int = 10,
    *,
    minimize: bool = False,
    method: str | None = None,
    bounds: Bounds | None = None,
    tolerances: Mapping[str, float] | None = None,
    exact: bool = False,
    cvar: float = 1.0,
    ignore: Sequence[str] = (),
    continuous: Sequence[str] = (),
    integer: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sequence: Sequence[str] = (),
    levels: Mapping[str, Sequence[Any]] | None = None,
    log: Sequence[str] = (),
    linear: Sequence[str] = (),
    sums: Sequence[tuple[Sequence[str], float]] = (),
    free: Sequence[str] = (),
    keep_outliers: bool = False,
    decimal: Mark | None = None,
    sheet: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    page: str | os.PathLike[str] | None = None,
    report: Callable[[str], None] = say,
) -> pd.DataFrame:
    """Suggest up to `n` distinct designs that the table does not hold, best predicted first.

    Args:
        table: a DataFrame, or a CSV, TSV, Excel or Parquet file.
        target: the column that holds the result. A row without one counts as tried.
        method: what proposes the designs; by default `Optimizer` chooses.
        bounds: (lower, upper) by column. Without one, or on a side that is None, the range seen.
            The target's are the results that are possible.
        tolerances: by column, the standard deviation with which a set value comes out. Designs
            are then chosen and reported by their expected value.
        exact: the rows came from a simulator, which ran them without those tolerances.
        cvar: go by the mean of this worst share of the outcomes under those tolerances.
        ignore, continuous, integer, categorical, sequence: columns to read that way, unguessed.
        levels: by column, the only values that a number may take, or more categories.
        log, linear: columns to search on that scale, unguessed.
        sums: (columns, total) for shares of a whole, besides those that are found.
        free: columns that are set on their own: no result, no follower, and in no sum.
        keep_outliers: use rows that seem to have lost a decimal mark.
        decimal: "point" or "comma", where a number such as 1,234 leaves it in doubt.
        sheet: the worksheet, if several have the target column.
        page: an HTML file to write about the model and the designs.
        report: is given each line on how the table was read and how well it is predicted.

    Returns:
        The table's variable columns, `predicted_<target>`, `uncertainty_<target>` (one standard
        deviation of a measurement) and `distance_to_data`.
    """
    if not 1 <= n <= MAX_DESIGNS:
        raise UsageError(f"Ask for 1 to {MAX_DESIGNS} designs; got {n}.")
    if checked_share(cvar) < 1 and not tolerances:
        raise UsageError("cvar needs tolerances: without them, a design has only one outcome.")
    if method:
        Registry.installed().method(method)  # a wrong name is refused before any work
    reading = Reading(
        ignore,
        continuous,
        integer,
        categorical,
        sequence,
        bounds or {},
        decimal,
        sheet,
        levels or {},
        log,
        linear,
        sums,
        free,
        keep_outliers,
    )
    rows = Table(table, str(target), reading, wanted=n)
    for line in rows.describe():
        report(line)
    if (noise := _noise(rows, tolerances)) and exact:
        report("Taking the rows as exact, so the tolerances are applied to the model of them.")
    elif noise:
        report(
            "Taking the rows as measured under these tolerances; for a simulator's, give --exact."
        )
    optimizer = Optimizer(
        rows.space,
        noise=noise if exact or cvar < 1 else None,  # a model of logged rows is the mean already
        perturbed=not exact,
        cvar=cvar,
        direction="minimize" if minimize else "maximize",
        method=method,
        target=rows.target,
        limits=rows.limits,
        apart=True,
        seed=seed,
        device=device,
    )
    runs = optimizer.runs
    runs.enter(rows.x, rows.y)
    runs.enter(rows.failed, np.full(len(rows.failed), np.nan))
    runs.await_results(rows.pending)

    if not len(x := optimizer.propose(n)):
        raise UsageError("There is no design within the bounds that the table lacks.")
    quality = optimizer.quality()
    report(f"The surrogate, {quality}.")
    if quality.is_weak(int(rows.design_of.max()) + 1):
        report("That is not yet shown to be better than guessing, so these designs explore.")
    if len(x) < n:
        report(f"Found only {len(x)} distinct designs that the table lacks.")
    mean, deviation = optimizer.predict(runs.decode(x)).iloc[:, -2:].to_numpy().T
    order = np.argsort(mean if minimize else -mean, kind="stable")
    if page:
        optimizer.report(page, runs.decode(x[order]))
    from optarena_tasks.tables.distances import distance_to_rows  # a refusal waits for no torch

    decimals = 2 - math.floor(math.log10(deviation.min() or 1))
    distance = distance_to_rows(rows.space, x, rows.x)
    added = mean.round(decimals) + 0.0, deviation.round(decimals), distance.round(3)
    designs = rows.decode(x).assign(**dict(zip(rows.added_columns, added, strict=True)))
    return designs.iloc[order].reset_index(drop=True)


def _noise(rows: Table, tolerances: Mapping[str, float] | None) -> Noise | None:
    if not tolerances:
        return None
    std = np.zeros(rows.space.dim)
    for name, tolerance in tolerances.items():
        column = rows.number(name, "a tolerance")
        if not column.variables():
            raise UsageError(f"{column.name!r} never varies, so its tolerance has no known effect.")
        if not 0 <= tolerance < math.inf:
            raise UsageError(f"The tolerance of {name!r} must be 0 or more; got {tolerance}.")
        std[rows.space.names.index(column.name)] = tolerance
    return GaussianNoise(std)
