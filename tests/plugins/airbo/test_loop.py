import numpy as np
import pytest
import torch
from botorch.exceptions import ModelFittingError
from scipy import stats

import optarena
from optarena import (
    Categorical,
    Constraint,
    Context,
    Continuous,
    Data,
    Environment,
    FunctionTask,
    GaussianNoise,
    Integer,
    Problem,
    Space,
)
from optarena.protocol import run_trial
from optarena.toolkit import FitError, GaussianProcess
from optarena_airbo import belief, inputs, kernels, loop, stock_botorch
from optarena_airbo.options import LoopOptions

LOOP = ["airbo", "gp", "ugp", "skl", "erbf"]
OURS = [*LOOP, "robust-search"]
QUICK = "restarts=1,raw_samples=8"
PEERS = [f"botorch-ei[{QUICK}]", f"botorch-robust[{QUICK},perturbations=4,mc_samples=8]"]


def recommendation(method, task, seed=0):
    rng = np.random.default_rng(seed)
    problem = task.problem(rng)
    return optarena.solve(method, problem, seed, observe=lambda x: task.sign * task.observe(x, rng))


def hill(**arguments):
    def function(x):
        return -np.square(x[:, 0] - 0.6)

    return FunctionTask(function, [(0, 1)], **{"optimum": 0, "reference": (-1, 0), **arguments})


@pytest.mark.parametrize("method", OURS)
def test_a_biased_noise_is_allowed_for(method):
    task = hill(noise=GaussianNoise(0.02, mean=0.2), measurement_noise=0.002, budget=8)
    assert recommendation(method, task).designs[0, 0] == pytest.approx(0.4, abs=0.06)


def test_airbo_prefers_the_robust_peak_of_double_peak():
    record, _ = run_trial("airbo", optarena.load_task("double-peak"), 100)
    # The tallest peak has a regret of 4.5.
    assert record.metrics["regret"] < 1.5
    assert not record.notes


@pytest.mark.parametrize("method", ["airbo", "airbo[preset=paper]", "erbf"])
def test_a_seed_repeats(method):
    task = optarena.load_task("rkhs[budget=1,initial=5]")
    first, second = (recommendation(method, task).designs for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_the_environment_is_averaged_over_and_not_taken_at_its_nominal_value():
    task = FunctionTask(
        lambda x, drift: -np.square(x - drift),
        [(0, 1)],
        environment=Environment(("drift",), (0.2,), stats.uniform(0.3, 0.2)),
        budget=12,
        optimum=0,
    )
    assert recommendation("airbo", task).designs[0, 0] == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("method", ["airbo", "robust-search", *PEERS])
def test_every_evaluation_and_the_recommendation_meet_a_chance_constraint(method):
    limit = Constraint(lambda x: x[:, 0] - 0.4, probability=0.95)
    task = hill(noise=0.03, constraints=[limit], budget=3)
    solution = recommendation(method, task)
    assert task.feasible(solution.method.data.x[10:]).all()
    edge = 0.4 - 0.03 * stats.norm.ppf(0.95)
    assert edge - 0.08 < solution.designs[0, 0] < edge + 0.002


def test_a_feasible_region_that_no_starting_design_is_in_is_found():
    ball = Constraint(lambda x: np.linalg.norm(x - 0.8, axis=1) - 0.1)
    task = FunctionTask(
        lambda x: -x.sum(1),
        [(0, 1)] * 4,
        constraints=[ball],
        budget=4,
        optimum=-3,
        reference=(-4, -3),
    )
    assert task.feasible(recommendation("airbo", task).designs).all()


@pytest.mark.parametrize("noise", [None, GaussianNoise([0.05, 0, 0.4, 0])], ids=["exact", "noisy"])
@pytest.mark.parametrize("method", [*OURS, *PEERS])
def test_a_mixed_space_with_an_open_side_gives_distinct_valid_designs(method, noise):
    space = Space(
        [Continuous("a", 0), Categorical("b", "xyz"), Integer("c", 1, 5), Continuous("d", 2, 2)]
    )

    def function(x):
        return 3.0 * (x[:, 1] == 2) + x[:, 0] / 2 + x[:, 2] / 10

    x = space.sample(15, np.random.default_rng(0), np.array([[0, 0, 1, 2], [1, 0, 1, 2]]))
    problem = Problem(space, Data(x, function(x)), budget=1, n_designs=8, noise=noise)
    solution = optarena.solve(method, problem, observe=function)
    designs = solution.designs
    np.testing.assert_array_equal(designs, space.clip(designs))
    assert len(np.unique(designs, axis=0)) == 8
    assert designs[0, 1] == 2
    mean, std = solution.method.predict(x)
    assert np.corrcoef(mean, function(x))[0, 1] > 0.9
    assert (std > 0).all()


def test_without_noise_no_design_is_evaluated_twice():
    task = FunctionTask(
        lambda x: x.sum(1), Space.sequence(6, "ab"), budget=12, initial=3, optimum=6
    )
    asked = recommendation("airbo", task).method.data.x[3:]
    assert len(np.unique(asked, axis=0)) == 12


def test_designs_survive_encoding_and_many_categories_take_few_columns():
    tokens = [str(number) for number in range(600)]
    space = Space([Categorical("a", tokens), Integer("b", -3, 3), Categorical("c", "xyz")])
    x = space.sample(200, np.random.default_rng(0))
    coder = inputs.Inputs(Problem(space, Data(x, x[:, 1])), 0, "cpu")
    np.testing.assert_array_equal(coder.decode(coder.encode(x)), x)
    assert coder.width == 32 + 1 + 3


def told(kind=loop.Airbo, rows=12, y=None, **options):
    task = optarena.load_task(f"rkhs[initial={rows}]")
    problem = task.problem(np.random.default_rng(0))
    method = kind(problem, LoopOptions(**options), Context(np.random.default_rng(0)))
    method.tell(problem.data if y is None else Data(problem.data.x, y))
    return method


@pytest.mark.parametrize("kind", [loop.Airbo, loop.Gp, loop.Ugp, loop.Skl, loop.Erbf])
@pytest.mark.parametrize("block", [128, 5])
def test_the_likelihoods_gradient_matches_finite_differences(kind, block, monkeypatch):
    monkeypatch.setattr(belief, "FULL_EFFORT_ROWS", block)
    gp = told(kind).belief.gp
    at, direction = gp._whitened, np.random.default_rng(0).normal(size=len(gp._whitened))
    slope = (gp.loss(at + 1e-5 * direction)[0] - gp.loss(at - 1e-5 * direction)[0]) / 2e-5
    assert gp.loss(at)[1] @ direction == pytest.approx(slope, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("kind", [loop.Airbo, loop.Gp, loop.Ugp, loop.Skl, loop.Erbf])
@pytest.mark.parametrize("name", ["rkhs", "bumped-bowl"])
def test_a_posterior_grown_row_by_row_equals_one_made_afresh(kind, name, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_ROWS", 12)
    task, rng = optarena.load_task(name), np.random.default_rng(0)
    problem = task.problem(rng)
    method = kind(problem, LoopOptions(refit_growth=1), Context(rng))
    method.tell(problem.data)
    for size in (1, 1, 3, 1, 14, 1, 2):
        x = task.space.sample(size, rng)
        method.tell(Data(x, task.sign * task.observe(x, rng)))
    gp, x = method.belief.gp, task.space.sample(9, rng)
    grown, rows = method.predict(x), method.belief.rows
    levels = gp.centre + gp.scale * gp._levels.numpy()
    gp.observe(gp.kernel.embed(method.data.x[rows]), method.data.y[rows], levels=levels)
    gp.condition()
    np.testing.assert_allclose(grown, method.predict(x), rtol=1e-6)


@pytest.mark.parametrize("kind", [kernels.Mmd, kernels.MeanEmbedding])
@pytest.mark.parametrize("name", ["double-peak", "bumped-bowl"])
@pytest.mark.parametrize("length", [0.002, 0.1, 30])
def test_the_rough_covariance_is_close_to_the_exact_one(kind, name, length):
    problem = optarena.load_task(f"{name}[initial=150]").problem(np.random.default_rng(0))
    x = problem.data.x
    covariance = kind(inputs.Inputs(problem, 0, "cpu"), LoopOptions(), x, length)
    theta = torch.zeros(len(covariance.priors)).double()
    arguments = covariance.embed(x), covariance.embed(x[:40]), theta
    exact = covariance.between(*arguments)
    np.testing.assert_allclose(covariance.roughly(*arguments), exact, atol=1e-4)


def test_the_expected_rbf_kernel_is_the_mean_over_gaussian_draws():
    problem = hill(noise=0.1).problem(np.random.default_rng(0))
    x = np.array([[0.2], [0.5]])
    covariance = kernels.ExpectedRbf(
        inputs.Inputs(problem, 0, "cpu"), LoopOptions(draws=10_000), x, 0.2
    )
    embedded = covariance.embed(x)
    gaps = np.random.default_rng(0).normal(0.3, 0.1 * 2**0.5, 100_000)
    value = covariance.between(embedded, embedded, torch.zeros(7).double())[0, 1]
    assert float(value) == pytest.approx(np.exp(-np.square(gaps / 0.2) / 2).mean(), abs=0.005)


def test_log_expected_improvement_matches_the_closed_form_and_keeps_its_order_far_out():
    z = np.linspace(-6, 6, 25)
    closed = np.log(stats.norm.pdf(z) + z * stats.norm.cdf(z))
    np.testing.assert_allclose(loop._log_expected_improvement(z), closed, atol=1e-8)
    assert (np.diff(loop._log_expected_improvement(np.array([-900.0, -90, 90]))) > 0).all()


def test_constant_values_a_single_row_and_too_many_rows_all_work(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_ROWS", 20)
    for method in (told(y=np.ones(12)), told(rows=1), told(rows=50)):
        assert 0 <= method.ask(1)[0, 0] <= 1
    assert len(method._observed.x) == 20
    assert method.data.top(1).x in method._observed.x


@pytest.mark.parametrize("method", ["airbo", PEERS[0]])
def test_a_search_can_start_from_no_data(method):
    problem = Problem(Space.box([(0, 1)]), Data(np.empty((0, 1)), np.empty(0)), 2, n_designs=1)
    assert len(optarena.solve(method, problem, observe=lambda x: x[:, 0]).method.data) == 2


def test_a_failed_fit_keeps_the_last_good_one_and_is_recorded(monkeypatch):
    method = told(refit_growth=0)
    before = method.belief.gp._whitened.copy()

    def fail(*_):
        raise FitError("no luck")

    monkeypatch.setattr(GaussianProcess, "loss", fail)
    method.tell(Data(method.ask(1), np.ones(1)))
    np.testing.assert_array_equal(method.belief.gp._whitened, before)
    assert "kept the last good one" in method.context.notes[0]
    assert np.isfinite(method.recommend()).all()


def test_a_failed_botorch_fit_keeps_the_last_good_one_and_is_recorded(monkeypatch):
    method = recommendation(PEERS[0], hill(budget=1)).method
    before = method._model.covar_module.lengthscale.clone()

    def fail(*_):
        raise ModelFittingError("no luck")

    monkeypatch.setattr(stock_botorch, "fit_gpytorch_mll", fail)
    method.tell(Data(np.array([[0.5]]), np.array([-0.01])))
    assert torch.equal(method._model.covar_module.lengthscale, before)
    assert "kept the last good one" in method.context.notes[0]
    assert np.isfinite(method.ask(1)).all()


def test_botorch_robust_predicts_the_mean_of_the_plain_gp_over_the_noise():
    task = hill(noise=GaussianNoise(0.02, mean=0.2), budget=1, initial=20)
    robust, x = recommendation(PEERS[1], task).method, np.array([[0.1], [0.4]])
    plain = stock_botorch.BotorchEi(
        robust.problem, robust.options, Context(np.random.default_rng(0))
    )
    plain.tell(robust.data)
    draws = np.random.default_rng(1).normal(0.2, 0.02, (2000, 1))
    expected = [plain.predict(row + draws)[0].mean() for row in x]
    np.testing.assert_allclose(robust.predict(x)[0], expected, atol=3e-3)


def test_botorch_robust_takes_noise_that_depends_on_x():
    record, _ = run_trial(PEERS[1], optarena.load_task("rkhs[budget=1]"), 0)
    assert (record.status, record.metrics["evaluations"]) == ("ok", 1)


@pytest.mark.cuda
@pytest.mark.parametrize("method", [*OURS, *PEERS])
def test_a_trial_runs_on_cuda(method):
    record, _ = run_trial(method, optarena.load_task("rkhs[budget=2]"), 0, "cuda")
    assert record.status == "ok"


@pytest.mark.parametrize("method", [f"{name}[candidates=8,draws=8,landmarks=2]" for name in LOOP])
def test_the_method_keeps_the_contract(method):
    optarena.check(method).assert_passed()
