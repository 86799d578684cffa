import dataclasses

import numpy as np
import pytest

from optarena import Results, UsageError, compare

SCORES = np.array([0.51, 0.48, 0.5, 0.515, 0.49, 0.52, 0.495, 0.49])


def between(old, new, **options):
    return compare(Results(old), Results(new), **options)


def timed(records, seconds, **fields):
    return [
        dataclasses.replace(record, seconds=seconds * (1 + record.seed / 50), **fields)
        for record in records
    ]


@pytest.fixture
def suite(trials):
    """One method for each row of scores, timed with some jitter."""

    def make(scores, rng):
        records = [r for index, row in enumerate(scores) for r in trials(f"m{index}", row)]
        for record, seconds in zip(records, rng.lognormal(1, 0.2, len(records)), strict=True):
            record.seconds = seconds
        return records

    return make


@pytest.mark.parametrize("shape", ["normal", "regret"])
def test_equal_methods_seldom_raise_an_alarm_over_a_whole_suite(suite, shape):
    rng = np.random.default_rng(0)

    def run():
        missed_the_peak = 100 * (rng.random((6, 8)) < 0.25) if shape == "regret" else 0
        return suite(rng.normal(size=(6, 8)) - missed_the_peak, rng)

    assert np.mean([between(run(), run()).regressed for _ in range(800)]) <= 0.05


@pytest.mark.parametrize(("changed", "untouched"), [(6, 0), (1, 20)])
def test_a_drop_of_two_deviations_is_caught_at_eight_seeds(suite, changed, untouched):
    rng, caught = np.random.default_rng(0), []
    for _ in range(250):
        old = rng.normal(size=(changed + untouched, 8))
        new = np.vstack([rng.normal(size=(changed, 8)), old[changed:]])
        new[0] -= 2
        caught.append(between(suite(old, rng), suite(new, rng)).changes[0].score == "worse")
    assert np.mean(caught) >= 0.8


@pytest.mark.parametrize(
    ("shift", "direction", "verdict"),
    [
        (-0.01, "maximize", "worse"),
        (0.01, "maximize", "better"),
        (0.01, "minimize", "worse"),
        (-1e-8, "maximize", "identical"),
    ],
)
def test_paired_seeds_show_a_shift_smaller_than_the_spread(trials, shift, direction, verdict):
    old, new = (trials("a", scores, direction=direction) for scores in (SCORES, SCORES + shift))
    found = between(old, new)
    assert (found.changes[0].score, found.regressed) == (verdict, verdict == "worse")
    assert found.changes[0].difference.mean == pytest.approx(shift)


@pytest.mark.parametrize(("metric", "shift"), [("median", -0.2), ("top", -0.2), ("drop", 0.2)])
def test_every_score_on_the_leaderboard_is_tested(trials, metric, shift):
    old, new = trials("a", SCORES), trials("a", SCORES[::-1])
    for before, after, value in zip(old, new, SCORES, strict=True):
        before.metrics[metric], after.metrics[metric] = value, value + shift
    (change,) = between(old, new).regressions
    assert (change.score, change.metric) == ("worse", metric)


@pytest.mark.parametrize(
    ("steady", "pace", "verdict"),
    [(1, 1, ""), (1.8, 1.8, ""), (2, 1, "slower"), (3.6, 1.8, "slower")],
)
def test_a_busier_machine_is_no_slowdown_and_hides_none(trials, steady, pace, verdict):
    old = timed(trials("a", SCORES), 1, steady_seconds=1.0, pace=1e-3)
    new = timed(old, 5, steady_seconds=steady, pace=pace * 1e-3)
    assert between(old, new).changes[0].time == verdict


def test_runs_on_other_seeds_are_compared_unpaired(trials):
    found = between(trials("a", SCORES), trials("a", SCORES - 0.2, first_seed=100))
    assert (found.changes[0].score, found.changes[0].difference.margin) == ("worse", None)


def test_one_seed_is_too_few_to_judge(trials):
    found = between(trials("a", [0.9]), trials("a", [0.1]))
    assert (found.changes[0].score, found.regressed) == ("too few seeds", False)


@pytest.mark.parametrize(
    ("old", "new", "fields", "verdict"),
    [
        (10, 20, {}, "slower"),
        (20, 10, {}, "faster"),
        (10, 14, {}, ""),
        (0.001, 0.01, {}, ""),
        (10, 50, {"hardware": "another"}, "unlike hardware"),
        (10, 50, {"threads": 2}, "unlike hardware"),
    ],
)
def test_time_counts_only_past_the_slowdown_on_like_hardware(trials, old, new, fields, verdict):
    records = trials("a", SCORES)
    found = between(timed(records, old), timed(records, new, **fields))
    assert (found.changes[0].time, found.regressed) == (verdict, verdict == "slower")


def test_the_slowdown_can_be_set(trials):
    old, new = (timed(trials("a", SCORES), seconds) for seconds in (10, 14))
    assert "1.2×" in str(found := between(old, new, slowdown=1.2))
    assert found.regressed
    with pytest.raises(UsageError, match="at least 1"):
        between(old, new, slowdown=0.5)


@pytest.mark.parametrize(
    ("old", "new", "regressed"),
    [
        ("ok", "failed", True),
        ("ok", "timeout", True),
        ("ok", "skipped", True),
        ("skipped", "failed", True),
        ("failed", "failed", False),
        ("skipped", "skipped", False),
        ("failed", "ok", False),
    ],
)
def test_only_a_new_failure_closes_the_gate(trials, old, new, regressed):
    runs = (trials("a", [0.5], status=status) for status in (old, new))
    assert between(*runs).regressed == regressed


def test_an_older_version_in_a_folder_is_still_compared(trials):
    assert between(trials("a", SCORES), trials("a@abcdef", SCORES - 0.1)).regressed


def test_the_command_prints_markdown_and_exits_one_on_a_regression(cli, saved, trials):
    old = saved("old", trials("a|b", SCORES) + trials("c", SCORES) + trials("gone", SCORES))
    broken = trials("c", [None] * 2, message="<script> @someone")
    code, out, _ = cli("compare", old, saved("new", trials("a|b", SCORES - 0.1) + broken))
    assert code == 1
    assert out.startswith("## optarena compare: 1 regression and 2 new failures")
    assert r"| task | a\|b | worse | best | 0.500 | 0.400 | -0.100 ± 0.000 |" in out
    assert "Only in the old run: gone on task." in out
    assert "<script>" not in out
    assert "@someone" not in out
    assert cli("compare", old, old)[0] == 0
    code, _, error = cli("compare", old, saved("other", trials("z", SCORES)))
    assert (code, "no method and task in common" in error) == (2, True)
