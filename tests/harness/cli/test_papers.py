"""From a results folder to a paper: selection, sweeps, the table and its figures."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import optarena

NOISE = np.array([0.01, -0.02, 0.0, 0.015])
FAMILIES = {"gb1": "protein", "phoq": "protein", "suzuki": "chemistry", "arylation": "chemistry"}


@pytest.fixture
def folder(saved, trials):
    records = []
    for task, family in [*FAMILIES.items(), *((f"own-{k}", "own") for k in range(5))]:
        records += trials("random", 0.2 + NOISE, task, family=family)
        records += trials("rival_1", 0.6 + NOISE[::-1], task, family=family)
        for k in (1, 2, 10):
            label, options = "mine" if k == 1 else f"mine[k={k}]", {"k": k, "sizes": [1, 2]}
            records += trials(
                label, 0.5 + k / 30 + NOISE, task, family=family, method_options=options
            )
    return saved("r", records)


def test_trials_are_chosen_by_name_pattern_set_and_seed(folder):
    results = optarena.load_results(folder)

    def labels(**choice):
        frame = results.select(**choice).to_frame()
        return list(frame.method.unique()), list(frame.task.unique()), list(frame.seed.unique())

    assert labels(methods="mine*", tasks="gb1")[0] == ["mine", "mine[k=2]", "mine[k=10]"]
    assert labels(methods=["mine", "mine[k=1?]"])[0] == ["mine", "mine[k=10]"]
    assert labels(tasks=["chemistry", "own-1"], seeds="2-3")[1:] == (
        ["arylation", "own-1", "suzuki"],
        [2, 3],
    )
    for choice, cause in [
        ({"methods": "mien"}, "'mine'"),
        ({"tasks": "rna"}, "rna"),
        ({"seeds": [9]}, "seed"),
    ]:
        with pytest.raises(optarena.UsageError, match=cause):
            results.select(**choice)


def test_ranks_follow_the_selection_and_a_renamed_control_stays_one(folder, cli):
    choice = [
        "-m",
        "mine[k=2]",
        "-m",
        "r*",
        "--rename",
        "mine[k=2]=Ours (k=2)",
        "--rename",
        "random=Luck",
    ]
    rows = json.loads(cli("leaderboard", folder, *choice, "--format", "json")[1])["overall"][0][
        "methods"
    ]
    found = [(row["method"], row["mean_rank"], row["beats_controls"]) for row in rows]
    assert found == [("rival_1", 1, True), ("Ours (k=2)", 2, True), ("Luck", 3, None)]
    assert cli("leaderboard", folder, "--rename", "mine=random")[0] == 2
    assert cli("export", folder, *choice, "--seeds", "1")[1].count("Luck") == 9
    assert "1 of 1 compared" in cli("compare", folder, folder, "-m", "mine", "-t", "gb1")[1]


def test_many_tasks_print_as_one_ranking_unless_more_is_asked_for(folder, cli):
    brief, whole = (cli("leaderboard", folder, *flag)[1] for flag in ([], ["--no-summary"]))
    assert len(brief.splitlines()) < 20
    assert ("--no-summary" in brief, "gb1" in brief, "gb1" in whole) == (True, False, True)
    assert "By split and family" in whole


def test_the_metric_decides_the_ranking(trials):
    def method(name, top, median):
        return trials(name, 0.9 + NOISE, metrics={"top": top, "median": median})

    results = optarena.Results(method("varied", 0.8, 0.5) + method("copies", 0.1, 0.9))
    leaders = [results.leaderboard(metric=m).tasks[0].rows[0].method for m in (None, "median")]
    assert leaders == ["varied", "copies"]


def test_options_are_columns_with_their_defaults(folder, cli):
    frame = optarena.load_results(folder).to_frame()
    assert sorted(frame["method.k"].dropna().unique()) == [1, 2, 10]
    assert cli("export", folder, "--out", "a.parquet")[0] == 0


def test_the_papers_table_has_families_the_start_and_the_best_in_bold(folder, cli):
    table = cli("leaderboard", folder, "--format", "paper")[1]
    assert table.count(r"\begin{tabular}") == 1
    assert "{Method} & {chemistry (2)} & {own (5)} & {protein (2)} & {Mean rank}" in table
    assert "{Best starting design} & {0.500}" in table
    mean, sd = 0.5 + 1 / 3 + NOISE.mean(), NOISE.std(ddof=1)
    assert re.findall(r"mathbf{(.*?)}", table) == [rf"{mean:.3f} \pm {sd:.3f}"] * 3
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    Path("table.tex").write_text(
        cli("leaderboard", folder, "--format", "paper", "--by", "tasks")[1]
    )
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "table.tex"], text=True)
    assert "(1 page" in log
    assert "Overfull" not in log


def test_published_rows_join_the_papers_table_only_where_the_oracle_is_the_same(trials):
    records = trials("a", 0.9 + NOISE, "tfbind8") + trials("a", 0.9 + NOISE, "utr")
    table = optarena.Results(records).leaderboard().render("paper")
    assert r"{ARCOO (published)} & {$0.970 \pm 0.010$} & {--}" in table


def test_every_figure_saves_as_a_pdf_of_a_columns_width(folder, cli):
    assert (
        cli("report", folder, "-t", "protein", "--figures", "f", "--figure-format", "pdf")[0] == 0
    )
    names = {path.stem.removeprefix("all-offline-tasks-") for path in Path("f").iterdir()}
    assert {"iqm", "profiles", "heat-map", "time", "sweep-mine-k", "gb1-seeds"} <= names
    for path in Path("f").iterdir():
        assert re.search(rb"MediaBox \[ 0 0 237.6 ", path.read_bytes())


def test_a_failure_opens_the_debugger_in_the_users_code(toys):
    command = [sys.executable, "-m", "optarena", "run", "--pdb", "-t", "toys.py:Line", "-m"]
    done = subprocess.run(
        [*command, "toys.py:Toy[fault=raise]"],
        input="p fault * 2\nq\n",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "raiseraise" in done.stdout) == (1, True)
    assert "best-known" in subprocess.check_output([*command, "toys.py:Toy"], text=True)
    assert not Path("results").exists()
