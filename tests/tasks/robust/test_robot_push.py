import numpy as np
import pytest
from scipy import stats

from optarena import check, load_task

pytest.importorskip("Box2D", reason="Box2D has no build for this Python or processor")

from optarena_tasks.robust.robot_push import push, tabulated_loss

ROBOT_BEST = [5, -5, 25.34]


def test_the_score_is_the_mean_of_many_real_pushes():
    task = load_task("robot-push")
    observed = task.observe(np.tile(ROBOT_BEST, (500, 1)), np.random.default_rng(0))
    (score,) = task.score(np.array([ROBOT_BEST]))
    assert score == pytest.approx(observed.mean(), abs=3.5 * stats.sem(observed))


def test_the_best_known_push_scores_what_the_task_states():
    task = load_task("robot-push")
    best, rival = task.score(np.array([ROBOT_BEST, [-3.83, -3.79, 29.4]]))
    assert best == pytest.approx(task.optimum.value, abs=1e-3)
    assert rival == pytest.approx(0.443, abs=0.01)


def test_pushes_match_the_original_simulator(shared_data):
    rows = np.loadtxt(shared_data / "robot_push_reference.csv", delimiter=",", skiprows=1)
    ends = [push(rx, ry, int(10 * rt)) for rx, ry, rt in rows[:, :3]]
    np.testing.assert_allclose(ends, rows[:, 3:5], atol=1e-4)
    np.testing.assert_allclose(load_task("robot-push").evaluate(rows[:, :3]), rows[:, 5], atol=1e-4)


def test_the_table_behind_the_score_follows_the_simulator_without_bias():
    task = load_task("robot-push")
    x = np.random.default_rng(0).uniform([-7, -7, -2], [7, 7, 34], (200, 3))
    errors = tabulated_loss(x) - task.evaluate(x)
    assert np.abs(errors).max() < 0.03
    assert abs(errors.mean()) < 0.002


def test_a_push_is_defined_on_the_axis_at_the_origin_and_with_no_time():
    assert push(0, 3, 100) == pytest.approx(push(1e-6, 3, 100), abs=1e-3)
    assert push(0, 0, 100)[0] < -3
    assert push(3, 3, 0) == push(3, 3, -5) == (0, 0)


def test_the_task_keeps_the_contract():
    check("robot-push").assert_passed()
