"""What the offline baselines share: distinct designs, and no trust in a model far from the data."""

import numpy as np
import pytest

import optarena
from optarena import Constraint, Data, Problem, Space

SMALL = [
    "gradient-ascent[width=16,depth=1,max_updates=150,steps=100",
    "reinforce[width=16,depth=1,max_updates=150,rate=0.3,steps=60,lr=0.01",
    "ram[width=16,max_steps=150,batch=64,lr=0.01",
    "arcoo[width=16,max_updates=150,train_k=4,variant=s-ga",
]


def additive(**settings):
    space = Space.sequence(5, "ACGT")
    x = space.sample(300, np.random.default_rng(0))
    return Problem(space, Data(x, x.sum(1)), n_designs=21, **settings)


@pytest.mark.parametrize("start", SMALL)
def test_the_next_best_designs_take_the_place_of_copies(start):
    designs = optarena.solve(start + "]", additive()).designs
    assert len(np.unique(designs, axis=0)) == 21
    assert designs.sum(1).mean() > 12  # the 21 best designs sum to 15, 14 or 13
    copies = optarena.solve(start + ",preset=paper]", additive()).designs
    assert len(np.unique(copies, axis=0)) < 21


def test_the_designs_that_fill_the_batch_meet_the_constraints():
    problem = additive(constraints=(Constraint(lambda x: 3 - x[:, 0]),))
    designs = optarena.solve(SMALL[0] + "]", problem).designs
    assert len(np.unique(designs, axis=0)) == 21
    assert (designs[:, 0] == 3).all()


@pytest.mark.parametrize("method", ["bo-qei[rounds=4]", "nemo[bins=4]", "root[functions=2]"])
def test_on_a_wide_noisy_bowl_designs_are_better_than_the_datas_mean(method):
    rng = np.random.default_rng(0)
    centre, x = rng.uniform(0.3, 0.7, 200), rng.random((1500, 200))

    def bowl(x):
        return -np.square(x - centre).sum(1)

    problem = Problem(Space.box([(0, 1)] * 200), Data(x, bowl(x) + rng.normal(0, 0.3, len(x))))
    assert bowl(optarena.solve(method, problem).designs).mean() > bowl(x).mean() + 1
