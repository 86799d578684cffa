"""The tasks whose designs are DNA sequences."""

from optarena import Array, Optimum, Space
from optarena_tasks.data.inventory import Inventory
from optarena_tasks.data.lookup import Lookup
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.options import TFBind10Options
from optarena_tasks.design_bench.oracles.learned import Recipe, learned_oracle
from optarena_tasks.design_bench.rows import Rows
from optarena_tasks.design_bench.task import DatasetTask

BASES = "ACGT"


class _Binding(DatasetTask):
    """A table of measured affinities. Of a sequence's several labels, the last one counts.

    A sequence that was never measured scores the dataset's minimum, where upstream gives −∞,
    which no mean over seeds survives.
    """

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.space = Space.sequence(rows.x.shape[1], BASES)
        self.oracle = Lookup(self.space, rows.x, rows.y, unmeasured=rows.y.min())
        self.optimum = Optimum(float(self.oracle.values.max()))
        self.facts["oracle"] = "table of measurements"

    def predict(self, x: Array) -> Array:
        return self.oracle(x)

    def agreement(self) -> dict[str, float]:
        return {}  # the oracle is the labels, and replicates' noise would read as its error


class TFBind8(_Binding):
    """Binding of the transcription factor SIX6 to every 8-mer (Barrera et al., 2016)."""

    dataset = catalog.TFBIND8


class TFBind10(_Binding):
    """Pho4's binding energy ΔΔG to 10-mer flanks (Le et al., 2018).

    Design-Bench maximises the label, and so looks for the weakest binding.
    """

    dataset = catalog.TFBIND10
    Options = TFBind10Options


class UTR(DatasetTask):
    """Ribosome load of 5′ untranslated regions (Sample et al., 2019), by a fitted ResNet."""

    dataset = catalog.UTR
    curve_points = 64

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.space = Space.sequence(rows.x.shape[1], BASES)
        summary = "ResNet of width 32 and kernel 5, 1 epoch on 13 rows in 14"
        recipe = Recipe("resnet", summary, len(rows) * 13 // 14)
        self.oracle = learned_oracle(self.dataset.name, recipe, rows)
        self.facts |= self.oracle.details()

    def predict(self, x: Array) -> Array:
        return self.oracle(x)
