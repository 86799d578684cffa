import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from optarena import (
    Categorical,
    Constraint,
    Continuous,
    Data,
    FunctionTask,
    GaussianNoise,
    Integer,
    Problem,
    SamplerNoise,
    Space,
)
from optarena.core.designs import distinct_rows
from optarena.core.noise import runs
from optarena.protocol import run_trial

LINE = Space.box([(0, 1)])
MIXED = Space([Categorical("kind", "ab"), Integer("count", 0, 9), Continuous("heat", 0, 1)])


@pytest.mark.parametrize("probability", [0.5, 0.95, 0.999, 1.0])
def test_the_verdict_is_that_of_all_the_draws(probability):
    x = np.linspace(0, 1, 501)[:, None]
    deviations = 0.05 * np.random.default_rng(0).standard_normal(8192)
    expected = (x + deviations <= 0.6).mean(axis=1) >= probability
    constraint = Constraint(lambda x: x[:, 0] - 0.6, probability)
    np.testing.assert_array_equal(constraint.holds(x, LINE, GaussianNoise(0.05)), expected)


def test_a_constraint_is_judged_on_the_designs_that_really_run():
    x, noise = np.array([[1.0, 4, 0.5], [1, 5, 0.5]]), GaussianNoise(0.2)
    assert Constraint(lambda x: abs(x[:, 0] - 1), 1.0).holds(x, MIXED, noise).all()
    # 4 + δ rounds to at most 4 with probability Φ(2.5), though it is at most 4 only half the time.
    at_most_four = Constraint(lambda x: x[:, 1] - 4, stats.norm.cdf(2.5) - 0.01)
    assert at_most_four.holds(x, MIXED, noise).tolist() == [True, False]


def test_runs_come_in_bounded_blocks_and_do_not_depend_on_company():
    noise = SamplerNoise(lambda x, m, rng: x[:, None] * rng.random((len(x), m, 3)))
    x = MIXED.sample(100, np.random.default_rng(0))
    blocks = list(runs(x, MIXED, noise, 1000))
    assert max(map(len, blocks)) < 50
    np.testing.assert_array_equal(
        np.concatenate(blocks)[77], next(runs(x[77:], MIXED, noise, 1000))[0]
    )


@given(st.lists(st.floats(-1, 1), max_size=40), st.integers(1, 8))
def test_the_first_feasible_designs_are_those_of_a_plain_filter(values, n):
    x = np.reshape(values, (-1, 1))
    problem = Problem(LINE, Data(x, x[:, 0]), constraints=(Constraint(lambda x: x[:, 0]),))
    np.testing.assert_array_equal(problem.first_feasible(x, n), x[x[:, 0] <= 0][:n])


@pytest.mark.parametrize("control", ["random", "best-known"])
def test_a_control_hands_over_nothing_that_scoring_finds_infeasible(control):
    limit = Constraint(lambda x: x[:, 0] - 0.7)
    task = FunctionTask(
        lambda x: x[:, 0], LINE, noise=0.1, constraints=[limit], budget=0, optimum=0.54
    )
    if control == "random":
        task.budget = 600
    assert run_trial(control, task)[0].metrics["infeasible"] == 0


@given(arrays(float, (12, 2), elements=st.sampled_from([0.0, -0.0, 1.0, 1e-300])))
def test_distinct_rows_are_the_first_copies_in_order(x):
    first = [i for i, row in enumerate(x) if not (x[:i] == row).all(axis=1).any()]
    assert distinct_rows(x).tolist() == first
