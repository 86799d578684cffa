"""Options of AIRBO, of the surrogates that share its loop, and of the BoTorch methods."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from optarena import option

_PAPER = {
    "acquisition": "ei",
    "caution": 0.0,
    "recommend": "observed",
    "candidates": 512,
    "optimizer": "adam",
    "refit_growth": 0.0,
    "priors": False,
    "ard": False,
    "heteroscedastic": False,
    "lengthscale": 1.0,
    "draws": 160,
    "landmarks": 10,
}


@dataclass(frozen=True)
class LoopOptions:
    """The same for all five surrogates."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"paper": _PAPER}

    preset: Literal["default", "paper"] = option("default", "'paper' gives the authors' settings")
    acquisition: Literal["ucb", "ei"] = option(
        "ucb", "Upper confidence bound, or expected improvement"
    )
    exploration: float = option(
        3.0, "Standard deviations in the upper bound; fewer in many dimensions", ge=0
    )
    caution: float = option(1.0, "Standard deviations taken off a design to recommend it", ge=0)
    recommend: Literal["searched", "observed"] = option(
        "searched", "Recommend any design that the search met, or only an evaluated one"
    )
    candidates: int = option(
        64, "Designs in each round of the acquisition search; fewer past 128 rows", ge=8, le=4096
    )
    optimizer: Literal["lbfgs", "adam"] = option(
        "lbfgs", "Fit by a few warm-started L-BFGS steps, or by 100 Adam steps from scratch"
    )
    refit_growth: float = option(0.1, "Refit when the data has grown by this share", ge=0)
    priors: bool = option(True, "Put priors on the hyperparameters")
    ard: bool = option(True, "Fit a lengthscale for each variable")
    heteroscedastic: bool = option(True, "Let the observation noise differ between designs")
    lengthscale: float | None = option(
        None, "Starting lengthscale in the unit cube; by default from the budget", gt=0
    )
    estimator: Literal["nystrom", "empirical"] = option(
        "nystrom", "For airbo and ugp; 'empirical' takes all pairs of √(draws·landmarks) draws"
    )
    draws: int = option(128, "Draws of the input noise for each design (m)", ge=1, le=10_000)
    landmarks: int = option(8, "For airbo and ugp: the most Nyström landmarks (h)", ge=1, le=256)


@dataclass(frozen=True)
class UgpOptions(LoopOptions):
    """The paper's uGP averages plain samples."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"paper": {**_PAPER, "estimator": "empirical"}}


@dataclass(frozen=True)
class RobustSearchOptions:
    explore: float = option(
        0.4, "Share of the budget spent on an upper bound, if evaluations are perturbed", ge=0, le=1
    )
    kernel: Literal["mean", "mmd"] = option(
        "mean", "For perturbed evaluations: f's kernel averaged over the noise, or the MMD-GP's"
    )
    caution: float = option(1.5, "Standard deviations taken off a design to recommend it", ge=0)
    candidates: int = option(64, "Designs in each round of the search", ge=8, le=4096)
    draws: int | None = option(
        None, "Draws of the input noise: 128, or 32 if evaluations are exact", ge=1, le=2048
    )


@dataclass(frozen=True)
class BotorchOptions:
    """As in BoTorch's tutorials."""

    restarts: int = option(10, "Starts of the acquisition's gradient search", ge=1)
    raw_samples: int = option(512, "Designs that the starts are chosen from", ge=2)


@dataclass(frozen=True)
class BotorchRobustOptions(BotorchOptions):
    """As in BoTorch's tutorial on risk-averse optimization with input perturbations."""

    raw_samples: int = option(128, "Designs that the starts are chosen from", ge=2)
    perturbations: int = option(16, "Draws of the input noise that are averaged", ge=1, le=256)
    mc_samples: int = option(128, "Posterior samples in the acquisition function", ge=1)
