"""Scoring 128 designs on each oracle, and opening data of TFBind10's size. All data is made up."""

import os
from pathlib import Path
from typing import ClassVar

import numpy as np

import optarena
from optarena_tasks.data.importer import import_files
from optarena_tasks.design_bench.catalog import DATASETS
from optarena_tasks.design_bench.packages import PACKAGES, obtain_package

from .generated_data import generate, standing_hopper


def _use(folder):
    os.environ.update(OPTARENA_DATA=str(folder), OPTARENA_MIRRORS="none")
    os.environ["OPTARENA_CACHE"] = str(folder / "cache")  # so no made-up oracle joins the user's


class Scoring:
    """Every body walks to its last step, the slowest case. So does one Hopper policy in four."""

    params: ClassVar = ["chembl", "ant", "hopper", "dkitty"]
    param_names: ClassVar = ["task"]
    number, repeat, rounds, warmup_time, timeout = 1, 1, 1, 0, 300
    version = "1"

    def setup_cache(self):
        folder = Path("scoring").absolute()
        packages = [obtain_package(package) for package in PACKAGES]  # downloaded once for all runs
        _use(folder)
        for package in packages:
            import_files(package, list(DATASETS.values()))
        for name in self.params:
            generate(folder, name, 200 if name == "chembl" else 4)
            optarena.load_task(name)
        return folder

    def setup(self, folder, name):
        _use(folder)
        self.task = optarena.load_task(name)
        rows = self.task.sample.top(1 if name in ("ant", "dkitty") else 128).x
        self.designs = np.resize(rows, (128, self.task.space.dim)).astype(float)
        if name == "hopper":
            self.designs[::4] = standing_hopper()

    def time_128_designs(self, folder, name):
        self.task.evaluate(self.designs)


class OpeningTFBind10:
    """8.3 million rows in 84 shards: checksums, the visible half and the table."""

    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300
    version = "1"

    def setup_cache(self):
        generate(Path("opening"), "tfbind10")
        return Path("opening").absolute()

    def setup(self, folder):
        _use(folder)

    def time_open(self, folder):
        optarena.load_task("tfbind10")

    def peakmem_open(self, folder):
        optarena.load_task("tfbind10")
