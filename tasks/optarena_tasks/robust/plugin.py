"""Registers the tasks with input noise."""

from dataclasses import dataclass

from optarena import TaskEntry, hookimpl, option

_BUDGET = "Evaluations after the starting data; 0 makes the task offline"


@dataclass(frozen=True)
class RobustOptions:
    """How much a method gets to see."""

    budget: int = option(50, _BUDGET, ge=0, le=100_000)
    initial: int | None = option(
        None, "Uniformly drawn starting rows: 10, or 4096 when offline", ge=1, le=1_000_000
    )
    measurement_noise: float = option(0.0, "Standard deviation added to each observation", ge=0)
    perturbed: bool = option(True, "Evaluations run at x + δ; false runs them exactly at x")


@dataclass(frozen=True)
class BumpedBowlOptions(RobustOptions):
    """Ten dimensions get twice the budget."""

    budget: int = option(100, _BUDGET, ge=0, le=100_000)


@hookimpl
def optarena_tasks() -> list[TaskEntry]:
    return [
        TaskEntry(
            "double-peak",
            "1-D, Beta input noise: the taller of two narrow peaks is the fragile one",
            f"{__package__}.double_peak:DoublePeak",
            RobustOptions,
        ),
        TaskEntry(
            "bumped-bowl",
            "10-D, input noise on a circle: the robust optimum sits on a bump",
            f"{__package__}.bumped_bowl:BumpedBowl",
            BumpedBowlOptions,
        ),
        TaskEntry(
            "robot-push",
            "3-D, Gaussian mixture input noise: push a disc to one of four goals in Box2D",
            f"{__package__}.robot_push:RobotPush",
            RobustOptions,
        ),
        TaskEntry(
            "rkhs",
            "1-D, chi-squared input noise that steps up with x: a smooth half and a jagged half",
            f"{__package__}.rkhs:Rkhs",
            RobustOptions,
        ),
    ]
