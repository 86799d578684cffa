"""The bridge against a stand-in package. test_upstream_parity.py has the real one."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import optarena
from optarena import UsageError
from optarena.planning.identity import task_digest
from optarena_tasks.design_bench.bridge import task as bridge

RESOURCES = """
DATA_DIR = "/nowhere"
class DiskResource:
    def __init__(self, name):
        self.disk_target = f"{DATA_DIR}/{name}"
    def download(self):
        raise AssertionError("upstream's own downloads must stay off")
"""
PACKAGE = """
import os
from pathlib import Path
from types import SimpleNamespace as Has
import numpy as np
from design_bench.disk_resource import DiskResource

def make(oracle_kwargs):
    print("noise on stdout")
    labels, saved = DiskResource("toy/toy-y-0.npy"), DiskResource("model.zip")
    os.mkdir(Path(labels.disk_target).parent)
    labels.download()
    y = np.load(labels.disk_target)
    saved.disk_target = oracle_kwargs.get("disk_target", saved.disk_target)
    if not os.path.exists(saved.disk_target) and not saved.download():
        Path(saved.disk_target).write_bytes(os.urandom(4))  # a fit that never repeats
    offset = int.from_bytes(Path(saved.disk_target).read_bytes(), "big")

    def predict(x):
        if x.max() > 100:
            os._exit(1)
        return np.where(x[:, 1, 0] < 0, -np.inf, x[:, 1, 0].astype(float) + offset)[:, None]

    return Has(
        x=np.ones((2, 2, 3), "f4"), y=y[:2], input_shape=(2, 3), input_dtype="f4",
        is_discrete=False, oracle_name="toy", predict=predict,
        dataset=Has(get_num_shards=lambda: 1, get_shard_y=lambda shard: y),
        oracle=Has(params={"rank_correlation": 0.5}, resource=saved),
    )

registry = Has(task_specs={"Toy-Net-v0": Has(oracle_name="Net", make=make)})
spec = registry.task_specs.get
"""
TOY = "design-bench[id=Toy-Net-v0]"


@pytest.fixture(autouse=True)
def _stand_in(own, tmp_path, monkeypatch):
    (package := tmp_path / "site" / "design_bench").mkdir(parents=True)
    (package / "disk_resource.py").write_text(RESOURCES)
    (package / "__init__.py").write_text(PACKAGE)
    (own / "toy").mkdir()
    np.save(own / "toy/toy-y-0.npy", np.arange(4.0)[:, None])
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.setenv("OPTARENA_DESIGN_BENCH_PYTHON", sys.executable)
    yield
    bridge._SERVERS.clear()


def test_a_worker_scores_with_the_same_oracle_without_sharing_the_cache(monkeypatch):
    task = optarena.load_task(TOY)
    assert (task.space.dim, task.reference, task.details()["held_out_spearman"]) == (6, (0, 3), 0.5)
    scores = task.evaluate([np.arange(6), np.zeros(6), -np.ones(6)])
    assert (scores[0] - scores[1], scores[2]) == (3, 0)
    assert task_digest(optarena.load_task(TOY)) == task_digest(task)

    monkeypatch.setenv("OPTARENA_CACHE", "elsewhere")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).evaluate([[0] * 6])[0])"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(task))
    assert float(printed) == scores[1]
    assert task_digest(optarena.load_task(TOY)) != task_digest(task)


def test_a_server_that_died_is_replaced():
    task = optarena.load_task(TOY)
    before = task.evaluate(np.zeros((1, 6)))
    with pytest.raises(UsageError, match="stopped"):
        task.evaluate(np.full((1, 6), 1000))
    assert task.evaluate(np.zeros((1, 6))) == before


def test_an_unknown_id_gets_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'Toy-Net-v0'"):
        optarena.load_task("design-bench[id=Toy-Net]")


def test_absent_data_is_named(own):
    (own / "toy/toy-y-0.npy").unlink()
    with pytest.raises(UsageError, match=r"needs toy/toy-y-0\.npy.*OPTARENA_DATA"):
        optarena.load_task(TOY)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("OPTARENA_DESIGN_BENCH_PYTHON", "", "interpreter of its own"),
        ("OPTARENA_DESIGN_BENCH_PYTHON", "no-such-python", "Cannot start"),
        ("PYTHONPATH", "", "package is not installed"),
    ],
)
def test_an_unfit_interpreter_gets_the_command_that_builds_one(variable, value, cause, monkeypatch):
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=f"{cause}.*tox -e design-bench"):
        optarena.load_task(TOY)
