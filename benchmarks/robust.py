"""What a user of AIRBO waits for: a refit, a whole trial, and the scoring of its curve."""

import numpy as np
import torch
from botorch.fit import fit_gpytorch_mll
from gpytorch.mlls import ExactMarginalLogLikelihood

import optarena
import optarena_airbo.loop
import optarena_airbo.stock_botorch  # noqa: F401 (imported off the clock, as the harness does)
from optarena.protocol import run_trial
from optarena_airbo import MMDGP

from .made_up_tasks import budget, constrained_rows
from .mmd_cases import DEVICES, TIMER, TRAIN


class OnATask:
    params = (["double-peak", "bumped-bowl"], DEVICES)
    param_names = ("task", "device")
    timer = TIMER
    number = 1
    repeat = (3, 8, 5.0)
    warmup_time = 0
    version = "1"


class Refit(OnATask):
    """`fit_gpytorch_mll` on an `MMDGP` of 40 points."""

    def setup(self, task, device):
        problem = optarena.load_task(f"{task}[initial={TRAIN}]").problem(np.random.default_rng(0))
        self.noise = problem.noise
        self.x = torch.as_tensor(problem.data.x, device=device)
        self.y = torch.as_tensor(problem.data.y[:, None], device=device)

    def time_refit(self, *_):
        model = MMDGP(self.x, self.y, self.noise, draws=160, landmarks=10)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))


class Trial(OnATask):
    """A default `airbo` trial."""

    def setup(self, task, device):
        self.task, self.rng = optarena.load_task(task), np.random.default_rng(0)
        self.problem = self.task.problem(self.rng)

    def time_airbo(self, task, device):
        optarena.solve("airbo", self.problem, device=device, observe=self.observe)

    def observe(self, x):
        return self.task.sign * self.task.observe(x, self.rng)


class LargeTrial:
    """Scored trials of the kinds whose cost could grow faster than their size."""

    timer = staticmethod(TIMER)
    number, repeat, rounds, warmup_time = 1, 2, 1, 0
    version = "1"

    def setup(self):
        self.long, self.constrained = budget(10), constrained_rows(1)
        self.crowded = optarena.load_task("double-peak[initial=200,budget=2]")

    def time_airbo_for_400_evaluations(self):
        run_trial("airbo", self.long)

    def time_gradient_ascent_under_a_chance_constraint(self):
        run_trial("gradient-ascent", self.constrained)

    def time_botorch_robust_from_200_rows(self):
        run_trial("botorch-robust", self.crowded)

    def peakmem_botorch_robust_from_200_rows(self):
        run_trial("botorch-robust", self.crowded)


class Scoring:
    """A curve of 51 recommendations on the one task that needs a simulator."""

    version = "1"

    def setup(self):
        self.task = optarena.load_task("robot-push")
        self.curve = self.task.space.sample(51, np.random.default_rng(0))

    def time_robot_push_curve(self):
        self.task.score(self.curve)
