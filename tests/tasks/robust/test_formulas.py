"""The noisy sets: published optima, and scores under CVaR."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from optarena import FunctionTask, load_task
from optarena.core.risk import tail_mean


@pytest.mark.parametrize(
    ("name", "x", "value"),
    [
        ("sin-linear", [0.311119], 1.042098),
        ("cliff", [2.035, 2.035], 2 * 1.4238),
        ("gmm", [0.2003, 0.2002], 0.400115),
        ("polynomial", [0.27, 0.67], -7.3422),
        ("hartmann3", [0.1173, 0.5694, 0.8303], 2.971077),
        ("two-plateaus", [0.70], 0.6642),
        ("ledge", [0.313], 7.898),
        ("branin-williams", [0.2026, 0.2491], 303.53),
    ],
)
def test_the_published_robust_optimum_is_found_and_scored(name, x, value):
    task = load_task(name)
    assert task.score(np.array([x]))[0] == pytest.approx(value, rel=3e-3)
    assert task.optimum.value == pytest.approx(value, rel=3e-3)


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=20), st.floats(0.01, 1))
def test_the_cvar_is_rockafellar_and_uryasevs_maximum(values, share):
    y = np.array(values, dtype=float)
    best = max(t - np.maximum(t - y, 0).mean() / share for t in y)
    assert tail_mean(y, share) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize(("direction", "sign"), [("maximize", -1), ("minimize", 1)])
def test_a_lines_cvar_has_its_closed_form_whatever_the_measurement_noise(direction, sign):
    settings = {"noise": 0.1, "cvar": 0.1, "measurement_noise": 5, "optimum": -sign * 9}
    task = FunctionTask(lambda x: 2 * x[:, 0], [(0, 1)], direction=direction, **settings)
    tail = 0.2 * stats.norm.pdf(stats.norm.ppf(0.1)) / 0.1
    assert task.score(np.array([[0.5]]))[0] == pytest.approx(1 + sign * tail, abs=0.01)


@pytest.mark.parametrize(
    "name",
    ["double-peak", "rkhs", "polynomial", "branin-williams", "hills-modes-2", "hills-heavy-1"],
)
def test_a_cvar_is_the_mean_of_the_worst_real_runs(name):
    task, rng = load_task(name, cvar=0.2), np.random.default_rng(0)
    for x in task.space.sample(2, rng):
        runs = np.sort(task.sign * task.observe(np.tile(x, (100_000, 1)), rng))[:20_000]
        score = task.sign * task.score(x[None])[0]
        assert score == pytest.approx(runs.mean(), abs=0.05 * runs.std() + 1e-6, rel=0.005)
        assert score <= task.sign * task.optimum.value


def test_exact_evaluations_run_at_the_design_and_an_instance_is_another_problem():
    first, second = (load_task("hills-skewed-2", perturbed=False, instance=k) for k in (0, 1))
    x = first.space.sample(5, rng := np.random.default_rng(0))
    np.testing.assert_array_equal(first.observe(x, rng), first.evaluate(x))
    assert not np.allclose(first.evaluate(x), second.evaluate(x))
