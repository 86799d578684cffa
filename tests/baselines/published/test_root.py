"""ROOT's pairs and its bridge."""

import numpy as np
import torch

import optarena
from optarena import Data, Problem, Space
from optarena_baselines.published.root import posterior_mean


def test_the_closed_form_gradient_is_the_means():
    generator = torch.Generator().manual_seed(0)
    z, rows = torch.randn(2, 6, 3, generator=generator, dtype=torch.float64)
    weights = torch.randn(6, generator=generator, dtype=torch.float64)
    mean = (-(z.requires_grad_()[:, None] - rows).square().sum(-1) / (2 * 1.5**2)).exp() @ weights
    found = posterior_mean(z.detach(), rows, weights, 1.5)
    torch.testing.assert_close(found, (mean.detach(), torch.autograd.grad(mean.sum(), z)[0]))


def test_the_bridge_carries_rows_into_a_hole_in_the_data():
    x = np.random.default_rng(0).uniform(-1, 1, (600, 4))
    x = x[np.linalg.norm(x, axis=1) > 0.8]
    problem = Problem(Space.box([(-1, 1)] * 4), Data(x, -np.square(x).sum(1)))
    designs = optarena.solve("root[width=32,max_steps=300]", problem).designs
    assert np.median(np.linalg.norm(designs, axis=1)) < 0.65
