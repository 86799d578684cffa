"""Ask and tell."""

import io
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import optarena
from optarena import (
    Categorical,
    Constraint,
    Continuous,
    Integer,
    Optimizer,
    Ordinal,
    Space,
    UsageError,
    optimize,
)

LAB = Space(
    [
        Continuous("rate", 1e-6, 0.1, log=True),
        Ordinal("mesh", (20, 40, 60, 80)),
        Ordinal("heat", ("low", "mid", "high")),
        Integer("hours", 1, 12),
        Categorical("metal", ("Pd", "Ni", "1")),
        *(Continuous(name, 0, 100, decimals=1) for name in ("resin", "filler", "solvent")),
    ],
    sums=[(("resin", "filler", "solvent"), 100)],
)


def strength(x):
    return -((np.log10(x.rate) + 4) ** 2) + x.mesh / 40 + (x.metal == "Ni") + x.resin / 50


def bowl(x):
    return np.square(x - 0.3).sum(axis=1)


def started(rounds=3, **settings):
    optimizer = Optimizer(LAB, **settings)
    for _ in range(rounds):
        optimizer.tell(x := optimizer.ask(4), strength(x))
    return optimizer


@pytest.mark.parametrize(
    "method", [None, "airbo", "ridge", "random", "best-known", "cma-es", "optuna-tpe", "nevergrad"]
)
def test_any_method_gives_new_designs_that_keep_the_space(method):
    rows = started(4, method=method).to_frame()
    assert list(rows) == [*LAB.names, "y", "status"]
    assert (len(rows), set(rows.status)) == (16, {"done"})
    assert not rows.duplicated(list(LAB.names)).any()
    shares = rows[["resin", "filler", "solvent"]]
    np.testing.assert_allclose(shares.sum(axis=1), 100)
    pd.testing.assert_frame_equal(shares, shares.round(1).abs())
    assert set(rows.mesh) <= {20, 40, 60, 80}
    assert set(rows.heat) <= {"low", "mid", "high"}
    assert (rows.rate < 1e-3).any()


def test_the_table_is_all_of_the_state_even_after_a_trip_through_a_file():
    optimizer = started()
    x = optimizer.ask(3)
    optimizer.tell(x[:1], np.nan)
    saved = optimizer.to_frame().to_csv(index=False)
    again = Optimizer(LAB, data=pd.read_csv(io.StringIO(saved)))
    assert list(again.to_frame().status[-3:]) == ["failed", "pending", "pending"]
    pd.testing.assert_frame_equal(again.ask(2), optimizer.ask(2))
    pd.testing.assert_frame_equal(again.best(), optimizer.best())


def test_a_person_can_type_results_mark_failures_and_keep_notes():
    optimizer = Optimizer({"x": (0, 1), "y": (0, 1)})
    optimizer.ask(4)
    edited = optimizer.to_frame().assign(result=[1.5, None, 2, "spilt"], note=list("abcd"))
    edited.loc[2, "status"] = " Failed"
    again = Optimizer({"x": (0, 1), "y": (0, 1)}, data=edited.rename(columns=str.upper))
    again.ask()
    rows = again.to_frame()
    assert list(rows.status) == ["done", "pending", "failed", "failed", "pending"]
    assert list(rows.NOTE[:4]) == list("abcd")


def test_a_result_settles_its_pending_design_though_it_was_rounded():
    optimizer = Optimizer([(0, 100)] * 2)
    x = optimizer.ask(3)
    optimizer.tell(x[::-1].round(), [3, 2, 1])
    optimizer.tell({"x1": 5, "x2": 120}, 4)
    assert list(optimizer.to_frame().y) == [1, 2, 3, 4]


def test_optimize_calls_the_function_on_exactly_the_budget_and_finds_the_robust_design():
    calls = []

    def peaks(x):
        calls.append(len(x))
        return np.exp(-(((x[:, 0] - 0.2) / 0.04) ** 2) / 2) + 0.7 * np.exp(
            -(((x[:, 0] - 0.7) / 0.15) ** 2) / 2
        )

    best = optimize(peaks, [(0, 1)], 30, noise=0.08, perturbed=False, batch=4).best()
    assert calls == [4] * 7 + [2]
    assert best.x1[0] == pytest.approx(0.7, abs=0.02)
    assert best.predicted_y[0] == pytest.approx(0.7 * 0.15 / np.hypot(0.15, 0.08), abs=0.01)


def test_a_region_where_runs_fail_is_left_alone():
    def fragile(x):
        return np.where(x[:, 0] < 0.4, np.nan, bowl(x))

    optimizer = optimize(fragile, [(0, 1)] * 2, 40, direction="minimize")
    assert (optimizer.to_frame().status == "failed").sum() < 20
    best = optimizer.best()
    assert fragile(best[["x1", "x2"]].to_numpy())[0] < 0.04


def test_a_space_that_runs_out_gives_what_is_left_and_optimize_still_spends_its_budget():
    space = [Categorical("a", "xyz"), Integer("b", 0, 1)]
    assert len(Optimizer(space).ask(10)) == 6
    optimizer = optimize(lambda a, b: (a == "y") + b, space, 8, named=True)
    assert len(optimizer.to_frame()) == 8
    assert optimizer.best().iloc[0, :2].tolist() == ["y", 1]


@pytest.mark.parametrize(
    "noise", [0.02, stats.norm(0, 0.02), [stats.uniform(0, 0.02), None], np.eye(2) / 50]
)
def test_every_form_of_noise_and_a_constraint_are_taken(noise):
    limit = Constraint(lambda x: 0.5 - x[:, 1])
    settings = {"noise": noise, "cvar": 0.5, "perturbed": False, "constraints": [limit]}
    optimizer = optimize(bowl, [(0, 1)] * 2, 9, direction="minimize", **settings)
    assert optimizer.to_frame().x2.min() >= 0.5
    assert 0.5 <= optimizer.best().x2[0] < 0.62


def test_an_exception_keeps_the_runs_and_the_users_random_numbers_are_their_own():
    drawn = []

    def crashing(x):
        drawn.append(random.random())
        return 1 / (len(drawn) < 8) + x[0]

    random.seed(1)
    with pytest.raises(ZeroDivisionError) as caught:
        optimize(crashing, [(0, 1)], vectorized=False)
    assert caught.value.optimizer.to_frame().y.notna().sum() == 7
    own = random.Random(1)
    assert drawn == [own.random() for _ in drawn]


def test_much_data_is_modelled_by_the_ensemble_with_honest_deviations():
    rng = np.random.default_rng(0)
    x = rng.random((220, 3))
    data = pd.DataFrame(x, columns=["x1", "x2", "x3"]).assign(y=bowl(x) + rng.normal(0, 0.02, 220))
    optimizer = Optimizer([(0, 1)] * 3, data=data, direction="minimize", limits=(0, np.inf))
    rated = optimizer.predict(designs := optimizer.ask(5))
    assert optimizer.quality().spearman > 0.95
    assert (truth := bowl(designs.to_numpy())).max() < 0.03
    assert (abs(rated.predicted_y - truth) < 2 * rated.uncertainty_y).all()
    assert (rated.predicted_y >= 0).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Optimizer([(0, np.inf)]), "needs a lower and an upper bound"),
        (lambda: Optimizer([0, 1]), "pair a variable"),
        (lambda: Optimizer([(0, 1)], cvar=0.1), "cvar needs noise"),
        (lambda: Optimizer([(0, 1)], noise=np.eye(2)), "covers 2 variable"),
        (lambda: Optimizer([(0, 1)], direction="min"), "direction must be"),
        (lambda: Optimizer([(0, 1)]).ask(0), "n must be"),
        (lambda: Optimizer([(0, 1)]).best(), "Use tell"),
        (lambda: Optimizer([(0, 1)]).tell([0.1, 0.2], [1]), "2 designs and 1 results"),
        (lambda: Optimizer([(0, 1)]).tell([0.1], ["7,5"]), "not a number"),
        (lambda: Optimizer(LAB).tell({"rate": 1}, 1), "column named 'mesh'"),
        (lambda: Optimizer([Categorical("a", "xy")]).tell({"a": "z"}, 1), "one of x, y"),
        (lambda: optimize(lambda x: [1, 2], [(0, 1)]), "one result a design"),
    ],
)
def test_bad_input_is_refused_with_the_cause(call, message):
    with pytest.raises(UsageError, match=message):
        call()


def test_problem_and_solve_take_plain_bounds_and_noise():
    x = np.random.default_rng(0).random((8, 1))
    problem = optarena.Problem(
        [(0, 1)], optarena.Data(x, -bowl(x)), 2, 1, noise=stats.norm(0, 0.01)
    )
    designs = optarena.solve("airbo", problem, observe=lambda x: -bowl(x)).designs
    assert designs[0, 0] == pytest.approx(0.3, abs=0.1)
