import numpy as np
import pytest
from scipy import stats

from optarena import (
    Categorical,
    Constraint,
    Environment,
    FunctionTask,
    Integer,
    Space,
    UsageError,
)


def bowl(x):
    return np.square(x).sum(axis=1)


def test_the_score_is_the_expectation_whatever_the_designs_company():
    task = FunctionTask(bowl, [(-1, 1)] * 2, noise=0.3, direction="minimize", optimum=0.18)
    x = np.array([[0.5, -0.5], [0, 0], [0.5, -0.5]])
    np.testing.assert_allclose(task.score(x), bowl(x) + 2 * 0.3**2, atol=0.01)
    assert task.score(x[1:2])[0] == task.score(x)[1]
    np.testing.assert_array_equal(task.evaluate(x), bowl(x))


def test_measurement_noise_reaches_observations_but_not_scores():
    task = FunctionTask(bowl, [(-1, 1)], measurement_noise=0.5, optimum=1)
    x = np.zeros((4000, 1))
    assert task.observe(x, np.random.default_rng(0)).std() == pytest.approx(0.5, rel=0.05)
    assert not task.score(x).any()


def test_the_environment_is_nominal_in_evaluate_and_averaged_in_score():
    environment = Environment(("load",), (1.0,), stats.uniform(0, 2))
    task = FunctionTask(lambda x, load: x * load, [(0, 1)], environment=environment, optimum=2)
    assert task.evaluate(np.ones((1, 1))) == [1]
    assert task.score(np.ones((1, 1))) == pytest.approx([2], abs=0.02)


def test_an_unstated_optimum_is_found_within_the_chance_constraint():
    limit = Constraint(lambda x: x[:, 0] - 0.7, probability=0.9)
    task = FunctionTask(lambda x: x[:, 0], [(0, 1)], noise=0.1, constraints=[limit])
    assert not task.optimum.exact
    assert task.optimum.value == pytest.approx(0.7 - 0.1 * stats.norm.ppf(0.9), abs=0.01)
    assert task.reference[0] < task.reference[1] == task.optimum.value


def test_noise_leaves_categories_alone_and_keeps_integers_whole():
    space = Space([Categorical("kind", "ab"), Integer("count", 0, 9)])
    task = FunctionTask(lambda x: x[:, 0] / 2 + x[:, 1], space, noise=2.0, optimum=9.5)
    observed = task.observe(np.tile([1.0, 5.0], (50, 1)), np.random.default_rng(0))
    assert set(observed % 1) == {0.5}
    assert observed.std() > 1


def test_averaged_offline_scores_get_a_short_curve_unless_a_subclass_wants_less():
    class Slow(FunctionTask):
        curve_points = 2

    given = {"noise": 0.1, "budget": 0, "reference": (0, 1)}
    assert FunctionTask(bowl, [(0, 1)], **given).curve_points == 8
    assert Slow(bowl, [(0, 1)], **given).curve_points == 2


def test_a_function_of_one_design_works_once_it_is_declared():
    def one(x):
        return x[0] - x[1]

    with pytest.raises(UsageError, match="vectorized=False"):
        FunctionTask(one, [(0, 1)] * 2)
    task = FunctionTask(one, [(0, 1)] * 2, vectorized=False, budget=0)
    assert task.name == "one"
    assert task.evaluate([[1, 0.25]]) == [0.75]
    assert (task.n_designs, len(task.problem(np.random.default_rng(0)).data)) == (128, 4096)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bounds": (0, 1)}, "pair a variable"),
        ({"bounds": [(0, np.inf)]}, "finite bounds"),
        ({"direction": "max"}, "direction"),
        ({"budget": -1}, "budget"),
        ({"reference": (1, 0)}, "worst, best"),
        ({"function": lambda x: np.full(len(x), np.nan)}, "not finite at"),
        ({"constraints": [Constraint(bowl, 95)]}, "probability"),
        ({"constraints": [Constraint(lambda x: 1 + bowl(x))]}, "meets the constraints"),
    ],
)
def test_a_bad_task_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        FunctionTask(**{"function": bowl, "bounds": [(0, 1)], **arguments})
