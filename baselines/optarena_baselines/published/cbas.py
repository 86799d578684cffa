"""Conditioning by adaptive sampling."""

import copy
import math

import torch
from torch import Tensor, nn

from optarena.toolkit import MLP, Adam, Encoding, Ensemble, minibatches, train
from optarena_baselines.published.options import CbasOptions
from optarena_baselines.published.search import CandidateSearch, training_steps

#: The decoder's deviation, in standardised x, stays above this, which keeps p/q finite.
_MIN_DEVIATION = 0.1


def flatten(log_ratio: Tensor, share: float) -> Tensor:
    """Scale log importance ratios down, no further than keeps `share` of the samples effective."""
    powers = 0.8 ** torch.arange(64, device=log_ratio.device)
    effective = 1 / (powers[:, None] * log_ratio).softmax(1).square().sum(1)
    return log_ratio * (powers * (effective >= share * len(log_ratio))).max()


class Vae(nn.Module):
    """A VAE over one-hot z: Gaussian in the numeric variables and categorical in the rest."""

    def __init__(
        self, encoding: Encoding, width: int, latent: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.encoding = encoding
        self.encoder = MLP([encoding.size, width, 2 * latent], generator)
        self.decoder = MLP([latent, width, encoding.size + encoding.n_numeric], generator)

    def negative_elbo(self, z: Tensor, noise: Tensor) -> Tensor:
        """For each row, with `noise` (n, latent) as its reparameterised draw: (n,)."""
        mean, raw = self.encoder.forward(z).chunk(2, dim=-1)
        deviation = nn.functional.softplus(raw) + 1e-4
        divergence = ((mean.square() + deviation.square() - 1) / 2 - deviation.log()).sum(-1)
        return divergence - self.log_density(z, mean + deviation * noise)

    def log_density(self, z: Tensor, latent: Tensor) -> Tensor:
        """ln p(z | latent): (n,)."""
        mean, deviation, logits = self._decode(latent)
        numeric, hots = self.encoding.split(z)
        distance = ((numeric - mean) / deviation).square() / 2
        total = -(distance + (deviation * math.sqrt(2 * math.pi)).log()).sum(-1)
        for hot, logit in zip(hots, logits, strict=True):
            total = total + (hot * (logit - logit.logsumexp(-1, keepdim=True))).sum((-2, -1))
        return total

    @torch.no_grad()
    def sample(self, latent: Tensor, generator: torch.Generator) -> Tensor:
        """One draw from p(z | latent) for each row."""
        mean, deviation, logits = self._decode(latent)
        tokens = [
            torch.multinomial(logit.softmax(-1).flatten(0, 1), 1, generator=generator)
            for logit in logits
        ]
        numeric = torch.normal(mean, deviation, generator=generator)
        return self.encoding.join(numeric, [token.view(len(latent), -1) for token in tokens])

    def _decode(self, latent: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        output, raw = self.decoder.forward(latent).tensor_split([self.encoding.size], dim=-1)
        mean, logits = self.encoding.split(output)
        return mean, _MIN_DEVIATION + nn.functional.softplus(raw), logits


class Cbas(CandidateSearch):
    """CbAS (Brookes, Park and Listgarten, ICML 2019, arXiv:1901.10060).

    A VAE p is fitted to the designs. A copy q is refitted, round by round, to its own samples with
    weights p(x | z) / q(x | z) · P(y > γ | x), as γ rises. It tends to p conditioned on a high
    score, so it keeps the data's structure. The designs are fresh samples of q.

    γ never falls, as in the paper; Design-Bench's version lets it. Departures: P(y > γ | x) is a
    Gaussian with the shared ensemble's mean and deviation, and weights are normalised in each
    round. In many dimensions p/q puts all the weight on one sample, so by default it is raised to
    a power below 1, which lets q stray further from p. More samples are drawn than are returned.
    """

    options: CbasOptions

    def search(self) -> Tensor:
        options = self.options
        self.surrogate = self.ensemble = Ensemble(
            self.encoding,
            self.data,
            self.rng,
            width=options.ensemble_width,
            depth=options.ensemble_depth,
            max_steps=training_steps(options, len(self.y)),
        )
        self.prior = Vae(self.encoding, options.width, options.latent, self.generator)
        train(
            self.prior.parameters(),
            lambda index: self._loss(self.prior, self.rows[index]).mean(),
            len(self.y),
            self.generator,
            steps=training_steps(options, len(self.y)),
            batch=options.batch,
            lr=options.lr,
        )
        self.proposal = copy.deepcopy(self.prior, {id(self.encoding): self.encoding})
        optimizer = Adam(self.proposal.parameters(), options.round_lr)
        steps = options.round_epochs * math.ceil(options.samples / options.batch)
        threshold = -math.inf
        for _ in range(options.rounds):
            latent = self.noise(max(options.samples, self.count), options.latent)
            z = self.proposal.sample(latent, self.generator)
            weights, threshold = self.weigh(z, latent, threshold)
            effective = weights.sum().square() / weights.square().sum()
            self.report(z[: self.count], threshold=threshold, effective_samples=effective)
            for index in minibatches(len(z), options.batch, steps, self.generator):
                optimizer.minimize((weights[index] * self._loss(self.proposal, z[index])).mean())
        return self.proposal.sample(self.noise(self.count, options.latent), self.generator)

    def worth(self, z: Tensor) -> Tensor:
        return self.ensemble(z).mean(0)

    @torch.no_grad()
    def weigh(self, z: Tensor, latent: Tensor, threshold: float) -> tuple[Tensor, float]:
        """The samples' weights, of mean 1, and the raised γ, in standardised y."""
        mean, deviation = self.ensemble.predict(self.encoding.decode(z))
        predicted = self.scaler.encode(mean)
        spread = predicted.new_tensor(deviation / self.scaler.std).clamp_min(1e-6)
        threshold = max(threshold, float(predicted.quantile(self.options.quantile)))
        ratio = self.prior.log_density(z, latent) - self.proposal.log_density(z, latent)
        success = torch.special.log_ndtr((predicted - threshold) / spread)
        ratio = flatten(ratio, self.options.effective_share)
        return (ratio + success).softmax(0) * len(z), threshold

    def _loss(self, vae: Vae, z: Tensor) -> Tensor:
        return vae.negative_elbo(z, self.noise(len(z), self.options.latent))
