import importlib.util

import numpy as np
import pytest

import optarena
from optarena import Categorical, Continuous, Data, Ordinal, Problem, Space, UsageError
from optarena.errors import require_extra

SPACE = Space([Categorical("a", "xyz"), Ordinal("b", (1, 5, 50, 500)), Continuous("c", 2, 2)])


@pytest.mark.parametrize("method", ["optuna-tpe", "optuna-gp", "baybe", "nevergrad"])
def test_an_outside_optimizer_fills_batches_in_the_spaces_own_units(method):
    pytest.importorskip(method.partition("-")[0])
    batches = []

    def observe(x):
        batches.append(len(x))
        return x[:, 0] + np.log(x[:, 1])

    x = SPACE.sample(10, np.random.default_rng(0))
    problem = Problem(SPACE, Data(x, x[:, 0] + np.log(x[:, 1])), 2, 1, batch=2)
    solution = optarena.solve(method, problem, observe=observe)
    assert (batches, solution.clipped, solution.ignored) == ([2], 0, [])
    np.testing.assert_array_equal(solution.designs, solution.method.data.top(1).x)


def test_optuna_maximises():
    pytest.importorskip("optuna")
    best = optarena.optimize(lambda x: x[:, 0], [(0, 1)], 25, method="optuna-tpe").to_frame()
    assert best.y[15:].mean() > 0.7


def test_a_missing_library_is_named_with_its_extra(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"\[baybe\]"):
        require_extra("baybe", "baybe")
