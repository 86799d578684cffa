"""The robot-push task of Wang and Jegelka (2017), with the goals of Yang et al. (2023)."""

import functools
import math

import numpy as np

from optarena import Array, Optimum, UsageError
from optarena.core.noise import SamplerNoise
from optarena_tasks.robust.options import RobustOptions
from optarena_tasks.robust.task import SAMPLED_DRAWS, NoisyTask

try:
    from Box2D import b2World
except ImportError as error:
    raise UsageError(
        "robot-push needs Box2D, which is not installed. It comes with optarena on Python 3.11 to "
        "3.13, except on Linux on Arm; PyPI has no other builds of it."
    ) from error

_GOALS = ((-3, 3), (3, -3), (4.3, 4.3), (5.1, 3))
_SECOND_MEAN = np.array([-1.0, 1.0, 0.0])
# The published covariance is not positive semidefinite. This is what NumPy draws from, given it.
_FACTOR = np.linalg.cholesky(np.array([[0.09, -0.01, 0], [-0.01, 0.09, 0], [0, 0, 1]]))
_BEST_KNOWN = 0.4122  # at (5, −5, 25.34), for the first goal; the best for another goal is 0.429
_WORST = 4.0  # about the loss of not moving the disc

_COASTING_STEPS, _SPEED, _GAIN = 100, 5, 30
# The table of travel: start distances by step counts, beyond anything that the noise reaches.
_SPACING, _DISTANCES, _STEPS = 0.1, 112, 400
_REACH, _STRIDE = 1.3, 0.04444  # the gap at which hand meets disc, and the hand's way in a step
_KNOTS = np.array([-12, -8, -4, -1, 2, 5, 9, 14, 24, 64])


def push(rx: float, ry: float, steps: int) -> tuple[float, float]:
    """Where the disc comes to rest after the hand pushes from (rx, ry) towards the origin.

    With no steps the hand never drives. A start at the origin is taken as just right of it.
    """
    rx = rx if rx or ry else 1e-5
    world = b2World(gravity=(0, 0))
    table = world.CreateStaticBody()
    disc = world.CreateDynamicBody()
    disc.CreateCircleFixture(radius=1, density=0.05, friction=0.01)
    world.CreateFrictionJoint(bodyA=table, bodyB=disc, maxForce=5, maxTorque=2)
    bearing = math.atan2(ry, rx)
    # The hand is turned by atan(ry / rx), written so that rx = 0 is no special case.
    hand = world.CreateDynamicBody(position=(rx, ry), angle=math.remainder(bearing, math.pi))
    hand.CreatePolygonFixture(box=(0.3, 1), density=0.1, friction=0.1)
    world.CreateFrictionJoint(bodyA=table, bodyB=hand, maxForce=2, maxTorque=2)
    vx, vy, gain = -_SPEED * math.cos(bearing), -_SPEED * math.sin(bearing), _GAIN * hand.mass
    for _ in range(steps):
        velocity = hand.linearVelocity
        hand.ApplyForceToCenter((gain * (vx - velocity.x), gain * (vy - velocity.y)), True)
        hand.ApplyTorque(-gain * hand.angularVelocity, True)
        world.Step(0.01, 10, 10)
    for _ in range(_COASTING_STEPS):
        world.Step(0.01, 10, 10)
    return disc.position.x, disc.position.y


def robot_push(x: Array) -> Array:
    """The loss of each push (rx, ry, rt), by simulation: (n, 3) -> (n,)."""
    ends = np.array([push(rx, ry, int(10 * rt)) for rx, ry, rt in x.tolist()]).reshape(-1, 2)
    return _loss(ends[:, 0], ends[:, 1])


def _loss(end_x: Array, end_y: Array) -> Array:
    first, *others = ((end_x - x) ** 2 + (end_y - y) ** 2 for x, y in _GOALS)
    return np.asarray(np.minimum(first, np.sqrt(np.min(others, axis=0))))


@functools.cache
def _travel() -> Array:
    """How far the disc goes, by start distance and step count: direction makes no difference.

    It is linear in the steps but for a bend around first contact, so few pushes fill a row.
    """
    rows = []
    for distance in _SPACING * np.arange(_DISTANCES):
        contact = max(0, round((distance - _REACH) / _STRIDE))
        knots = np.unique(np.append(np.maximum(contact + _KNOTS, 0), _STEPS))
        travel = [-push(float(distance), 0.0, int(steps))[0] for steps in knots]
        rows.append(np.interp(np.arange(_STEPS + 1), knots, travel))
    return np.array(rows)


def tabulated_loss(x: Array) -> Array:
    """`robot_push` read from the table of travel, to within 0.02 or so a push."""
    distance = np.sqrt(x[:, 0] ** 2 + x[:, 1] ** 2) + 1e-12
    share, row = np.modf(np.minimum(distance / _SPACING, _DISTANCES - 1.001))
    near, steps = row.astype(int), np.clip((10 * x[:, 2]).astype(int), 0, _STEPS)
    travel = (1 - share) * _travel()[near, steps] + share * _travel()[near + 1, steps]
    return _loss(-travel * x[:, 0] / distance, -travel * x[:, 1] / distance)


def _deviations(x: Array, m: int, rng: np.random.Generator) -> Array:
    means = rng.integers(2, size=(len(x), m, 1)) * _SECOND_MEAN
    return np.asarray(means + rng.standard_normal((len(x), m, 3)) @ _FACTOR.T)


@functools.cache
def _scoring_deviations() -> Array:
    """Mirrored draws, each used with both means, which cancels most of the sampling error."""
    draws = np.random.default_rng(0).standard_normal((8192, 3)) @ _FACTOR.T
    return np.concatenate([draws, -draws, _SECOND_MEAN + draws, _SECOND_MEAN - draws])


class RobotPush(NoisyTask):
    """Minimise the disc's distance to the nearest goal, when the hand may start a step aside."""

    def __init__(self, options: RobustOptions) -> None:
        super().__init__(
            "robot-push",
            robot_push,
            [(-5, 5), (-5, 5), (1, 30)],
            options,
            promising=[(5, -5, 25.3), (-4, 5, 22)],
            of_mean=(Optimum(_BEST_KNOWN, exact=False), (_WORST, _BEST_KNOWN)),
            noise=SamplerNoise(_deviations, depends_on_x=False),
            direction="minimize",
            draws=SAMPLED_DRAWS // 2,
        )

    def warm_up(self) -> None:
        _travel()

    def outcomes(self, *columns: Array) -> Array:
        return tabulated_loss(*columns)

    def score(self, x: Array) -> Array:
        if self.cvar < 1:
            return super().score(x)
        return np.array([tabulated_loss(row + _scoring_deviations()).mean() for row in x])
