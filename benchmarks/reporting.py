"""`leaderboard`, `compare`, `report` and `export` on a folder of 10,000 trials."""

import contextlib
import io
import itertools
from pathlib import Path
from unittest import mock

import numpy as np

from optarena.results import store
from optarena.results.record import CONTROLS, Designs, Record

METHODS = [*CONTROLS, *(f"method-{index}" for index in range(23))]
TASKS, SEEDS, STEPS = 20, 20, 50


def trial(task, method, seed, rng):
    """A made-up trial with a curve and designs. Every fourth task is noisy."""
    noisy = task % 4 == 3
    path = 0.4 + (0.02 * method + rng.normal(0, 0.03)) * np.sin(np.linspace(0, 2, STEPS))
    other = {"regret": 1.1 - path} if noisy else {"median": 0.7 * path}
    columns = {"best": path, **other}
    metrics = {name: float(column[-1]) for name, column in columns.items()}
    metrics |= {"best_norm": metrics["best"], "best_start": 0.4, "clipped": 0}
    metrics |= {} if noisy else {"drop": float(path.max() - path[-1]), "stability": 0.9}
    metrics |= {} if noisy else dict.fromkeys(["top", "top_norm"], 0.9 * metrics["best"])
    record = Record(
        key=f"{task}-{method}-{seed}",
        method=METHODS[method],
        task=f"task-{task}",
        seed=seed,
        method_options={"steps": STEPS},
        task_options={},
        method_digest="method",
        task_digest="task",
        setting="noisy" if noisy else "offline",
        direction="maximize",
        reference=[0.0, 1.0],
        optimum=1.1 if noisy else None,
        seconds=float(rng.lognormal(method / 8, 0.1)),
        metrics=metrics,
        curve={"step": list(range(STEPS)), "evaluations": list(range(STEPS)), **columns},
    )
    n = 1 if noisy else 128
    x = rng.integers(4, size=(n, 8)).astype(float)
    return record, Designs(list("abcdefgh"), {}, x, rng.random(n))


def fill(folder, tasks=TASKS, seeds=SEEDS):
    """Store a trial for each of 25 methods, on each task and seed."""
    rng = np.random.default_rng(0)
    with mock.patch("os.fsync"):  # these files need not outlive a power cut
        for cell in itertools.product(range(tasks), range(len(METHODS)), range(seeds)):
            store.save(folder, *trial(*cell, rng))


def command(*arguments):
    from optarena.cli.main import main

    with contextlib.redirect_stdout(io.StringIO()):
        try:
            main(arguments)
        except SystemExit as stop:
            if stop.code:
                raise


class TenThousandTrials:
    """25 methods on 20 tasks with 20 seeds. Each timing includes the imports of its command."""

    version = "1"
    number, rounds, repeat, warmup_time, timeout = 1, 3, 1, 0, 300

    def setup_cache(self):
        fill(folder := Path("trials").resolve())
        return str(folder)

    def time_leaderboard(self, folder):
        command("leaderboard", folder)

    def time_compare(self, folder):
        command("compare", folder, folder)

    def time_report(self, folder):
        command("report", folder)

    def time_export_curves(self, folder):
        command("export", folder, "--curves", "--out", "curves.parquet")

    def peakmem_export_designs(self, folder):
        command("export", folder, "--designs", "--out", "designs.json")

    def peakmem_leaderboard(self, folder):
        command("leaderboard", folder)

    def peakmem_report(self, folder):
        command("report", folder)
