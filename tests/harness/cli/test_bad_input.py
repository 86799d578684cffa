"""Bad input costs no output and shows no traceback."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import optarena

RUN = ["run", "--seeds", 1, "--jobs", 1, "--no-controls"]


def variant(toys, base, body):
    toys.write_text(f"{toys.read_text()}\n\nclass Odd({base}):\n    {body}\n")
    return "toys.py:Odd"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("reference = None", "must set `reference`"),
        ("reference = 'ab'", "must set `reference`"),
        ("optimum = 'high'", "must set `optimum`"),
        ("def details(self): return 1 / 0", "ZeroDivisionError"),
        ("def __init__(self, options): raise OSError('no data')", "no data"),
    ],
)
def test_a_task_that_fails_to_load_costs_its_own_trials_alone(toys, cli, body, cause):
    odd = variant(toys, "Line", body)
    code, _, err = cli(*RUN, "-m", "random", "-t", odd)
    assert (code, cause in err) == (2, True)
    code, out, err = cli(*RUN, "-m", "random", "-t", odd, "-t", "toys.py:Line")
    assert (code, cause in err, "toys.py:Line" in out) == (1, True, True)


def test_an_optimum_may_be_a_plain_number(toys):
    (record,) = optarena.run(
        "random", variant(toys, "Line", "optimum = 2.0"), 1, controls=False
    ).records
    assert (record.optimum, record.optimum_exact) == (2, True)


@pytest.mark.parametrize(
    "body", ["self.note(os.fsdecode(b'caf\\xe9'))", "raise Skip(os.fsdecode(b'caf\\xe9'))"]
)
def test_an_undecodable_file_name_is_stored_as_text(toys, cli, body):
    odd = variant(toys, "Toy", f"def recommend(self): {body}; return super().recommend()")
    assert cli(*RUN, "-m", odd, "-t", "toys.py:Line")[0] == 0
    (record,) = optarena.load_results("results").records
    assert "caf\\udce9" in [record.message, *record.notes]


def test_a_huge_message_is_cut_and_cannot_steer_the_terminal(toys, cli):
    odd = variant(
        toys, "Toy", "def recommend(self): raise ValueError('\\x1b[2J' + 'x' * 5_000_000)"
    )
    code, out, err = cli(*RUN, "-m", odd, "-t", "toys.py:Line")
    assert (code, "\x1b" in out + err) == (1, False)
    assert len(out + err) < 3000
    assert f"(at toys.py, line {len(toys.read_text().splitlines())})" in err
    assert next(Path("results").iterdir()).stat().st_size < 50_000


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "-m", "~nobody-here/m.py:M", "-t", "rkhs"],
        ["run", "~nobody-here/suite.toml"],
        ["run", "-m", "random", "-t", "table[path=~nobody-here/a.csv,target=y]"],
        ["leaderboard", "~nobody-here"],
        ["suggest", "~nobody-here/a.csv", "--target", "y"],
    ],
)
def test_a_path_that_starts_with_an_unknown_home_is_just_a_path(cli, arguments):
    code, _, err = cli(*arguments)
    assert (code, "~nobody-here" in err) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        'tasks = ["rkhs"]\nmethods = ["a\\u0000.py:M"]',
        'methods = ["random"]\ntasks = ["table[path=a\\u0000,target=y]"]',
        "methods = " + "[" * 5000 + "]" * 5000,
        'tasks = ["rkhs"]\n[methods' + ".a" * 3000 + "]",
    ],
    ids=["NUL in a file", "NUL in an option", "nested lists", "nested tables"],
)
def test_a_malformed_suite_is_refused(cli, text):
    Path("suite.toml").write_text(text)
    code, _, err = cli("run", "suite.toml")
    assert (code, "suite.toml" in err) == (2, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", [["list"], ["leaderboard", "r"], ["export", "r"]])
def test_a_full_disk_under_standard_output_is_one_message(saved, trials, command):
    saved("r", trials("a", [1, 2]))
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "optarena", *command],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    assert "Traceback" not in done.stderr
    assert "Exception ignored" not in done.stderr


@pytest.mark.parametrize(("command", "name"), [("export", "a.csv"), ("report", "a.html")])
def test_a_failed_write_leaves_the_file_that_was_there(
    saved, trials, cli, monkeypatch, command, name
):
    saved("r", trials("a", [1, 2]))
    Path(name).write_text("precious")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert cli(command, "r", "--out", name)[0] == 2
    assert Path(name).read_text() == "precious"


def test_an_export_is_what_its_ending_says(saved, trials, cli):
    saved("r", trials("=1+1", [0.25]))
    assert cli("export", "r", "--out", "a.xlsx")[0] == 0
    header, row = openpyxl.load_workbook("a.xlsx").active.rows
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    assert (cells["method"].value, cells["method"].data_type, cells["best"].value) == (
        "=1+1",
        "s",
        0.25,
    )
    assert cli("export", "r", "--out", "a.ods")[0] == 2
    assert not Path("a.ods").exists()
