import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optarena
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


LAB = optarena.Space(
    [
        optarena.Continuous("rate", 1e-6, 0.1, log=True),
        optarena.Ordinal("mesh", (80, 20, 40.5)),
        optarena.Ordinal("heat", ("low", "high")),
        *(optarena.Continuous(name, 5, top) for name, top in zip("abc", (90, 60, 20), strict=True)),
        *(optarena.Integer(name, 0, 7) for name in "def"),
    ],
    sums=[("abc", 100), ("def", 10)],
)


@given(st.integers(0, 10_000), st.sampled_from([0, 0.01, 1, 100]))
def test_levels_sums_and_bounds_are_kept_by_sampling_and_clipping(seed, spread):
    rng = np.random.default_rng(seed)
    drawn = LAB.sample(20, rng)
    x = LAB.clip(drawn + rng.normal(0, spread, drawn.shape))
    np.testing.assert_array_equal(LAB.clip(x), x)
    assert spread or np.array_equal(x, drawn)
    assert ((LAB.lower <= x) & (x <= LAB.upper)).all()
    assert set(x[:, 1]) <= {20, 40.5, 80}
    assert not (x[:, 6:] % 1).any()
    np.testing.assert_allclose([x[:, 3:6].sum(1) / 10, x[:, 6:].sum(1)], 10)
    np.testing.assert_allclose(LAB.from_scale(LAB.to_scale(x)), x)


def test_a_log_scale_and_free_shares_are_sampled_evenly():
    rng = np.random.default_rng(0)
    assert np.median(np.log10(LAB.sample(4000, rng)[:, 0])) == pytest.approx(-3.5, abs=0.15)
    mixture = optarena.Space([optarena.Continuous(name) for name in "abc"], sums=[("abc", 1)])
    assert np.mean(mixture.sample(8000, rng) > 0.5) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("sums", "cause"),
    [
        ([("az", 1)], "Unknown variable"),
        ([("ab", 3)], "cannot add up"),
        ([("ac", 1)], "all continuous"),
    ],
)
def test_an_impossible_sum_is_refused(sums, cause):
    variables = [
        optarena.Continuous("a", 0, 1),
        optarena.Continuous("b", 0, 1),
        optarena.Integer("c"),
    ]
    with pytest.raises(optarena.UsageError, match=cause):
        optarena.Space(variables, sums)
