"""`ensemble-search` finds distinct good designs in each kind of space, for the right reasons."""

import itertools

import numpy as np
import pytest
import torch

import optarena
from optarena import Categorical, Constraint, Continuous, Data, Integer, Problem, Space
from optarena_ensemble.moves import Moves
from optarena_ensemble.variety import choose_varied


def solve(space, function, rows, n=128, constraints=(), device="cpu", **options):
    x = space.sample(rows, np.random.default_rng(0)) if isinstance(rows, int) else rows
    problem = Problem(space, Data(x, function(x)), n_designs=n, constraints=constraints)
    options = {"rounds": 12, "offspring": 256, "steps": 300, **options}
    return optarena.solve(("ensemble-search", options), problem, device=device)


def bowl(x):
    return -((x - 0.3) ** 2).sum(axis=1)


@pytest.mark.parametrize("surrogate", ["gp", "relu"])
def test_it_keeps_the_contract(surrogate):
    name = f"ensemble-search[surrogate={surrogate},members=2,steps=3,rounds=1,offspring=20,width=4]"
    optarena.check(name).assert_passed()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_it_finds_the_optimum_of_a_mixed_space_from_few_rows(device):
    space = Space([Continuous("a", -1, 1), Integer("b", 0, 9), Categorical("c", "xyz")])

    def function(x):
        return -((x[:, 0] - 0.3) ** 2) - (x[:, 1] - 6) ** 2 / 20 + (x[:, 2] == 1)

    designs = solve(space, function, 60, device=device).designs
    assert designs[0] == pytest.approx([0.3, 6, 1], abs=0.05)
    assert len(np.unique(designs, axis=0)) == 128


@pytest.mark.parametrize("letters", [4, 30])
def test_it_stacks_a_motif_beyond_any_row_in_a_space_too_large_to_list(letters):
    def copies(x):
        return ((x[:, :-1] == 0) & (x[:, 1:] == 1)).sum(axis=1).astype(float)

    space = Space.sequence(24, [str(i) for i in range(letters)])
    x = np.random.default_rng(0).integers(4, size=(1000, 24)).astype(float)
    x = x[copies(x) <= 3]
    designs = solve(space, copies, x, members=2, width=16, rounds=20, steps=200).designs
    assert np.median(copies(designs)) >= 6


def test_being_unseen_earns_nothing_unless_new_designs_are_asked_for():
    space = Space.sequence(4, "ACGT")
    everything = np.array(list(itertools.product(range(4), repeat=4)), dtype=float)
    better_half = everything[everything.sum(axis=1) >= 6]

    def total(x):
        return x.sum(axis=1)

    assert total(solve(space, total, better_half, 8, hedge=0, steps=30).designs).min() >= 10
    assert set(total(solve(space, total, better_half, 8, new=True, steps=30).designs)) == {5}


def test_new_recipes_grow_from_the_best_rows_and_not_from_random_mixtures():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, (300, 40)) * (rng.random((300, 40)) < 0.08)
    options = {"new": True, "surrogate": "relu", "steps": 60, "rounds": 3}
    designs = solve(Space.box([(0, 20)] * 40), lambda x: x[:, 0], x, 10, **options).designs
    assert np.count_nonzero(designs, axis=1).max() < 15
    assert designs[:, 0].min() >= 1


def test_a_space_smaller_than_the_batch_is_returned_whole():
    designs = solve(Space([Integer("a", 0, 4)]), bowl, 20, steps=30).designs
    assert designs[0, 0] == 0
    assert set(designs[:5, 0]) == {0, 1, 2, 3, 4}


def test_with_open_bounds_it_goes_past_the_data_but_not_far():
    x = np.random.default_rng(0).normal(size=(200, 2))
    space = Space([Continuous("a"), Continuous("b")])
    designs = solve(space, lambda x: x[:, 0], x, surrogate="relu", steps=100, rounds=20).designs
    assert x[:, 0].max() < designs[0, 0] < x[:, 0].max() + 3


def test_designs_meet_the_constraints():
    limit = Constraint(lambda x: x[:, 0] + 0.2)
    designs = solve(Space.box([(-1, 1)] * 2), bowl, 40, constraints=(limit,), steps=40).designs
    assert designs[:, 0].max() <= -0.2
    assert designs[0] == pytest.approx([-0.2, 0.3], abs=0.05)


@pytest.mark.parametrize("surrogate", ["gp", "relu"])
def test_held_out_rows_are_unseen_even_where_designs_are_replicated(surrogate):
    rng = np.random.default_rng(1)
    x, y = np.tile(rng.random((30, 8)), (3, 1)), np.tile(rng.normal(size=30), 3)
    method = solve(Space.box([(0, 1)] * 8), lambda _: y, x, rounds=0, surrogate=surrogate).method
    measured, predicted = method.held_out()
    assert sorted(measured) == sorted(y)
    assert np.corrcoef(method.predict(x)[0], y)[0, 1] > 0.9
    assert np.corrcoef(measured, predicted)[0, 1] < 0.4


def test_uncertainty_covers_new_measurements_and_grows_away_from_the_data():
    rng, space = np.random.default_rng(1), Space.box([(-1, 1)] * 3)

    def measure(x):
        return 100 * bowl(x) + rng.normal(0, 10, len(x))

    method = solve(space, measure, 80, rounds=0).method
    x = space.sample(500, rng)
    mean, deviation = method.predict(x)
    assert 0.9 < np.mean(np.abs(measure(x) - mean) < 2 * deviation) < 1
    assert method.predict(np.full((1, 3), 4.0))[1] > 3 * deviation.mean()


def test_crowding_passes_over_a_twin_for_a_slightly_worse_stranger():
    z = torch.tensor([[0.0], [0.01], [3.0]])
    scores = np.array([1, 0.99, 0.9])
    assert list(choose_varied(z, scores, np.zeros(2), 2.0)) == [0, 1]
    assert list(choose_varied(z, scores, np.full(2, 0.5), 2.0)) == [0, 2]


def test_on_a_wide_noisy_bowl_it_beats_the_best_rows_and_says_how_sure_it_is():
    rng, space = np.random.default_rng(0), Space.box([(0, 1)] * 60)
    x = rng.random((500, 60))
    y = bowl(x) + rng.normal(0, 0.3, 500)
    solution = solve(space, lambda _: y, x, 16, steps=None)
    mean, deviation = solution.method.predict(solution.designs)
    assert bowl(solution.designs).min() > np.sort(y)[-10:].mean()
    assert (abs(bowl(solution.designs) - mean) < 3 * deviation).all()


def test_the_model_that_suits_the_data_gets_the_most_weight():
    rng, space = np.random.default_rng(0), Space.sequence(16, "ABCD")

    def weights(function):
        return solve(space, function, 400, rounds=0, steps=None).method.surrogate.weights

    repeats = weights(lambda x: ((x[:, :-1] == 0) & (x[:, 1:] == 1)).sum(axis=1).astype(float))
    assert max(repeats, key=repeats.get) == "conv"
    effects = rng.normal(size=(16, 4))
    by_position = weights(lambda x: effects[np.arange(16), x.astype(int)].sum(axis=1))
    assert by_position.get("conv", 0) < 0.1


def test_no_move_sprinkles_traces_of_absent_ingredients():
    rng = np.random.default_rng(0)
    rows = rng.uniform(1, 2, (100, 30)) * (rng.random((100, 30)) < 0.1)
    moves = Moves(Space.box([(0, 5)] * 30), rows, np.ones_like, rng)
    for move in (moves.mutate, moves.climb):
        offspring = move(rows, rows)
        assert (offspring != rows).any()
        assert not offspring[rows == 0].any()
