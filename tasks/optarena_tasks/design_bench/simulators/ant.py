"""Ant: four legs on the torso of morphing-agents (Trabucco, MIT licence), to run along x."""

import tarfile
from types import MappingProxyType
from xml.etree import ElementTree

import mujoco
import numpy as np

from optarena import Array
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.packages import MORPHING_AGENTS, obtain_package
from optarena_tasks.design_bench.simulators.physics import (
    Episode,
    lean,
    numbers,
    weigh_capsules_as_cylinders,
)
from optarena_tasks.design_bench.simulators.task import MorphologyTask

FRAME_SKIP = 5
_TORSO_FILE = "morphing-agents-1.5.1/morphing_agents/mujoco/ant/base.xml"
_AXES = {"hip": "-1 1 0", "thigh": "0 0 1", "ankle": "-1 1 0"}


def build_ant(xml: str, legs: Array) -> mujoco.MjModel:
    """Each leg is three capsules in a row; hip and thigh hinge together, after the first."""
    root = ElementTree.fromstring(xml)
    (torso,), (motors,) = root.findall("worldbody/body"), root.findall("actuator")
    add = ElementTree.SubElement
    for number, leg in enumerate(legs):
        ranges = dict(zip(_AXES, leg[6:12].reshape(3, 2), strict=True))
        parent, place = torso, {"pos": numbers(*leg[:3]), "euler": numbers(*leg[3:6])}
        for size, joints in zip(leg[12:], ([], ["hip", "thigh"], ["ankle"]), strict=True):
            parent = add(parent, "body", place)
            for joint in joints:
                name, (center, reach) = f"{joint}_{number}", ranges[joint]
                limits = numbers(center - reach, center + reach)
                add(parent, "joint", name=name, axis=_AXES[joint], range=limits)
                add(motors, "motor", joint=name, gear="150", ctrllimited="true", ctrlrange="-1 1")
            place = {"pos": numbers(size, size, 0)}
            add(parent, "geom", type="capsule", size="0.08", fromto=f"0 0 0 {place['pos']}")
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(root, encoding="unicode"))
    weigh_capsules_as_cylinders(model)
    return model


class AntEpisode(Episode):
    """MuJoCo 2.0 reported every contact force as 0, so that is what the policy sees and pays."""

    horizon = 100

    def __init__(self, model: mujoco.MjModel) -> None:
        super().__init__(model)
        mujoco.mj_forward(model, self.data)
        self.torso, self.contacts = self.data.body("torso").xpos, np.zeros(6 * model.nbody)

    def observe(self) -> Array:
        return np.concatenate([self.data.qpos[2:], self.data.qvel, self.contacts])

    def step(self, action: Array) -> tuple[float, bool]:
        start = self.torso[0]
        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, FRAME_SKIP)
        speed = (self.torso[0] - start) / (FRAME_SKIP * self.model.opt.timestep)
        return speed - 0.5 * (action @ action) + 1, False


class Ant(MorphologyTask):
    """Lengths are in metres and angles in degrees."""

    dataset = catalog.ANT
    upstream_id = "AntMorphology-Exact-v0"
    observed = 179
    leg = MappingProxyType(
        {
            **dict.fromkeys("xyz", (-0.1, 0.1)),
            **dict.fromkeys("abc", (-180, 180)),
            "hip_center": (-180, 180),
            "hip_range": (5, 45),
            "thigh_center": (-180, 180),
            "thigh_range": (5, 45),
            "ankle_center": (-180, 180),
            "ankle_range": (5, 45),
            "hip_size": (0.1, 0.4),
            "thigh_size": (0.1, 0.4),
            "ankle_size": (0.2, 0.8),
        }
    )

    @staticmethod
    def read_blueprint() -> str:
        """The floor and a torso with no legs."""
        with tarfile.open(obtain_package(MORPHING_AGENTS)) as archive:
            file = archive.extractfile(_TORSO_FILE)
            assert file  # the archive's checksum has been checked
            return lean(ElementTree.parse(file).getroot())

    @staticmethod
    def episode(blueprint: str, legs: Array) -> AntEpisode:
        return AntEpisode(build_ant(blueprint, legs))
