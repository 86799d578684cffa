"""Registers the published offline methods."""

from optarena import MethodEntry, Supports, hookimpl
from optarena.core.options import is_paper_preset
from optarena_baselines.published import options

_PACKAGE = "optarena_baselines.published"
_NETWORKS = Supports(gpu=is_paper_preset)


@hookimpl
def optarena_methods() -> list[MethodEntry]:
    return [
        MethodEntry(
            "coms",
            "Conservative objective models: ascent on a model trained not to overestimate",
            f"{_PACKAGE}.coms:Coms",
            options.ComsOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "cbas",
            "Conditioning by adaptive sampling: a VAE refitted to its own best samples",
            f"{_PACKAGE}.cbas:Cbas",
            options.CbasOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "mins",
            "Model inversion networks: a conditional GAN from scores to designs",
            f"{_PACKAGE}.mins:Mins",
            options.MinsOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "ddea-se",
            "Data-driven evolution on a selective ensemble of RBF networks",
            f"{_PACKAGE}.ddea_se:DdeaSe",
            options.DdeaSeOptions,
        ),
        MethodEntry(
            "iom",
            "Invariant objective models: ascent on features that hide distribution shift",
            f"{_PACKAGE}.iom:Iom",
            options.IomOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "nemo",
            "Normalized maximum likelihood: ascent on one model for each possible score",
            f"{_PACKAGE}.nemo:Nemo",
            options.NemoOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "ram",
            "Ranking-based model: ascent on a network trained to rank, not to predict",
            f"{_PACKAGE}.ram:Ram",
            options.RamOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "bdi",
            "Bidirectional learning: designs that predict the data, under a tangent kernel",
            f"{_PACKAGE}.bdi:Bdi",
            options.BdiOptions,
            _NETWORKS,
        ),
        MethodEntry(
            "root",
            "A Brownian bridge from low to high designs, learned from pairs that GPs make",
            f"{_PACKAGE}.root:Root",
            options.RootOptions,
            _NETWORKS,
        ),
    ]
