"""Registers AIRBO and the methods that it is compared with."""

from dataclasses import replace

from optarena import MethodEntry, Supports, hookimpl
from optarena_airbo.options import (
    BotorchOptions,
    BotorchRobustOptions,
    LoopOptions,
    RobustSearchOptions,
    UgpOptions,
)

_METHODS = [
    (
        "robust-search",
        "Bayesian optimization for simulators, noisy processes and worst cases",
        "robust_search:RobustSearch",
        RobustSearchOptions,
    ),
    ("airbo", "AIRBO: robust Bayesian optimization with an MMD-GP", "loop:Airbo", LoopOptions),
    ("gp", "AIRBO's loop on a Matérn GP that ignores input noise", "loop:Gp", LoopOptions),
    ("ugp", "AIRBO's loop on a GP with the noise-averaged kernel", "loop:Ugp", UgpOptions),
    ("skl", "AIRBO's loop on a symmetrised KL kernel of Gaussians", "loop:Skl", LoopOptions),
    ("erbf", "AIRBO's loop on the expected RBF kernel of Gaussians", "loop:Erbf", LoopOptions),
    ("botorch-ei", "BoTorch's SingleTaskGP with LogEI", "stock_botorch:BotorchEi", BotorchOptions),
    (
        "botorch-robust",
        "BoTorch's InputPerturbation and Expectation or CVaR, with qLogNEI",
        "stock_botorch:BotorchRobust",
        BotorchRobustOptions,
    ),
]


_BATCH = Supports(offline=False, online=True, settings=("batch",))
_LOOP = replace(_BATCH, settings=("cvar", "batch"))
_ALL = replace(_BATCH, settings=("exact", "cvar", "batch"))
_SUPPORTS = {"botorch-ei": _BATCH, "botorch-robust": _ALL, "robust-search": _ALL}


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(name, summary, f"{__package__}.{target}", options, _SUPPORTS.get(name, _LOOP))
        for name, summary, target, options in _METHODS
    ]
