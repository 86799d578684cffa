import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def figures(name, capsys):
    """Run an example, and give the decimal numbers on each line that it prints."""
    runpy.run_path(ROOT / "examples" / f"{name}.py", run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    return [[float(number) for number in re.findall(r"\d+\.\d+", line)] for line in lines]


def test_each_part_of_the_formulation_moves_the_recommendation(capsys):
    found, best = zip(*figures("robust_formulation", capsys), strict=True)
    assert len(found) == 3
    assert found == pytest.approx(best, abs=0.06)


def test_the_kernels_follow_the_expectation_under_stepped_noise(capsys):
    (gp,), _, (erbf,), (ugp,), (airbo,) = figures("posterior_under_stepped_noise", capsys)
    assert max(erbf, ugp) < gp
    assert airbo < 3  # the expectation spans about 50
    assert Path("posterior_under_stepped_noise.png").stat().st_size


def test_more_samples_steady_the_posterior(capsys):
    variation = [row[0] for row in figures("posterior_against_sample_size", capsys)]
    assert variation[-1] < variation[2] / 2 < variation[0] / 4
    assert Path("posterior_against_sample_size.png").stat().st_size


def test_the_code_in_the_mmd_guide_runs():
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/mmd.md").read_text("utf-8"), re.S
    ):
        exec(block, names)
    assert names["distances"].shape == names["shifted"].shape == (4, 6)
    assert names["batch"].shape == (2, 1)
