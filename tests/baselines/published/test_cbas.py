import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import optarena
from optarena import Categorical, Data, Problem, Space
from optarena.toolkit import Encoding
from optarena_baselines.published.cbas import Vae, flatten


def solve(options):
    """The data lies along the diagonal, and the score is its first variable alone."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(512, 1)) + 0.3 * rng.normal(size=(512, 2))
    problem = Problem(Space.box([(-np.inf, np.inf)] * 2), Data(x, x[:, 0]))
    return optarena.solve(f"cbas[width=16,latent=2,candidates=128,samples=256,{options}]", problem)


def test_samples_follow_the_decoders_density():
    space = Space([Categorical("a", "xy"), Categorical("b", "xyz"), Categorical("c", "xy")])
    every = np.array(list(itertools.product(range(2), range(3), range(2))), dtype=float)
    encoding, generator = Encoding(space, every), torch.Generator().manual_seed(0)
    vae, latent = Vae(encoding, 8, 2, generator), torch.tensor([[3.0, -4.0]])
    density = vae.log_density(encoding.encode(every), latent.expand(12, -1)).exp().detach()
    samples = encoding.decode(vae.sample(latent.expand(20_000, -1), generator))
    _, counts = np.unique(samples, axis=0, return_counts=True)
    assert density.sum() == pytest.approx(1)
    np.testing.assert_allclose(counts / 20_000, density, atol=0.01)


def test_weights_are_the_density_ratio_times_the_chance_of_passing_the_threshold():
    cbas = solve("rounds=2,effective_share=0").method
    latent = cbas.noise(64, 2)
    z = cbas.proposal.sample(latent, cbas.generator)
    weights, threshold = cbas.weigh(z, latent, -np.inf)

    mean, deviation = cbas.predict(cbas.encoding.decode(z))
    ratio = (cbas.prior.log_density(z, latent) - cbas.proposal.log_density(z, latent)).exp()
    expected = ratio.detach().numpy() * norm.sf(np.quantile(mean, 0.9), mean, deviation)
    np.testing.assert_allclose(weights, expected / expected.mean(), rtol=1e-2, atol=1e-4)
    assert cbas.weigh(z, latent, threshold + 1)[1] == threshold + 1


def test_conditioning_on_a_high_score_pulls_a_correlated_variable_along():
    first, second = np.median(solve("rounds=6,round_epochs=20,effective_share=0").designs, axis=0)
    assert first > 2
    assert second > 1


@given(st.floats(0, 1e4), st.floats(0, 0.95))
def test_flattening_keeps_enough_samples_effective_and_no_more_than_it_must(scale, share):
    def effective(log_ratio):
        return 1 / log_ratio.softmax(0).square().sum() / len(log_ratio)

    log_ratio = scale * torch.randn(100, generator=torch.Generator().manual_seed(0))
    flat = flatten(log_ratio, share)
    assert effective(flat) >= share - 1e-4
    assert torch.equal(flat, log_ratio) or effective(flat / 0.8) < share + 1e-4
