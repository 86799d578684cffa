import csv
import html
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from optarena.report.leaderboard import Leaderboard

NAMES = ["<script>x</script>", "=1+1", "a|b", "_a_b_", "a&amp;b", "[bold]x", r"\x{$y^~%#`*--"]


@pytest.fixture
def board(trials):
    records = []
    for task in ("[red]<b>|_t_", "other"):
        for name in NAMES:
            records += trials(name, [0.5, 0.6], task, metrics={"drop": 0.1})
        records += trials(
            "broken", [None, None], task, message=" ".join(NAMES) + "\n\x1b[2Jé漢ñÅþ×\xa0ª"
        )
    return Leaderboard(records)


def text_in(page, tag):
    found = re.findall(f"<{tag}(?: [^>]*)?>(.*?)</{tag}>", page, re.DOTALL)
    assert not any("<" in cell for cell in found)
    return [html.unescape(cell).removesuffix(" *") for cell in found]


def test_the_terminal_shows_text_as_it_is(board):
    console = Console(file=io.StringIO(), width=120)
    console.print(board)
    for text in (console.file.getvalue(), board.render()):
        assert all(text.count(name) >= 4 for name in NAMES)
        assert "[red]<b>|_t_" in text
        assert "\x1b" not in text


def test_markdown_and_notebooks_show_text_as_it_is(board):
    for page in (
        MarkdownIt().enable("table").render(board.render("markdown")),
        board._repr_html_(),
    ):
        assert set(NAMES) <= set(text_in(page, "td"))
        assert any(" ".join(NAMES) in warning for warning in text_in(page, "strong"))
        assert "<b>" not in page


def test_csv_and_json_keep_text_as_text(board):
    methods = {row["method"] for row in csv.DictReader(io.StringIO(board.render("csv")))}
    assert methods == {"broken", "'=1+1", *NAMES} - {"=1+1"}
    found = json.loads(board.render("json"))["tasks"][0]["methods"]
    assert {row["method"] for row in found} == {"broken", *NAMES}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("file", ["board.tex", "paper.tex"])
def test_latex_compiles_alone_and_within_a_paper(board, file):
    text = board.render("latex")
    assert r"\textless{}script\textgreater{}" in text
    Path("board.tex").write_text(text, encoding="utf-8")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{board}\typeout{The paper goes on.}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", file]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert ("The paper goes on." in done.stdout) == (file == "paper.tex")


@pytest.mark.parametrize("scale", [1e-9, 1, 400_000, 1e15])
def test_a_long_name_costs_no_digits_at_80_columns(trials, scale):
    long = "gradient-ascent[learning_rate=0.001,members=10,steps=2000]"
    facts = {"reference": [0, scale]}
    board = Leaderboard(
        trials(long, [0.9 * scale, 0.95 * scale], **facts) + trials("b", [0.1 * scale] * 2, **facts)
    )
    lines = board.render().splitlines()
    assert max(map(len, lines)) <= 80
    after = next(index for index, line in enumerate(lines) if long in line) + 1
    assert float(lines[after].split()[0]) == pytest.approx(0.925 * scale, rel=1e-3)


def test_the_table_says_what_a_reader_has_to_know(trials):
    facts = {"setting": "noisy", "optimum": 1.0, "task_details": {"oracle_spearman": 0.91}}
    records = trials("a", [0.5, 0.6], bridge="space-filling", metrics={"clipped": 3}, **facts)
    records += trials("random", [0.7, 0.6], hardware="other", **facts)
    records += trials("b", [None] * 2, status="skipped", message="Needs integers.", **facts)
    text = " ".join(Leaderboard(records).render().split())
    for phrase in [
        "a *! 0.450 ± 0.635",
        "Not shown to beat the controls: a.",
        "space-filling design: a.",
        "moved into bounds, per trial: a 3.",
        "best known value, 1.000",
        "oracle spearman: 0.91",
        "b was skipped on 2 seeds: Needs integers.",
        "unlike hardware",
    ]:
        assert phrase in text


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "json", "latex"])
def test_trials_that_all_failed_still_give_a_leaderboard(trials, format):
    records = trials("broken", [None] * 2, "x") + trials("broken", [None] * 2, "y")
    assert "broken" in Leaderboard(records).render(format)
    assert "broken" not in Leaderboard([]).render(format)


def test_the_command_merges_folders(cli, saved, trials):
    one, two = saved("one", trials("a", [0.2, 0.4])), saved("two", trials("a", [0.9], first_seed=2))
    code, out, _ = cli("leaderboard", one, two, "--format", "json")
    (row,) = json.loads(out)["tasks"][0]["methods"]
    assert (code, row["seeds"], row["best"]) == (0, 3, pytest.approx(0.5))
    assert "0.500 ± 0.896" in cli("leaderboard", one, two)[1]
    assert cli("leaderboard", one, "--format", "xml")[0] == cli("leaderboard", "absent")[0] == 2


def test_the_terminal_table_imports_nothing_heavy(saved, trials):
    folder = saved("run", trials("a", [0.2, 0.4], "x") + trials("a", [0.2, 0.4], "y"))
    script = (
        f"import sys, optarena; str(optarena.load_results({str(folder)!r}).leaderboard());"
        "print({'torch', 'pandas', 'scipy.stats', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
