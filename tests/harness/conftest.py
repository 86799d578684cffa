import sys
import textwrap
import time

import psutil
import pytest

from optarena.results import store
from optarena.results.record import Record

TOYS = '''
import ctypes, os, signal, subprocess, sys, time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from optarena import Data, Method, Optimum, Skip, Space, Supports, Task


class Line(Task):
    """Maximise the sum, offline."""

    space = Space.box([(0, 1), (0, 1)])
    reference = (0, 2)

    def starting_data(self, rng):
        x = rng.random((5, 2))
        return Data(x, self.evaluate(x))

    def evaluate(self, x):
        return x.sum(axis=1)


class Toy(Method):
    """Returns random designs, and misbehaves on one seed if asked to."""

    supports = Supports(torch=False)

    @dataclass(frozen=True)
    class Options:
        fault: str = ""
        sleep: float = 0.0
        folder: str = ""

    def recommend(self):
        fault = self.options.fault
        if self.options.folder:
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
            Path(self.options.folder, f"{os.getpid()}-{child.pid}.pids").touch()
        time.sleep(self.options.sleep)
        if fault == "raise" or (fault == "flaky" and os.path.exists("broken")):
            raise RuntimeError("bad luck")
        if fault == "exit":
            sys.exit(3)
        if fault == "hard-exit":
            os._exit(3)
        if fault == "segfault":
            if os.fork() == 0:
                time.sleep(60)
            ctypes.string_at(0)
        if fault == "oom-kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "memory":
            np.empty(2**57)
        if fault == "skip":
            raise Skip("not my kind of problem")
        if fault == "chatter":
            print("chatter")
        return np.random.random((self.problem.n_designs, 2)) * self.rng.random()
'''


@pytest.fixture
def toys(tmp_path):
    """toys.py in the working folder, with the task Line and the method Toy."""
    (tmp_path / "toys.py").write_text(TOYS)
    return tmp_path / "toys.py"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a plugin for one test: install("name", {"module.py": source}, "module")."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write(name, files, module):
        for path, source in files.items():
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            (site / path).write_text(textwrap.dedent(source))
        info = site / f"{name}-1.0.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[optarena]\n{name} = {module}\n")
        monkeypatch.syspath_prepend(site)  # drops the import system's cached listings
        return site

    yield write
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(site)):
            del sys.modules[name]


@pytest.fixture
def eventually():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)

    return wait


@pytest.fixture
def survivors(tmp_path):
    """The workers and children, of those that Toy[folder=.] recorded, that still run."""

    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def find():
        pids = [int(pid) for path in tmp_path.glob("*.pids") for pid in path.stem.split("-")]
        assert pids
        return list(filter(running, pids))

    return find


def _trials(method, scores, task="task", first_seed=0, metrics=(), **fields):
    """A record a score, on a task whose reference range is 0 to 1. None stands for a failure."""
    minimize = fields.get("direction") == "minimize"
    records = []
    for seed, score in enumerate(scores, first_seed):
        if score is None:
            outcome = {"status": "failed", "message": "It broke."}
        else:
            score = float(score)
            found = {"best": score, "best_norm": 1 - score if minimize else score}
            found |= {"median": score / 2, "best_start": 0.5, **dict(metrics)}
            if "optimum" in fields:
                found["regret"] = fields["optimum"] - score
            outcome = {"metrics": found, "seconds": 1.0}
        fixed = {
            "key": f"{abs(hash((method, task))):x}{seed}",
            "method_options": {},
            "task_options": {},
            "method_digest": "abcdef12",
            "task_digest": "34567890",
            "setting": "offline",
            "direction": "maximize",
            "reference": [1.0, 0.0] if minimize else [0.0, 1.0],
        }
        records.append(Record(method=method, task=task, seed=seed, **fixed | outcome | fields))
    return records


@pytest.fixture(scope="session")
def trials():
    return _trials


@pytest.fixture
def saved(tmp_path):
    """Write records to a results folder of the given name."""

    def save(name, records):
        for record in records:
            store.save(tmp_path / name, record)
        return tmp_path / name

    return save
