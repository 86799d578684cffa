"""`ridge` against scikit-learn's kernel ridge regression."""

import numpy as np
from sklearn.kernel_ridge import KernelRidge

import optarena
from optarena import Categorical, Continuous, Data, Integer, Problem, Space


def test_it_keeps_the_contract():
    optarena.check("ridge").assert_passed()


def test_the_batch_is_the_best_predicted_designs_that_the_data_lacks():
    rng, space = np.random.default_rng(0), Space.sequence(4, "ACGT")
    x, unseen = np.split(rng.permutation(space.everything()), [80])
    y = rng.normal(size=80)

    def kernel(a):
        s = (a[:, None] == x).sum(-1)
        return s / 4 + s * (s - 1) / 12

    model = KernelRidge(alpha=0.3, kernel="precomputed").fit(kernel(x), y - y.mean())
    best = unseen[np.argsort(-model.predict(kernel(unseen)))[:10]]
    found = optarena.solve("ridge", Problem(space, Data(x, y), n_designs=10)).designs
    np.testing.assert_array_equal(found, best)


def test_it_climbs_a_mixed_space():
    space = Space([Continuous("a", -1, 1), Integer("b", 0, 9), Categorical("c", "xyz")])
    x = space.sample(200, np.random.default_rng(0))
    y = -((x[:, 0] - 0.3) ** 2) - (x[:, 1] - 6) ** 2 / 20 + (x[:, 2] == 1)
    best = optarena.solve("ridge", Problem(space, Data(x, y), n_designs=1)).designs[0]
    assert (abs(best - [0.3, 6, 1]) <= [0.2, 1, 0]).all()
