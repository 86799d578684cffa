"""The reference board."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest

import optarena
from optarena.protocol import run_trial
from optarena.registry.plugins import Registry
from optarena.results import reference

BOARD = {(r.task, r.method, r.seed): r for r in reference.load()}
SETS = {
    name: [spec.label for spec in Registry.installed().expand(name)]
    for name in ("measured", "generated", "noisy")
}


def test_it_is_small_and_covers_the_three_sets():
    assert reference.BOARD.stat().st_size < 400_000
    assert {task for task, *_ in BOARD} == {task for tasks in SETS.values() for task in tasks}


@pytest.mark.parametrize("name", [task for tasks in SETS.values() for task in tasks])
def test_no_task_has_changed_under_the_board(name, request, monkeypatch):
    if name in SETS["measured"]:
        monkeypatch.setenv(
            "OPTARENA_DATA", str(request.getfixturevalue("shared_data") / "landscapes")
        )
    if name == "robot-push":
        pytest.importorskip("Box2D")
    task = optarena.load_task(name)
    task.curve_points = 0
    for method in ("random", "best-known", *["ridge"] * (not task.budget)):
        record, shipped = run_trial(method, task)[0], BOARD[name, method, 0]
        metric = "best_norm" if task.budget else "top_norm"
        # Rounding can change which designs ridge picks among near ties.
        slack = 0.03 if method == "ridge" else 1e-3
        assert record.metrics[metric] == pytest.approx(shipped.metrics[metric], abs=slack), method


def test_a_new_method_is_ranked_among_the_built_ins_from_its_own_trials_alone(cli):
    Path("mine.py").write_text("def mine(problem):\n    return problem.data.top(128).x\n")
    tasks = ["-t", "nk-20", "-t", "levy-20", "-t", "nk-12[instance=1]"]
    assert cli("run", "-m", "mine.py:mine", *tasks, "--seeds", 2, "--no-controls")[0] == 0
    code, out, err = cli("leaderboard", "results", "--reference", "--summary")
    assert code == 0
    assert "does not have: nk-12[instance=1]" in err
    assert "† From the reference board, made by optarena" in out
    rows = optarena.load_results("results", reference=True).leaderboard().to_frame()
    rows = rows[rows.task == "nk-20"].set_index("method")
    assert rows.place["mine.py:mine"] > rows.place["ensemble-search"]
    assert list(rows.index[rows.seconds.notna()]) == ["mine.py:mine"]
    assert list(rows.index[rows.source != "reference"]) == ["mine.py:mine"]


def test_it_joins_only_the_same_task_and_is_refreshed_a_method_at_a_time(tmp_path):
    path = tmp_path / "board.jsonl"
    trials = optarena.run(["random", "best-known"], "hartmann-6", 2, jobs=1).records
    known, drawn = trials[:2], trials[2:]
    reference.update(known, path)
    reference.update(drawn, path)
    joined, messages = reference.joined(drawn, path)
    assert not messages
    assert [r.metrics["top"] for r in joined] == pytest.approx(
        [r.metrics["top"] for r in known], 1e-4
    )

    other = optarena.run("random", "hartmann-6[instance=1]", 2, controls=False, jobs=1).records
    other = [dataclasses.replace(record, task="hartmann-6") for record in other]
    joined, (message,) = reference.joined(other, path)
    assert (joined, "not the same: hartmann-6" in message) == ([], True)
    reference.update(other, path)
    assert {record.method for record in reference.load(path)} == {"random"}


@pytest.mark.parametrize("command", ["leaderboard --reference -t noisy-test", "list sin-linear"])
def test_output_goes_through_a_pipe_with_windows_code_page(command):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    out = subprocess.check_output(
        [sys.executable, "-m", "optarena", *command.split()], env=environment
    )
    assert not out.decode().isascii()
