"""Registers AIRBO and the methods that it is compared with."""

from optarena import MethodEntry, Supports, hookimpl
from optarena_airbo.options import BotorchOptions, BotorchRobustOptions, LoopOptions, UgpOptions

_METHODS = [
    ("airbo", "AIRBO: robust Bayesian optimization with an MMD-GP", "loop:Airbo", LoopOptions),
    ("gp", "AIRBO's loop on a Matérn GP that ignores input noise", "loop:Gp", LoopOptions),
    ("ugp", "AIRBO's loop on a GP with the noise-averaged kernel", "loop:Ugp", UgpOptions),
    ("skl", "AIRBO's loop on a symmetrised KL kernel of Gaussians", "loop:Skl", LoopOptions),
    ("erbf", "AIRBO's loop on the expected RBF kernel of Gaussians", "loop:Erbf", LoopOptions),
    ("botorch-ei", "BoTorch's SingleTaskGP with LogEI", "stock_botorch:BotorchEi", BotorchOptions),
    (
        "botorch-robust",
        "BoTorch's InputPerturbation and Expectation with qLogNEI",
        "stock_botorch:BotorchRobust",
        BotorchRobustOptions,
    ),
]


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    supports = Supports(offline=False, online=True)
    return [
        MethodEntry(name, summary, f"{__package__}.{target}", options, supports)
        for name, summary, target, options in _METHODS
    ]
