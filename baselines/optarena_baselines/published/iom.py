"""Invariant objective models."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu, normalize

from optarena.toolkit import MLP, Adam, cosine_rate, minibatches
from optarena_baselines.published.options import IomOptions
from optarena_baselines.published.search import CandidateSearch, Network, training_steps

_CHECKPOINTS = 50


class Iom(CandidateSearch):
    """IOM (Qi, Su, Kumar and Levine, NeurIPS 2022, arXiv:2211.11349).

    y is predicted from a unit-length representation φ(x). Candidates climb the prediction, one
    step a minibatch, while φ is trained so that a discriminator cannot tell them from the data.
    Candidates that stray are thus made to look average, which takes away the reason to stray.

    Departures: λ is fixed and the last candidates are returned, where the paper picks among
    several runs. Candidates stay within the bounds, the learning rate decays, and by default they
    wait until the model has learned something, since a short run cannot undo early random moves;
    they then take longer steps, on leaky units.
    """

    options: IomOptions
    categories = "logits"

    def search(self) -> Tensor:
        options, size = self.options, self.encoding.size
        hidden = [options.width] * 2
        activation = partial(leaky_relu, negative_slope=options.leak)
        self.encoder = Network(self, options, activation, options.features)
        self.head = MLP([options.features, *hidden, 1], self.generator, activation=activation)
        self.discriminator = MLP(
            [options.features, *hidden, 1],
            self.generator,
            activation=partial(leaky_relu, negative_slope=0.2),
        )
        model = Adam([*self.encoder.parameters(), *self.head.parameters()])
        adversary = Adam(self.discriminator.parameters(), 1e-3, betas=(0.5, 0.999))
        step_size = self.step_sizes(options.numeric_step, options.categorical_step) * size**0.5

        z = self.best_rows()
        steps = training_steps(options, len(self.y))
        share = options.warmup
        if share is None:
            share = 0.5 if self.encoding.n_numeric else 0.8
        warmup = int(share * steps)
        every = max((steps - warmup) // _CHECKPOINTS, 1)
        for step, index in enumerate(
            minibatches(len(self.y), options.batch, steps, self.generator)
        ):
            model.lr = cosine_rate(options.lr, step, steps)
            seen = self.represent(self.rows[index])
            error = (self.head.forward(seen).squeeze(-1) - self.y[index]).square().mean()
            if step < warmup:
                model.minimize(error)
                continue
            proposed = self.represent(z.requires_grad_())
            prediction = self.head.forward(proposed)
            confusion = self._confusion(seen, proposed)
            if (step - warmup) % every == 0:
                self.report(z, prediction=prediction.mean(), discriminator_loss=confusion)
            (slope,) = torch.autograd.grad(prediction.sum(), z, retain_graph=True)
            detection = torch.autograd.grad(confusion, adversary.parameters, retain_graph=True)
            model.minimize(error - options.invariance * confusion)
            adversary.step(detection)
            z = self.encoding.project_numbers(torch.addcmul(z.detach(), step_size, slope))
        return z

    def worth(self, z: Tensor) -> Tensor:
        return self.head.forward(self.represent(z)).squeeze(-1)

    def represent(self, z: Tensor) -> Tensor:
        """φ: (n, size) -> (n, features), of unit length."""
        return normalize(self.encoder.forward(z), dim=-1)

    def _confusion(self, seen: Tensor, proposed: Tensor) -> Tensor:
        """The discriminator's least-squares loss: ¼ less a χ² divergence, when it is optimal."""
        verdicts = self.discriminator.forward(torch.cat([seen, proposed]))
        real, fake = verdicts.tensor_split([len(seen)])
        return ((real - 1).square().mean() + fake.square().mean()) / 2
