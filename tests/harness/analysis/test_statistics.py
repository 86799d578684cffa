import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from optarena.analysis import aggregates
from optarena.analysis.statistics import estimate, holm, p_greater


@st.composite
def score_tables(draw, equal_seeds=True):
    """Small whole numbers, so that ties are common."""
    tasks, seeds = draw(st.integers(1, 4)), draw(st.integers(1, 9))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    sizes = [seeds] * tasks if equal_seeds else rng.integers(1, 7, tasks)
    return [rng.integers(-3, 4, (3, n)).astype(float) for n in sizes]


def test_the_interval_is_students():
    values = [0.3, 0.9, 0.4, 0.7, 0.65]
    found = estimate(values)
    expected = stats.t.interval(0.95, 4, np.mean(values), stats.sem(values))
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(expected)
    assert found.sd == pytest.approx(np.std(values, ddof=1))


def test_intervals_cover_the_truth_at_eight_seeds():
    samples = np.random.default_rng(0).normal(3, 2, (5000, 8)).tolist()
    covered = np.mean([abs(e.mean - 3) <= e.margin for e in map(estimate, samples)])
    assert 0.93 <= covered <= 0.97


@pytest.mark.parametrize("trim", [False, True])
@pytest.mark.parametrize(
    "sizes", [[1] * 8, [1] * 30, [5, 1, 1, 1, 2, 1, 1, 1, 3, 1, 8, 1, 1, 1, 1, 1]]
)
def test_the_overall_interval_covers_the_figure_of_unseen_tasks(sizes, trim):
    rng, studies = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)

    def covers():
        tasks = rng.normal(0.6, 0.15, len(sizes))[studies] + rng.normal(0, 0.1, len(studies))
        found = aggregates.across_tasks(
            list(rng.normal(tasks, 0.08, (5, len(tasks))).T), studies, trim
        )
        return abs(found.mean - 0.6) <= found.margin

    assert 0.93 <= np.mean([covers() for _ in range(2000)]) <= 0.97


def iqm(tasks):
    return aggregates.across_tasks(tasks, np.arange(len(tasks))).mean


def test_one_seed_gives_no_interval_and_no_test():
    assert (estimate([2.0]).margin, estimate([2.0]).sd) == (None, None)
    assert aggregates.across_tasks([np.arange(8.0)], np.zeros(1, int)).margin is None
    assert p_greater({0: 9.0}, {0: 1.0}) == 1


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("shared", [0, 5])
def test_the_p_value_joins_the_paired_and_two_sample_tests(pooled, shared):
    a, b, seed_effect = np.random.default_rng(1).normal(size=(3, 8))
    a, b = 2 * a + 2 + shared * seed_effect, b + shared * seed_effect
    paired = stats.ttest_rel(a, b, alternative="greater").pvalue
    unpaired = stats.ttest_ind(a, b, equal_var=pooled, alternative="greater").pvalue
    found = p_greater(dict(enumerate(a)), dict(enumerate(b)), pooled=pooled)
    assert found == pytest.approx(min(paired / 0.2, unpaired / 0.8))
    apart = p_greater(dict(enumerate(a)), dict(enumerate(b, 100)), pooled=pooled)
    assert apart == pytest.approx(unpaired)


def test_scores_without_spread_are_taken_as_exact():
    low, high = dict.fromkeys(range(3), 0.1), dict.fromkeys(range(3), 0.3)
    assert (p_greater(high, low), p_greater(low, high), p_greater(low, low)) == (0, 1, 1)
    assert estimate([0.1] * 3).sd == 0


def test_holm_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(score_tables())
def test_the_interquartile_mean_agrees_with_brute_force(scores):
    for own in zip(*scores, strict=True):
        assert iqm(own) == pytest.approx(stats.trim_mean(np.hstack(own), 0.25), abs=1e-9)


def test_more_seeds_do_not_give_a_task_more_weight():
    few, many = np.array([0.0, 1, 2, 3]), np.array([1.5, 4, 5, 6])
    assert iqm([few, np.repeat(many, 5)]) == pytest.approx(iqm([few, many]))


def test_a_huge_outlier_leaves_the_interquartile_mean_alone():
    scores = np.array([-1e30, 1, 2, 3, 4, 1e30])
    assert iqm([scores]) == pytest.approx(2.5)


@given(score_tables(equal_seeds=False))
def test_the_probability_of_improvement_agrees_with_brute_force(scores):
    scores[0][scores[0] < -1] = -np.inf
    found = aggregates.probability_of_improvement(list(zip(*scores, strict=True)))
    for i, j in itertools.product(range(3), repeat=2):
        wins = [np.mean([(a > b) + (a == b) / 2 for a in t[i] for b in t[j]]) for t in scores]
        assert found[i, j] == pytest.approx(np.mean(wins))
