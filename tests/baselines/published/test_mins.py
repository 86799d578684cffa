import numpy as np
import pytest
import torch

import optarena
from optarena import Data, Problem, Space
from optarena_baselines.published.mins import score_weights


def test_equally_common_scores_are_weighted_by_a_softmax():
    y = torch.linspace(0, 2, 20).repeat(5)
    wanted = np.exp(np.arange(20) * 0.1 / 0.5)
    np.testing.assert_allclose(score_weights(y, 0.5)[:20], 20 * wanted / wanted.sum(), rtol=1e-4)


def test_a_lone_high_score_cannot_take_over():
    weights = score_weights(torch.cat([torch.linspace(0, 1, 999), torch.tensor([9.0])]), 0.1)
    assert weights[-1] == 5


@pytest.fixture(scope="module")
def mins():
    x = np.random.default_rng(0).uniform(-1, 1, (512, 2))
    problem = Problem(Space.box([(-3, 3)] * 2), Data(x, x.sum(1)))
    spec = "mins[width=32,latent=2,min_steps=1200,critic_steps=3,temperature=100,candidates=128]"
    return optarena.solve(spec, problem).method


@pytest.mark.parametrize("score", [-1.0, 0.0, 1.0])
def test_the_inverse_map_gives_designs_with_the_score_asked_for(mins, score):
    y = mins.scaler.encode(np.full(256, score))
    x = mins.encoding.decode(mins.invert(y, mins.noise(256, 2), torch.empty(256, 0), 1.0))
    assert np.sqrt(np.mean((x.sum(1) - score) ** 2)) < 0.3
    assert x[:, 0].std() > 0.1
