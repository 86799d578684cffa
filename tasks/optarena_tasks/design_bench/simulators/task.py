"""Tasks that a simulation scores, and those among them whose design is a four-legged body."""

from collections.abc import Mapping
from typing import Any, ClassVar

import mujoco
import numpy as np

from optarena import Array, Continuous, Space, UsageError
from optarena_tasks.data.inventory import Inventory
from optarena_tasks.design_bench.policy import Layer, read_policy
from optarena_tasks.design_bench.rows import Rows
from optarena_tasks.design_bench.simulators.physics import Episode
from optarena_tasks.design_bench.task import DatasetTask

LEGS, MOTORS = 4, 12
#: A body's oracle that ranks the dataset's labels worse than this is not Design-Bench's task.
LEAST_SPEARMAN = 0.8


class SimulatedTask(DatasetTask):
    """A design whose simulation diverges scores the dataset's minimum."""

    sample_size = 128
    curve_points = 4

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.engine = mujoco.__version__
        self.facts["oracle"] = f"MuJoCo {self.engine}"
        self.facts |= self.recorded_agreement()

    def simulate(self, design: Array) -> float:
        raise NotImplementedError

    def predict(self, x: Array) -> Array:
        if mujoco.__version__ != self.engine:
            raise UsageError(
                f"This task was prepared with MuJoCo {self.engine} and this worker has "
                f"{mujoco.__version__}, which scores differently. Install the same release."
            )
        scores = np.array([self.simulate(design) for design in x])
        return np.where(np.isfinite(scores), scores, self.reference[0])


class MorphologyTask(SimulatedTask):
    """The body that a fixed policy, which is told the design, walks best with.

    Attributes:
        leg: the bounds of one leg's variables, in order.
        observed: the size of an observation, the design included.
        upstream_id: the same task in the design-bench package.
    """

    leg: ClassVar[Mapping[str, tuple[float, float]]]
    observed: ClassVar[int]
    upstream_id: ClassVar[str]

    @classmethod
    def body_space(cls) -> Space:
        return Space(
            Continuous(f"leg{number}_{name}", *bounds)
            for number in range(1, LEGS + 1)
            for name, bounds in cls.leg.items()
        )

    def prepare(self, rows: Rows, inventory: Inventory) -> None:
        self.space = self.body_space()
        # Upstream clips a design before building it, so a clipped row keeps its label.
        self.visible = Rows(self.space.clip(self.visible.x), self.visible.y)
        path = inventory.whole[self.dataset.extras[0]]
        self.policy = read_policy(path)
        sizes = (self.policy[0][0].shape[1], len(self.policy[-1][1]))
        if sizes != (self.observed, 2 * MOTORS):
            raise UsageError(
                f"{path} maps {sizes[0]} inputs to {sizes[1]} outputs, not {self.observed} to "
                f"{2 * MOTORS}. Delete it, then run `optarena data fetch {self.dataset.name}`."
            )
        self.blueprint = self.read_blueprint()
        super().prepare(rows, inventory)
        if float(self.facts["label_spearman"]) < LEAST_SPEARMAN:
            raise UsageError(
                f"{self.dataset.name} refuses to score: on MuJoCo {self.engine} its oracle has a "
                f"Spearman of {self.facts['label_spearman']} with {len(self.sample)} of the "
                f"dataset's labels, under {LEAST_SPEARMAN}. For the original simulator, use "
                f"-t 'design-bench[id={self.upstream_id}]'."
            )

    @staticmethod
    def read_blueprint() -> Any:
        """The makers' model, which a design's legs are put into."""
        raise NotImplementedError

    @staticmethod
    def episode(blueprint: Any, legs: Array) -> Episode:
        """Build the body: `legs` is (LEGS, variables of a leg)."""
        raise NotImplementedError

    @classmethod
    def walk(cls, blueprint: Any, policy: list[Layer], design: Array) -> float:
        """The summed reward of the design, clipped to its bounds, under the mean action."""
        lower, upper = np.array(list(cls.leg.values())).T
        legs = design.reshape(LEGS, -1).clip(lower, upper)
        told = (2 * (legs - lower) / np.maximum(upper - lower, 1e-5) - 1).ravel()
        (w1, b1), (w2, b2), (w3, b3) = policy

        def act(state: Array) -> Array:
            hidden = np.maximum(w1 @ np.concatenate([state, told]) + b1, 0)
            hidden = np.maximum(w2 @ hidden + b2, 0)
            mean: Array = w3[:MOTORS] @ hidden + b3[:MOTORS]  # the rest are log-deviations
            return np.tanh(mean)

        return cls.episode(blueprint, legs).total_reward(act)

    def simulate(self, design: Array) -> float:
        return self.walk(self.blueprint, self.policy, design)
