"""Gradient ascent on a learned surrogate."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from optarena import Array
from optarena_baselines.design_bench.base import Baseline
from optarena_baselines.design_bench.options import GradientAscentOptions


class GradientAscent(Baseline):
    """Moves the best rows up the ensemble's prediction, and returns where they end.

    It departs from Design-Bench's code in that "mean" is the mean (there, it is the minimum too)
    and every step stays within bounds. With a budget, it refits after each batch; the designs of a
    batch each climb one member, so that the batch explores where the members disagree.
    """

    options: GradientAscentOptions

    @property
    def members(self) -> int:
        return 1 if self.options.objective == "single" else self.options.members

    def propose(self, limit: int) -> Array:
        size = self.batch_size(self.options.rounds, limit)
        own = torch.arange(size, device=self.device)[None] % self.members
        return self._ascend(self.data.top(size).x, lambda each: each.gather(0, own))

    def search(self) -> Array:
        combine = torch.amin if self.options.objective == "min" else torch.mean
        return self.ranked(self._ascend(self.starts(), lambda each: combine(each, 0)))

    def _ascend(self, x: Array, objective: Callable[[Tensor], Tensor]) -> Array:
        ensemble = self.ensemble
        encoding = ensemble.encoding
        z = encoding.encode(x)
        rate = None
        for _ in range(self.options.steps):
            value = objective(ensemble(z.requires_grad_()))
            predicted = float(ensemble.scaler.decode(value).mean())
            self.trace(partial(encoding.decode, z), predicted=predicted)
            (gradient,) = torch.autograd.grad(value.sum(), z)
            rate = self.options.rate * encoding.step_scale(gradient) if rate is None else rate
            z = encoding.project_numbers(z.detach() + rate * gradient)
        return encoding.decode(z)
