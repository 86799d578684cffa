import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import optarena
from optarena import Data, Problem, Space, UsageError
from optarena_baselines.published.ddea_se import fit_rbf, select_models


def solve(options, space):
    x = space.sample(300, np.random.default_rng(0))
    return optarena.solve(f"ddea-se[{options}]", Problem(space, Data(x, -np.square(x).sum(1))))


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 100))
def test_one_model_is_drawn_from_each_band_of_opinion(groups, size, seed):
    rng = np.random.default_rng(seed)
    ranks = rng.permutation(groups * size)
    assert list(ranks[select_models(ranks, groups, rng)] // size) == list(range(groups))


def test_a_few_selected_models_speak_for_the_pool_better_than_a_random_few():
    solution = solve("models=100,selected=10,generations=3,centres=8", Space.box([(-1, 1)] * 3))
    method, rng = solution.method, np.random.default_rng(0)
    opinions = method.opinions(method.encoding.encode(solution.designs[:1]), slice(None))
    opinions = opinions[:, 0].numpy()
    selected = [opinions[select_models(opinions, 10, rng)].mean() for _ in range(200)]
    random = [rng.choice(opinions, 10, replace=False).mean() for _ in range(200)]
    assert np.std(selected) < 0.75 * np.std(random)
    assert (np.diff(opinions[method.chosen]) > 0).mean() > 0.75


def test_an_rbf_network_centres_on_the_clusters_and_fits_their_values():
    means = torch.tensor([[0.0, 0.0], [5.0, 0.0], [0.0, 5.0]])
    z = means.repeat(50, 1) + 0.01 * torch.randn(150, 2, generator=torch.Generator().manual_seed(0))
    y = torch.tensor([1.0, -2.0, 3.0])
    centres, widths, weights = fit_rbf(z, y.repeat(50), 3)
    np.testing.assert_allclose(centres, means, atol=0.01)
    fitted = torch.exp(-torch.cdist(means, centres).square() / widths) @ weights[:-1] + weights[-1]
    np.testing.assert_allclose(fitted, y, atol=0.01)


def test_crossover_and_mutation_have_the_published_distributions():
    method = solve("models=1,generations=1", Space.box([(-10, 10)] * 4)).method
    children = method.cross(np.tile([[-1.0], [1.0]], (10_000, 4)))
    spread = abs(children[abs(children) != 1])
    assert np.mean(spread < 0.95) == pytest.approx(0.95**16 / 2, abs=0.01)
    assert np.mean(spread > 1.05) == pytest.approx(1.05**-16 / 2, abs=0.01)
    shifts = method.mutate(np.zeros((20_000, 4))) / 20
    assert np.mean(shifts != 0) == pytest.approx(1 / 4, abs=0.01)
    assert abs(shifts[shifts != 0]).mean() == pytest.approx(1 / 17, rel=0.03)


def test_survivors_are_distinct():
    designs = solve("models=10,generations=20", Space.sequence(6, "ACGT")).designs
    assert len(np.unique(designs, axis=0)) == 128


def test_a_pool_too_large_for_memory_is_refused_before_it_is_fitted():
    with pytest.raises(UsageError, match="models"):
        solve("models=100000", Space.box([(0, 1)] * 200))
