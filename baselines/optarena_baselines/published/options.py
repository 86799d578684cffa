"""Options of the published methods. `preset=paper` gives the published sizes."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from optarena import option

_Presets = dict[str, dict[str, Any]]


def _paper(**sizes: Any) -> _Presets:
    return {"paper": {"distinct": False, **sizes}}


def _candidates(default: int) -> int:
    return option(default, "Designs searched, of which the best are returned", ge=1, le=65_536)


def _epochs(default: float) -> float:
    return option(default, "Passes over the data", gt=0)


def _max_steps(default: int) -> int | None:
    return option(default, "Train on at most this many minibatches; none for no cap", ge=1)


def _rate(default: float, of: str) -> float:
    return option(default, f"Adam's learning rate {of}", gt=0)


@dataclass(frozen=True)
class SearchOptions:
    """What all these methods take."""

    preset: Literal["fast", "paper"] = option("fast", "fast, or the published sizes")
    candidates: int = _candidates(128)
    distinct: bool = option(True, "Replace copies of a design by the best designs near them")


@dataclass(frozen=True)
class NetworkOptions(SearchOptions):
    """What the methods that train a network by minibatches take."""

    width: int = option(64, "Units in each hidden layer", ge=1, le=8192)
    epochs: float = _epochs(50.0)
    min_steps: int = option(300, "Train on at least this many minibatches", ge=1)
    max_steps: int | None = _max_steps(800)
    batch: int = option(128, "Rows in a minibatch", ge=1, le=65_536)
    lr: float = _rate(3e-3, "at the start of training")


@dataclass(frozen=True)
class AscentOptions(NetworkOptions):
    """What the methods that climb a network's gradient take."""

    motifs: bool = option(True, "Make the first layer a convolution, if held-out rows favour one")


@dataclass(frozen=True)
class RectifierOptions(AscentOptions):
    """What those of them with rectified units take."""

    leak: float = option(0.3, "Slope of the hidden units below zero; 0 gives ReLU", ge=0, lt=1)


@dataclass(frozen=True)
class ComsOptions(RectifierOptions):
    max_steps: int | None = _max_steps(500)
    steps: int = option(30, "Ascent steps in the search", ge=1, le=100_000)
    train_k: int = option(10, "Ascent steps that make an adversary in training", ge=1, le=10_000)
    adversaries: int = option(32, "Rows of each minibatch that are ascended from", ge=1)
    numeric_step: float = option(0.05, "Ascent step over √d on numeric variables", gt=0)
    categorical_step: float = option(2.0, "Ascent step over √d on logits", gt=0)
    limit: float | None = option(
        2.0, "τ, the overestimation allowed; none for 0.5, or 2 without numeric variables", ge=0
    )
    alpha: float = option(0.01, "α, the first weight of the conservative term", gt=0)
    alpha_lr: float = _rate(0.01, "for ln α")

    PRESETS: ClassVar[_Presets] = _paper(
        width=2048,
        max_steps=None,
        lr=3e-4,
        motifs=False,
        leak=0.0,
        steps=50,
        train_k=50,
        adversaries=128,
        limit=None,
        alpha=0.1,
    )


@dataclass(frozen=True)
class CbasOptions(NetworkOptions):
    candidates: int = _candidates(1000)
    epochs: float = _epochs(15.0)
    latent: int = option(8, "Dimensions of the VAE's latent space", ge=1, le=8192)
    rounds: int = option(20, "Rounds of sampling and refitting", ge=1, le=100_000)
    samples: int = option(1000, "Designs drawn in each round", ge=2, le=65_536)
    quantile: float = option(0.9, "Quantile of a round's predictions that sets γ", gt=0, lt=1)
    effective_share: float = option(
        0.9, "Flatten p/q to keep this share of samples effective; 0 never flattens", ge=0, lt=1
    )
    round_epochs: int = option(5, "Passes over each round's samples", ge=1)
    round_lr: float = _rate(3e-3, "in the rounds")
    ensemble_width: int = option(64, "Units in each hidden layer of the ensemble", ge=1, le=8192)
    ensemble_depth: int = option(2, "Hidden layers of the ensemble", ge=1, le=16)

    PRESETS: ClassVar[_Presets] = _paper(
        candidates=128,
        width=256,
        epochs=200.0,
        max_steps=None,
        batch=100,
        lr=3e-4,
        latent=32,
        quantile=0.8,
        effective_share=0.0,
        round_epochs=10,
        round_lr=3e-4,
        ensemble_width=256,
        ensemble_depth=1,
    )


@dataclass(frozen=True)
class MinsOptions(NetworkOptions):
    candidates: int = _candidates(512)
    epochs: float = _epochs(15.0)
    min_steps: int = option(600, "Train on at least this many minibatches", ge=1)
    max_steps: int | None = _max_steps(2400)
    batch: int = option(64, "Rows in a minibatch", ge=1, le=65_536)
    lr: float = _rate(2e-3, "at the start of training")
    depth: int = option(2, "Hidden layers of the generator and of the critic", ge=1, le=16)
    latent: int = option(32, "Dimensions of the generator's noise", ge=1, le=8192)
    critic_steps: int = option(5, "Critic updates for each update of the generator", ge=1)
    penalty: float = option(10.0, "Weight of the critic's gradient penalty", ge=0)
    temperature: float = option(0.1, "The lower, the more training favours high scores", gt=0)
    steps: int = option(40, "Inference steps; 0 conditions on the best y seen", ge=0, le=100_000)
    inference_lr: float = _rate(0.1, "in inference")
    agreement: float = option(1.0, "Weight of the two models' disagreement in inference", ge=0)
    prior: float = option(1.0, "Weight of the noise's mean log density in inference", ge=0)

    PRESETS: ClassVar[_Presets] = _paper(
        candidates=128,
        width=1024,
        epochs=200.0,
        max_steps=None,
        batch=128,
        lr=2e-4,
        depth=3,
        critic_steps=10,
        steps=0,
    )


@dataclass(frozen=True)
class DdeaSeOptions(SearchOptions):
    models: int = option(200, "RBF networks in the pool", ge=1, le=100_000)
    selected: int = option(40, "Networks that judge each generation", ge=1, le=1000)
    centres: int | None = option(
        64, "Centres of each network; none for one an input", ge=1, le=4096
    )
    max_rows: int | None = option(2000, "Fit each network to at most this many rows", ge=1)
    generations: int = option(100, "Generations of evolution", ge=1, le=100_000)
    start: Literal["best", "latin"] = option(
        "best", "First population: the best rows, or a Latin hypercube"
    )

    PRESETS: ClassVar[_Presets] = _paper(
        candidates=100,
        models=2000,
        selected=100,
        centres=None,
        max_rows=None,
        start="latin",
    )


@dataclass(frozen=True)
class IomOptions(RectifierOptions):
    features: int = option(32, "Dimensions of the representation", ge=1, le=8192)
    invariance: float = option(0.3, "λ, the weight of the invariance term", ge=0)
    numeric_step: float = option(0.1, "Ascent step over √d on numeric variables", gt=0)
    categorical_step: float = option(0.4, "Ascent step over √d on logits", gt=0)
    warmup: float | None = option(
        None,
        "Share of training before candidates move: 0.5, or 0.8 without numeric variables",
        ge=0,
        lt=1,
    )

    PRESETS: ClassVar[_Presets] = _paper(
        width=2048,
        epochs=300.0,
        max_steps=None,
        lr=3e-4,
        motifs=False,
        leak=0.0,
        features=128,
        numeric_step=0.05,
        categorical_step=0.05,
        warmup=0.0,
    )


@dataclass(frozen=True)
class NemoOptions(AscentOptions):
    max_steps: int | None = _max_steps(600)
    lr: float = _rate(1e-2, "at the start of pretraining")
    bins: int = option(16, "Bins of y, each with its own model", ge=2, le=256)
    steps: int = option(100, "Rounds of one model update and one ascent step", ge=1, le=100_000)
    model_lr: float = _rate(1e-3, "for the models during the search")
    numeric_step: float = _rate(0.04, "for numeric variables")
    categorical_step: float = _rate(0.02, "for logits")
    target_rate: float = option(0.05, "How fast the target models follow", gt=0, le=1)
    weight: float = option(0.1, "Weight of the candidates' loss against the data's", ge=0)
    confine: bool = option(True, "Stop a candidate whose numbers leave the data's neighbourhood")

    PRESETS: ClassVar[_Presets] = _paper(
        max_steps=None,
        motifs=False,
        bins=40,
        confine=False,
    )


@dataclass(frozen=True)
class RamOptions(RectifierOptions):
    max_steps: int | None = _max_steps(2000)
    lr: float = _rate(1e-2, "at the start of training")
    batch: int = option(128, "Rows in a minibatch, which is one list", ge=2, le=65_536)
    steps: int = option(100, "Adam steps in the search", ge=1, le=100_000)
    numeric_step: float = _rate(2e-3, "for numeric variables")
    categorical_step: float = _rate(0.03, "for one-hot classes")

    PRESETS: ClassVar[_Presets] = _paper(
        width=2048, epochs=100.0, max_steps=None, batch=1000, lr=3e-4, motifs=False, leak=0.0
    )


@dataclass(frozen=True)
class BdiOptions(SearchOptions):
    max_rows: int = option(3000, "Rows that the kernel regression uses", ge=1, le=20_000)
    depth: int = option(5, "Hidden layers of the network whose tangent kernel it is", ge=1, le=64)
    ridge: float = option(1e-2, "The ridge, as a share of the kernel's mean diagonal", gt=0)
    target: float = option(10.0, "The score aimed at, in deviations above the data's mean")
    gamma: float = option(0.0, "γ: the higher, the more the backward loss weighs good rows", ge=0)
    steps: int = option(50, "Adam steps", ge=1, le=100_000)
    numeric_step: float = _rate(4e-3, "for numeric variables")
    categorical_step: float = _rate(0.1, "for one-hot classes")

    PRESETS: ClassVar[_Presets] = _paper(max_rows=10_000, ridge=1e-6, steps=200, numeric_step=1e-3)


@dataclass(frozen=True)
class RootOptions(NetworkOptions):
    width: int = option(128, "Units in each hidden layer", ge=1, le=8192)
    min_steps: int = option(400, "Train on at least this many minibatches", ge=1)
    max_steps: int | None = _max_steps(600)
    lr: float = _rate(5e-3, "at the start of training")
    functions: int = option(4, "Gaussian processes that make the pairs", ge=1, le=10_000)
    max_rows: int = option(2000, "Rows that each of them is fitted to", ge=1, le=20_000)
    pairs: int = option(256, "Best rows from which each makes a pair", ge=1, le=65_536)
    climb: int = option(20, "Gradient steps up, and down, that make a pair", ge=1, le=10_000)
    reach: float = option(0.5, "Length of that climb, over the distance between two rows", gt=0)
    steps: int = option(25, "Steps along the bridge", ge=1, le=10_000)
    eta: float = option(0.2, "η, the share of the bridge's noise that is drawn anew", ge=0, le=1)
    guidance: float = option(0.5, "How far to push past the unconditional prediction", ge=0)
    confine: bool = option(True, "Draw the results' numbers back into the data's neighbourhood")

    PRESETS: ClassVar[_Presets] = _paper(
        width=1024,
        epochs=1.0,
        max_steps=None,
        batch=64,
        lr=1e-3,
        functions=800,
        max_rows=10_000,
        pairs=1024,
        climb=100,
        confine=False,
        steps=200,
    )
