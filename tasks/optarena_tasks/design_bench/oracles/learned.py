"""Fits an oracle once, and keeps it in the cache as plain arrays that can be passed on."""

import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

import numpy as np

from optarena import Array, UsageError
from optarena_tasks.data.folders import oracle_folder, publish, staging
from optarena_tasks.design_bench.oracles import forest
from optarena_tasks.design_bench.rows import Rows, fingerprint

SEED = 0
FILE_NAME = re.compile(r"(?P<task>[a-z0-9]+)-oracle-[0-9a-f]{12}\.npz")


@dataclass(frozen=True)
class Recipe:
    """How an oracle is made. It names the cached file, so a change of model needs a new summary.

    Attributes:
        model: the module here that has `fit` and `predict`.
        rows: how many random rows, of all percentiles, it is fitted on. The rest are held out.
    """

    model: Literal["forest", "resnet"]
    summary: str
    rows: int

    @property
    def module(self) -> ModuleType:
        if self.model == "resnet":
            from optarena_tasks.design_bench.oracles import resnet  # imports torch

            return resnet
        return forest


@dataclass(frozen=True, eq=False)
class LearnedOracle:
    """A fitted model: (n, d) -> (n,). Its library is imported when it first scores."""

    recipe: Recipe
    arrays: dict[str, Array]

    def __call__(self, x: Array) -> Array:
        return np.asarray(self.recipe.module.predict(self.arrays, x))

    def details(self) -> dict[str, str | float]:
        return {
            "oracle": self.recipe.summary,
            "oracle_id": fingerprint(*(self.arrays[name] for name in sorted(self.arrays))),
            "held_out_spearman": round(float(self.arrays["held_out_spearman"]), 4),
        }


def learned_oracle(task: str, recipe: Recipe, rows: Rows) -> LearnedOracle:
    """The cached oracle for this recipe and these rows, fitted now if there is none."""
    path = oracle_folder() / f"{task}-oracle-{fingerprint(repr(recipe), rows.x, rows.y)}.npz"
    if not path.exists():
        with staging(f"{task}-oracle") as scratch:
            if not path.exists():  # unless the process that held the lock has just fitted it
                np.savez_compressed(scratch / path.name, allow_pickle=False, **_fit(recipe, rows))
                publish(scratch / path.name, path)
    try:
        return LearnedOracle(recipe, read_oracle(path))
    except ValueError as error:
        raise UsageError(
            f"{path} {error}. Import a good copy with `optarena data import FILE`, or delete it "
            f"and run `optarena data fetch {task}` to fit another."
        ) from error


def read_oracle(path: Path) -> dict[str, Array]:
    """An oracle's arrays. Raises ValueError, with the reason, for any other file."""
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        if "held_out_spearman" in arrays and all(np.isfinite(a).all() for a in arrays.values()):
            return arrays
    except Exception as error:  # zipfile, zlib and NumPy each have their own
        raise ValueError("is truncated or corrupt") from error
    raise ValueError("is not a fitted oracle")


def spearman(a: Array, b: Array) -> float:
    """Rank correlation; 0 where one side is constant and so ranks nothing."""
    from scipy.stats import spearmanr

    return float(spearmanr(a, b).statistic) if np.ptp(a) and np.ptp(b) else 0.0


def _fit(recipe: Recipe, rows: Rows) -> dict[str, Array]:
    if not 0 < recipe.rows <= len(rows) - 2:
        raise UsageError(f"{len(rows)} rows are too few for this oracle: {recipe.summary}.")
    rng = np.random.default_rng(SEED)
    fitted, held_out = (rows[part] for part in np.split(rng.permutation(len(rows)), [recipe.rows]))
    arrays = recipe.module.fit(fitted.x, fitted.y, rng)
    quality = spearman(LearnedOracle(recipe, arrays)(held_out.x), held_out.y)
    return {**arrays, "held_out_spearman": np.array(quality)}
