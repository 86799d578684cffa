import signal
import subprocess
import sys
import types
from importlib.machinery import PathFinder

import numpy as np
import pytest

import optarena

LINE = "toys.py:Line"
COMMAND = [sys.executable, "-m", "optarena", "run", "-t", LINE, "--no-controls"]


def designs(results):
    return {(r.method, r.seed): results.designs(r).tolist() for r in results.records}


def test_a_method_that_dies_in_any_way_costs_only_its_trial(toys, cli):
    expected = {
        "raise": ("failed", "RuntimeError: bad luck", "in recommend"),
        "exit": ("failed", "SystemExit: 3", "in recommend"),
        "hard-exit": ("failed", "exited with code 3", ""),
        "segfault": ("failed", "Segmentation fault", "in recommend"),
        "oom-kill": ("failed", "out of memory", ""),
        "memory": ("failed", "MemoryError", "in recommend"),
        "skip": ("skipped", "not my kind of problem", ""),
        "chatter": ("ok", "", ""),
    }
    methods = [part for fault in expected for part in ("-m", f"toys.py:Toy[fault={fault}]")]
    code, out, _ = cli("run", *methods, "-t", LINE, "--seeds", 1, "--jobs", 1)
    assert code == 1
    assert "best-known" in out
    records = {r.method_options.get("fault"): r for r in optarena.load_results("results").records}
    for fault, (status, message, trace) in expected.items():
        assert records[fault].status == status
        assert message in records[fault].message
        assert trace in records[fault].traceback
    assert records[None].status == "ok"


def test_what_a_method_prints_stays_out_of_the_results(toys):
    method = ["-m", "toys.py:Toy[fault=chatter]", "--seeds", "1"]
    done = subprocess.run([*COMMAND, *method], capture_output=True, text=True)
    assert "chatter\n" in done.stderr
    assert "chatter\n" not in done.stdout


def test_the_time_limit_kills_the_method_and_its_children(toys, survivors, eventually):
    methods = ["toys.py:Toy[sleep=600,folder=.]", "toys.py:Toy"]
    finished, hung = optarena.run(methods, LINE, 1, timeout=2, jobs=1, controls=False).records
    assert (finished.status, hung.status) == ("ok", "timeout")
    assert "in recommend" in hung.traceback
    eventually(lambda: not survivors())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_run_leaves_no_process_behind(toys, tmp_path, survivors, eventually, stop):
    arguments = ["-m", "toys.py:Toy[sleep=600,folder=.]", "--jobs", "2"]
    process = subprocess.Popen(
        [*COMMAND, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: len(list(tmp_path.glob("*.pids"))) == 2)
    process.send_signal(stop)
    _, err = process.communicate(timeout=30)
    eventually(lambda: not survivors())
    assert "Traceback" not in err
    assert stop == signal.SIGKILL or "run the same command to go on" in err


def test_killed_and_simultaneous_runs_end_like_an_undisturbed_one(toys, tmp_path, eventually):
    method = "toys.py:Toy[sleep=0.02]"
    command = [*COMMAND, "-m", method, "--seeds", "40", "--jobs", "1"]

    def stored():
        return {path: path.read_bytes() for path in tmp_path.glob("results/*.jsonl")}

    for count in (1, 9, 17):
        process = subprocess.Popen(command)
        eventually(lambda count=count: len(stored()) >= count)
        process.kill()
        process.wait()
    before = stored()
    twins = [subprocess.Popen(command) for _ in range(2)]
    assert [twin.wait() for twin in twins] == [0, 0]
    assert before.items() <= stored().items()
    assert len(stored()) == 40
    calm = optarena.run(method, LINE, 40, "calm", jobs=2, controls=False)
    assert designs(optarena.load_results("results")) == designs(calm)


def test_a_trial_inherits_nothing_from_the_one_before(toys):
    calls = []

    def vandal(problem):
        import torch

        torch.set_default_dtype(torch.float64)
        torch.set_grad_enabled(False)
        torch.set_num_threads(3)
        return problem.data.top(128).x

    def witness(problem):
        import torch

        calls.append(1)
        assert (len(calls), torch.is_grad_enabled(), torch.get_num_threads()) == (1, True, 1)
        return torch.rand(128, 2).numpy()

    results = optarena.run([witness, vandal], LINE, 2, jobs=1, controls=False)
    assert not results.failures
    last = results.designs(results.records[-1])
    assert np.array_equal(last, last.astype(np.float32))


def zeros(problem):
    return np.zeros((128, 2))


def test_code_from_a_module_that_workers_cannot_import_reaches_them(toys):
    (record,) = optarena.run(zeros, LINE, 1, controls=False).records
    assert (record.status, record.metrics["best"]) == ("ok", 0)


def test_code_from_an_import_hook_that_workers_lack_reaches_them(toys, tmp_path, monkeypatch):
    class Hook:
        def find_spec(self, name, path, target=None):
            return PathFinder.find_spec(name, [str(tmp_path / "aside")])

    (tmp_path / "aside").mkdir()
    (tmp_path / "aside/hooked.py").write_text("def ones(problem): return [[1, 1]] * 128")
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, Hook()])
    (record,) = optarena.run(__import__("hooked").ones, LINE, 1, controls=False).records
    assert (record.status, record.metrics["best"]) == ("ok", 2)


@pytest.mark.cuda
def test_a_gpu_trial_records_its_device_and_peak_memory(toys):
    def hungry(problem, device):
        import torch

        return torch.rand(2**20, 2, device=device)[:128].cpu().numpy()

    (record,) = optarena.run(hungry, LINE, 1, device="cuda", controls=False).records
    assert (record.status, record.device) == ("ok", "cuda")
    assert record.peak_gpu_bytes >= 2**23


def test_a_constraint_from_a_module_loaded_by_path_travels_and_is_digested(monkeypatch):
    def best(limit):
        module = types.ModuleType("limits")
        module.__file__ = "limits.py"
        exec(f"def over(x): return x[:, 0] - {limit}", vars(module))
        monkeypatch.setitem(sys.modules, "limits", module)
        task = optarena.load_task("double-peak[budget=40]")
        task.constraints = (optarena.Constraint(module.over),)
        results = optarena.run("random", task, 1, controls=False, jobs=1)
        return results.designs(results.records[0])[0, 0]

    assert best(0.9) > 0.1 > best(0.2)


def test_a_method_that_only_a_librarys_import_hook_can_find_travels(tmp_path, monkeypatch):
    runner = pytest.importorskip("asv_runner._aux")
    (tmp_path / "apart").mkdir()
    (tmp_path / "apart/hooked.py").write_text(
        "def first(problem):\n    return problem.data.x[:1]\n"
    )
    hook = runner.SpecificImporter("hooked", str(tmp_path / "apart"))
    monkeypatch.setattr(sys, "meta_path", [hook, *sys.meta_path])
    monkeypatch.delitem(sys.modules, "hooked", raising=False)
    method = __import__("hooked").first
    assert not optarena.run(method, "sin-linear", 1, controls=False, jobs=1).failures
