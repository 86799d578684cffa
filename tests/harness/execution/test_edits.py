"""A stored trial stands exactly as long as the files that it used are unchanged."""

from pathlib import Path

import pytest

import optarena

LINE = "toys.py:Line"
METHOD = """
import importlib, json, os, subprocess, sys, tempfile
from dataclasses import dataclass
from pathlib import Path
import numpy as np, optarena
{top}

class M(optarena.Method):
    supports = optarena.Supports(torch=False)
    engines = {engines}

    @dataclass(frozen=True)
    class Options:
        step: float = 0.0

    def recommend(self):
        {body}
        return np.full((128, 2), level + self.options.step)
"""


def write(body, top="", engines=()):
    Path("m.py").write_text(METHOD.format(top=top, body=body, engines=engines))


def set_level(level):
    Path("pkg").mkdir(exist_ok=True)
    Path("pkg/__init__.py").touch()
    Path("pkg/sub.py").write_text(f"LEVEL = {level}")
    Path("level.json").write_text(str(level))
    Path("print_level.py").write_text(f"print({level})")
    for old in Path("pkg").glob("*.level"):
        old.unlink()
    Path(f"pkg/{level}.level").touch()


def run(methods="m.py:M", seeds=2):
    return optarena.run(methods, LINE, seeds, controls=False, jobs=1)


def best(results):
    return [record.metrics.get("best") for record in results.records]


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("import pkg.sub", "level = pkg.sub.LEVEL"),
        ("", "from pkg import sub; level = sub.LEVEL"),
        ("", "level = importlib.import_module('pkg' + '.sub').LEVEL"),
        ("", "level = json.load(open('level.json'))"),
        ("level = float(Path(__file__).with_name('level.json').read_text())", "pass"),
        ("", "level = float(next(Path('pkg').glob('*.level')).stem)"),
        ("", "level = float(subprocess.check_output([sys.executable, 'print_level.py']))"),
    ],
)
def test_an_edit_is_seen_however_the_file_is_reached(toys, top, body):
    write(body, top)
    set_level(0.1)
    first = run(seeds=3)
    Path("unrelated.txt").touch()
    assert run(seeds=3).records == first.records
    set_level(0.3)
    assert best(run()) == best(optarena.load_results("results")) == [0.6, 0.6]


def test_what_a_trial_writes_is_not_one_of_its_sources(toys):
    write(
        "open('log.txt', 'a').write('x'); open('log.txt').read(); level = 0.1; "
        "subprocess.run('echo $$ > out.txt', shell=True); open('out.txt').read()"
    )
    first = run(seeds=3)
    assert not first.failures
    assert run(seeds=3).records == first.records


def test_a_helper_that_is_edited_during_a_run_is_never_pooled(toys):
    set_level(0.1)
    write("from pkg.sub import LEVEL as level; os.system('echo LEVEL = 0.3 > pkg/sub.py')")
    first, second = run().records
    assert (first.metrics["best"], second.status) == (0.2, "failed")
    assert "sub.py was edited during the run" in second.message
    assert best(run()) == best(optarena.load_results("results")) == [0.6, 0.6]


def test_a_crash_after_an_edit_does_not_leave_the_old_scores_on_show(toys):
    set_level(0.1)
    write("from pkg.sub import LEVEL as level")
    run()
    Path("pkg/sub.py").write_text("import os; os._exit(1)")
    run(seeds=1)
    assert best(optarena.load_results("results")) == [None]


@pytest.mark.parametrize("edit", [lambda: set_level(0.0), lambda: write("level = 0")])
def test_other_options_of_an_edited_method_are_marked_and_cannot_lead(toys, edit):
    set_level(0.1)
    write("from pkg.sub import LEVEL as level")
    run(["m.py:M", "m.py:M[step=0.2]"])
    edit()
    run()
    new, old = optarena.load_results("results").leaderboard().tasks[0].rows
    assert (new.method, new.place, old.place) == ("m.py:M", 1, None)
    assert old.method.startswith("m.py:M[step=0.2]@")


def test_the_old_version_of_an_edited_task_is_no_part_of_the_overall_ranking(toys):
    optarena.run(["toys.py:Toy", "random"], LINE, 2, controls=False)
    toys.write_text(toys.read_text().replace("x.sum(axis=1)", "x.sum(axis=1) / 2"))
    optarena.run("random", LINE, 2, controls=False)
    board = optarena.load_results("results").leaderboard()
    assert len(board.tasks) == 2
    assert [task.task for task in board.overall[0].tasks] == [LINE]
    assert board.overall[0].rows[0].iqm is not None


def test_an_engines_release_reruns_the_trials_and_other_libraries_are_recorded(
    toys, tmp_path, monkeypatch
):
    def release(name, version):
        (info := tmp_path / f"site/{name}.dist-info").mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        (info / "RECORD").write_text(f"{name}.py,,\n")
        (info.parent / f"{name}.py").write_text(f"VERSION = {version}")

    release("engine", 1)
    release("other", 1)
    monkeypatch.syspath_prepend(tmp_path / "site")
    write("import engine, other; level = 0.1", engines=("engine",))
    (first,) = run(seeds=1).records
    assert {"engine": "1", "other": "1"}.items() <= first.versions.items()
    release("other", 22)
    assert run(seeds=1).records == [first]
    release("engine", 22)
    assert {"engine": "22", "other": "22"}.items() <= run(seeds=1).records[0].versions.items()
