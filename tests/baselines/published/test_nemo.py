import numpy as np
import torch
from scipy.stats import logistic

import optarena
from optarena import Data, Problem, Space
from optarena_baselines.published.nemo import SHARPNESS


def fitted(options):
    x = np.random.default_rng(0).normal(size=(256, 2))
    problem = Problem(Space.box([(-np.inf, np.inf)] * 2), Data(x, x[:, 0]), n_designs=8)
    solution = optarena.solve(f"nemo[width=16,bins=6,candidates=8,{options}]", problem)
    return solution.method, solution.method.encoding.encode(solution.designs)


def test_bins_have_the_mass_of_a_discretised_logistic():
    nemo, _ = fitted("max_steps=1,steps=1")
    locations = torch.tensor([-30.0, -1.0, 0.3, 2.0, 30.0])
    log_mass = nemo.log_mass(locations, nemo.own_bin)
    edges = np.r_[-np.inf, nemo.edges, np.inf][:, None]
    expected = np.diff(logistic.cdf(edges, locations.numpy(), 1 / SHARPNESS), axis=0)
    np.testing.assert_allclose(log_mass.exp(), expected, atol=1e-6)
    assert log_mass.isfinite().all()


def test_off_the_data_each_model_is_talked_into_its_own_label():
    nemo, found = fitted("confine=false,steps=300,model_lr=0.01,numeric_step=0.1")
    probability, location = nemo.nml(found)
    on_data, _ = nemo.nml(nemo.rows[:])
    assert (location.mean(1).diff() > 0).all()
    off, on = (torch.special.entr(p).sum(0).mean() for p in (probability, on_data))
    assert off > 0.75 * np.log(6)
    assert on < 0.6 * np.log(6)


def test_without_labelled_candidates_the_models_are_sure_of_the_top_bin():
    nemo, found = fitted("confine=false,steps=50,numeric_step=0.1,weight=0")
    assert nemo.nml(found)[0][-1].min() > 0.99
