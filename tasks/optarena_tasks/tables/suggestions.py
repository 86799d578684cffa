"""New designs worth trying, from a table of past experiments."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd

import optarena
from optarena import Array, Data, Noise, Problem, Space, UsageError
from optarena.noise import GaussianNoise, run_once
from optarena.progress import say
from optarena.registry import Registry
from optarena.specs import parse
from optarena_tasks.tables.files import Source
from optarena_tasks.tables.numerals import Mark
from optarena_tasks.tables.quality import Quality
from optarena_tasks.tables.table import Bounds, Reading, Table

MAX_DESIGNS = 1000
_SEARCH = "ensemble-search"
#: A lab wants new designs, no more isolated than its own rows, that each teach it something.
_FOR_A_LAB = {"new": True, "reach": 1, "crowding": 0.15, "hedge": 0}
_ROBUST_STARTS, _ROBUST_BUDGET, _DRAWS = 24, 60, 256


class _Surrogate(Protocol):
    """What `ensemble-search` offers once it has run."""

    def predict(self, x: Array) -> tuple[Array, Array]: ...
    def held_out(self) -> tuple[Array, Array]: ...


def suggest(
    table: Source,
    target: str,
    n: int = 10,
    *,
    minimize: bool = False,
    method: str | None = None,
    bounds: Bounds | None = None,
    tolerances: Mapping[str, float] | None = None,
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
        method: what proposes the designs: `ensemble-search`, or `airbo` if there are tolerances.
            The predictions and the held-out check always come from `ensemble-search`'s surrogate.
        bounds: (lower, upper) by column. Without one, or on a side that is None, the range seen.
        tolerances: by column, the standard deviation with which a set value comes out. Designs
            are then chosen and reported by their expected value.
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
    method = method or ("airbo" if tolerances else _SEARCH)
    Registry.installed().method(method)  # a wrong name is refused before any work
    kinds = continuous, integer, categorical, sequence
    rows = Table(table, str(target), Reading(ignore, *kinds, bounds or {}, decimal, sheet))
    for line in rows.describe():
        report(line)
    sign, noise = -1 if minimize else 1, _noise(rows, tolerances)
    # Some proposals will be known rows, or become twins when rounded.
    problem = Problem(rows.space, Data(rows.x, sign * rows.y), n_designs=max(2 * n, 128))

    name, options = parse(method)
    search: dict[str, Any] = {**_FOR_A_LAB, **(options if name == _SEARCH else {})}
    solution = optarena.solve((_SEARCH, search), problem, seed, device)
    surrogate = cast(_Surrogate, solution.method)
    quality = Quality.measure(*surrogate.held_out())
    quality.require_skill("surrogate", rows.target, int(rows.design_of.max()) + 1)
    report(f"The surrogate, {quality}.")

    x = solution.designs
    if noise:
        x = np.concatenate([_robust(method, problem, x, surrogate, noise, seed, device), x])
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


def _robust(
    method: str,
    problem: Problem,
    proposals: Array,
    surrogate: _Surrogate,
    noise: Noise,
    seed: int,
    device: str,
) -> Array:
    """Let `method` spend a budget on the surrogate that passed the check, under the tolerances."""
    rng = np.random.default_rng(seed)

    def observe(x: Array) -> Array:
        return surrogate.predict(run_once(x, problem.space, noise, rng))[0]

    known = problem.space.clip(problem.data.top(_ROBUST_STARTS).x)
    starts = np.unique(np.concatenate([known, proposals[:_ROBUST_STARTS]]), axis=0)
    data = Data(starts, observe(starts))
    problem = dataclasses.replace(problem, data=data, budget=_ROBUST_BUDGET, noise=noise)
    return optarena.solve(method, problem, seed, device, observe).designs


def _predict(
    surrogate: _Surrogate, x: Array, space: Space, noise: Noise | None
) -> tuple[Array, Array]:
    """A measurement's mean and deviation. Under tolerances, all designs share their draws."""
    if noise is None:
        return surrogate.predict(x)
    draws = noise.sample(x[:1], _DRAWS // 2, np.random.default_rng(0))[0]
    mirrored = np.concatenate([draws, -draws])[None]
    each = [surrogate.predict(space.perturb(row, mirrored)[0]) for row in x[:, None]]
    means, deviations = np.stack(each, axis=1)
    return means.mean(axis=1), np.sqrt(means.var(axis=1) + np.mean(deviations**2, axis=1))
