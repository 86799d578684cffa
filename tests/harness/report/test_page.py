import dataclasses
import html
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import optarena
from optarena import Results, UsageError
from optarena.planning.trials import parse_seeds
from optarena.report import bands, canvas, landscape, provenance
from optarena.report.leaderboard import Leaderboard
from optarena.report.page import write_report


@pytest.fixture
def noisy(folder):
    return [record for record in optarena.load_results(folder).records if record.setting == "noisy"]


def picture(records):
    task = Leaderboard(records).tasks[0]
    return landscape.landscape(
        task, Results(records), canvas.colours((r.method, False) for r in records)
    )


def test_the_page_has_every_part_and_needs_no_other_file(page):
    text = page.read_text(encoding="utf-8")
    figures = {name.rpartition("-")[2] for name in re.findall('data-name="(.*?)"', text)}
    assert figures == {"iqm", "profiles", "map", "seeds", "best", "regret", "time", "landscape"}
    for part in ("Probability of improvement", "Failures and skips", "abacus", "optarena run"):
        assert part in text
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', text))


def test_names_and_messages_stay_text(page, awkward):
    text = page.read_text(encoding="utf-8")
    assert text.count("<script") == 1
    assert " ".join(awkward) in html.unescape(text)
    drawn = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", text, re.DOTALL)]
    assert set(awkward[1:]) <= {words for svg in drawn for words in svg.itertext()}


def test_the_picture_shows_f_its_expectation_and_the_recommendations(noisy):
    below, above = picture(noisy).figure.axes
    nominal, expected = (line.get_xydata() for line in above.lines[:2])
    assert nominal[nominal[:, 1].argmax()] == pytest.approx([0.35, 8.985], abs=0.01)
    assert expected[expected[:, 1].argmax()] == pytest.approx([0.2523, 6.414], abs=0.01)
    dots = np.concatenate([line.get_xdata().ravel() for line in below.lines[:2]])
    assert sorted(dots) == sorted(Results(noisy).designs(record).item() for record in noisy)


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ("trap.py:Trap", "not an installed task"),
        ("tfbind10", "only tasks with a budget option"),
        ("double-peak[budget=trap.py]", "may name a file"),
    ],
)
def test_a_results_folder_cannot_run_a_file_or_start_a_download(noisy, monkeypatch, task, reason):
    monkeypatch.setattr(landscape, "build_task", lambda task: pytest.fail(f"loaded {task}"))
    with pytest.raises(UsageError, match=reason):
        picture([dataclasses.replace(record, task=task) for record in noisy])


def test_another_version_of_the_task_is_not_drawn(noisy):
    write_report(Results([dataclasses.replace(noisy[0], task_digest="old")]), "report.html")
    text = Path("report.html").read_text(encoding="utf-8")
    assert "is not the version that these trials ran on" in text
    assert "-landscape" not in text


def test_bands_follow_the_curves(noisy):
    def with_curves(*curves):
        return [dataclasses.replace(noisy[0], curve=curve) for curve in curves]

    short, long = {"step": [0, 1], "best": [0, 4]}, {"step": [0, 1, 2], "best": [0, None, 2]}
    band = bands.search_band(with_curves(short, long), "best")
    assert (band.centre[50], band.high[100]) == pytest.approx((1.5, 3 + 12.706), abs=1e-3)

    curves = [{"evaluations": [0, at], "regret": [9, at]} for at in (1, 2, 3)]
    band = bands.budget_band(with_curves(*curves), "regret", budget=4)
    assert (band.x.tolist(), band.centre.tolist()) == ([0, 1, 2, 3, 4], [9, 9, 2, 2, 2])


def test_the_commands_give_exactly_the_trials(noisy):
    wanted = {("a[x=it's $HOME]", task, seed) for task in "tu" for seed in (0, 1, 2, 7)}
    wanted |= {("b", "t", 5)}
    records = [dataclasses.replace(noisy[0], method=m, task=t, seed=s) for m, t, s in wanted]
    given = set()
    for words in map(shlex.split, provenance.commands(records)):
        methods, tasks, (seeds,) = (
            [words[i + 1] for i, word in enumerate(words) if word == flag]
            for flag in ("-m", "-t", "--seeds")
        )
        given |= {(m, t, s) for m in methods for t in tasks for s in parse_seeds(seeds)}
        assert "--no-controls" in words
    assert given == wanted


def test_the_command_in_a_report_reproduces_its_scores(cli, noisy):
    (command,) = provenance.commands(noisy)
    assert cli(*shlex.split(command)[1:], "--out", "again", "--jobs", "1")[0] == 0
    again = optarena.load_results("again").records
    assert [record.metrics for record in again] == [record.metrics for record in noisy]


@pytest.mark.parametrize(("format", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_figures_are_saved_inside_their_folder(noisy, format, start):
    record = dataclasses.replace(noisy[0], task="../up", curve={}, seconds=None)
    write_report(Results([record]), "new/report.html", figures="figures", figure_format=format)
    (path,) = Path().rglob(f"*.{format}")
    assert path == Path(f"figures/up-seeds.{format}")
    assert path.read_bytes().startswith(start)


def test_the_command_reports_failures_and_refuses_a_bad_destination(cli, noisy):
    failed = dataclasses.replace(noisy[0], status="timeout", metrics={}, message="Too slow.")
    failed.traceback = f'File "{Path.home() / "secret.py"}", line 1'
    optarena.results.store.save(Path("run"), failed)
    assert cli("report", "run")[:2] == (0, f"{Path('run/report.html')}\n")
    text = Path("run/report.html").read_text(encoding="utf-8")
    assert "Too slow." in text
    assert str(Path.home() / "secret.py") not in text

    Path("data.csv").write_text("precious")
    for destination in ("data.csv", "data.csv/report.html", "run"):
        code, _, error = cli("report", "run", "--out", destination)
        assert (code, destination.partition("/")[0] in error) == (2, True)
    assert Path("data.csv").read_text() == "precious"
