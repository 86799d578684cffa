"""The options of the four baselines."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from optarena import option

_ROUNDS = "On a task with a budget, the number of batches that it is spent in"
_Presets = dict[str, dict[str, Any]]


def _paper(**own: Any) -> _Presets:
    sizes = {"width": 256, "depth": 1, "epochs": 100, "max_updates": 10**9, "lr": 1e-3}
    return {"paper": {"distinct": False, "categories": "logits", **sizes, **own}}


@dataclass(frozen=True)
class EnsembleOptions:
    """The surrogate that all four search."""

    preset: Literal["fast", "paper"] = option("fast", "fast, or Design-Bench's sizes")
    distinct: bool = option(True, "Replace copies of a design by the best designs near them")
    categories: Literal["onehot", "logits"] = option(
        "onehot", "How categories are relaxed; logits are standardised, as in Design-Bench"
    )
    members: int = option(5, "Networks in the bootstrap ensemble", ge=1, le=100)
    width: int = option(64, "Units in each hidden layer", ge=1, le=8192)
    depth: int = option(2, "Hidden layers", ge=1, le=16)
    epochs: int = option(20, "Passes over the data", ge=1)
    max_updates: int = option(2000, "Train on at most this many minibatches", ge=1)
    lr: float = option(1e-2, "The ensemble's starting learning rate", gt=0)

    PRESETS: ClassVar[_Presets] = _paper()


@dataclass(frozen=True)
class GradientAscentOptions(EnsembleOptions):
    objective: Literal["mean", "min", "single"] = option(
        "mean", "Ascend the ensemble's mean, its minimum, or a single model"
    )
    steps: int = option(200, "Ascent steps", ge=0, le=100_000)
    rate: float = option(0.01, "Step size over √d; on one-hot classes, the first step's size", gt=0)
    rounds: int = option(4, _ROUNDS, ge=1)

    PRESETS: ClassVar[_Presets] = _paper(width=2048, depth=2, lr=3e-4)


@dataclass(frozen=True)
class CmaEsOptions(EnsembleOptions):
    searches: int = option(6, "Independent offline searches, from the best rows", ge=1, le=1024)
    generations: int = option(60, "Generations of each offline search", ge=1, le=100_000)
    sigma: float = option(0.5, "Starting step size, in deviations of the data", gt=0)

    PRESETS: ClassVar[_Presets] = _paper(searches=128, generations=100)


@dataclass(frozen=True)
class BoQeiOptions(EnsembleOptions):
    rounds: int = option(10, f"Batches proposed offline. {_ROUNDS}", ge=1)
    q: int = option(32, "Designs in a batch, at most", ge=1, le=256)
    start_rows: int = option(128, "Best rows that the offline GP starts from", ge=1, le=4096)
    iterations: int = option(15, "L-BFGS iterations of each GP fit and of each batch", ge=1)
    confine: bool = option(True, "Offline, draw proposals back into the data's neighbourhood")

    PRESETS: ClassVar[_Presets] = _paper(start_rows=500, iterations=200, confine=False)


@dataclass(frozen=True)
class ReinforceOptions(EnsembleOptions):
    steps: int = option(200, "Policy updates", ge=0, le=100_000)
    samples: int = option(256, "Designs sampled for each update", ge=2, le=65_536)
    rate: float = option(0.01, "The policy's learning rate", gt=0)
    std: float = option(0.1, "The policy's spread in numbers, in deviations of the data", gt=0)
    rounds: int = option(4, _ROUNDS, ge=1)
