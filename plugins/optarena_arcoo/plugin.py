"""Registers ARCOO."""

from optarena import MethodEntry, Supports, hookimpl
from optarena.core.options import is_paper_preset
from optarena_arcoo.options import ArcooOptions


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(
            "arcoo",
            "Gradient ascent slowed by a learned energy of risk (Lu et al., 2023)",
            "optarena_arcoo.method:Arcoo",
            options=ArcooOptions,
            supports=Supports(gpu=is_paper_preset),
        )
    ]
