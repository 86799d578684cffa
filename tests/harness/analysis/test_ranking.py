import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optarena.report.leaderboard import Leaderboard

NOISE = np.array([0.01, -0.02, 0.0, 0.015, -0.01, 0.02, -0.005, -0.01])


def rows(records):
    return {row.method: row for row in Leaderboard(records).tasks[0].rows}


def test_the_leading_group_and_those_behind_the_controls_are_named(trials):
    found = rows(
        trials("first", 0.9 + NOISE)
        + trials("close", 0.895 - NOISE)
        + trials("middle", 0.7 + NOISE[::-1])
        + trials("between", 0.45 + NOISE)
        + trials("random", 0.5 + np.roll(NOISE, 2))
        + trials("best-known", [0.4] * 8)
    )
    assert list(found) == ["first", "close", "middle", "random", "between", "best-known"]
    assert [row.leading for row in found.values()] == [True, True, False, False, False, False]
    assert [row.beats_controls for row in found.values()] == [True, True, True, None, False, None]


def test_a_median_that_beats_the_controls_is_named_where_best_does_not(trials):
    records = trials("random", 0.9 + NOISE) + trials("lucky", 0.9 - NOISE)
    records += trials("learned", 0.9 + NOISE[::-1], metrics={"median": 0.8})
    found = {name: (r.beats_controls, r.median_beats_controls) for name, r in rows(records).items()}
    assert found == {"random": (None, None), "lucky": (False, False), "learned": (False, True)}
    assert "in median, though not in best: learned." in str(Leaderboard(records))


def test_lower_wins_on_a_task_that_is_minimised(trials):
    low, high = (trials(n, s + NOISE, direction="minimize") for n, s in [("z", 0.1), ("random", 1)])
    board = Leaderboard(low + high)
    first = board.tasks[0].rows[0]
    assert (first.method, first.leading, first.beats_controls) == ("z", True, True)
    assert (board.overall[0].rows[0].method, board.overall[0].rows[0].ratio) == ("z", None)


@pytest.mark.parametrize(("methods", "seeds"), [(2, 3), (3, 2), (4, 4), (6, 8), (12, 5)])
@pytest.mark.parametrize("shape", ["normal", "lognormal"])
def test_equal_methods_are_seldom_told_apart(trials, methods, seeds, shape):
    rng, apart, beaten = np.random.default_rng(0), 0, 0
    for _ in range(400):
        names = ["random", *"abcdefghijk"][:methods]
        found = rows(
            [r for name in names for r in trials(name, getattr(rng, shape)(size=seeds))]
        ).values()
        apart += not all(row.leading for row in found)
        beaten += any(row.beats_controls for row in found)
    assert max(apart, beaten) <= 0.05 * 400


def test_one_wild_seed_does_not_keep_a_poor_method_among_the_leaders(trials):
    lower = {"direction": "minimize"}
    records = trials("first", 0.02 + NOISE / 5, **lower) + trials("close", 0.15 + NOISE, **lower)
    records += trials("random", [3, 5, 6, 8, 9, 11, 14, 600], **lower)
    found = rows(records)
    assert [row.leading for row in found.values()] == [True, False, False]
    assert found["close"].beats_controls


def test_more_seeds_of_a_weak_method_change_nothing_for_the_others(trials):
    def board(weak_seeds):
        records = [r for t in "xyz" for r in trials("strong", 0.9 + NOISE, t)]
        weak = [r for t in "xyz" for r in trials("weak", np.resize(0.3 + NOISE, weak_seeds), t)]
        return Leaderboard(records + weak)

    assert board(10).tasks[0].rows[0].leading
    assert board(10).tasks[0].rows[0].method == "strong"
    assert board(10).overall[0].rows[0] == board(8).overall[0].rows[0]


def test_a_method_or_task_that_the_others_lack_is_left_out_of_the_overall_ranking(trials):
    records = [r for t in "xyz" for m in "abc" for r in trials(m, NOISE + len(m), t)]
    records += trials("partial", NOISE + 9, "x") + trials("a", NOISE, "extra")
    (overall,) = Leaderboard(records).overall
    assert (len(overall.rows), overall.left_out) == (3, (["partial"], ["extra"]))


@pytest.mark.parametrize("tasks", [3, 12])
def test_methods_that_differ_by_task_alone_are_seldom_told_apart_overall(trials, tasks):
    rng, apart = np.random.default_rng(0), 0
    for _ in range(200):
        scores = rng.normal(size=(tasks, 3, 1)) + rng.normal(0, 0.05, (tasks, 3, 2))
        records = [
            record
            for task, each in enumerate(scores)
            for name, own in zip("abc", each, strict=True)
            for record in trials(name, own, f"t{task}")
        ]
        apart += not all(row.leading for row in Leaderboard(records).overall[0].rows)
    assert apart <= 0.05 * 200


def test_the_overall_ranking_is_marked_and_given_for_each_family_and_split(trials):
    rng, records = np.random.default_rng(0), []
    for task in range(12):
        entry = {"family": "ab"[task % 2], "split": ["dev", "test"][task // 6]}
        for name, level in (("good", 0.8), ("poor", 0.3), ("random", 0.3)):
            records += trials(name, rng.normal(level, 0.03, 3), f"t{task}", **entry)
    board = Leaderboard(records)
    marks = {row.method: (row.leading, row.beats_controls) for row in board.overall[0].rows}
    assert marks == {"good": (True, True), "poor": (False, False), "random": (False, None)}
    assert [part.part for part in board.parts(board.overall[0])] == ["dev", "test", "a", "b"]
    assert sorted(board.overall[0].separated) == [("good", "poor"), ("good", "random")]


def test_tasks_of_one_study_are_one_piece_of_evidence(trials):
    def width(study):
        records = [
            r for t in range(8) for r in trials("a", NOISE + t // 4, f"t{t}", study=study(t))
        ]
        row = Leaderboard(records).overall[0].rows[0]
        return row.high - row.low

    assert width(lambda t: str(t // 4)) > 5 * width(str)


def test_pairing_finds_a_small_gain_under_large_seed_effects(trials):
    base = 20 * NOISE
    found = rows(trials("a", base + 0.02 + NOISE[::-1] / 10) + trials("random", base))
    assert found["a"].beats_controls


def test_equal_scores_share_a_place_and_a_rank(trials):
    records = trials("a", [0.3] * 4) + trials("random", [0.1 + 0.2] * 4) + trials("c", [0.1] * 4)
    board = Leaderboard(records)
    assert [row.place for row in board.tasks[0].rows] == [1, 1, 3]
    assert [row.mean_rank for row in board.overall[0].rows] == [1.5, 1.5, 3]
    assert rows(records)["a"].beats_controls is False


def test_one_seed_gives_no_interval_and_no_verdict(trials):
    records = [r for t in "xy" for m in ("a", "random") for r in trials(m, [len(m)], task=t)]
    board = Leaderboard(records)
    columns = ["best_low", "best_sd", "leading", "beats_controls"]
    assert board.to_frame()[columns].isna().all(axis=None)
    assert "One seed gives no interval" in board.render()


@settings(max_examples=100)
@given(st.integers(0, 10_000), st.sampled_from(["failed", "timeout", "skipped"]))
def test_losing_trials_never_improves_a_place(trials, seed, fate):
    rng = np.random.default_rng(seed)
    records = []
    for task in "xyz":
        records += trials("whole", rng.normal(size=4), task)
        for method in "abc":
            # Heavy tails, so that a method's worst score lies below any fixed stand-in.
            scores = [None if rng.random() < 0.1 else s for s in 3 * rng.standard_cauchy(4)]
            records += trials(method, scores, task)
    own = sorted((r for r in records if r.method == "a"), key=lambda r: r.metrics.get("best", 0))
    task = own[0].task
    lost = own[: rng.integers(1, 5)] if seed % 2 else [r for r in own if r.task == task]
    after = [record for record in records if record not in lost]
    after += [dataclasses.replace(record, status=fate, metrics={}) for record in lost]

    def standing(records):
        board = Leaderboard(records)
        places = [next((r.place for r in t.rows if r.method == "a"), None) for t in board.tasks]
        names = [row.method for row in board.overall[0].rows]
        row = board.overall[0].rows[names.index("a")]
        chance = board.overall[0].improvement[names.index("a"), names.index("whole")]
        iqm = -np.inf if row.iqm is None else row.iqm
        return np.array([*(p or np.inf for p in places), row.place, row.mean_rank, -iqm, -chance])

    assert (standing(after) >= standing(records) - 1e-9).all()


def test_a_method_with_a_failure_is_ranked_last_and_says_why(trials):
    records = trials("lucky", [0.9, 0.91, 0.9, None]) + trials("random", [0.1, 0.2, 0.1, 0.2])
    lucky = rows(records)["lucky"]
    assert (lucky.place, lucky.failures, lucky.leading, lucky.beats_controls) == (2, 1, None, None)
    assert "lucky failed on 1 seed: It broke." in Leaderboard(records).render()


def test_offline_and_noisy_tasks_are_ranked_apart(trials):
    noisy = {"task": "n", "setting": "noisy", "optimum": 1.0}
    records = trials("a", [0.9, 0.8]) + trials("b", [0.1, 0.2])
    records += trials("a", [0.1, 0.2], **noisy) + trials("b", [0.9, 0.8], **noisy)
    found = {o.setting: [row.method for row in o.rows] for o in Leaderboard(records).overall}
    assert found == {"offline": ["a", "b"], "noisy": ["b", "a"]}


def test_regret_has_a_median_and_a_share_that_reach_the_optimum(trials):
    row = rows(trials("a", [1, 0.995, 0.9, 0.2, None], setting="noisy", optimum=1.0))["a"]
    assert (row.median_regret, row.reached) == pytest.approx((0.0525, 2 / 5))


def test_the_ratio_gives_the_average_in_the_arcoo_paper(trials):
    best = [0.97, 399826.25, 9.48, 95.56, 277.23, 2485.62]
    visible = [0.44, 383700.0, 7.12, 73.9, 199.4, 1361.6]
    records = trials("arcoo", [1], "negative", metrics={"best_start": -1.0})
    for task, (score, start) in enumerate(zip(best, visible, strict=True)):
        records += trials("arcoo", [score], str(task), metrics={"best_start": start})
    assert Leaderboard(records).overall[0].rows[0].ratio == pytest.approx(1.52, abs=0.01)


def test_published_rows_are_credited_marked_and_never_ranked(trials):
    records = trials("a", [0.1, 0.2], "tfbind8") + trials("a", [0.1, 0.2], "utr")
    assert "Lu et al." not in Leaderboard(records).render()
    board = Leaderboard(records, published=True)
    frame = board.to_frame().set_index(["task", "method"])
    paper = frame[frame.source != "measured"]
    assert paper.source.str.contains("Lu et al.").all()
    assert paper.place.isna().all()
    assert frame.place["tfbind8", "a"] == 1
    assert (paper.best["utr", "ARCOO"], len(paper)) == (9.48, 11 + 10)
    assert (paper.comparable["tfbind8", "COMs"], paper.comparable["utr", "COMs"]) == (True, False)
    assert board.render().count("our oracle is not theirs") == 1
