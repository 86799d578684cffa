"""Registers Design-Bench's four baselines."""

from optarena import MethodEntry, Supports, hookimpl
from optarena_baselines.design_bench import options

_SUPPORTS = Supports(online=True, settings=("batch",))
_METHODS = [
    (
        "gradient-ascent",
        "Gradient ascent on a neural ensemble, from the best rows",
        "gradient_ascent:GradientAscent",
        options.GradientAscentOptions,
    ),
    (
        "cma-es",
        "Covariance matrix adaptation (Hansen), offline on a neural ensemble",
        "cma_es:CmaEs",
        options.CmaEsOptions,
    ),
    (
        "bo-qei",
        "Bayesian optimization by batch expected improvement, offline on a neural ensemble",
        "bo_qei:BoQei",
        options.BoQeiOptions,
    ),
    (
        "reinforce",
        "A sampling policy trained by policy gradient on a neural ensemble (Williams, 1992)",
        "reinforce:Reinforce",
        options.ReinforceOptions,
    ),
]


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(name, summary, f"{__package__}.{target}", schema, _SUPPORTS)
        for name, summary, target, schema in _METHODS
    ]
