import numpy as np
import torch

import optarena
from optarena import Data, Problem, Space


def shift(invariance):
    """How far the candidates are from the data, as mean representations and as predictions."""
    x = np.random.default_rng(0).normal(size=(256, 4))
    problem = Problem(Space.box([(-np.inf, np.inf)] * 4), Data(x, x.sum(1)))
    solution = optarena.solve(f"iom[width=32,min_steps=500,invariance={invariance}]", problem)
    iom = solution.method
    with torch.no_grad():
        data, found = iom.rows[:], iom.encoding.encode(solution.designs)
        features = (iom.represent(found).mean(0) - iom.represent(data).mean(0)).norm()
        return features.item(), (iom.worth(found).mean() - iom.worth(data).mean()).item()


def test_invariance_makes_the_candidates_look_like_the_data():
    (free_features, free_gain), (features, gain) = shift(0), shift(30)
    assert features < free_features / 2
    assert gain < free_gain / 2
