"""`suggest` on made-up tables. Ten times the rows should cost at most ten times as much."""

import contextlib
import tempfile
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

import optarena_ensemble.method  # noqa: F401  keeps the import of torch off the clock
from optarena import UsageError
from optarena_tasks.tables import suggest
from optarena_tasks.tables.files import MAX_ROWS
from optarena_tasks.tables.table import Table


def experiments(rows, columns=8):
    rng = np.random.default_rng(0)
    names = [*"abcdefgh", *(f"x{index}" for index in range(8, columns))]
    table = pd.DataFrame(rng.random((rows, columns)).round(4), columns=names)
    table["solvent"] = rng.choice(["water", "ethanol", "toluene"], rows)
    signal = (table.solvent == "water") - (table.a - 0.3) ** 2 - table.b * table.c
    return table.assign(result=(signal + rng.normal(0, 0.05, rows)).round(4))


class _WithFile:
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300
    param_names: ClassVar = ["rows"]

    def setup(self, rows):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "table.csv")
        self.write(rows)

    def write(self, rows):
        experiments(rows).to_csv(self.path, sep=";", decimal=",", index=False)

    def teardown(self, rows):
        self.folder.cleanup()


class Reading(_WithFile):
    params: ClassVar = [10_000, 100_000]
    version = "1"

    def time_read(self, rows):
        Table(self.path, "result")


class Suggesting(_WithFile):
    params: ClassVar = [50, 500]
    version = "1"

    def time_suggest(self, rows):
        suggest(self.path, "result", report=len)


class SuggestingFromManyRows(_WithFile):
    """Training has a cap whatever the rows; a low one leaves the parts that grow with them."""

    params: ClassVar = [10_000, 100_000]
    version = "1"

    def peakmem_suggest(self, rows):
        suggest(self.path, "result", method="ensemble-search[steps=100,rounds=3]", report=len)


class Refusing(_WithFile):
    params: ClassVar = [MAX_ROWS + 1]
    version = "1"

    def write(self, rows):
        self.path.write_text("a,b,result\n" + "0.25,0.5,0.75\n" * rows)

    def time_refuse(self, rows):
        with contextlib.suppress(UsageError):
            Table(self.path, "result")
