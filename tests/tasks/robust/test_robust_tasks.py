import math

import numpy as np
import pytest

from optarena import check, load_task


@pytest.mark.parametrize(
    ("name", "x", "nominal", "expected"),
    [
        ("double-peak", [0.35], 8.985, 1.941),
        ("double-peak", [0.2523], None, 6.4143),
        ("bumped-bowl", [0] * 10, 2.54, 0.01247),
        ("rkhs", [0.89235], 57.3839, None),
    ],
)
def test_published_values(name, x, nominal, expected):
    task = load_task(name)
    for value, function in ((nominal, task.evaluate), (expected, task.score)):
        if value is not None:
            assert function(np.array([x]))[0] == pytest.approx(value, rel=2e-4)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("double-peak", [0.24]),
        ("bumped-bowl", [0.3] * 10),
        ("rkhs", [0.07]),
        ("rkhs", [0.82]),
    ],
)
def test_the_score_is_the_mean_of_many_real_runs(name, x):
    task, runs = load_task(name), 40_000
    observed = task.observe(np.tile(x, (runs, 1)), np.random.default_rng(0))
    error = observed.std() / math.sqrt(runs)
    assert task.score(np.array([x]))[0] == pytest.approx(observed.mean(), abs=3.5 * error)


@pytest.mark.parametrize("name", ["double-peak", "rkhs"])
def test_the_stated_optimum_is_the_best_on_a_grid(name):
    task = load_task(name)
    coarse = np.linspace(0, 1, 501)[:, None]
    fine = coarse[task.score(coarse).argmax()] + np.linspace(-0.002, 0.002, 201)[:, None]
    assert 0 <= task.optimum.value - task.score(fine).max() < 1e-5


def test_the_noise_of_rkhs_steps_up_with_x():
    noise = load_task("rkhs").noise
    means = noise.sample(np.array([[0.59], [0.6]]), 20_000, np.random.default_rng(0)).mean(1)
    assert noise.depends_on_x
    np.testing.assert_allclose(means[:, 0], [0.005, 0.07], rtol=0.05)


def test_no_budget_makes_a_task_offline():
    problem = load_task("bumped-bowl[budget=0]").problem(np.random.default_rng(0))
    assert (problem.budget, problem.n_designs, problem.data.x.shape) == (0, 128, (4096, 10))


@pytest.mark.parametrize("name", ["double-peak", "bumped-bowl", "rkhs"])
def test_the_task_keeps_the_contract(name):
    check(name).assert_passed()
