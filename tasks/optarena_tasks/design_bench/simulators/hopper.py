"""Hopper: the design is the weights of a policy, and its score is one episode of Hopper-v2."""

import importlib.metadata
from xml.etree import ElementTree

import mujoco
import numpy as np

from optarena import Array, Space
from optarena_tasks.data.inventory import Inventory
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.options import HopperOptions
from optarena_tasks.design_bench.rows import Rows
from optarena_tasks.design_bench.simulators.physics import (
    Episode,
    lean,
    weigh_capsules_as_cylinders,
)
from optarena_tasks.design_bench.simulators.task import SimulatedTask

OBSERVED, HIDDEN, MOTORS, FRAME_SKIP, RESET_NOISE = 11, 64, 3, 4, 5e-3
#: Where W1, b1, W2, b2, W3 and b3 end. Three log-deviations follow, which the mean action ignores.
_ENDS = np.cumsum([OBSERVED * HIDDEN, HIDDEN, HIDDEN * HIDDEN, HIDDEN, HIDDEN * MOTORS, MOTORS])


class HopperEpisode(Episode):
    """Hopper-v2, which pays the bonus for being alive on the last step too."""

    horizon = 1000

    def __init__(self, model: mujoco.MjModel, seed: int) -> None:
        super().__init__(model)
        self.qpos, self.qvel = self.data.qpos, self.data.qvel
        self.duration = FRAME_SKIP * model.opt.timestep
        rng = np.random.default_rng(seed)  # draws as Gymnasium's reset(seed=seed) does
        self.qpos += rng.uniform(-RESET_NOISE, RESET_NOISE, model.nq)
        self.qvel += rng.uniform(-RESET_NOISE, RESET_NOISE, model.nv)
        mujoco.mj_forward(model, self.data)

    def observe(self) -> Array:
        return np.concatenate([self.qpos[1:], self.qvel.clip(-10, 10)])

    def step(self, action: Array) -> tuple[float, bool]:
        start = self.qpos[0]
        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, FRAME_SKIP)
        x, height, pitch, *joints = self.qpos.tolist()
        tame = max(map(abs, joints + self.qvel.tolist())) < 100
        reward = (x - start) / self.duration + 1 - 1e-3 * (action @ action)
        return reward, not (tame and height > 0.7 and abs(pitch) < 0.2)


class Hopper(SimulatedTask):
    """Every design starts from the same seeded state, where upstream draws an unseeded one."""

    dataset = catalog.HOPPER
    Options = HopperOptions
    options: HopperOptions

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.space = Space.box([(-np.inf, np.inf)] * rows.x.shape[1])
        gymnasium = importlib.metadata.distribution("gymnasium")
        xml = gymnasium.locate_file("gymnasium/envs/mujoco/assets/hopper.xml").read_text()
        self.xml = lean(ElementTree.fromstring(xml))
        super().prepare(rows, inventory)

    def model(self) -> mujoco.MjModel:
        model = mujoco.MjModel.from_xml_string(self.xml)
        if self.options.masses == "original":
            weigh_capsules_as_cylinders(model)
        return model

    def simulate(self, design: Array) -> float:
        w1, b1, w2, b2, w3, b3, _ = np.split(design, _ENDS)
        w1, w2, w3 = w1.reshape(-1, HIDDEN), w2.reshape(-1, HIDDEN), w3.reshape(-1, MOTORS)
        episode = HopperEpisode(self.model(), self.options.episode_seed)
        return episode.total_reward(lambda h: np.tanh(np.tanh(h @ w1 + b1) @ w2 + b2) @ w3 + b3)
