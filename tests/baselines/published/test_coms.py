import numpy as np
import pytest

import optarena
from optarena import Data, Problem, Space


def overestimation(options):
    """How far ascent from the data raises the fitted model, on a slope with no end."""
    x = np.random.default_rng(0).normal(size=(256, 4))
    problem = Problem(Space.box([(-np.inf, np.inf)] * 4), Data(x, x.sum(1)))
    spec = f"coms[width=16,train_k=4,numeric_step=0.25,alpha_lr=0.05,steps=1,{options}]"
    coms = optarena.solve(spec, problem).method
    z = coms.rows[:]
    return (coms.worth(coms.ascend(z, 4)) - coms.worth(z)).mean().item()


@pytest.mark.parametrize("limit", [0.3, 1.0])
def test_ascent_gains_what_the_limit_allows_and_no_more(limit):
    assert overestimation(f"limit={limit},alpha=0.1") == pytest.approx(limit, rel=0.2)


def test_a_slack_limit_leaves_plain_regression():
    # Each of 4 steps gains η |∇f|², where η = 0.25 √4 and |∇f| is the inputs' scale, E[d²] / E|d|.
    scale = np.sqrt(np.pi / 2)
    assert overestimation("limit=100,alpha=1e-6") == pytest.approx(4 * 0.5 * scale**2, rel=0.2)
