"""D'Kitty: the quadruped of ROBEL (Ahn et al., 2019; Apache-2.0), to walk to a target."""

import math
import posixpath
import zipfile
from dataclasses import dataclass
from math import pi
from types import MappingProxyType
from xml.etree import ElementTree

import mujoco
import numpy as np

from optarena import Array
from optarena_tasks.design_bench import catalog
from optarena_tasks.design_bench.packages import ROBEL, obtain_package
from optarena_tasks.design_bench.simulators.physics import Episode, lean, numbers
from optarena_tasks.design_bench.simulators.task import MOTORS, MorphologyTask

FRAME_SKIP, TARGET, UPRIGHT, MAX_MOVE = 40, (0.0, 2.0), 0.9, 0.1 * pi
MODEL_FILE = "robel/dkitty/assets/dkitty_walk-v0.xml"
_MESH_FOLDER = "robel/robel-scenes/dkitty/meshes"
_CORNERS = ("FR", "FL", "BL", "BR")


@dataclass(frozen=True)
class Blueprint:
    """The standard D'Kitty in one XML text, and its collision meshes by file name."""

    xml: str
    meshes: dict[str, bytes]


def _with_includes(archive: zipfile.ZipFile, name: str) -> ElementTree.Element:
    text = archive.read(name).decode()
    root = ElementTree.fromstring(text[text.index("<?xml") :])  # a licence comment comes first
    for parent in list(root.iter()):
        for include in parent.findall("include"):
            path = posixpath.join(posixpath.dirname(name), include.attrib["file"])
            place = list(parent).index(include)
            parent[place : place + 1] = list(_with_includes(archive, posixpath.normpath(path)))
    return root


def build_dkitty(blueprint: Blueprint, legs: Array) -> mujoco.MjModel:
    root = ElementTree.fromstring(blueprint.xml)
    named = {(element.tag, element.get("name")): element for element in root.iter()}
    for number, (corner, leg) in enumerate(zip(_CORNERS, legs, strict=True), 1):
        places = (leg[:3], (0, 0, leg[12]), (0, 0, leg[13]))
        # The thigh is limited by the hip's range, as upstream has it; actions use its own.
        reaches = leg[[7, 7, 11]]
        for link, (place, center, reach) in enumerate(
            zip(places, leg[6:12:2], reaches, strict=True)
        ):
            joint, limits = f"A:{corner}J{number}{link}", numbers(center - reach, center + reach)
            named["body", f"A:{corner}{number}{link}"].set("pos", numbers(*place))
            named["joint", joint].set("range", limits)
            named["position", joint].set("ctrlrange", limits)
        named["body", f"A:{corner}{number}0"].set("euler", numbers(*leg[3:6]))
    xml = ElementTree.tostring(root, encoding="unicode")
    return mujoco.MjModel.from_xml_string(xml, blueprint.meshes)


class DKittyEpisode(Episode):
    """The torso hangs on three slides and three hinges, so qpos starts with its Euler angles."""

    horizon = 100

    def __init__(self, model: mujoco.MjModel, legs: Array) -> None:
        super().__init__(model)
        self.center, self.reach = legs[:, 6:12].reshape(MOTORS, 2).T
        self.action, self.joints = np.zeros(MOTORS), self.data.qpos[6:]
        self.joints[:] = np.clip(0, self.center - self.reach, self.center + self.reach)
        mujoco.mj_forward(model, self.data)

    def observe(self) -> Array:
        qpos, (upright, heading, error) = self.data.qpos, self._bearing()
        angles = (qpos[3:6] + pi) % (2 * pi) - pi
        return np.concatenate(
            [qpos[:3], angles, self.joints, self.data.qvel, self.action, [upright, heading], error]
        )

    def step(self, action: Array) -> tuple[float, bool]:
        self.action = action
        move = self.center + action * self.reach - self.joints
        self.data.ctrl[:] = self.joints + move.clip(-MAX_MOVE, MAX_MOVE)
        mujoco.mj_step(self.model, self.data, FRAME_SKIP)
        upright, heading, error = self._bearing()
        return walking_reward(upright, heading, math.hypot(*error)), upright < UPRIGHT

    def _bearing(self) -> tuple[float, float, Array]:
        """R[2, 2], the cosine between the torso's y axis and the target, and the way there."""
        (sin_a, sin_b, sin_c), (cos_a, cos_b, cos_c) = (
            wave(self.data.qpos[3:6]) for wave in (np.sin, np.cos)
        )
        facing = np.array([-cos_b * sin_c, cos_a * cos_c - sin_a * sin_b * sin_c])
        error = TARGET - self.data.qpos[:2]
        heading = facing @ error / (math.hypot(*facing) * math.hypot(*error) or 1)
        return float(cos_a * cos_b), float(heading), error


def walking_reward(upright: float, heading: float, distance: float) -> float:
    near, aimed = distance < 0.5, heading > 0.9
    posture = (upright - UPRIGHT) / (1 - UPRIGHT) - 500 * (upright < UPRIGHT)
    bonus = 5 * (near or aimed) + 10 * (near and aimed)
    return posture - 4 * distance + 20 * (heading - 0.9) + bonus


class DKitty(MorphologyTask):
    """Lengths are in metres and angles in radians."""

    dataset = catalog.DKITTY
    upstream_id = "DKittyMorphology-Exact-v0"
    observed = 108
    curve_points = 2
    leg = MappingProxyType(
        {
            "x": (-0.09, 0.09),
            "y": (-0.122, 0.122),
            "z": (0, 0),
            **dict.fromkeys("abc", (-pi, pi)),
            "hip_center": (-pi, pi),
            "hip_range": (pi / 35, pi / 4),
            "thigh_center": (-pi, pi),
            "thigh_range": (pi / 35, pi / 4),
            "ankle_center": (-pi, pi),
            "ankle_range": (pi / 35, pi / 2),
            "thigh_size": (0.0965, 0.1365),
            "ankle_size": (0.0945, 0.1345),
        }
    )

    @staticmethod
    def read_blueprint() -> Blueprint:
        with zipfile.ZipFile(obtain_package(ROBEL)) as archive:
            root = ElementTree.fromstring(lean(_with_includes(archive, MODEL_FILE)))
            meshes = {}
            for mesh in root.iter("mesh"):
                name = mesh.attrib["file"] = posixpath.basename(mesh.attrib["file"])
                meshes[name] = archive.read(f"{_MESH_FOLDER}/{name}")
        return Blueprint(ElementTree.tostring(root, encoding="unicode"), meshes)

    @staticmethod
    def episode(blueprint: Blueprint, legs: Array) -> DKittyEpisode:
        return DKittyEpisode(build_dkitty(blueprint, legs), legs)
