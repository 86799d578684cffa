"""Registers the tasks with input noise."""

from functools import partial
from typing import Literal

from optarena import Task, TaskEntry, TaskSet, hookimpl
from optarena_tasks.data.sets import with_splits
from optarena_tasks.robust.options import HillsOptions, LongOptions, RobustOptions, ShortOptions

Split = Literal["dev", "test"]


_Row = tuple[str, Split, str, type[RobustOptions], str]
_PUBLISHED: list[_Row] = [
    ("double-peak", "dev", "double_peak:DoublePeak", RobustOptions,
     "1-D, Beta input noise: the taller of two narrow peaks is the fragile one"),
    ("bumped-bowl", "dev", "bumped_bowl:BumpedBowl", LongOptions,
     "10-D, input noise on a circle: the robust optimum sits on a bump"),
    ("robot-push", "dev", "robot_push:RobotPush", RobustOptions,
     "3-D, Gaussian mixture input noise: push a disc to one of four goals in Box2D"),
    ("rkhs", "dev", "rkhs:Rkhs", RobustOptions,
     "1-D, chi-squared input noise that steps up with x: a smooth half and a jagged half"),
    ("sin-linear", "dev", "formulas:sin_linear", ShortOptions,
     "1-D, Gaussian input noise: peaks that grow taller and narrower"),
    ("cliff", "dev", "formulas:cliff", RobustOptions,
     "2-D, Gaussian input noise: the lowest point lies at the foot of a cliff"),
    ("gmm", "test", "formulas:gmm", RobustOptions,
     "2-D, Gaussian input noise: two narrow peaks and a broad, lower one"),
    ("polynomial", "test", "formulas:polynomial", RobustOptions,
     "2-D, Gaussian input noise clipped to the bounds: a polynomial with steep sides"),
    ("hartmann3", "test", "formulas:hartmann3", LongOptions,
     "3-D, Gaussian input noise: Hartmann's four peaks"),
    ("two-plateaus", "test", "formulas:two_plateaus", ShortOptions,
     "1-D, Gaussian input noise: a narrow high plateau and a wide low one"),
    ("ledge", "test", "formulas:ledge", ShortOptions,
     "1-D, Gaussian input noise: the highest point lies beside a drop"),
    ("branin-williams", "test", "formulas:BraninWilliams", RobustOptions,
     "2-D, two discrete environment variables: a product of Branin functions"),
]  # fmt: skip
#: For each kind of noise: what it is, and the numbers of variables in the dev and the test set.
_HILLS = {
    "skewed": ("skewed", (1, 4), (2, 10)),
    "modes": ("many-mode", (2, 6), (1, 3)),
    "heavy": ("heavy-tailed", (2, 10), (1, 4)),
    "varying": ("design-dependent", (1, 3), (2, 6)),
}


def _hills(kind: str, dim: int, options: HillsOptions) -> Task:
    from optarena_tasks.robust.hills import hills

    return hills(kind, dim, options)


@hookimpl
def optarena_tasks() -> list[TaskEntry]:
    entries = [
        TaskEntry(
            name, summary, f"{__package__}.{target}", options, family="published", split=split
        )
        for name, split, target, options, summary in _PUBLISHED
    ]
    splits: tuple[Split, Split] = ("dev", "test")
    return entries + [
        TaskEntry(
            f"hills-{kind}-{dim}",
            f"{dim}-D, {words} input noise: generated hills, of which the narrow are the tall",
            partial(_hills, kind, dim),
            HillsOptions,
            family="hills",
            split=split,
        )
        for kind, (words, *dims) in _HILLS.items()
        for split, each in zip(splits, dims, strict=True)
        for dim in each
    ]


@hookimpl
def optarena_sets() -> list[TaskSet]:
    return with_splits("noisy", "With a budget, under input noise", optarena_tasks())
