"""Gradient ascent, CMA-ES, BO-qEI and REINFORCE."""

import itertools

import numpy as np
import pytest
import torch

import optarena
from optarena import Categorical, Continuous, Data, Integer, Problem, Space
from optarena.toolkit import Encoding, FitError, GaussianProcess
from optarena_baselines.design_bench import qei
from optarena_baselines.design_bench.cma_es import Strategy
from optarena_baselines.design_bench.reinforce import Policy

ENSEMBLE = "members=2,width=32,max_updates=150"
SMALL = {
    "gradient-ascent": f"gradient-ascent[{ENSEMBLE},steps=100,rounds=3]",
    "cma-es": f"cma-es[{ENSEMBLE},searches=2,generations=30]",
    "bo-qei": f"bo-qei[{ENSEMBLE},rounds=4,q=16,start_rows=32,iterations=6]",
    "reinforce": f"reinforce[{ENSEMBLE},steps=100,samples=64,rate=0.05,rounds=3]",
}
TINY = {
    "gradient-ascent": "steps=2",
    "cma-es": "searches=2,generations=2",
    "bo-qei": "rounds=1,q=3,iterations=1,start_rows=8",
    "reinforce": "steps=2,samples=8",
}
MIXED = Space(
    [Continuous("a", 0, 10), Categorical("b", "wxyz"), Integer("c", 0, 20), Continuous("d", -1, 1)]
)


def bowl(x):
    """0 at (7, "y", 5, 1), where the last variable is on its bound."""
    return -(((x[:, 0] - 7) / 3) ** 2) - (x[:, 1] != 2) - ((x[:, 2] - 5) / 6) ** 2 + x[:, 3] - 1


def poor_rows(n):
    x = MIXED.sample(2 * n, np.random.default_rng(0))
    x = x[bowl(x) < -1.5][:n]
    return Data(x, bowl(x))


@pytest.mark.parametrize("name", TINY)
def test_it_meets_the_contract(name):
    optarena.check(f"{name}[members=2,width=8,max_updates=2,{TINY[name]}]").assert_passed()


@pytest.mark.cuda
@pytest.mark.parametrize("name", TINY)
def test_it_meets_the_contract_on_a_gpu(name):
    optarena.check(f"{name}[max_updates=2,{TINY[name]}]", "cuda").assert_passed()


@pytest.mark.parametrize("name", SMALL)
def test_offline_its_median_beats_the_best_row(name):
    data = poor_rows(400)
    solution = optarena.solve(SMALL[name], Problem(MIXED, data, n_designs=16))
    assert np.median(bowl(solution.designs)) > data.y.max()
    assert (np.diff(solution.method.predict(solution.designs)[0]) < 1e-5).all()


@pytest.mark.parametrize("name", SMALL)
def test_with_a_budget_it_halves_the_regret(name):
    problem = Problem(MIXED, poor_rows(12), budget=64, n_designs=1)
    solution = optarena.solve(SMALL[name], problem, observe=bowl)
    assert len(solution.method.data) == 12 + 64
    assert bowl(solution.designs)[0] > problem.data.y.max() / 2


@pytest.mark.parametrize(("objective", "combine"), [("mean", torch.mean), ("min", torch.amin)])
def test_gradient_ascent_steps_up_the_objective_that_was_asked_for(objective, combine):
    space = Space([Continuous("a"), Continuous("b")])
    x = np.random.default_rng(0).normal(size=(16, 2))
    method = f"gradient-ascent[objective={objective},steps=1,rate=1,max_updates=3]"
    solution = optarena.solve(method, Problem(space, Data(x, x[:, 0]), n_designs=16))
    ensemble = solution.method.ensemble
    z = ensemble.encoding.encode(x).requires_grad_()
    (gradient,) = torch.autograd.grad(combine(ensemble(z), 0).sum(), z)
    expected = ensemble.encoding.decode(z + 2**0.5 * gradient)
    np.testing.assert_allclose(np.sort(solution.designs, 0), np.sort(expected, 0), atol=1e-5)


def test_a_single_model_is_one_network():
    method = "gradient-ascent[objective=single,steps=0,max_updates=1]"
    ensemble = optarena.solve(method, Problem(MIXED, poor_rows(9))).method.ensemble
    assert len(ensemble(torch.zeros(3, ensemble.encoding.size))) == 1


def test_the_discrete_policy_gradient_equals_the_exact_one():
    space = Space.sequence(2, "abc")
    x = space.sample(30, np.random.default_rng(0))
    policy = Policy(Encoding(space, x), x, 0.1, torch.Generator().manual_seed(0))
    rewards = torch.tensor([[0.0, 1, 5], [2, -3, 0], [1, 1, 4]])
    first, second = policy.logits[0].softmax(-1)
    (exact,) = torch.autograd.grad(first @ rewards @ second, policy.logits)
    sample = policy.sample(100_000)
    estimate = (policy.log_probability(sample) * rewards[tuple(sample[1][0].T)]).mean()
    torch.testing.assert_close(
        torch.autograd.grad(estimate, policy.logits)[0], exact, atol=0.02, rtol=0
    )


@pytest.mark.parametrize("dim", [1, 5, 120])
def test_cma_es_repeats_at_seed_zero_and_leaves_no_trace(dim, tmp_path, capsys):
    space = Space.box([(-1, 1)] * dim)
    x = space.sample(5, np.random.default_rng(0))

    def evolve():
        search = Strategy(Encoding(space, x), x[0], 0.5, np.random.default_rng(0))
        for _ in range(5):
            points = search.ask()
            search.tell(points, search.designs(points).sum(axis=1))
        return search.centre()

    before = np.random.get_state()  # noqa: NPY002
    np.testing.assert_array_equal(evolve(), evolve())
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    assert evolve().sum() > x[0].sum()
    assert not list(tmp_path.iterdir())
    assert capsys.readouterr() == ("", "")


def test_each_greedy_choice_adds_the_most_expected_improvement():
    samples = torch.randn(200, 9, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    samples[:, 1] = samples[:, 0] = samples[:, 0] + 1  # twins: the second adds nothing
    chosen = qei.greedy_batch(samples, torch.tensor(0.5).double(), 4)

    def improvement(batch):
        return (samples[:, batch].amax(1) - 0.5).relu().mean()

    for size, other in itertools.product(range(4), range(9)):
        assert improvement(chosen[: size + 1]) >= improvement([*chosen[:size], other])
    assert sorted(qei.greedy_batch(samples, torch.tensor(99.0).double(), 20)) == list(range(9))


def test_a_failed_gp_fit_keeps_the_last_good_one_and_says_so(monkeypatch):
    fit, fitted = GaussianProcess.fit, []

    def fail_after_the_first(gp, *arguments, **settings):
        if fitted:
            raise FitError("no luck")
        fit(gp, *arguments, **settings)
        fitted.append(gp.theta)

    monkeypatch.setattr(GaussianProcess, "fit", fail_after_the_first)
    problem = Problem(MIXED, poor_rows(12), budget=4, n_designs=1)
    method = optarena.solve("bo-qei[rounds=2,iterations=3]", problem, observe=bowl).method
    assert len(method.surrogate.data) == 16
    torch.testing.assert_close(method.surrogate.gp.theta, fitted[0])
    assert sum("last good" in note for note in method.context.notes) == 2


@pytest.mark.parametrize("name", TINY)
def test_it_can_start_from_no_data(name):
    problem = Problem(MIXED, poor_rows(0), budget=13, n_designs=2)
    solution = optarena.solve(f"{name}[max_updates=2,{TINY[name]}]", problem, observe=bowl)
    assert len(solution.method.data) == 13
    assert solution.designs.shape == (2, 4)


def test_cma_es_does_not_follow_a_surrogate_to_infinity():
    x = np.linspace(0, 1, 20)[:, None]
    problem = Problem(Space([Continuous("a")]), Data(x, x[:, 0]), n_designs=1)
    designs = optarena.solve("cma-es[searches=1,max_updates=50]", problem).designs
    assert designs[0, 0] == pytest.approx(2, abs=1e-5)


def test_cma_es_stops_when_it_has_converged_and_not_on_a_plateau():
    def spent(function, budget):
        x = np.full((1, 2), 1.5)
        problem = Problem(Space.box([(-1, 2)] * 2), Data(x, function(x)), budget, n_designs=1)
        solution = optarena.solve("cma-es", problem, observe=function)
        return solution.evaluations, solution.designs

    evaluations, designs = spent(lambda x: -np.square(x).sum(axis=1), 100_000)
    assert evaluations < 5000
    np.testing.assert_allclose(designs, 0, atol=1e-6)
    assert spent(lambda x: np.zeros(len(x)), 120)[0] == 120


def test_cma_es_keeps_its_centre_when_the_package_changes_coordinates():
    space, best = Space.box([(-2, 2)] * 3), np.array([1.0, -0.5, 0.25])
    x = space.sample(5, np.random.default_rng(0))
    search = Strategy(Encoding(space, x, standardize="none"), x[0], 0.5, np.random.default_rng(0))
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    for _ in range(500):
        points = search.ask()
        search.tell(points, -np.square((points - best) @ turn) @ [1, 1e7, 1e14])
    assert not np.allclose(search.strategy.mean, best, atol=0.1)
    assert search.centre()[0] == pytest.approx(best, abs=1e-3)
