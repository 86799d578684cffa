import errno
import os
import subprocess
import sys

import pytest

import optarena

LINE = "toys.py:Line"
PACKAGE = {
    "mine/__init__.py": """
        import optarena

        @optarena.hookimpl
        def optarena_methods():
            supports = optarena.Supports(torch=False)
            return [optarena.MethodEntry("mine", "", "mine.method:Mine", supports=supports)]
    """,
    "mine/method.py": """
        import numpy as np
        import optarena

        class Mine(optarena.Method):
            def recommend(self):
                from .settings import LEVEL
                return np.full((128, 2), LEVEL)
    """,
    "mine/settings.py": "LEVEL = 0.25",
    "mine/unrelated.py": "",
}


def run(methods, seeds=2, task=LINE, **more):
    return optarena.run(methods, task, seeds, **{"controls": False, "jobs": 1} | more)


def best(results):
    return [record.metrics["best"] for record in results.records]


def test_a_rerun_does_only_what_is_missing_failed_or_damaged(toys, tmp_path):
    (tmp_path / "broken").touch()
    first = run(["toys.py:Toy", "toys.py:Toy[fault=flaky]"])
    assert [record.status for record in first.records] == ["ok", "ok", "failed", "failed"]
    (tmp_path / "broken").unlink()
    first.records[1].path.write_text("{")
    second = run(["toys.py:Toy[fault=flaky]", "toys.py:Toy"], seeds=3)
    assert not second.failures
    assert [record.stamp == first.records[0].stamp for record in second.records] == [True] + [
        False
    ] * 5
    assert len(list((tmp_path / "results").iterdir())) == 6


def test_an_edit_to_a_plugin_is_never_shown_the_old_numbers(toys, install):
    site = install("mine", PACKAGE, "mine")
    first = run("mine", seeds=3)
    (site / "mine/unrelated.py").write_text("changed = True")
    assert run("mine", seeds=3).records == first.records
    (site / "mine/settings.py").write_text("LEVEL = 0.5")
    assert best(run("mine")) == best(optarena.load_results("results")) == [1, 1]
    (site / "mine/settings.py").write_text("LEVEL = 0.25")
    undone = run("mine")
    assert undone.records[0].seconds == first.records[0].seconds
    assert best(optarena.load_results("results")) == [0.5] * 3


def test_an_edit_to_the_oracle_reruns_the_trials(toys):
    before = best(run("random"))
    toys.write_text(toys.read_text().replace("x.sum(axis=1)", "x.sum(axis=1) / 2"))
    assert best(run("random")) == pytest.approx([value / 2 for value in before])


def test_a_script_resumes_until_a_value_that_its_method_reads_changes(toys, tmp_path):
    script = """
import sys, numpy as np, optarena, scipy.stats
from dataclasses import dataclass
LEVEL = float(sys.argv[1])

class Flat(optarena.Method):
    supports = optarena.Supports(torch=False)
    names = {"a", "b", "c"}

    @dataclass(frozen=True)
    class Options:
        scale: float = 1.0

    def recommend(self):
        return np.full((1, 1), LEVEL * self.options.scale)

task = optarena.FunctionTask(
    lambda x: x[:, 0], [(0, 1)], noise=scipy.stats.norm(0, 1e-9), optimum=1, reference=(0, 1)
)
(record,) = optarena.run((Flat, {"scale": 2}), task, 1, controls=False).records
print(record.stamp, round(record.metrics["best"], 3))
"""
    (tmp_path / "script.py").write_text(script)
    first, again, changed = (
        subprocess.check_output([sys.executable, "script.py", level], text=True).split()
        for level in ("0.1", "0.1", "0.2")
    )
    assert first == again
    assert (first[1], changed[1]) == ("0.2", "0.4")


def test_a_full_disk_stops_the_run_with_a_message_and_loses_nothing(toys, cli, monkeypatch):
    first = run("toys.py:Toy")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    code, _, err = cli("run", "-m", "toys.py:Toy", "-t", LINE)
    assert (code, "No space left on device" in err) == (2, True)
    assert optarena.load_results("results").records == first.records


def test_the_controls_are_added_and_noisy_tasks_get_more_seeds(toys):
    frame = optarena.run("toys.py:Toy", LINE, jobs=1).to_frame()
    assert frame.groupby("method").size().to_dict() == dict.fromkeys(
        ["best-known", "random", "toys.py:Toy"], 8
    )
    assert len(run("random", None, "double-peak[budget=2]")) == 20
