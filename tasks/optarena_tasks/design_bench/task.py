"""What the tasks that are built on a Design-Bench dataset have in common."""

import contextlib
import json
import sys
from typing import Any, ClassVar, cast

import numpy as np

from optarena import Data, UsageError
from optarena_tasks.data.download import obtain
from optarena_tasks.data.folders import oracle_folder, publish, staging
from optarena_tasks.data.inventory import Inventory
from optarena_tasks.data.task import DataTask
from optarena_tasks.design_bench.options import DatasetOptions
from optarena_tasks.design_bench.oracles.learned import spearman
from optarena_tasks.design_bench.rows import Rows, fingerprint
from optarena_tasks.design_bench.shards import Shards


class DatasetTask(DataTask):
    """Design-Bench's protocol: the low-scoring rows are visible, with their original labels.

    Attributes:
        visible: the rows that methods start from.
        sample: rows of all percentiles, on which the oracle is compared with the labels.
    """

    Options: ClassVar[type[Any]] = DatasetOptions
    dataset: ClassVar[Shards]
    sample_size: ClassVar[int] = 2000

    def __init__(self, options: Any = None) -> None:
        super().__init__(options or self.Options())
        inventory = obtain(self.dataset)
        rows = cast(Shards, inventory.dataset).read(inventory.whole)
        self.reference = (float(rows.y.min()), float(rows.y.max()))
        if self.reference[0] == self.reference[1]:
            raise UsageError(f"Every label of {self.dataset.name} is {self.reference[0]}.")
        self.visible = rows.visible(self.dataset.percentile)
        self.sample = rows.draw(self.sample_size, np.random.default_rng(0))
        self.facts = {"data": inventory.provenance}
        self.prepare(rows, inventory)

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        """Set the space and the oracle, given all rows, the hidden ones included."""
        raise NotImplementedError

    def starting_data(self, rng: np.random.Generator) -> Data:
        return self.visible.draw(self.options.rows or len(self.visible), rng)

    def agreement(self) -> dict[str, float]:
        """Score the sample, and compare the scores with its labels."""
        scores = self.evaluate(self.sample.x)
        return {
            "label_spearman": round(spearman(scores, self.sample.y), 4),
            "label_mean_error": round(float(np.abs(scores - self.sample.y).mean()), 4),
            "labels_compared": len(scores),
        }

    def recorded_agreement(self) -> dict[str, float]:
        """`agreement`, measured on first use and then read from the cache."""
        # A change of policy, model or options shows in a few exact scores.
        probe = self.evaluate(self.sample.x[:3])
        key = fingerprint(self.sample.x, self.sample.y, probe, repr(self.facts))
        path = oracle_folder() / f"{self.dataset.name}-agreement-{key}.json"
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(path.read_text()))
        print(f"Comparing {self.dataset.name}'s oracle with its labels, once…", file=sys.stderr)
        agreement = self.agreement()
        with staging(f"{self.dataset.name}-agreement") as scratch:
            (scratch / path.name).write_text(json.dumps(agreement))
            publish(scratch / path.name, path)
        return agreement

    def verification(self) -> dict[str, str | float]:
        return {
            "visible_rows": len(self.visible),
            "best_visible": f"{self.visible.y.max():.6g}",
            **super().verification(),
            **self.agreement(),
        }
