"""ARCOO's options."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from optarena import option


@dataclass(frozen=True)
class ArcooOptions:
    """Sized for a laptop; `preset=paper` gives the authors' model and schedule."""

    preset: Literal["fast", "paper"] = option("fast", "fast, or the authors' sizes and schedule")
    variant: Literal["arcoo", "se-ga", "s-ga"] = option(
        "arcoo", "Ablations: se-ga ascends at a constant step; s-ga also trains no energy"
    )
    m: float | None = option(
        None, "Step: 0.06 for numbers (0.02 raw), 0.05 for one-hot classes, 2 for logits", gt=0
    )
    steps: int = option(200, "Search steps", ge=0, le=100_000)
    train_k: int = option(64, "Langevin steps that make a training negative", ge=1, le=10_000)
    risk_k: int = option(64, "Langevin steps that set the high-risk energy E_Q", ge=1, le=10_000)
    width: int = option(128, "Units in each hidden layer", ge=1, le=8192)
    motifs: bool = option(True, "Make the shared layer a convolution, if held-out rows favour one")
    dropout: float = option(0.0, "Dropout rate in training and its chains", ge=0, le=0.9)
    epochs: int = option(32, "Passes over the data", ge=1)
    min_updates: int = option(400, "Train on at least this many minibatches", ge=0)
    max_updates: int | None = option(1600, "Train on at most this many minibatches", ge=1)
    batch: int = option(256, "Rows in a minibatch", ge=1, le=65_536)
    lr: float | None = option(None, "Learning rate: 0.01 on numbers alone, else 0.003", gt=0)
    anneal: bool = option(True, "Decay the learning rate to 0")
    joint: bool = option(True, "One optimizer for the sum of the losses, not one for each in turn")
    negatives: int | None = option(
        512,
        "Largest pool of negatives; none runs a chain from every minibatch",
        ge=1,
        le=65_536,
    )
    refresh: int = option(100, "Minibatches between redraws of the pool", ge=1)
    holdout: float = option(0.05, "Share of rows kept to measure the error", ge=0, le=0.5)
    categories: Literal["onehot", "logits"] = option("onehot", "How categories are relaxed")
    standardize: bool = option(True, "Standardise numeric variables, so that units do not matter")
    project: bool = option(True, "Keep numeric variables in bounds at every step")
    distinct: bool = option(True, "Replace copies of a design by the best designs near them")
    bfloat16: bool = option(False, "Run training chains in bfloat16 where the processor has it")

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {
            "width": 2048,
            "motifs": False,
            "dropout": 0.2,
            "epochs": 64,
            "min_updates": 0,
            "max_updates": None,
            "batch": 128,
            "lr": 1e-3,
            "anneal": False,
            "joint": False,
            "negatives": None,
            "holdout": 0.2,
            "categories": "logits",
            "standardize": False,
            "project": False,
            "distinct": False,
            "bfloat16": True,
        }
    }
