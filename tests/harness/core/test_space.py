import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optarena import Categorical, Continuous, Data, Integer, Space, UsageError

MIXED = Space([Continuous("a", -2, 3), Integer("b", -1, 2), Categorical("c", "xyz")])


@given(st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3))
def test_clip_gives_a_valid_design_and_leaves_one_alone(row):
    x = MIXED.clip(np.array([row]))
    assert ((x >= MIXED.lower) & (x <= MIXED.upper)).all()
    assert (x[:, 1:] % 1 == 0).all()
    assert np.array_equal(MIXED.clip(x), x)


def test_samples_give_every_discrete_value_an_equal_share():
    x = MIXED.sample(12_000, np.random.default_rng(0))
    assert np.unique(x[:, 1], return_counts=True)[1] == pytest.approx([3000] * 4, rel=0.06)
    assert np.unique(x[:, 2], return_counts=True)[1] == pytest.approx([4000] * 3, rel=0.06)


def test_an_open_side_is_closed_at_the_data():
    space = Space([Continuous("a", 0, math.inf)])
    assert space.limits(np.array([[2.0], [5.0]])) == ([0], [5])
    with pytest.raises(UsageError, match="open side"):
        space.limits()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Continuous("a", 2, 1), "lower <= upper"),
        (lambda: Integer("a", 0.5, 3), "whole bounds"),
        (lambda: Categorical("a", "xx"), "distinct"),
        (lambda: Space([Continuous("a"), Integer("a")]), "named 'a'"),
        (lambda: Space([]), "at least one"),
    ],
)
def test_a_bad_space_is_refused(make, cause):
    with pytest.raises(UsageError, match=cause):
        make()


def test_top_rows_come_best_first_and_repeat_when_too_few():
    data = Data(np.array([[0.0], [1.0], [2.0]]), np.array([5.0, 9.0, 7.0]))
    assert data.top(4).x.ravel().tolist() == [1, 2, 0, 1]
