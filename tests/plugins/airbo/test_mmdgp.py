import numpy as np
import pytest
import torch
from botorch.acquisition import LogExpectedImprovement, qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood

from optarena.core.noise import common_draws
from optarena_airbo import MMDGP, MMDKernel, mmd2


def growing(x, m, rng):
    return (0.02 + 0.1 * x[:, None]) * rng.standard_normal((len(x), m, x.shape[1]))


NOISES = pytest.mark.parametrize("noise", [0.05, growing], ids=["shared", "x-dependent"])
X = torch.tensor(np.random.default_rng(0).random((14, 2)))


@NOISES
def test_the_kernel_is_the_formula_on_the_draws(noise):
    kernel = MMDKernel(noise, X, lengthscale=0.5, draws=100, landmarks=30)
    samples = X[:, None] + torch.tensor(common_draws(kernel.noise, X.numpy(), 100, 0))
    expected = torch.exp(
        -mmd2(samples, samples, "empirical", lengthscale=0.5) / 2 / kernel.bandwidth**2
    )
    torch.testing.assert_close(kernel(X).to_dense(), expected, atol=1e-3, rtol=0)
    assert not kernel.raw_lengthscale.requires_grad


@NOISES
def test_the_kernel_is_a_symmetric_positive_semidefinite_function_of_its_seed(noise):
    kernel = MMDKernel(noise, X, landmarks=4)
    matrix = kernel(X).to_dense()
    torch.testing.assert_close(matrix, matrix.T)
    assert torch.linalg.eigvalsh(matrix).min() > -1e-10
    torch.testing.assert_close(kernel(X[3:5], X[8:]).to_dense(), matrix[3:5, 8:])
    torch.testing.assert_close(kernel(X, diag=True), torch.ones(14).double())
    assert torch.equal(matrix, MMDKernel(noise, X, landmarks=4)(X).to_dense())
    assert not torch.equal(matrix, MMDKernel(noise, X, landmarks=4, seed=1)(X).to_dense())


def test_the_kernel_is_differentiable_in_the_designs():
    kernel = MMDKernel(0.05, X, landmarks=4)
    assert torch.autograd.gradcheck(
        lambda x: kernel(x, X).to_dense(), X[:2].add(0.1).requires_grad_()
    )


@NOISES
def test_it_fits_and_serves_stock_acquisition_functions(noise):
    torch.manual_seed(0)
    y = -(X[:, :1] - 0.6).square()
    model = MMDGP(X, y, noise, draws=32, landmarks=4)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    matters, idle = model.covar_module.base_kernel.lengthscale[0]
    assert idle > 2 * matters
    torch.testing.assert_close(model.posterior(X).mean, y, atol=0.03, rtol=0)
    sampler = SobolQMCNormalSampler(torch.Size([16]))
    for q, acquisition in enumerate(
        [LogExpectedImprovement(model, y.max()), qLogNoisyExpectedImprovement(model, X, sampler)], 1
    ):
        bounds = torch.tensor([[0.0, 0.0], [1.0, 1.0]]).double()
        x, _ = optimize_acqf(
            acquisition,
            bounds,
            q,
            2,
            16,
            options={"maxiter": 5},
            retry_on_optimization_warning=False,
        )
        assert x.shape == (q, 2)
        assert (x[:, 0] - 0.6).abs().min() < 0.15


def test_the_units_of_the_designs_do_not_matter():
    draws, y = np.random.default_rng(0).normal(0, 0.05, (50, 2)), X.sum(1, keepdim=True)
    means = [MMDGP(k * X, y, k * draws).posterior(k * X.flip(1)).mean for k in (1, 1000)]
    torch.testing.assert_close(*means, atol=1e-4, rtol=0)


def test_two_point_noise_shows_as_an_echo_in_the_kernel():
    kernel = MMDKernel([[0.0], [0.3]], X[:, :1], lengthscale=0.02)
    near, echo = kernel(
        torch.zeros(1, 1).double(), torch.tensor([[0.15], [0.3]]).double()
    ).to_dense()[0]
    assert echo > near + 0.05


@pytest.mark.cuda
@NOISES
def test_cuda_agrees_with_the_cpu(noise):
    means = [MMDGP(x, x[:, :1], noise).posterior(x.flip(1)).mean.cpu() for x in (X, X.cuda())]
    torch.testing.assert_close(*means, atol=1e-3, rtol=0)
