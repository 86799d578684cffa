"""Design-Bench's robots on today's MuJoCo."""

from optarena.errors import require_extra

require_extra("mujoco", "mujoco", "gymnasium")
