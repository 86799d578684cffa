import numpy as np
import pytest
import torch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from optarena import Categorical, Continuous, Integer, Space
from optarena.toolkit import GaussianProcess, Prior, Stationary, mutate

RNG = np.random.default_rng(0)
X, NEW = RNG.random((30, 2)), RNG.random((7, 2))
Y = 100 + 5 * np.sin(6 * X[:, 0]) + RNG.normal(0, 0.3, 30)


@pytest.fixture(scope="module")
def gp():
    gp = GaussianProcess(Stationary(np.arange(2), Prior(-1, 1), Prior(0, 1), Prior(-3, 2)))
    gp.observe(torch.tensor(X), Y)
    gp.fit(50, 1e-8)
    gp.condition()
    return gp


def textbook(gp, rows):
    """scikit-learn's GP with the same hyperparameters and the same constant mean."""
    signal, noise, *lengths = gp.theta.exp().tolist()
    kernel = gp.scale**2 * signal * Matern(lengths, nu=2.5)
    constant = float(gp.mean(torch.full((1, 2), 1e6).double()))
    model = GaussianProcessRegressor(kernel, alpha=gp.scale**2 * (noise + 1e-6), optimizer=None)
    return model.fit(X[rows], Y[rows] - constant), constant


def test_the_posterior_is_the_textbook_one(gp):
    model, constant = textbook(gp, slice(None))
    mean, covariance = model.predict(NEW, return_cov=True)
    ours = gp.joint(torch.tensor(NEW))
    np.testing.assert_allclose(ours[0], mean + constant, atol=1e-6)
    np.testing.assert_allclose(ours[1], covariance, atol=1e-6)
    expected = mean + constant, np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(gp.predict(torch.tensor(NEW)), expected, atol=1e-6)


def test_a_left_out_mean_is_that_of_a_gp_without_the_row(gp):
    model, constant = textbook(gp, slice(1, None))
    assert gp.left_out()[0] == pytest.approx(model.predict(X[:1])[0] + constant, abs=1e-6)


def test_the_fit_finds_the_noise_and_the_variable_that_matters(gp):
    assert 0.15 < gp.typical_noise() < 0.5
    assert gp.theta[3] > gp.theta[2] + 1


def test_a_mutation_keeps_kinds_and_always_moves_a_number():
    space = Space([Continuous("a"), Integer("b"), Categorical("c", "xyz")])
    parents = np.zeros((500, 3))
    children = mutate(space, parents, np.full((500, 3), 1e-3), np.random.default_rng(0))
    assert set(children[:, 1]) == {-1, 0, 1}
    assert set(children[:, 2]) == {0, 1, 2}
    assert 0 < np.abs(children[:, 0]).max() < 0.01
