"""`table[…]` hides the best designs and scores honestly."""

import itertools

import numpy as np
import pandas as pd
import pytest

import optarena
from optarena import UsageError

RNG = np.random.default_rng(0)


def load(rows, options=""):
    rows.to_csv("rows.csv", index=False)
    return optarena.load_task(f"table[path=rows.csv,target=yield{options}]")


@pytest.fixture
def grid():
    rows = pd.DataFrame(
        itertools.product(["a", "b", "c"], range(2, 7), ["dry", "wet"]),
        columns=["resin", "coats", "cure"],
    )
    rows["yield"] = np.random.default_rng(3).permutation(30) + 0.5
    return rows


def test_a_table_that_covers_its_space_is_scored_by_the_mean_of_its_replicates(grid):
    task = load(pd.concat([grid, grid.assign(**{"yield": grid["yield"] + 2})]))
    x = np.array(list(itertools.product(range(3), range(2, 7), range(2))))
    assert task.details()["oracle"] == "exact lookup"
    np.testing.assert_array_equal(task.evaluate(x), grid["yield"] + 1)
    assert task.reference == (1.5, 30.5)
    # A design's replicates are hidden together, even the one that fell below the threshold.
    data = task.starting_data(RNG)
    assert len(data) == 30
    assert task.evaluate(data.x).max() == 15.5
    with pytest.raises(UsageError, match="outside"):
        task.evaluate([[0, 7, 0]])


def test_minimizing_hides_the_lowest_rows(grid):
    task = load(grid, ",minimize=true,hidden=0.2")
    assert task.reference == (29.5, 0.5)
    assert task.problem(RNG).data.y.max() == -6.5


def test_otherwise_a_forest_scores_and_its_held_out_quality_is_shown(lab, capsys):
    task = load(lab)
    quality = task.details()["held_out_spearman"]
    fitted = pd.Series(task.evaluate(task.rows.x)).corr(lab["yield"], method="spearman")
    assert 0.6 < quality < fitted
    assert f"Spearman {quality:.2f}" in capsys.readouterr().err


def test_bounds_never_come_from_hidden_rows(lab):
    task = load(lab.assign(**{"yield": lab.temperature}))
    assert task.space.upper[0] == task.starting_data(RNG).x[:, 0].max() < lab.temperature.median()


def test_an_oracle_that_only_guesses_is_refused(lab):
    with pytest.raises(UsageError, match="no better than guessing"):
        load(lab.assign(**{"yield": np.random.default_rng(5).random(50)}))


def test_the_task_keeps_the_contract(lab):
    lab.to_csv("rows.csv", index=False)
    optarena.check("table[path=rows.csv,target=yield]").assert_passed()


def test_editing_the_file_makes_it_another_task(grid):
    def digest(rows):
        rows.to_csv("rows.csv", index=False)
        task = "table[path=rows.csv,target=yield]"
        results = optarena.run("random", task, seeds=1, out="out", jobs=1, controls=False)
        return results.records[0].task_digest

    assert digest(grid) != digest(grid.replace(29.5, 31.5))
