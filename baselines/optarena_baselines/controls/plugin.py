"""Registers the controls."""

from dataclasses import dataclass

from optarena import MethodEntry, Supports, hookimpl, option

_MODULE = "optarena_baselines.controls.methods"
_SUPPORTS = Supports(online=True, torch=False, settings=("batch",))


@dataclass(frozen=True)
class RidgeOptions:
    ridge: float = option(0.3, "Added to the kernel's diagonal; y is standardised", gt=0)
    max_rows: int = option(3000, "Fit to at most this many rows", ge=1, le=20_000)


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(
            "random", "Control: uniform random search", f"{_MODULE}:Random", supports=_SUPPORTS
        ),
        MethodEntry(
            "best-known",
            "Control: the best starting designs, handed back unchanged",
            f"{_MODULE}:BestKnown",
            supports=_SUPPORTS,
        ),
        MethodEntry(
            "ridge",
            "Ridge regression on variables and their pairs, which a method has to beat",
            "optarena_baselines.controls.ridge:Ridge",
            RidgeOptions,
            Supports(torch=False),
        ),
    ]
