"""A trial's random streams, which depend on its seed and on nothing else."""

import enum
import random
import sys

import numpy as np


class Stream(enum.IntEnum):
    STARTING_DATA = 0
    NOISE = 1
    SPACE_FILLING = 2
    METHOD = 3
    GLOBAL = 4


def generator(seed: int, stream: Stream, index: int = 0) -> np.random.Generator:
    """An independent generator for one use of one seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, index)))


def seed_globals(seed: int, device: str) -> None:
    """Seed the generators that methods and their libraries use without being handed one."""
    value = int(generator(seed, Stream.GLOBAL).integers(1, 2**32))
    random.seed(value)
    np.random.seed(value)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(value)
        if device != "cpu":
            torch.cuda.manual_seed_all(value)
