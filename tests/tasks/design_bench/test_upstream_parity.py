"""Against the design-bench package itself: tox -e design-bench,upstream."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import optarena
from optarena.toolkit import Encoding
from optarena_tasks.design_bench.bridge import server

pytestmark = pytest.mark.upstream

EXPORT = """
import sys
from pathlib import Path
import numpy as np
sys.path.insert(0, sys.argv[1])
from server import import_design_bench

data, here = Path(sys.argv[2]), Path.cwd()
task = import_design_bench(here, lambda name, installed: data / name).make("TFBind8-Exact-v0")
x, designs = task.x, np.load("designs.npy")
logits = task.to_logits(x)
found = dict(x=x, y=task.y[:, 0], logits=logits, scores=task.predict(designs)[:, 0])
task.map_to_logits()
task.map_normalize_x()
np.savez("upstream.npz", standardised=task.normalize_x(logits), **found)
"""


def test_tfbind8s_data_logits_and_scores_equal_upstreams(design_bench_data):
    designs = np.indices([4] * 8, dtype=np.int32).reshape(8, -1).T
    np.save("designs.npy", designs)
    python, folder = os.environ["OPTARENA_DESIGN_BENCH_PYTHON"], Path(server.__file__).parent
    subprocess.run([python, "-c", EXPORT, folder, design_bench_data], check=True)
    theirs, task = np.load("upstream.npz"), optarena.load_task("tfbind8")
    data = task.problem(np.random.default_rng(0)).data

    np.testing.assert_array_equal(data.x, theirs["x"])
    np.testing.assert_array_equal(data.y, theirs["y"])
    np.testing.assert_array_equal(task.evaluate(designs), theirs["scores"])
    for name, standardize in (("logits", "none"), ("standardised", "all")):
        ours = Encoding(task.space, data.x, categories="logits", standardize=standardize)
        np.testing.assert_allclose(ours.encode(data.x), theirs[name].reshape(-1, 24), atol=1e-4)


def test_an_exact_task_through_the_bridge_equals_ours(design_bench_data):
    ours, theirs = map(optarena.load_task, ("tfbind8", "design-bench[id=TFBind8-Exact-v0]"))
    designs = ours.space.sample(128, np.random.default_rng(0))
    np.testing.assert_array_equal(theirs.evaluate(designs), ours.evaluate(designs))
    np.testing.assert_array_equal(theirs.visible.x, ours.visible.x)
    assert theirs.reference == ours.reference


def test_a_tensorflow_oracle_runs_through_the_bridge_and_in_a_worker(design_bench_data):
    spec = "design-bench[id=Superconductor-FullyConnected-v0,oracle_rows=2000]"
    task = optarena.load_task(spec)
    assert "tensorflow" in task.details()["oracle"]
    assert task.details()["held_out_spearman"] > 0.7
    best = task.problem(np.random.default_rng(0)).data.top(128)
    expected = task.evaluate(best.x).max()

    script = (
        "import pickle, sys; from optarena.protocol import run_trial;"
        "print(run_trial('best-known', pickle.load(sys.stdin.buffer), 0)[0].metrics['best'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(task))
    assert float(printed) == pytest.approx(expected, rel=1e-5)
