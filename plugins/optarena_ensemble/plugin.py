"""Registers `ensemble-search`."""

from dataclasses import dataclass
from typing import Literal

from optarena import MethodEntry, hookimpl, option


@dataclass(frozen=True)
class EnsembleSearchOptions:
    surrogate: Literal["gp", "conv", "relu", "silu"] | None = option(
        None,
        "conv for sequences, gp for few rows, else perceptrons: relu on sparse data, or silu",
    )
    members: int | None = option(
        None,
        "models, each fitted without one fold of the rows: 16 narrow perceptrons, else 5",
        ge=2,
        le=64,
    )
    width: int = option(64, "units in a hidden layer", ge=1, le=4096)
    steps: int | None = option(
        None,
        "training steps: 2500 for conv, 1200 for perceptrons and 25 for gp, or fewer on few rows",
        ge=1,
    )
    rounds: int = option(25, "rounds of the search", ge=0)
    offspring: int = option(768, "designs tried in a round", ge=4, le=100_000)
    pessimism: float | None = option(
        None,
        "members' deviations taken off their mean: 1 if all variables are categorical, else 0.4",
        ge=0,
    )
    reach: float = option(
        1.5, "how far from the data a design may lie, relative to the rows' own spacing", gt=0
    )
    crowding: float = option(0.05, "penalty for likeness to the designs already chosen", ge=0)
    hedge: float | None = option(
        None,
        "what that penalty gains along the batch: 1 if all variables are categorical, else 0.2",
        ge=0,
    )
    new: bool = option(False, "return no design that the data already holds")


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(
            "ensemble-search",
            "Offline: evolves a varied batch of designs on a cross-validated ensemble",
            "optarena_ensemble.method:EnsembleSearch",
            EnsembleSearchOptions,
        )
    ]
