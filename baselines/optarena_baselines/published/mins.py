"""Model inversion networks."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu, pad

from optarena.toolkit import MLP, Adam, Ensemble, cosine_rate
from optarena_baselines.published.options import MinsOptions
from optarena_baselines.published.search import CandidateSearch, training_steps

_BINS = 20
#: Gumbel-softmax temperatures at the start and the end of training.
_RELAXATION = (1.0, 0.5)
#: How far a real token's logit stands above the others: about 99% of the mass, among four.
_REAL_LOG_ODDS = 6.0


def score_weights(y: Tensor, temperature: float) -> Tensor:
    """Each row's importance weight p(y) / h(y), for the data's histogram h of y.

    p ∝ exp(y / temperature) · h / (h + 0.001) favours high scores, unless too few rows have them.
    """
    low, high = y.aminmax()
    edges = torch.lerp(low, high, torch.arange(1, _BINS + 1, device=y.device) / _BINS)
    bins = torch.bucketize(y, edges[:-1])
    share = torch.bincount(bins, minlength=_BINS) / len(y)
    wanted = (edges / temperature + (share / (share + 1e-3)).log()).softmax(0)
    return (wanted[bins] / share[bins]).clamp_max(5)


class Mins(CandidateSearch):
    """MINs (Kumar and Levine, NeurIPS 2020, arXiv:1912.13464), in the offline setting.

    An inverse map g(y, noise) from scores to designs is trained as a conditional GAN, on data
    reweighted towards high scores. Inference then raises y and moves the noise, as far as a
    forward model agrees that g's design has that score and the noise stays likely.

    Departures: the GAN is a WGAN-GP, as in Design-Bench, but with y joined to the input alone, no
    LayerNorm, a penalty only on slopes above 1, a decaying learning rate and a cooler relaxation.
    Rows are drawn by weight, which wastes no part of a minibatch. The forward model is the shared
    ensemble, and the constraints of inference are penalties.
    """

    options: MinsOptions

    def search(self) -> Tensor:
        options = self.options
        self.surrogate = self.ensemble = Ensemble(
            self.encoding, self.data, self.rng, epochs=20, max_steps=800
        )
        self._fit()
        score = self.y.max().repeat(self.count)
        noise = self.noise(self.count, options.latent)
        gumbel = self._gumbel(self.count)
        optimizer = Adam([score.requires_grad_(), noise.requires_grad_()], options.inference_lr)
        for _ in range(options.steps):
            z = self.encoding.project_numbers(self.invert(score, noise, gumbel, _RELAXATION[1]))
            predicted = self.worth(z)
            disagreement = (predicted - score).square()
            self.report(z, score=score.mean(), disagreement=disagreement.mean())
            surprise = noise.square().mean(1) / 2
            cost = options.agreement * disagreement + options.prior * surprise - predicted
            optimizer.minimize(cost.sum())
        return self.invert(score, noise, gumbel, _RELAXATION[1])

    def worth(self, z: Tensor) -> Tensor:
        return self.ensemble(z).mean(0)

    def invert(self, y: Tensor, noise: Tensor, gumbel: Tensor, relaxation: float) -> Tensor:
        """g: a design for each standardised score, with categories relaxed by Gumbel-softmax."""
        output = self.inverse.forward(torch.cat([y[:, None], noise], dim=1))
        return self._relax(output, gumbel, relaxation)

    def _fit(self) -> None:
        options, size, batch = self.options, self.encoding.size, self.options.batch
        hidden = [options.width] * options.depth
        activation = partial(leaky_relu, negative_slope=0.2)
        self.inverse = MLP(
            [1 + options.latent, *hidden, size], self.generator, activation=activation
        )
        self.critic = MLP([1 + size, *hidden, 1], self.generator, activation=activation)
        forger = Adam(self.inverse.parameters(), betas=(0.0, 0.9))
        judge = Adam(self.critic.parameters(), betas=(0.0, 0.9))
        # CUDA has no deterministic cumulative sum.
        weights = score_weights(self.y, options.temperature)
        cumulative = weights.cpu().double().cumsum(0).to(self.device)
        to_logits = self.by_kind(1.0, _REAL_LOG_ODDS)
        steps = training_steps(options, len(self.y))
        for step in range(steps):
            forger.lr = judge.lr = cosine_rate(options.lr, step, steps)
            relaxation = _RELAXATION[0] + (_RELAXATION[1] - _RELAXATION[0]) * step / steps
            index = torch.searchsorted(cumulative, self._uniform(batch).double() * cumulative[-1])
            y = self.y[index]
            # Real tokens are blurred like generated ones, or sharpness would give them away.
            logits = self.rows[index] * to_logits
            real = self._relax(logits, self._gumbel(batch), relaxation)
            noise = self.noise(batch, options.latent)
            forging = (step + 1) % options.critic_steps == 0
            with torch.set_grad_enabled(forging):
                fake = self.invert(y, noise, self._gumbel(batch), relaxation)
            judge.minimize(self._critic_loss(y, real, fake.detach()))
            if forging:
                forger.minimize(-self._judge(y, fake).mean())

    def _critic_loss(self, y: Tensor, real: Tensor, fake: Tensor) -> Tensor:
        """The Wasserstein loss, with a penalty on slopes between real and generated designs."""
        between = torch.lerp(real, fake, self._uniform(len(y), 1)).requires_grad_()
        (slope,) = torch.autograd.grad(self._judge(y, between).sum(), between, create_graph=True)
        penalty = (torch.linalg.vector_norm(slope, dim=1) - 1).relu().square().mean()
        on_real, on_fake = self._judge(y.repeat(2), torch.cat([real, fake])).chunk(2)
        loss: Tensor = (on_fake - on_real).mean() + self.options.penalty * penalty
        return loss

    def _judge(self, y: Tensor, z: Tensor) -> Tensor:
        return self.critic.forward(torch.cat([y[:, None], z], dim=1))

    def _relax(self, z: Tensor, gumbel: Tensor, relaxation: float) -> Tensor:
        if not self.encoding.groups:
            return z
        _, logits = self.encoding.split(
            (z + pad(gumbel, (self.encoding.n_numeric, 0))) / relaxation
        )
        # Softmax is several times faster when the few classes are not the last dimension.
        soft = [logit.mT.softmax(-2).mT.flatten(-2) for logit in logits]
        return torch.cat([z[:, : self.encoding.n_numeric], *soft], dim=1)

    def _gumbel(self, n: int) -> Tensor:
        """Gumbel noise for the categorical coordinates."""
        uniform = self._uniform(n, self.encoding.size - self.encoding.n_numeric)
        return -(-uniform.clamp_min(1e-20).log()).log()

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)
