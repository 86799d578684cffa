import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from optarena import UsageError
from optarena_airbo import base_kernel, mmd2, shifted_mmd2, shifts


def brute_force(p, q, lengthscale=1.0):
    def mean(u, v):
        squares = cdist(u / lengthscale, v / lengthscale, "sqeuclidean")
        return sum((1 + squares / (2 * a)) ** -a for a in (0.2, 0.5, 1, 2, 5)).mean()

    return np.array([[mean(u, u) + mean(v, v) - 2 * mean(u, v) for v in q] for u in p])


def clouds(count, m, dim, seed):
    rng = np.random.default_rng(seed)
    return rng.random((count, 1, dim)) + 0.02 * rng.chisquare(2, (count, m, dim))


@given(
    *[st.integers(1, 5)] * 3, st.integers(1, 40), st.integers(1, 40), st.sampled_from([50, 2**15])
)
def test_the_empirical_estimator_is_the_mean_over_all_pairs(rows, columns, dim, m, n, tile):
    p, q = clouds(rows, m, dim, 0), clouds(columns, n, dim, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base_kernel, "_CPU_TILE", tile * 4)
        estimate = mmd2(p, q, "empirical", lengthscale=0.3)
    np.testing.assert_allclose(estimate, brute_force(p, q, 0.3), atol=1e-10)


@pytest.mark.parametrize(
    ("dim", "lengthscale", "error"),
    [(1, 1.0, 1e-4), (2, 2.0, 1e-4), (1, 0.05, 1e-4), (10, 1.0, 5e-3), (2, [0.5, 4.0], 1e-3)],
)
def test_nystrom_is_close_and_gives_a_valid_kernel(dim, lengthscale, error):
    p = clouds(6, 200, dim, 0)
    estimate = mmd2(p, p, landmarks=60, lengthscale=lengthscale)
    np.testing.assert_allclose(estimate, brute_force(p, p, np.array(lengthscale)), atol=error)
    np.testing.assert_allclose(estimate, estimate.T, atol=1e-8)
    assert np.linalg.eigvalsh(np.exp(-estimate)).min() > -1e-8


def test_one_stray_sample_is_not_lost_on_the_common_basis():
    p = clouds(4, 100, 1, 0)
    p[2, 57] = 6.0
    np.testing.assert_allclose(mmd2(p, p), brute_force(p, p), atol=1e-4)


@pytest.mark.parametrize(
    ("dim", "lengthscale", "error"),
    [(1, 1.0, 1e-4), (1, 0.05, 1e-4), (1, 0.004, 2e-2), (3, 0.1, 2e-2), (10, 1.0, 5e-4)],
)
def test_shifted_mmd2_matches_all_pairs_even_far_from_the_origin(dim, lengthscale, error):
    rng = np.random.default_rng(0)
    x, draws = 1e4 + rng.random((64, dim)), 0.1 * rng.beta(0.4, 0.2, (300, dim))
    estimate = shifted_mmd2(x, x, draws, lengthscale=lengthscale, landmarks=64)
    p = x[:3, None] + draws
    np.testing.assert_allclose(estimate[:3, :3], brute_force(p, p, lengthscale), atol=error)
    np.testing.assert_allclose(estimate.diagonal(), 0, atol=1e-8)
    assert np.linalg.eigvalsh(np.exp(-estimate)).min() > -1e-7


def test_the_shortcuts_equal_the_direct_sum():
    generator = torch.Generator().manual_seed(0)
    x, z = torch.rand(2, 40, 4, generator=generator, dtype=torch.float64)
    z, alpha = z / 5, z[:, 0] / z[:, 0].sum()

    def direct(x, z):
        return base_kernel.inner(x[:, None] + z, alpha, x[:, None] + z, alpha)

    torch.testing.assert_close(shifts._factored(x, x, z, alpha), direct(x, z), atol=1e-7, rtol=0)
    assert shifts._factored(100 * x, 100 * x, 100 * z, alpha) is None
    x, z = x[:, :1], z[:, :1]
    torch.testing.assert_close(
        shifts.shifted_inner(x, x, z, alpha), direct(x, z), atol=1e-8, rtol=0
    )


def test_the_hand_written_gradient_is_right_across_tiles(monkeypatch):
    monkeypatch.setattr(base_kernel, "_CPU_TILE", 24)
    torch.manual_seed(0)
    shapes = [(2, 2, 3, 2), (2, 2, 3), (2, 3, 4, 2), (4,)]
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    assert torch.autograd.gradcheck(base_kernel.inner, inputs, fast_mode=True)


@pytest.mark.parametrize("dim", [1, 3])
def test_every_estimator_has_the_exact_ones_gradient(dim):
    rng = np.random.default_rng(0)
    x = torch.tensor(rng.random((20, dim)), requires_grad=True)
    length = torch.tensor(0.8, dtype=torch.float64, requires_grad=True)
    draws = torch.tensor(rng.normal(0, 0.05, (50, dim)))
    p = x[:, None] + draws
    exact, *others = (
        torch.autograd.grad(result.mean(), [x, length], retain_graph=True)
        for result in (
            mmd2(p, p, "empirical", lengthscale=length),
            mmd2(p, p, landmarks=35, lengthscale=length),
            shifted_mmd2(x, x, draws, landmarks=35, lengthscale=length),
        )
    )
    for gradients in others:
        torch.testing.assert_close(gradients, exact, atol=1e-3, rtol=0)


def test_noise_of_no_spread_and_the_kind_of_argument_are_kept():
    x = torch.tensor([[0.0, 0.0], [1.0, 0.0]])
    result = shifted_mmd2(x, x, torch.zeros(50, 2))
    assert result.dtype == torch.float32
    expected = brute_force(x[:, None].numpy(), x[:, None].numpy())
    np.testing.assert_allclose(result, expected, atol=1e-5)
    same = np.repeat(x.numpy()[:, None], 200, axis=1)
    np.testing.assert_allclose(mmd2(same, same, lengthscale=[1, 1e-3]), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"p": np.zeros((2, 3))}, "p needs a non-empty shape"),
        ({"q": np.zeros((2, 3, 2))}, "q has d = 2"),
        ({"q": np.full((2, 3, 1), np.nan)}, "NaN"),
        ({"estimator": "nystroem"}, "Did you mean 'nystrom'"),
        ({"landmarks": 0}, "landmarks"),
        ({"lengthscale": 0}, "lengthscale"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        mmd2(**{"p": np.zeros((2, 3, 1)), "q": np.zeros((2, 3, 1)), **arguments})


@pytest.mark.cuda
@pytest.mark.parametrize("dim", [1, 10])
def test_cuda_agrees_with_the_cpu(dim):
    p = torch.tensor(clouds(20, 200, dim, 0))
    for estimate in (lambda p: mmd2(p, p), lambda p: shifted_mmd2(p[:, 0], p[:, 0], p[0])):
        torch.testing.assert_close(estimate(p.cuda()).cpu(), estimate(p), atol=1e-4, rtol=0)
