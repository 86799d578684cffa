"""The datasets, in the layout that Design-Bench publishes them in, and who serves them."""

from optarena_tasks.data.dataset import Archive
from optarena_tasks.design_bench.packages import MORPHING_AGENTS, ROBEL
from optarena_tasks.design_bench.shards import Shards

# Design-Bench's own bucket no longer serves files. Each address names a fixed version.
_MIRROR = (
    "https://huggingface.co/datasets/beckhamc/design_bench_data/resolve/"
    "79006c5105c6d0da75b2d9b599f31a5e74136778"
)
_BOOTGEN = (
    "https://raw.githubusercontent.com/kaist-silab/bootgen/"
    "2cbe5eeb1502e3e04bb410789bc3b25572ebe119/design_bench_data"
)
_SOO_BENCH = (
    "https://raw.githubusercontent.com/zhuyiyi-123/SOO-Bench/"
    "db9fba5a062c5fe2e8e98b12c6735726275b38b9/soo_bench/design_bench_data"
)
_DIBO = Archive(
    "https://huggingface.co/datasets/zpointsun/DiBO-DesignBench-Snapshot/resolve/"
    "v1.0.0/design_bench_data.zip",
    "6a642d8b78f79ffb82ee6d7b73e2c4569c92e2f31a325cea32c4e7ef68e32e81",
)
_UCI = Archive(
    "https://archive.ics.uci.edu/static/public/464/superconductivty+data.zip",  # so spelled
    "87f4490d73390ff94ee01dbf0d7d32abc80b22f2c803d471765cfc46a9f6371e",
)


VOCABULARY = "smiles_vocab.txt"
#: The vocabulary alone, without which the design-bench package cannot be imported.
SMILES = Shards.of("chembl", "", 0, None, None, 100, (_BOOTGEN, _MIRROR), (VOCABULARY,))

TFBIND8 = Shards.of(
    "tfbind8", "tf_bind_8-SIX6_REF_R1/tf_bind_8", 1, 8, 4, 50, (_BOOTGEN, _MIRROR, _DIBO)
)
TFBIND10 = Shards.of(
    "tfbind10", "tf_bind_10-pho4/tf_bind_10", 84, 10, 4, 50, (_SOO_BENCH, _MIRROR, _DIBO)
)
UTR = Shards.of("utr", "utr/utr", 14, 50, 4, 50, (_BOOTGEN, _MIRROR))
SUPERCONDUCTOR = Shards.of(
    "superconductor",
    "superconductor/superconductor",
    shards=5,
    width=86,
    classes=None,
    percentile=80,
    sources=(_UCI, _MIRROR),
    totals=(
        (5000, 61372.92, 310344.4),
        (5000, 57608.68, 275805.87),
        (5000, 52734.86, 52151.0),
        (5000, 39177.51, 76521.53),
        (1263, 9694.36, 17075.58),
    ),
)
CHEMBL = Shards.of(
    "chembl",
    "chembl-MCHC-CHEMBL3885882/chembl",
    shards=1,
    width=None,
    classes=591,
    percentile=40,
    sources=(_MIRROR, _BOOTGEN),
    extras=(VOCABULARY,),
)
HOPPER = Shards.of(
    "hopper",
    "hopper_controller/hopper_controller",
    shards=1,
    width=5126,
    classes=None,
    percentile=100,
    sources=(_MIRROR,),
    reported=(
        "da93f2033436ae5c2f31e584ae42b4b4d043bea29448d78eec6470e4d8ee71d7",
        "8f04be4b81627e59bd83faf42e7aeaed3134dafc8f97d35c3fc887a649d93efd",
    ),
)
DKITTY, ANT = (
    Shards.of(
        robot,
        f"{robot}_morphology/{robot}_morphology",
        shards=1,
        width=width,
        classes=None,
        percentile=40,
        sources=(_MIRROR, _DIBO),
        extras=(f"{robot}_morphology/{robot}_oracle.pkl",),
        packages=(package,),
    )
    for robot, width, package in (("dkitty", 56, ROBEL), ("ant", 60, MORPHING_AGENTS))
)

DATASETS = {
    dataset.name: dataset
    for dataset in (TFBIND8, TFBIND10, UTR, SUPERCONDUCTOR, CHEMBL, HOPPER, DKITTY, ANT)
}
