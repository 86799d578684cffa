import math
import pickle
import re
import tarfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest

import optarena
from optarena import UsageError
from optarena.planning.identity import task_digest
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.packages import MORPHING_AGENTS, ROBEL
from optarena_tasks.design_bench.simulators import dkitty
from optarena_tasks.design_bench.simulators.ant import Ant
from optarena_tasks.design_bench.simulators.dkitty import DKitty

pytestmark = pytest.mark.usefixtures("robot_packages")
both = pytest.mark.parametrize("robot", [Ant, DKitty])


@pytest.fixture
def start(made_up):
    """start(robot, name=value, …): an episode of the standard body, with every leg so changed."""

    def episode(robot, **changes):
        legs = np.array(made_up.STANDARD[robot.dataset.name], dtype=float)
        for name, value in changes.items():
            legs[:, list(robot.leg).index(name)] = value
        return robot.episode(robot.read_blueprint(), legs)

    return episode


@both
def test_the_bounds_are_those_of_morphing_agents(robot):
    name = f"morphing-agents-1.5.1/morphing_agents/mujoco/{robot.dataset.name}/elements.py"
    with tarfile.open(MORPHING_AGENTS.path) as archive:
        found = re.findall(
            r"(\w+)=(-?)([\d.]+|PI)(?: / (\d+))?", archive.extractfile(name).read().decode()
        )
    theirs = [
        (name, float(sign + number.replace("PI", str(math.pi))) / int(divisor or 1))
        for name, sign, number, divisor in found
    ]
    assert theirs == [(name, bounds[side]) for side in (1, 0) for name, bounds in robot.leg.items()]


@pytest.mark.parametrize(("robot", "size", "seconds"), [(Ant, 179, 0.05), (DKitty, 108, 0.1)])
def test_observation_sizes_and_step_lengths(start, robot, size, seconds):
    episode = start(robot)
    episode.step(np.zeros(12))
    assert len(episode.observe()) + robot.body_space().dim == size == robot.observed
    assert (episode.model.nu, episode.data.time) == (12, pytest.approx(seconds))


@pytest.mark.parametrize(
    ("robot", "variable", "joints", "factor"),
    [
        (Ant, "thigh_size", ("thigh_2", "ankle_2"), 2**0.5),
        (DKitty, "ankle_size", ("A:BLJ31", "A:BLJ32"), 1),
        (DKitty, "thigh_size", ("A:FRJ10", "A:FRJ11"), 1),
    ],
)
def test_a_longer_leg_in_the_design_is_longer_in_the_model(start, robot, variable, joints, factor):
    for length in robot.leg[variable]:
        data = start(robot, **{variable: length}).data
        upper, lower = (data.joint(joint).xanchor for joint in joints)
        assert np.linalg.norm(upper - lower) == pytest.approx(factor * length)


def test_ant_earns_its_speed_less_its_effort_and_never_falls(start):
    episode, rng = start(Ant), np.random.default_rng(0)
    assert episode.data.qpos[2] == 1.25
    assert np.degrees(episode.model.joint("ankle_0").range) == pytest.approx([30, 70])
    assert episode.model.body_mass[2] == pytest.approx(5 * np.pi * 0.08**2 * (0.2 * 2**0.5 + 0.08))
    actions = rng.uniform(-1, 1, (100, 12))
    rewards, over = zip(*map(episode.step, actions), strict=True)
    distance = episode.data.body("torso").xpos[0]
    assert sum(rewards) == pytest.approx(distance / 0.05 - 0.5 * (actions**2).sum() + 100)
    assert not any(over)
    assert not episode.observe()[35:].any()


def test_a_diverged_simulation_earns_nothing(start):
    episode = start(Ant)
    episode.data.qvel[0] = 1e12
    assert math.isnan(episode.total_reward(lambda state: np.zeros(12)))
    assert not Path("MUJOCO_LOG.TXT").exists()


def test_dkitty_observes_its_torso_as_mujoco_places_it(start):
    episode = start(DKitty)
    episode.data.qpos[:6] = [0.3, 0.5, 0.01, 0.2, -0.3, 0.9]
    mujoco.mj_forward(episode.model, episode.data)
    rotation, error = episode.data.body("kitty_frame").xmat.reshape(3, 3), np.array([-0.3, 1.5])
    heading = rotation[:2, 1] @ error / np.linalg.norm(rotation[:2, 1]) / np.linalg.norm(error)
    observed = episode.observe()
    np.testing.assert_allclose(observed[:18], episode.data.qpos, atol=1e-12)
    np.testing.assert_allclose(observed[48:], [rotation[2, 2], heading, *error])


@pytest.mark.parametrize(
    ("upright", "heading", "distance", "reward"),
    [
        (1, 1, 2, 1 - 8 + 2 + 5),
        (1, 1, 0.25, 1 - 1 + 2 + 5 + 10),
        (0.95, 0, 0.25, 0.5 - 1 - 18 + 5),
        (0.8, 0.5, 1, -1 - 500 - 4 - 8),
    ],
)
def test_dkittys_reward_terms(upright, heading, distance, reward):
    assert dkitty.walking_reward(upright, heading, distance) == pytest.approx(reward)


def test_dkitty_ends_when_it_tips_over(start):
    episode = start(DKitty)
    assert episode.step(np.zeros(12)) == (pytest.approx(0, abs=0.5), False)
    episode.data.qpos[3] = 0.8
    reward, over = episode.step(np.zeros(12))
    assert over
    assert reward < -500


def test_dkitty_keeps_upstreams_ranges_and_speed_limit(start):
    episode = start(DKitty, thigh_center=0.6, thigh_range=0.1, hip_range=0.5)
    assert episode.model.joint("A:FLJ21").range == pytest.approx([0.1, 1.1])
    assert episode.model.actuator("A:FLJ21").ctrlrange == pytest.approx([0.1, 1.1])
    assert episode.data.joint("A:FLJ21").qpos == pytest.approx(0.5)
    action = np.tile([0, 1, -1], 4)
    episode.step(action)
    assert episode.data.ctrl[1:3] == pytest.approx([0.7, -0.1 * np.pi])
    np.testing.assert_array_equal(episode.observe()[36:48], action)


def test_leaving_out_what_is_drawn_does_not_change_dkittys_motion(tmp_path):
    zipfile.ZipFile(ROBEL.path).extractall(tmp_path)
    for path in tmp_path.rglob("*.xml"):
        ElementTree.ElementTree(ElementTree.fromstring(path.read_text().partition("?>")[2])).write(
            path
        )
    blueprint, paths = DKitty.read_blueprint(), []
    for model in (
        mujoco.MjModel.from_xml_path(str(tmp_path / dkitty.MODEL_FILE)),
        mujoco.MjModel.from_xml_string(blueprint.xml, blueprint.meshes),
    ):
        data = mujoco.MjData(model)
        data.ctrl[:] = np.linspace(-0.5, 0.5, 12)
        mujoco.mj_step(model, data, 400)
        paths.append(data.qpos)
    np.testing.assert_allclose(*paths, atol=1e-9)


@both
def test_a_body_is_clipped_and_scores_the_same_in_a_worker(robot, own, made_up, monkeypatch):
    made_up.generate(own, robot.dataset.name, 3)
    task = optarena.load_task(robot.dataset.name)
    assert task.details()["label_spearman"] == 1
    np.testing.assert_array_equal(task.space.clip(task.visible.x), task.visible.x)
    beyond = task.sample.x[:1].astype(float)
    beyond[0, len(robot.leg) - 1] = 9
    monkeypatch.setenv("OPTARENA_CACHE", "elsewhere")
    monkeypatch.delenv("OPTARENA_DATA")
    copy = pickle.loads(pickle.dumps(task))
    assert copy.evaluate(beyond) == task.evaluate(task.space.clip(beyond))
    assert task_digest(copy) == task_digest(task)
    copy.policy[0][1][0] += 1
    assert task_digest(copy) != task_digest(task)


def test_the_policy_is_told_the_scaled_design_and_acts_by_its_first_outputs():
    lower, upper = np.array(list(Ant.leg.values())).T
    design = np.tile(lower + 0.6 * (upper - lower), 4)
    first, last = np.zeros((1, 179)), np.repeat([[1.0], [50.0]], 12, axis=0)
    first[0, -1] = 1
    policy = [(first, np.zeros(1)), (np.ones((1, 1)), np.zeros(1)), (last, np.zeros(24))]
    episode = Ant.episode(Ant.read_blueprint(), design.reshape(4, -1))
    expected = episode.total_reward(lambda state: np.full(12, np.tanh(0.2)))
    assert Ant.walk(Ant.read_blueprint(), policy, design) == pytest.approx(expected, abs=0.01)


def test_shuffled_labels_are_refused(own, made_up, cli):
    made_up.generate(own, "dkitty", 6)
    x, y = (np.load(own / catalog.DKITTY.shard(axis, 0)) for axis in "xy")
    (own / "SHA256SUMS").unlink()
    np.save(own / catalog.DKITTY.shard("y", 0), y[np.random.default_rng(0).permutation(len(x))])
    with pytest.raises(UsageError, match=r"under 0\.8.*design-bench\[id=DKittyMorphology-Exact"):
        optarena.load_task("dkitty")
    assert cli("data", "verify", "dkitty")[0] == 2


def test_another_robots_policy_is_refused(own, made_up):
    made_up.generate(own, "ant", 3)
    (own / "SHA256SUMS").unlink()
    (own / "dkitty_morphology").mkdir()
    (own / catalog.ANT.extras[0]).rename(own / catalog.DKITTY.extras[0])
    made_up.write_shards(own, catalog.DKITTY, np.zeros((3, 56)), np.arange(3.0))
    with pytest.raises(UsageError, match="179 inputs"):
        optarena.load_task("dkitty")
