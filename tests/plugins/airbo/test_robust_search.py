"""`robust-search`, and the settings that the loop's methods share."""

import numpy as np
import pytest
from scipy import stats

import optarena
from optarena import Context, Data, FunctionTask, Problem, Space
from optarena.protocol import run_trial
from optarena_airbo.options import RobustSearchOptions
from optarena_airbo.robust_search import RobustSearch
from optarena_airbo.scatter import Scatter


def told(x, y, **settings):
    problem = Problem([(0, 1)], Data(x, y), budget=10, n_designs=1, **settings)
    method = RobustSearch(
        problem, RobustSearchOptions(draws=128), Context(np.random.default_rng(0))
    )
    method.tell(problem.data)
    return method


def test_a_simulators_mean_and_cvar_match_their_closed_forms():
    x, at = np.linspace(0, 1, 40)[:, None], np.array([[0.3], [0.5], [0.7]])
    wave = told(x, np.sin(9 * x[:, 0]), noise=0.08, perturbed=False)
    damped = np.sin(9 * at[:, 0]) * np.exp(-((9 * 0.08) ** 2) / 2)
    np.testing.assert_allclose(wave.predict(at)[0], damped, atol=0.025)
    line = told(x, 3 * x[:, 0], noise=0.05, perturbed=False, cvar=0.25)
    shortfall = 3 * 0.05 * stats.norm.pdf(stats.norm.ppf(0.25)) / 0.25
    np.testing.assert_allclose(line.predict(at)[0], 3 * at[:, 0] - shortfall, atol=0.01)


@pytest.mark.parametrize("task", ["sin-linear", "cliff[budget=25]", "sin-linear[cvar=0.2]"])
def test_a_simulators_robust_optimum_is_found(task):
    record, _ = run_trial("robust-search", optarena.load_task(task, perturbed=False))
    assert record.metrics["best_norm"] > 0.97
    assert not record.ignored


@pytest.mark.parametrize("method", ["airbo", "robust-search"])
def test_the_worst_cases_move_the_choice_from_the_rough_side_to_the_calm_one(method):
    rng = np.random.default_rng(0)

    def function(x):  # the same mean on both sides, but for a little more on the rough one
        return np.where(x < 0.5, 1.2 + 1.5 * np.sin(120 * x), 1.0) - 8 * (abs(x - 0.5) - 0.25) ** 2

    x = rng.random((300, 1))
    data = Data(x, function(x[:, 0] + rng.normal(0, 0.03, 300)))
    problem = Problem([(0, 1)], data, budget=1, n_designs=1, noise=0.03, cvar=0.2)
    chosen = optarena.solve(method, problem, observe=lambda x: function(x[:, 0])).designs
    assert chosen[0, 0] == pytest.approx(0.75, abs=0.15)


def test_measurement_noise_is_not_counted_as_risk():
    rng = np.random.default_rng(0)
    points, residuals = rng.random((2000, 1)), rng.standard_normal(2000)
    full = stats.norm.pdf(stats.norm.ppf(0.1)) / 0.1
    assert Scatter(points, residuals, 0.1, None).shortfall(points[:1]) == pytest.approx(full, 0.05)
    flat = Scatter(points, residuals, 0.1, lambda rows: np.zeros(len(rows)))
    assert flat.shortfall(points[:1]) < 0.2 * full


@pytest.mark.parametrize("method", ["airbo", "gp", "ugp", "skl", "erbf", "robust-search"])
def test_a_batch_is_chosen_blind_and_holds_different_designs(method):
    task, sizes = optarena.load_task("gmm[budget=6,batch=4]"), []

    def observe(x):
        sizes.append(len(np.unique(x, axis=0)))
        return task.evaluate(x)

    solution = optarena.solve(method, task.problem(np.random.default_rng(0)), observe=observe)
    assert (sizes, solution.ignored) == ([4, 2], [])


def test_a_method_that_cannot_use_a_setting_runs_and_says_so():
    task = "sin-linear[budget=4,batch=2,cvar=0.5,perturbed=false]"
    results = optarena.run(["random", "airbo"], task, 1, controls=False, jobs=1)
    assert {r.method: r.ignored for r in results.records} == {
        "airbo": ["exact"],
        "random": ["exact", "cvar"],
    }
    assert "Ignored cvar: random" in str(results.leaderboard())


def test_without_noise_a_small_space_is_searched_without_repeats():
    task = FunctionTask(lambda x: x.sum(1), Space.sequence(6, "ab"), budget=14, optimum=6)
    record, _ = run_trial("robust-search", task)
    assert record.metrics["regret"] == 0


def test_an_online_method_makes_sense_of_a_few_rows_and_no_budget():
    x = np.random.default_rng(0).random((15, 2))
    problem = Problem([(0, 1)] * 2, Data(x, -np.square(x - 0.6).sum(1)), n_designs=4, noise=0.05)
    designs = optarena.solve("gp", problem).designs
    assert len(np.unique(designs, axis=0)) == 4
    assert np.abs(designs - 0.6).max() < 0.15


def test_it_keeps_the_contract():
    optarena.check("robust-search[candidates=8,draws=8]").assert_passed()
