"""A trial's result depends on that trial alone, however the methods beside it behave."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import optarena

TASK = "task/line.py:Line"
HEADER = """
import os, random, numpy as np, optarena
import utils

class M(optarena.Method):
    supports = optarena.Supports(torch=False)

    def recommend(self):
"""
RETURN = "        return self.space.sample(128, self.rng) * scale\n"
FILES = {
    "task/utils.py": "import numpy as np\nrng = np.random.default_rng(0)\nLEVEL = 1",
    "task/line.py": """
import numpy as np, optarena

class Line(optarena.Task):
    space, reference = optarena.Space.box([(0, 1), (0, 1)]), (0, 2)
    calls = 0

    def starting_data(self, rng):
        import utils
        self.calls += 1
        x = rng.random((5, 2)) * utils.rng.random() / self.calls
        return optarena.Data(x, self.evaluate(x))

    def evaluate(self, x):
        import utils
        return utils.LEVEL * x.sum(axis=1)
""",
    "one/utils.py": "LEVEL = 0.25",
    "one/a.py": HEADER + "        return np.full((128, 2), utils.LEVEL)",
    "two/utils.py": "LEVEL = 0.5",
    "two/b.py": HEADER + "        return np.full((128, 2), __import__('utils').LEVEL)",
    "vandals/utils.py": "from numpy.random import *\nrng, first = default_rng(0), rand()",
    "vandals/bounds.py": HEADER
    + "        upper = self.space.upper; upper *= 0.5; scale = 1\n"
    + RETURN,
    "vandals/draws.py": HEADER + "        scale = utils.rng.random() * utils.first\n" + RETURN,
    "vandals/patch.py": HEADER
    + "        np.random.Generator = None; optarena.Space.sample = lambda *_: np.ones((128, 2))\n"
    + "        scale = 1 / len(os.environ.setdefault('SEEN', 'x')); os.environ['SEEN'] += 'x'\n"
    + "        os.chdir('..')\n"
    + RETURN,
    "vandals/thread.py": "import threading, time\n"
    + "threading.Thread(target=time.sleep, args=(99,), daemon=True).start()\n"
    + HEADER
    + "        scale = utils.rng.random()\n"
    + RETURN,
}
METHODS = [f"{name}:M" for name in FILES if "utils" not in name and "task" not in name]
METHODS += ["random", "best-known"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name, source in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(source)
    return folder


def outcomes(project, methods, seeds, **settings):
    out = os.urandom(8).hex()
    methods = [str(project / name) if ".py" in name else name for name in methods]
    settings |= {"controls": False, "progress": False}
    results = optarena.run(methods, str(project / TASK), seeds, project / out, **settings)
    assert not results.failures, results.failures[0].traceback
    return {(r.method, r.seed): (r.metrics, results.designs(r).tolist()) for r in results.records}


@pytest.fixture(scope="module")
def alone(project):
    runs = [outcomes(project, [name], [seed], jobs=1) for name in METHODS for seed in (0, 1)]
    return {trial: outcome for run in runs for trial, outcome in run.items()}


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations(METHODS), st.permutations([0, 1]), st.integers(1, 3))
def test_every_trial_equals_the_same_trial_run_alone(project, alone, methods, seeds, jobs):
    assert outcomes(project, methods, seeds, jobs=jobs) == alone


def test_that_holds_where_processes_cannot_fork(project, alone, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os\ndel os.fork")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert outcomes(project, METHODS, [0, 1], jobs=2) == alone


def test_that_holds_on_a_cluster(project, alone):
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=1, threads_per_worker=2, **place) as client:
        assert outcomes(project, METHODS, [0, 1], scheduler=client) == alone


def test_each_file_gets_the_neighbour_of_its_own_folder(alone):
    assert [alone[name, 0][0]["best"] for name in ("a.py:M", "b.py:M")] == [0.5, 1]


def test_a_files_dtype_holds_for_it_alone_under_run_as_under_check(toys):
    source = """
import torch, optarena
{setting}
def draw(problem):
    assert torch.get_default_dtype() == torch.{dtype}
    return problem.data.top(problem.n_designs).x
"""
    Path("wide.py").write_text(
        source.format(setting="torch.set_default_dtype(torch.float64)", dtype="float64")
    )
    Path("plain.py").write_text(source.format(setting="", dtype="float32"))
    for name in ("wide.py:draw", "plain.py:draw"):
        optarena.check(name).assert_passed()
    assert not optarena.run(["wide.py:draw", "plain.py:draw"], "toys.py:Line", 2, jobs=1).failures
    assert sys.modules["torch"].get_default_dtype() == sys.modules["torch"].float32


def test_what_a_method_is_handed_does_not_lead_to_the_oracle():
    import gc

    task = optarena.load_task("double-peak[budget=2]")

    def observe(x):
        return task.evaluate(x)

    method = optarena.solve(
        "random", task.problem(np.random.default_rng(0)), observe=observe
    ).method
    seen, waiting = set(), [method]
    while waiting:
        thing = waiting.pop()
        assert thing is not observe
        assert thing is not task
        if id(thing) not in seen and not isinstance(thing, type | type(os) | type(observe)):
            seen.add(id(thing))
            waiting += gc.get_referents(thing)


def test_installed_packages_on_a_pth_path_are_not_taken_for_the_users_code(toys, tmp_path):
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", "env"])
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "others.pth").write_text("\n".join(filter(None, sys.path)))
    script = "import optarena; r = optarena.run('toys.py:Toy', 'toys.py:Line', 1).records[-1]"
    script += "; print(*r.method_files)"
    assert subprocess.check_output(["env/bin/python", "-c", script], text=True).split() == ["file"]
