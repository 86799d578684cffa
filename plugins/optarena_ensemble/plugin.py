"""Registers `ensemble-search`."""

from dataclasses import dataclass
from typing import Literal

from optarena import MethodEntry, hookimpl, option


@dataclass(frozen=True)
class EnsembleSearchOptions:
    surrogate: Literal["gp", "additive", "product", "traits", "conv", "relu", "silu"] | None = (
        option(None, "use this model alone; by default all that suit are weighed on held-out rows")
    )
    members: int = option(5, "folds of the rows, and so members of each network", ge=2, le=64)
    width: int = option(64, "units in a hidden layer", ge=1, le=4096)
    steps: int | None = option(None, "steps of each fit; by default from the number of rows", ge=1)
    rounds: int = option(25, "rounds of the search", ge=0)
    offspring: int = option(768, "designs tried in a round", ge=4, le=100_000)
    pessimism: float | None = option(
        None,
        "deviations taken off the prediction: 0.5, or 0 if no variable is continuous",
        ge=0,
    )
    reach: float = option(
        1.5, "how far from the data a design may lie, relative to the rows' own spacing", gt=0
    )
    crowding: float = option(0.05, "penalty for likeness to the designs already chosen", ge=0)
    hedge: float | None = option(
        None,
        "what that penalty gains along the batch: 0.2, or 0 if no variable is continuous",
        ge=0,
    )
    new: bool = option(False, "return no design that the data already holds")


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(
            "ensemble-search",
            "Offline: a varied batch from unlike models, weighed on held-out rows",
            "optarena_ensemble.method:EnsembleSearch",
            EnsembleSearchOptions,
        )
    ]
