"""The MMD-GP's posterior at 512 points, for the rows of the AIRBO paper's table."""

import functools
import os

import numpy as np
import torch

import optarena

from .mmd_cases import DEVICES, TEST, TIMER, TRAIN, Case

#: The estimator, samples m and landmarks h of each row.
ROWS = {
    "empirical-20": ("empirical", 20, 20),
    "empirical-100": ("empirical", 100, 100),
    "nystrom-100-10": ("nystrom", 100, 10),
    "nystrom-1000-100": ("nystrom", 1000, 100),
}
if os.environ.get("OPTARENA_BENCH_SLOW"):
    ROWS["empirical-1000"] = ("empirical", 1000, 1000)


class Posterior:
    params = (list(ROWS), [1, 10], ["shared", "x-dependent"], DEVICES)
    param_names = ("row", "dim", "noise", "device")
    timer = TIMER
    timeout = 3600
    repeat = (4, 10, 2.0)
    version = "1"

    def setup(self, row, dim, noise, device):
        self.estimator, draws, self.landmarks = ROWS[row]
        self.case = Case(dim, noise == "shared", draws, device=device)
        self.y = self.case.x[:TRAIN].sum(1, keepdim=True).sin()

    def posterior(self):
        """Means and variances, on the host, which also waits for a GPU."""
        distances = self.case.mmd2(slice(TRAIN), slice(None), self.estimator, self.landmarks)
        train, cross = torch.exp(-distances / 2).tensor_split([TRAIN], dim=1)
        factor = torch.linalg.cholesky(train + 0.01 * torch.eye(TRAIN).to(train))
        solved = torch.cholesky_solve(cross, factor)
        return (solved.T @ self.y).cpu(), (1 - (solved * cross).sum(0)).cpu()

    def time_posterior(self, *_):
        self.posterior()

    def peakmem_posterior(self, *_):
        self.posterior()


if "cuda" in DEVICES:

    class PosteriorOnGpu:
        params = Posterior.params[:3]
        param_names = Posterior.param_names[:3]
        timeout = Posterior.timeout
        unit = "bytes"
        version = "1"

        def track_peak_memory(self, *params):
            benchmark = Posterior()
            benchmark.setup(*params, "cuda")
            benchmark.posterior()
            return torch.cuda.max_memory_allocated()


class Error:
    """Nyström's largest error against the all-pairs value, at m = 1000 and h = 100."""

    params = ([1, 10], ["shared", "x-dependent"])
    param_names = ("dim", "noise")
    unit = "MMD²"
    version = "1"

    def track_error(self, dim, noise):
        case, rows, columns = Case(dim, noise == "shared"), slice(3), slice(TRAIN, TRAIN + 3)
        estimate = case.mmd2(slice(TRAIN), slice(TRAIN, None))[:3, :3]
        return float((estimate - case.mmd2(rows, columns, "empirical")).abs().max())


class AirboPosterior:
    """What a step of `airbo` runs: its own posterior at 512 designs, given 40 rows."""

    params = (["double-peak", "rkhs", "bumped-bowl"], DEVICES)
    param_names = ("task", "device")
    timer = TIMER
    version = "1"

    def setup(self, task, device):
        task, rng = (
            optarena.load_task(f"{task}[initial={TRAIN},budget=1]"),
            np.random.default_rng(0),
        )
        observe = functools.partial(task.observe, rng=rng)
        self.method = optarena.solve("airbo", task.problem(rng), 0, device, observe).method
        self.x = task.space.sample(TEST, rng)

    def time_posterior(self, *_):
        self.method.predict(self.x)
