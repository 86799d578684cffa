"""The guides' code runs as it is written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import optarena

ROOT = Path(__file__).parents[2]


def blocks(page):
    """(the file to save it as, language, code) for each block of a page."""
    pattern = r"(?:Save this as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```"
    return re.findall(pattern, (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["write-a-method.md", "write-a-task.md"])
def test_a_guide_runs(page, cli):
    outputs = []
    for name, language, code in blocks(page):
        if name:
            Path(name).write_text(code)
        elif language == "python":
            outputs.append(subprocess.check_output([sys.executable, "-c", code], text=True))
        elif (
            language == "sh" and "pip install" not in code
        ):  # test_check.py follows those steps without pip
            for line in code.splitlines():
                status, out, err = cli(*shlex.split(line)[1:])
                assert status == 0, out + err
            outputs.append(out)
    assert len(outputs) == 2
    assert all("best-known" in leaderboard for leaderboard in outputs)


def test_the_guide_to_your_own_process_runs_and_says_what_is_so():
    names = {}
    for _, _, code in blocks("optimize.md"):
        exec(code, names)
    assert names["found"].best().iloc[0, :2].tolist() == pytest.approx([0.7, 0.7], abs=0.03)
    assert list(names["lab"].to_frame().status) == ["done"] * 20 + ["pending"] * 4


def test_the_wrapped_library_keeps_to_its_budget():
    pytest.importorskip("optuna")
    (code,) = (code for _, language, code in blocks("write-a-method.md") if language == "py")
    exec(code, names := {"optarena": optarena})
    found = optarena.optimize(lambda x: x[:, 0], [(0, 1)], 12, method=names["Tpe"])
    assert found.to_frame().y.nunique() == 12


def test_the_example_suite_and_the_committed_ones_are_valid(cli):
    (example,) = (code for _, language, code in blocks("running.md") if language == "toml")
    Path("example.toml").write_text(example)
    for suite in ("example.toml", *ROOT.glob("suites/*.toml")):
        status, out, err = cli("run", suite, "--dry-run")
        assert (status, "Trials: " in out) == (0, True), err


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
