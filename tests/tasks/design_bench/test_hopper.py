import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import optarena
from optarena import UsageError
from optarena_tasks.design_bench.simulators.physics import weigh_capsules_as_cylinders


@pytest.fixture(autouse=True)
def _data(own, made_up):
    made_up.generate(own, "hopper", 6)


def gymnasium_return(design, seed, original):
    env = gymnasium.make("Hopper-v4")
    if original:
        weigh_capsules_as_cylinders(env.unwrapped.model)
    w1, b1, w2, b2, w3, b3, _ = np.split(design, [704, 768, 4864, 4928, 5120, 5123])
    observation, total, over, steps = env.reset(seed=seed)[0], 0, False, 0
    while not over:
        hidden = np.tanh(np.tanh(observation @ w1.reshape(11, 64) + b1) @ w2.reshape(64, 64) + b2)
        observation, reward, fell, timed_out, _ = env.step(hidden @ w3.reshape(64, 3) + b3)
        total, over, steps = total + reward, fell or timed_out, steps + 1
    return total, steps


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(("masses", "seed"), [("current", 0), ("original", 0), ("original", 7)])
def test_the_oracle_equals_a_gymnasium_rollout(masses, seed, made_up):
    task = optarena.load_task(f"hopper[masses={masses},episode_seed={seed}]")
    wild = np.random.default_rng(0).normal(0, 0.5, 5126)
    designs = np.array([*task.sample.x[:2], wild, made_up.standing_hopper()])
    totals, steps = zip(
        *(gymnasium_return(design, seed, masses == "original") for design in designs), strict=True
    )
    np.testing.assert_allclose(task.evaluate(designs), totals, rtol=1e-9)
    assert min(steps) < 100
    assert seed or max(steps) == 1000


def test_the_masses_are_those_of_mujoco_2_0():
    model = optarena.load_task("hopper").model()
    assert model.body_mass[1:4] == pytest.approx([3.534, 3.927, 2.714], abs=1e-3)
    # The inertias are written in each capsule's own frame.
    np.testing.assert_allclose(model.body_iquat[1:], model.geom_quat[1:], atol=1e-12)


def test_a_score_depends_on_the_design_and_the_seed_alone():
    task = optarena.load_task("hopper")
    x = task.sample.x
    scores = task.evaluate(x)
    copy = pickle.loads(pickle.dumps(task))
    np.testing.assert_array_equal(copy.evaluate(x[[3, 1, 3]]), scores[[3, 1, 3]])
    assert (optarena.load_task("hopper[episode_seed=1]").evaluate(x) != scores).all()


def test_poor_agreement_is_reported_not_refused_and_is_measured_once(capsys):
    details = optarena.load_task("hopper").details()
    assert details["label_spearman"] < 0.8
    assert "Comparing" in capsys.readouterr().err
    assert optarena.load_task("hopper").details() == details
    assert not capsys.readouterr().err


def test_overflowing_weights_score_the_minimum_and_leave_no_log():
    task = optarena.load_task("hopper")
    assert task.evaluate(np.full((1, 5126), 1e308)) == task.reference[0]
    assert not Path("MUJOCO_LOG.TXT").exists()


def test_a_worker_with_another_mujoco_refuses_to_score(monkeypatch):
    task = optarena.load_task("hopper")
    monkeypatch.setattr("mujoco.__version__", "2.3.7")
    with pytest.raises(UsageError, match="same release"):
        task.evaluate(task.sample.x)
