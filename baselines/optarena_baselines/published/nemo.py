"""Normalized maximum likelihood estimation for model-based optimization."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from optarena.toolkit import Adam, minibatches, train
from optarena_baselines.published.options import NemoOptions
from optarena_baselines.published.search import CandidateSearch, Network, training_steps

#: One over the logistic scale, in standardised y.
SHARPNESS = 4.0


class Nemo(CandidateSearch):
    """NEMO (Fu and Levine, ICLR 2021, arXiv:2102.07970).

    y is cut into K bins. Model k is trained on the data and on the candidates labelled k, and the
    conditional NML distribution is p(k | x) ∝ p_k(k | x). It is broad wherever the models can be
    talked into any label, and there their slopes disagree. Training alternates with ascent on
    slowly following copies of the models (the paper's Algorithm 1).

    Departures: the expected bin is flat once the top bin is certain, so candidates climb the
    models' logistic locations μ_k, averaged under p(k | x); by Proposition 4.1, each μ_k rises
    with its model's expectation. One set of models serves all candidates, which together have a
    fixed weight against the data, and stay within the bounds. Models so small cannot be talked
    into much, so by default a candidate also stops where it would leave the data's neighbourhood.
    """

    options: NemoOptions
    categories = "logits"

    def search(self) -> Tensor:
        options, bins = self.options, self.options.bins
        # Bin k spans [k, k + 1] / K of y's range. Locations are in standardised y.
        low, high = self.y.aminmax()
        self.edges = torch.lerp(low, high, torch.arange(1, bins, device=self.device) / bins)
        self.labels = torch.bucketize(self.y, self.edges)
        self.own_bin = torch.arange(bins, device=self.device)[:, None]
        models, self.targets = self._pretrained()
        optimizer = Adam(models.parameters(), options.model_lr)

        z = self.best_rows()
        ascend = self.adam_ascent(options.numeric_step, options.categorical_step)
        region, numbers = self.encoding.neighbourhood(self.data), self.encoding.n_numeric
        for index in minibatches(len(self.y), options.batch, options.steps, self.generator):
            location = models.forward(torch.cat([self.rows[index], z])).squeeze(-1)
            seen, proposed = location.tensor_split([len(index)], dim=1)
            fit = self._loss(seen, self.labels[index])
            optimizer.minimize(fit + options.weight * self._loss(proposed, self.own_bin))
            with torch.no_grad():
                for target, model in zip(
                    self.targets.parameters(), models.parameters(), strict=True
                ):
                    target.lerp_(model, options.target_rate)

            probability, location = self.nml(z.requires_grad_())
            value = (probability * location).sum(0)
            entropy = torch.special.entr(probability).sum(0)
            self.report(z, prediction=value.mean(), entropy=entropy.mean())
            moved = ascend(z, *torch.autograd.grad(value.sum(), z))
            if options.confine and numbers:
                outside = region.distance(moved[:, :numbers]) > region.radius
                moved[outside, :numbers] = z.detach()[outside, :numbers]
            z = moved
        return z

    def worth(self, z: Tensor) -> Tensor:
        probability, location = self.nml(z)
        return (probability * location).sum(0)

    def nml(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """p(k | z), detached, and the location μ_k(z) of each target model: both (K, n)."""
        location = self.targets.forward(z).squeeze(-1)
        return self.log_mass(location.detach(), self.own_bin).softmax(0), location

    def log_mass(self, location: Tensor, label: Tensor) -> Tensor:
        """ln p(bin `label`) under a discretised logistic whose end bins take the tails."""
        far = self.edges.new_full((1,), torch.inf)
        edges = torch.cat([-far, self.edges, far]) * SHARPNESS
        lower, upper, location = edges[label], edges[label + 1], location * SHARPNESS
        # σ(b) − σ(a) = σ(b) σ(−a) (1 − exp(a − b)), which loses nothing in the tails.
        width = torch.log(-torch.expm1(lower - upper))
        return logsigmoid(upper - location) + logsigmoid(location - lower) + width

    def _loss(self, location: Tensor, label: Tensor) -> Tensor:
        """Cross-entropy of the outputs P(y > edge) against the label's cumulative code."""
        logits = SHARPNESS * (location[..., None] - self.edges)
        above = label[..., None] > self.own_bin[:-1, 0]
        return (softplus(logits) - above * logits).mean()

    def _pretrained(self) -> tuple[Network, Network]:
        """The K models and their targets, all copies of one fit to the data alone."""
        options = self.options
        single, models, targets = (
            Network(self, options, softplus, members=members)
            for members in (1, options.bins, options.bins)
        )
        train(
            single.parameters(),
            lambda i: self._loss(single.forward(self.rows[i]).squeeze(-1), self.labels[i]),
            len(self.y),
            self.generator,
            steps=training_steps(options, len(self.y)),
            batch=options.batch,
            lr=options.lr,
        )
        with torch.no_grad():
            for copies in (models, targets):
                for copy, source in zip(copies.parameters(), single.parameters(), strict=True):
                    copy.copy_(source)
        return models, targets.requires_grad_(False)
