"""Patterns are found where they are, and not in noise."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optarena import Continuous, Space
from optarena.core import patterns

SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(2, 7), st.sampled_from([(1, 3), (100, 1), (100, 0)]), st.booleans())
def test_rounded_shares_are_found_among_other_columns(seed, count, written, stray):
    rng, (total, decimals) = np.random.default_rng(seed), written
    shares = (total * rng.dirichlet(np.ones(count), 40)).round(decimals + (count > 4))
    shares[0] *= 0.8 if stray else 1
    x = np.hstack([rng.uniform(20, 90, (40, 2)), shares])
    ((columns, found),) = patterns.fixed_sums(x)
    assert (list(columns), found) == (list(range(2, 2 + count)), total)


@given(SEEDS, st.integers(6, 40), st.integers(2, 8))
def test_independent_columns_show_no_pattern(seed, rows, count):
    x = np.random.default_rng(seed).uniform(10, 90, (rows, count + 1)).round(1)
    assert not list(patterns.fixed_sums(x))
    assert patterns.worked_out(x[:, 1:], x[:, 0]) is None
    assert patterns.line_through(x[:, 0], x[:, 1]) is None
    assert patterns.repeated_levels(x[:, 0]) is None
    assert not patterns.spans_orders(x[:, 0])
    assert not patterns.slips(x[:, 0]).any()


def test_a_sum_of_more_shares_than_there_are_rows_is_found():
    rng = np.random.default_rng(0)
    x = np.hstack([rng.random((8, 2)) * 50, 100 * rng.dirichlet(np.ones(12), 8)]).round(2)
    assert [(list(group), total) for group, total in patterns.fixed_sums(x)] == [
        ([*range(2, 14)], 100)
    ]


@pytest.mark.parametrize("usual", [0, 5])
def test_columns_that_seldom_change_are_no_sum(usual):
    rng = np.random.default_rng(0)
    x = usual + rng.random((300, 30)) * (rng.random((300, 30)) < 0.02)
    assert not list(patterns.fixed_sums(x))


def test_the_chance_of_following_is_near_the_share_of_all_shuffles():
    leader, follower = np.array([0, 0, 1, 1, 1, 2, 3]), np.array([5, 5, 6, 6, 6, 5, 7])
    shuffles = list(itertools.permutations(follower))
    share = np.mean([s[0] == s[1] and s[2] == s[3] == s[4] for s in shuffles])
    assert share / 2 < patterns.chance_of_following(leader, follower) < 2 * share
    assert patterns.chance_of_following(follower, leader) == 1


def test_a_slip_is_told_from_the_hit_of_a_skewed_screen():
    rng = np.random.default_rng(0)
    usual, skewed = rng.uniform(30, 80, 30), rng.lognormal(0, 1.5, 30)
    assert list(np.flatnonzero(patterns.slips(np.append(usual, [763, 5520])))) == [30, 31]
    assert not patterns.slips(np.append(skewed, 10 * skewed.max())).any()


@pytest.mark.parametrize("formula", [np.multiply, np.divide, np.add, np.subtract])
def test_a_result_that_is_a_formula_of_two_columns_is_noticed(formula):
    x = np.random.default_rng(0).uniform(2, 50, (20, 4)).round(2)
    assert patterns.worked_out(x, formula(x[:, 3], x[:, 1]).round(2)) == (1, 3)


@given(SEEDS)
def test_a_space_keeps_its_decimals_in_sums_and_on_log_scales(seed):
    shares = [Continuous(name, 0, 0.7, decimals=2) for name in "abc"]
    space = Space([*shares, Continuous("r", 1e-7, 1e4, True, 1)], [("abc", 1)])
    rng = np.random.default_rng(seed)
    x = space.clip(space.sample(20, rng) * rng.lognormal(0, 1, (20, 4)))
    np.testing.assert_allclose(x[:, :3].sum(axis=1), 1)
    assert x.tolist() == [[*(round(v, 2) for v in r[:3]), float(f"{r[3]:.1e}")] for r in x.tolist()]
    np.testing.assert_array_equal(space.clip(x), x)
