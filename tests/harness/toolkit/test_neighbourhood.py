"""How far from the data a model is trusted, and which first layer it gets."""

import numpy as np
import torch

from optarena import Data, Space
from optarena.toolkit import Encoding, Ensemble, Neighbourhood, motifs_help


def cloud(rows, dim):
    return torch.randn(rows, dim, generator=torch.Generator().manual_seed(0))


def test_one_stray_row_opens_no_region():
    rows = cloud(200, 2)
    rows[0] = 30
    near, stray = Neighbourhood(rows).growth(torch.tensor([[0.5, 0.5], [30, 30]]))
    assert near == 0
    assert stray > 10


def test_confining_brings_strays_to_the_edge_and_leaves_the_rest():
    region = Neighbourhood(cloud(200, 3))
    z = region.confine(torch.tensor([[0.1, 0.2, 0.3], [9.0, 9, 9]]))
    assert z[0].tolist() == torch.tensor([0.1, 0.2, 0.3]).tolist()
    assert 0.95 * region.radius < region.distance(z)[1] <= region.radius


def test_an_ensembles_deviation_grows_away_from_the_data():
    rng, space = np.random.default_rng(0), Space.box([(-50, 50)] * 3)
    x = rng.normal(size=(200, 3))
    data = Data(x, x[:, 0] + rng.normal(0, 0.3, 200))
    near, far = Ensemble(Encoding(space, x), data, rng).predict(np.outer([0, 20], [0, 1, 1]))[1]
    assert near < 0.6
    assert far > 3


def test_held_out_rows_choose_a_convolution_only_where_patterns_repeat():
    rng, space = np.random.default_rng(0), Space.sequence(16, "ABCDEF")
    x = space.sample(1000, rng)
    repeats = ((x[:, :-1] == 2) & (x[:, 1:] == 3)).sum(1).astype(float)
    by_position = rng.normal(size=(16, 6))[np.arange(16), x.astype(int)].sum(1)
    assert motifs_help(Encoding(space, x), Data(x, repeats))
    assert not motifs_help(Encoding(space, x), Data(x, by_position))
