import dataclasses

import numpy as np
import pytest

import optarena
from optarena.planning.identity import task_digest
from optarena.protocol import run_trial
from optarena.results import store
from optarena.results.record import Designs


@pytest.fixture(scope="session")
def awkward():
    """Names that would break a page, a formula or a figure that took them for markup."""
    return ["<script>document.title='ran'</script>", "=1+1|_&[bold]", "$\\frac$ 漢</svg>"]


@pytest.fixture(scope="session")
def folder(tmp_path_factory, awkward):
    """Real trials of the controls on double-peak, and made-up ones on two offline tasks."""
    folder = tmp_path_factory.mktemp("results")
    task = optarena.load_task("double-peak[budget=5]")
    for method in ("random", "best-known"):
        for seed in (0, 1, 2):
            record, x = run_trial(method, task, seed)
            names = {"task": "double-peak[budget=5]", "task_digest": task_digest(task)}
            record = dataclasses.replace(record, key=f"{method}{seed}", hardware="abacus", **names)
            store.save(folder, record, Designs.of(task.space, x, task.score(x)))

    rng = np.random.default_rng(0)
    offline = dataclasses.replace(record, setting="offline", optimum=None, reference=[0.0, 1.0])
    for index, (name, method, seed) in enumerate(
        (name, method, seed) for name in awkward[:2] for method in awkward for seed in (0, 1)
    ):
        peak, last = sorted(rng.random(2).tolist(), reverse=True)
        outcome = {
            "metrics": {"best": last, "best_norm": last, "median": last / 2, "drop": peak - last},
            "curve": {"step": [0, 1, 2, 3], "best": [0.1, None, peak, last]},
            "notes": [awkward[0]],
            "task_details": {awkward[0]: awkward[0]},
        }
        if index == 0:
            outcome = {"status": "failed", "message": " ".join(awkward), "traceback": awkward[0]}
        trial = {"key": str(index), "task": name, "method": method, "seed": seed}
        store.save(folder, dataclasses.replace(offline, **trial, **outcome))
    return folder


@pytest.fixture(scope="session")
def page(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    optarena.load_results(folder).report(path)
    return path
