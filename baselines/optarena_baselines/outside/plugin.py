"""Registers the outside optimizers. Each needs the extra that is named after its library."""

from optarena import MethodEntry, Supports, hookimpl

#: Name, summary, class, library, and whether that uses torch.
_METHODS = [
    (
        "optuna-tpe",
        "Optuna's tree-structured Parzen estimator",
        "optuna_study:Tpe",
        "optuna",
        False,
    ),
    ("optuna-gp", "Optuna's GPSampler", "optuna_study:Gp", "optuna", True),
    ("baybe", "BayBE's default campaign", "baybe_campaign:Baybe", "baybe", True),
    ("nevergrad", "Nevergrad's NGOpt", "nevergrad_wizard:Nevergrad", "nevergrad", False),
]


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(
            name,
            f"{summary} (extra: {library})",
            f"{__package__}.{target}",
            supports=Supports(offline=False, online=True, torch=torch, settings=("batch",)),
            engines=(library,),
        )
        for name, summary, target, library, torch in _METHODS
    ]
