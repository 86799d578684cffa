"""Conservative objective models."""

import math
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from optarena.toolkit import Adam, cosine_rate, minibatches
from optarena_baselines.published.options import ComsOptions
from optarena_baselines.published.search import CandidateSearch, Network, training_steps


class Coms(CandidateSearch):
    """COMs (Trabucco, Kumar, Geng and Levine, ICML 2021, arXiv:2107.06882).

    The model is fitted by least squares under a constraint: ascent from the data may raise its
    prediction by at most τ on average. The same ascent, from the best rows, is the search.

    Departures: ascent stays within the bounds, the learning rate decays, and no rows are held
    out. By default the units leak, only part of each minibatch is ascended from, and the search
    is longer than the ascent in training. τ then bounds the first `train_k` steps of the search,
    where in the paper it bounds them all. The default τ is the paper's for discrete designs, and
    α starts lower, so the conservative term has little weight unless the constraint is broken.
    """

    options: ComsOptions
    categories = "logits"

    def search(self) -> Tensor:
        options, size = self.options, self.encoding.size
        activation = partial(leaky_relu, negative_slope=options.leak)
        self.model = Network(self, options, activation)
        self.step_size = self.step_sizes(options.numeric_step, options.categorical_step) * size**0.5
        alpha = self._fit()
        z = self.best_rows()
        self.report(z, prediction=self.worth(z).mean(), alpha=alpha)
        for _ in range(options.steps):
            z = self.ascend(z, 1)
            self.report(z, prediction=self.worth(z).mean(), alpha=alpha)
        return z

    def worth(self, z: Tensor) -> Tensor:
        return self.model.forward(z).squeeze(-1)

    def ascend(self, z: Tensor, steps: int) -> Tensor:
        """Where `steps` steps of gradient ascent on the model lead from z."""
        for _ in range(steps):
            z = z.detach().requires_grad_()
            (slope,) = torch.autograd.grad(self.model.forward(z).sum(), z)
            z = self.encoding.project_numbers(torch.addcmul(z.detach(), self.step_size, slope))
        return z

    def _fit(self) -> Tensor:
        """Solve the constrained problem by descent on the model and ascent on α; give α."""
        options = self.options
        limit = options.limit
        if limit is None:
            limit = 0.5 if self.encoding.n_numeric else 2.0
        log_alpha = torch.tensor(math.log(options.alpha), device=self.device)
        primal, dual = Adam(self.model.parameters()), Adam([log_alpha], options.alpha_lr)
        steps = training_steps(options, len(self.y))
        for step, index in enumerate(
            minibatches(len(self.y), options.batch, steps, self.generator)
        ):
            z = self.rows[index]
            adversaries = self.ascend(z[: options.adversaries], options.train_k)
            fitted, raised = self.worth(torch.cat([z, adversaries])).tensor_split([len(z)])
            gap = (raised - fitted[: len(raised)]).mean()
            alpha = log_alpha.exp()
            primal.lr = cosine_rate(options.lr, step, steps)
            primal.minimize((fitted - self.y[index]).square().mean() + alpha * gap)
            dual.step([alpha * (limit - gap.detach())])
        return log_alpha.exp()
