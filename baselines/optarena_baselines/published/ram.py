"""Offline optimization by learning to rank."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, leaky_relu

from optarena.toolkit import train
from optarena_baselines.published.options import RamOptions
from optarena_baselines.published.search import CandidateSearch, Network, training_steps


class Ram(CandidateSearch):
    """RaM with the ListNet loss (Tan et al., ICLR 2025, arXiv:2410.11502).

    A search needs the order of designs, not their values. So the network minimises the
    cross-entropy between the softmax of a list's labels and that of its predictions, which weighs
    the best rows most. Its outputs are then standardised, and Adam climbs them from the best rows.

    Departures: each minibatch is a list, where the paper draws 10,000 lists of 1,000 rows. The
    learning rate decays, and the last weights are kept. Numbers take 100 steps of 0.002, not 200
    of 0.001, and stay within the bounds. Categories are one-hot: logits single out class 0, and
    with a small network they fall well short of the published score.
    """

    options: RamOptions

    def search(self) -> Tensor:
        options = self.options
        self.model = Network(self, options, partial(leaky_relu, negative_slope=options.leak))
        train(
            self.model.parameters(),
            lambda index: cross_entropy(self.worth(self.rows[index]), self.y[index].softmax(0)),
            len(self.y),
            self.generator,
            steps=training_steps(options, len(self.y)),
            batch=options.batch,
            lr=options.lr,
        )
        self.model.requires_grad_(False)
        outputs = self.worth(self.rows[self.some_rows(4096)])
        mean, deviation = outputs.mean(), outputs.std(correction=0).clamp_min(1e-6)
        z = self.best_rows()
        ascend = self.adam_ascent(options.numeric_step, options.categorical_step)
        for _ in range(options.steps):
            value = (self.worth(z.requires_grad_()) - mean) / deviation
            self.report(z, prediction=value.mean())
            z = ascend(z, *torch.autograd.grad(value.sum(), z))
        return z

    def worth(self, z: Tensor) -> Tensor:
        return self.model.forward(z).squeeze(-1)
