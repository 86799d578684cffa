"""`suggest` gives new designs that are truly good, or says why it cannot."""

import io
import itertools
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optarena import UsageError
from optarena_tasks.tables import suggest

QUICK = "ensemble-search[rounds=6,offspring=200,steps=40]"
VARIABLES = ["temperature", "hours", "catalyst", "pressure"]


def test_suggestions_are_new_distinct_good_and_honestly_predicted(lab, true_yield):
    lines = []
    designs = suggest(lab, "yield", report=lines.append)
    assert list(designs) == [*VARIABLES, "predicted_yield", "uncertainty_yield", "distance_to_data"]
    assert len(designs) == 10
    assert not pd.concat([lab, designs]).duplicated(VARIABLES).any()
    assert designs.predicted_yield.is_monotonic_decreasing
    truth = true_yield(designs)
    assert truth.min() > lab["yield"].max()
    assert ((truth - designs.predicted_yield).abs() < 2 * designs.uncertainty_yield).all()
    assert any("held-out rows: Spearman 0.9" in line for line in lines)

    numbers = ["temperature", "hours", "pressure"]
    first = designs.iloc[0]
    gaps = (lab[numbers] - first[numbers].astype(float)) / lab[numbers].std(ddof=0)
    squares = (gaps**2).sum(axis=1) + (lab.catalyst != first.catalyst)
    assert first.distance_to_data == pytest.approx(np.sqrt(squares.min()), abs=1e-3)


def test_the_command_gives_one_answer_for_a_clean_and_a_messy_file(lab, cli):
    lab.to_csv("clean.csv", index=False)
    messy = lab.assign(run=range(50), notes="fine").to_csv(sep=";", decimal=",", index=False)
    Path("messy.csv").write_text("Screen\n\n" + messy, encoding="utf-8-sig", newline="\r\n")
    code, out, err = cli("suggest", "messy.csv", "--target", "Yield", "-n", 3, "-m", QUICK)
    assert code == 0
    assert re.search(r"run +not used: a row id", err)
    assert len(pd.read_csv(io.StringIO(out))) == 3
    assert cli("suggest", "clean.csv", "--target", "yield", "-n", 3, "-m", QUICK)[1] == out


def test_minimizing_within_bounds_reports_the_tables_own_units(lab, cli):
    lab.assign(cost=200 - lab.pop("yield")).to_csv("lab.csv", index=False)
    flags = ["--minimize", "--bounds", "temperature=:55", "--bounds", "pressure=1000:1000"]
    _, out, _ = cli("suggest", "lab.csv", "--target", "cost", "-n", 3, "-m", QUICK, *flags)
    designs = pd.read_csv(io.StringIO(out))
    assert designs.temperature.between(48, 55).all()
    assert (designs.pressure == 1000).all()
    assert designs.predicted_cost.between(110, 122).all()


def test_formulas_are_written_as_text_and_read_back_as_they_were(lab, cli):
    lab = lab.replace("Pd", "=1+1").rename(columns={"hours": "@hours"})
    lab.to_csv("lab.csv", index=False)
    _, out, _ = cli("suggest", "lab.csv", "--target", "yield", "-n", 2, "-m", QUICK)
    pasted = pd.read_csv(io.StringIO(out))
    assert list(pasted.catalyst) == ["'=1+1"] * 2
    lab = pd.concat([lab, pasted.rename(columns={"'@hours": "@hours"}).assign(**{"yield": 88})])
    lines = []
    suggest(lab, "yield", method=QUICK, report=lines.append)
    assert any(line.endswith("categorical: '=1+1', 'Cu', 'Ni'") for line in lines)
    assert sum("added by suggest" in line for line in lines) == 3


def test_a_target_that_is_noise_is_explored_even_where_replicates_agree(lab, cli):
    lab["yield"] = np.random.default_rng(2).random(50)
    pd.concat([lab] * 2).to_csv("lab.csv", index=False)
    code, out, err = cli("suggest", "lab.csv", "--target", "yield", "-m", QUICK)
    assert (code, len(out.splitlines())) == (0, 11)
    assert "these designs explore" in err


def test_a_small_space_yields_what_is_left_of_it():
    rows = pd.DataFrame(itertools.product(range(5), range(5)), columns=["a", "b"])
    rows["y"] = rows.a + 2 * rows.b
    lines = []
    designs = suggest(rows.drop([0, 12]), "y", method=QUICK, report=lines.append)
    assert designs[["a", "b"]].to_numpy().tolist() == [[2, 2], [0, 0]]
    assert "only 2" in lines[-1]
    with pytest.raises(UsageError, match="no design"):
        suggest(rows, "y", method=QUICK)


def test_another_method_proposes_and_the_checked_surrogate_predicts(lab, true_yield):
    designs = suggest(lab, "yield", 20, method="random")
    assert designs.catalyst.nunique() == 3
    assert designs.predicted_yield.corr(true_yield(designs)) > 0.9


def test_a_tolerance_trades_the_tall_narrow_peak_for_the_broad_one():
    x = np.linspace(0, 1, 101)
    y = np.exp(-(((x - 0.2) / 0.04) ** 2) / 2) + 0.7 * np.exp(-(((x - 0.7) / 0.15) ** 2) / 2)
    rows = pd.DataFrame({"gap": x, "gain": y})
    assert suggest(rows, "gain", 1, method=QUICK).gap[0] == pytest.approx(0.2, abs=0.02)
    lines = []
    logged = suggest(rows, "gain", 1, tolerances={"gap": 0.08}, report=lines.append)
    assert logged.gap[0] == pytest.approx(0.2, abs=0.02)  # these results have the noise in them
    assert any("--exact" in line for line in lines)
    robust = suggest(rows, "gain", 1, tolerances={"gap": 0.08}, exact=True)
    assert robust.gap[0] == pytest.approx(0.7, abs=0.03)
    # A Gaussian peak of width w keeps w / hypot(w, σ) of its height under noise σ.
    assert robust.predicted_gain[0] == pytest.approx(0.7 * 0.15 / np.hypot(0.15, 0.08), abs=0.02)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-n", "0"], "1 to 1000"),
        (["-m", "arco"], "Did you mean 'arcoo'"),
        (["--bounds", "hours=3"], "COLUMN=LOW:HIGH"),
        (["--tolerance", "hours=much"], "COLUMN=SD"),
        (["--tolerance", "hours=-1"], "0 or more"),
        (["--tolerance", "catalyst=1"], "Only a numeric variable"),
        (["--cvar", "0.1"], "cvar needs tolerances"),
        (["--levels", "hours=few"], "must be numbers"),
        (["--log", "catalyst"], "can have a log scale"),
        (["--sum", "hours+catalyst=10"], "Only a number"),
        (["--sum", "hours+temperature=1000"], "cannot add up to 1000"),
    ],
)
def test_bad_flags_are_refused_with_the_cause(lab, cli, flags, message):
    lab.to_csv("lab.csv", index=False)
    code, out, err = cli("suggest", "lab.csv", "--target", "yield", *flags)
    assert (code, out) == (2, "")
    assert message in err


def test_the_worse_half_of_tfbind8_leads_to_the_best_sequences(design_bench_data):
    folder = design_bench_data / "tf_bind_8-SIX6_REF_R1"
    letters = np.array(list("ACGT"))[np.load(folder / "tf_bind_8-x-0.npy")]
    truth = pd.Series(np.load(folder / "tf_bind_8-y-0.npy")[:, 0], letters.view("U8")[:, 0])
    worse = truth[truth <= truth.median()].rename_axis("site").reset_index(name="score")
    designs = suggest(worse, "score", 128, method="ensemble-search[steps=800,rounds=10]")
    assert designs.site.nunique() == 128
    assert truth.groupby(level=0).last()[designs.site].median() >= 0.8


def test_the_guide_runs(cli):
    guide = (Path(__file__).parents[3] / "docs/own-data.md").read_text()
    names = {}
    for language, code in re.findall(
        r"^```(python|sh)\n(.*?)^```", guide, re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            status, out, err = cli(*shlex.split(line)[1:])
            assert status == 0, err
            assert out
    assert names["runs"]["yield"][40:].mean() > names["runs"]["yield"][:40].quantile(0.9)
