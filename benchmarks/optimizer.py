"""`optimize` and `Optimizer`, on a function that no default was tuned on."""

from typing import ClassVar

import numpy as np
import pandas as pd

import optarena

BOUNDS = [(0, 1)] * 4


def ripples(x):
    return np.cos(7 * x).sum(axis=1) - 4 * np.square(x - 0.8).sum(axis=1)


class Optimizing:
    params: ClassVar = [40, 400]
    param_names: ClassVar = ["rows"]
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300
    version = "1"

    def setup(self, rows):
        x = np.random.default_rng(0).random((rows, 4))
        self.data = pd.DataFrame(x, columns=["x1", "x2", "x3", "x4"]).assign(y=ripples(x))
        optarena.Optimizer(BOUNDS, data=self.data[:10]).ask()  # the imports

    def time_a_round_of_five(self, rows):
        optarena.Optimizer(BOUNDS, data=self.data).ask(5)

    def time_a_simulator(self, rows):
        optarena.optimize(ripples, BOUNDS, rows // 4, noise=0.05, perturbed=False).best()
