"""New designs worth trying, from a table of past experiments."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

import optarena
from optarena import Array, Data, Method, Noise, Problem, Space, UsageError
from optarena.core.messages import say
from optarena.core.noise import GaussianNoise
from optarena.registry.plugins import Registry
from optarena.registry.specs import parse
from optarena_tasks.tables.files import Source
from optarena_tasks.tables.numerals import Mark
from optarena_tasks.tables.quality import Quality
from optarena_tasks.tables.table import Bounds, Reading, Table

MAX_DESIGNS = 1000
_SEARCH = "ensemble-search"
#: A lab wants new designs, no more isolated than its own rows, that each teach it something.
_FOR_A_LAB = {"new": True, "reach": 1, "crowding": 0.15, "hedge": 0}
_DRAWS = 256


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
    ignore: Sequence[str] = (),
    continuous: Sequence[str] = (),
    integer: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sequence: Sequence[str] = (),
    decimal: Mark | None = None,
    sheet: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    report: Callable[[str], None] = say,
) -> pd.DataFrame:
    """Suggest up to `n` distinct designs that the table does not hold, best predicted first.

    Args:
        table: a DataFrame, or a CSV, TSV, Excel or Parquet file.
        target: the column that holds the result.
        method: what proposes the designs: `ensemble-search`, or `airbo` for exact rows.
            The predictions and the held-out check always come from `ensemble-search`'s surrogate.
        bounds: (lower, upper) by column. Without one, or on a side that is None, the range seen.
        tolerances: by column, the standard deviation with which a set value comes out. Designs
            are then chosen and reported by their expected value.
        exact: the rows came from a simulator, which ran them without those tolerances.
        ignore, continuous, integer, categorical, sequence: columns to read that way, unguessed.
        decimal: "point" or "comma", where a number such as 1,234 leaves it in doubt.
        sheet: the worksheet, if several have the target column.
        report: is given each line on how the table was read and how well it is predicted.

    Returns:
        The table's variable columns, `predicted_<target>`, `uncertainty_<target>` (one standard
        deviation of a measurement) and `distance_to_data`.

    Raises:
        UsageError: on bad input, or if held-out rows are predicted no better than by guessing.
    """
    if not 1 <= n <= MAX_DESIGNS:
        raise UsageError(f"Ask for 1 to {MAX_DESIGNS} designs; got {n}.")
    if seed < 0:
        raise UsageError(f"The seed cannot be negative; got {seed}.")
    method = method or ("airbo" if tolerances and exact else _SEARCH)
    Registry.installed().method(method)  # a wrong name is refused before any work
    kinds = continuous, integer, categorical, sequence
    rows = Table(table, str(target), Reading(ignore, *kinds, bounds or {}, decimal, sheet))
    for line in rows.describe():
        report(line)
    sign, noise = -1 if minimize else 1, _noise(rows, tolerances)
    if noise and exact:
        report("Taking the rows as exact, so the tolerances are applied to the model of them.")
    elif noise:
        report(
            "Taking the rows as measured under these tolerances; for a simulator's, give --exact."
        )
        noise = None  # a model of such rows is the expectation already
    # Some proposals will be known rows, or become twins when rounded.
    problem = Problem(rows.space, Data(rows.x, sign * rows.y), n_designs=max(2 * n, 128))

    name, options = parse(method)
    search: dict[str, Any] = {**_FOR_A_LAB, **(options if name == _SEARCH else {})}
    solution = optarena.solve((_SEARCH, search), problem, seed, device)
    surrogate = solution.method
    held_out = surrogate.held_out()
    assert held_out is not None
    quality = Quality.measure(*held_out)
    quality.require_skill("surrogate", rows.target, int(rows.design_of.max()) + 1)
    report(f"The surrogate, {quality}.")

    x = solution.designs
    if noise:
        noisy = dataclasses.replace(problem, noise=noise, perturbed=False)
        x = np.concatenate(
            [optarena.solve(method, noisy, seed, device, surrogate=surrogate).designs, x]
        )
        x = x[np.argsort(-_predict(surrogate, x, rows.space, noise)[0], kind="stable")]
    elif name != _SEARCH:
        x = optarena.solve(method, problem, seed, device).designs
    from optarena_tasks.tables.distances import choose_new  # late, so a refusal waits for no torch

    x, distance = choose_new(rows.space, rows.round(x), rows.x, n)
    if not len(x):
        raise UsageError(f"{name} found no design within the bounds that the table lacks.")
    if len(x) < n:
        report(f"{name} found only {len(x)} distinct designs that the table lacks.")

    mean, deviation = _predict(surrogate, x, rows.space, noise)
    decimals = 2 - math.floor(math.log10(deviation.min()))
    added = (sign * mean).round(decimals) + 0.0, deviation.round(decimals), distance.round(3)
    designs = rows.decode(x).assign(**dict(zip(rows.added_columns, added, strict=True)))
    return designs.iloc[np.argsort(-mean, kind="stable")].reset_index(drop=True)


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


def _predict(surrogate: Method, x: Array, space: Space, noise: Noise | None) -> tuple[Array, Array]:
    """A measurement's mean and deviation. Under tolerances, all designs share their draws."""

    def predict(designs: Array) -> tuple[Array, Array]:
        prediction = surrogate.predict(designs)
        assert prediction is not None
        return prediction

    if noise is None:
        return predict(x)
    draws = noise.sample(x[:1], _DRAWS // 2, np.random.default_rng(0))[0]
    mirrored = np.concatenate([draws, -draws])[None]
    each = [predict(space.perturb(row, mirrored)[0]) for row in x[:, None]]
    means, deviations = np.stack(each, axis=1)
    return means.mean(axis=1), np.sqrt(means.var(axis=1) + np.mean(deviations**2, axis=1))
