"""Tables as labs have them."""

import io
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optarena import UsageError
from optarena_tasks.tables import suggest


def advice(table, target="yield", n=5, **flags):
    lines = []
    return suggest(table, target, n, report=lines.append, **flags), "\n".join(lines)


@pytest.mark.parametrize("mark", ["failed", "", np.nan])
def test_nothing_is_proposed_at_or_beside_a_run_that_gave_no_result(lab, mark):
    lab = lab.drop(columns="pressure")[:24]
    first = advice(lab)[0]
    both = pd.concat([lab, first.assign(**{"yield": mark})])
    both.to_csv("lab.csv", index=False)
    pairs = advice("lab.csv" if isinstance(mark, str) else both)[0].merge(
        first, on=["hours", "catalyst"]
    )
    assert (abs(pairs.temperature_x - pairs.temperature_y) > 4).all()


@pytest.mark.parametrize("ignore", [[], ["solvent"]])
def test_shares_keep_their_sum_even_if_one_is_ignored(ignore):
    shares = (100 * np.random.default_rng(0).dirichlet([2, 2, 2], 20)).round(1)
    rows = pd.DataFrame(shares, columns=["resin", "filler", "solvent"])
    rows["yield"] = (np.sqrt(rows.resin * rows.filler) + rows.resin / 5).round(1)
    designs, said = advice(rows, ignore=ignore)
    assert "resin + filler + solvent = 100" in said
    rest = 100 - designs.resin - designs.filler
    assert (rest >= rows.solvent.min() - 1e-9).all()
    np.testing.assert_allclose(designs.get("solvent", rest), rest)
    assert "Found that" not in advice(rows, free=["resin"])[1]


def test_a_column_that_another_determines_follows_it(lab):
    facts = {"Pd": ("palladium", 106.4), "Ni": ("nickel", 58.7), "Cu": ("copper", 63.5)}
    lab[["element", "mass"]] = [facts[each] for each in lab.catalyst]
    lab = lab.astype({"mass": float}).assign(kelvin=(lab.temperature + 273.15).round(2))
    designs, said = advice(lab, n=12, method="random")
    assert list(zip(designs.element, designs.mass, strict=True)) == [
        *map(facts.get, designs.catalyst)
    ]
    np.testing.assert_allclose(designs.kelvin, designs.temperature + 273.15)
    assert said.count("follows") == 3


def grid():
    rows = pd.DataFrame(
        itertools.product([40, 60, 80], [0.1, 0.2, 0.3], "AB"), columns=["temp", "conc", "base"]
    )
    return rows.assign(**{"yield": 30 + rows.temp / 2 + 80 * rows.conc - 9 * (rows.base == "B")})


def test_levels_are_kept_until_they_run_out_and_then_designs_differ_by_amounts_that_matter():
    designs, said = advice(grid().drop([3, 7, 16]), n=3)
    assert sorted(designs.temp) == [40, 60, 80]
    assert "`continuous` allows values between them" in said
    designs, said = advice(grid())
    assert "go between them" in said
    assert set(designs.conc) <= {0.1, 0.2, 0.3}
    runs = pd.concat([grid(), designs]).sort_values("temp")
    assert runs.groupby(["conc", "base"]).temp.diff().min() >= 3


def test_stated_levels_and_untried_categories_can_be_proposed():
    designs, _ = advice(grid(), n=9, levels={"temp": [60, 80, 100], "base": ["A", "C"]})
    assert {100} <= set(designs.temp) <= {60, 80, 100}
    assert "C" in set(designs.base)


def test_a_range_of_many_orders_is_searched_on_a_log_scale():
    rate = np.array([float(f"{each:.1e}") for each in np.geomspace(1e-6, 0.1, 14)])
    rows = pd.DataFrame({"rate": rate, "loss": 0.2 + np.log10(rate / 3e-5) ** 2 / 10})
    designs, said = advice(rows, "loss", 2, minimize=True)
    assert designs.rate.between(1e-5, 1e-4).all()
    assert "log scale" in said
    assert "log scale" not in advice(rows, "loss", minimize=True, linear=["rate"])[1]


def test_a_few_rows_with_many_labels_or_one_result_still_give_designs(lab):
    ligands = [f"L{k % 11}" for k in range(20)]
    assert advice(lab[:20].assign(ligand=ligands))[0].ligand.isin(ligands).all()
    for rows in (lab[:4], lab[:12].assign(**{"yield": 0})):
        designs, said = advice(rows)
        assert len(designs) == 5
        assert "explore" in said


def test_a_label_that_only_replicates_share_is_no_variable(lab):
    rows = pd.concat([lab[:12].assign(vessel=list("abcdefghijkl"))] * 3)
    assert "vessel" not in advice(rows)[0]


def test_predictions_are_possible_values():
    x = np.random.default_rng(0).uniform(0, 10, (20, 2)).round(1)
    rows = pd.DataFrame(x, columns=["time", "dose"]).assign(y=np.maximum(9 - x.sum(1) / 1.8, 0.05))
    flags = {"bounds": {"time": (0, 15), "dose": (0, 15)}, "minimize": True}
    assert advice(rows, "y", **flags)[0].predicted_y.min() >= 0
    flags["bounds"]["y"] = (-99, None)
    assert advice(rows, "y", **flags)[0].predicted_y.min() < 0


def test_no_design_rests_on_a_second_result(lab):
    ratio = (1000 * lab["yield"] / lab.pressure).round(2)
    assert "turnover" not in advice(lab.assign(turnover=ratio))[0]
    short = lab.assign(conversion=ratio).rename(columns={"yield": "y"})
    assert "conversion" not in advice(short, "y")[0]
    assert "grams" not in advice(lab.assign(grams=(lab["yield"] * 0.37).round(2)))[0]
    with pytest.raises(UsageError, match="'merit' is a result too"):
        advice(lab.assign(merit=ratio))
    assert "merit" in advice(lab.assign(merit=ratio), free=["merit", "pressure"])[0]


@pytest.mark.parametrize("column", ["yield", "temperature"])
def test_a_slipped_decimal_is_named_and_decides_nothing(lab, true_yield, column):
    row = lab[column].idxmax()
    lab.loc[row, column] *= 10
    designs, said = advice(lab)
    assert (
        f"{column!r} seems to have lost its decimal mark; see `keep-outliers` (row {row})" in said
    )
    assert true_yield(designs).min() > 83
    assert "decimal mark" not in advice(lab, keep_outliers=True)[1]


def test_censored_results_are_counted_and_the_advice_works(lab):
    lab = lab.astype({"yield": object})
    lab.loc[[3, 9], "yield"] = ["≥90%", "<5"]
    with pytest.raises(UsageError, match=r"Row 3.*2 such cells.*empty the cell"):
        advice(lab)
    lab.loc[[3, 9], "yield"] = ["90", ""]
    assert len(advice(lab)[0]) == 5


def test_full_width_digits_in_a_workbook_are_numbers(lab):
    wide = str.maketrans("0123456789.", "０１２３４５６７８９．")
    lab.astype(str).map(lambda cell: cell.translate(wide)).to_excel("lab.xlsx", index=False)
    pd.testing.assert_frame_equal(advice("lab.xlsx")[0], advice(lab)[0])


def test_the_worst_cases_under_a_tolerance_keep_back_from_a_cliff(cli):
    x = np.linspace(0, 1, 41)
    pd.DataFrame({"x": x, "y": x / (1 + np.exp(40 * (x - 0.8)))}).to_csv("runs.csv", index=False)
    command = ["suggest", "runs.csv", "--target", "y", "-n", 1, "--tolerance", "x=0.05", "--exact"]
    mean, worst = (pd.read_csv(io.StringIO(cli(*command, "--cvar", c)[1])) for c in (1, 0.1))
    assert worst.x[0] < mean.x[0] < 0.75
    assert worst.predicted_y[0] < mean.predicted_y[0] - 0.03


def test_the_report_shows_the_model_and_keeps_text_as_text(lab, cli):
    lab.replace("Pd", "<script>").rename(columns={"hours": "<b>"}).to_csv("lab.csv", index=False)
    assert cli("suggest", "lab.csv", "--target", "yield", "--report", "model.html")[0] == 0
    page = Path("model.html").read_text()
    assert page.count("<svg") == 2 + 4
    assert "<script>" not in page
    assert "<b>" not in page


def test_skewed_results_are_mostly_within_two_deviations():
    rng, letters = np.random.default_rng(0), "ACDEFGHK"
    codes = np.array(list(itertools.product(range(8), repeat=4)))
    effects = rng.normal(0, 0.7, (4, 8))[np.arange(4), codes].sum(axis=1)
    truth = pd.Series(np.exp(effects), ["".join(letters[k] for k in row) for row in codes])
    rows = truth.sample(100, random_state=0).rename_axis("variant").reset_index(name="activity")
    designs, _ = advice(rows, "activity", 10)
    misses = abs(truth[designs.variant].to_numpy() - designs.predicted_activity)
    assert (misses < 2 * designs.uncertainty_activity).sum() >= 8
