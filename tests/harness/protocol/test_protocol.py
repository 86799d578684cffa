import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optarena
from optarena import Constraint, Data, Method, Optimum, Space, Supports, Task
from optarena.errors import ContractError
from optarena.protocol import run_trial


class Ramp(Task):
    """y = x on [0, 10]; observations carry standard normal noise."""

    space = Space.box([(0, 10)])

    def __init__(self, budget=0, direction="maximize", **attributes):
        self.budget, self.direction = budget, direction
        self.reference = (0, 10)[:: self.sign]
        self.optimum = Optimum(self.reference[1])
        vars(self).update(attributes)

    def starting_data(self, rng):
        x = np.array([[2.0], [4.0]])
        return Data(x, self.evaluate(x))

    def evaluate(self, x):
        return x[:, 0]

    def observe(self, x, rng):
        return self.evaluate(x) + rng.standard_normal(len(x))


def scripted(*levels):
    """A method that passes through these designs and ends at the last."""

    class Scripted(Method):
        def recommend(self):
            for level in levels:
                self.checkpoint(np.full((self.problem.n_designs, 1), level), level=level)
            return np.full((self.problem.n_designs, 1), levels[-1])

    return Scripted


@pytest.mark.parametrize("direction", ["maximize", "minimize"])
def test_offline_metrics_are_in_the_tasks_units_and_direction(direction):
    x = np.random.default_rng(0).uniform(0, 10, (128, 1))
    x[:3] = x[3]
    task = Ramp(direction=direction)
    metrics = run_trial(lambda problem: x, task)[0].metrics
    best = x.max() if direction == "maximize" else x.min()
    assert metrics["best"] == best
    assert metrics["best_norm"] == pytest.approx(best / 10 if task.sign > 0 else 1 - best / 10)
    assert metrics["median"] == task.sign * np.percentile(task.sign * x, 50, method="nearest")
    assert metrics["distinct"] == 125


def test_methods_always_maximise():
    assert run_trial("best-known", Ramp(3, "minimize"))[0].metrics["regret"] == 2
    assert run_trial("best-known", Ramp(3, "maximize"))[0].metrics["regret"] == 6


def test_designs_out_of_bounds_are_clipped_and_counted():
    record, designs = run_trial(lambda problem: np.arange(128.0)[:, None], Ramp())
    assert (record.metrics["clipped"], record.metrics["best"], designs.max()) == (117, 10, 10)


@pytest.mark.parametrize(
    ("designs", "cause"),
    [
        (np.zeros((127, 1)), r"shape \(127, 1\); expected an array of shape \(128, 1\)"),
        (np.zeros(128), r"shape \(128,\)"),
        (np.full((128, 1), np.nan), "NaN in design 0, 'x1'"),
        (np.full((128, 1), np.inf), "infinite"),
        (None, "NoneType"),
        ([["a"]] * 128, "of numbers"),
    ],
)
def test_bad_designs_fail_the_trial_with_their_cause(designs, cause):
    with pytest.raises(ContractError, match=cause):
        run_trial(lambda problem: designs, Ramp())


def test_a_method_cannot_overspend():
    class Greedy(Method):
        def ask(self, limit):
            return np.ones((limit + 1, 1))

        def recommend(self):
            return np.ones((1, 1))

    with pytest.raises(ContractError, match=r"ask\(3\) gave designs of shape \(4, 1\)"):
        run_trial(Greedy, Ramp(3))


def test_every_method_meets_the_same_noise_however_it_batches():
    seen = {}

    def asking(batch):
        class Asker(Method):
            def ask(self, limit):
                self.rng.random(batch)
                return np.full((min(batch, limit), 1), 5.0)

            def recommend(self):
                seen[batch] = self.data.y
                return self.data.top(1).x

        return Asker

    for batch in (1, 4):
        run_trial(asking(batch), Ramp(10), seed=3)
    assert len(set(seen[1])) == 12
    assert np.array_equal(seen[1], seen[4])


def test_the_regret_curve_is_not_a_running_best():
    class Wanderer(Method):
        def ask(self, limit):
            return np.array([[{3: 9.0, 2: 1.0, 1: 6.0}[limit]]])

        def recommend(self):
            return self.data.x[-1:]

    record, _ = run_trial(Wanderer, Ramp(3))
    assert record.curve["regret"] == [6, 1, 9, 4]
    assert record.curve["evaluations"] == [0, 1, 2, 3]
    assert record.metrics["regret"] == 4


def test_an_offline_method_has_the_budget_spent_on_a_space_filling_design():
    seen = []

    def offline(problem):
        seen.append(problem)
        return problem.data.top(1).x

    record, _ = run_trial(offline, Ramp(16))
    assert (record.bridge, record.metrics["evaluations"]) == ("space-filling", 16)
    assert sorted((seen[0].data.x[2:, 0] * 1.6).astype(int)) == list(range(16))


def test_an_online_method_searches_a_surrogate_and_never_the_oracle():
    class Logged(Ramp):
        def starting_data(self, rng):
            x = rng.uniform(0, 7, (200, 1))
            return Data(x, self.evaluate(x))

        def observe(self, x, rng):
            raise AssertionError("an offline task was queried")

    class Sampler(Method):
        def ask(self, limit):
            return self.space.sample(limit, self.rng)

        def recommend(self):
            return self.data.top(self.problem.n_designs).x

    record, designs = run_trial(Sampler, Logged())
    assert record.bridge == "surrogate"
    assert designs[0, 0] > 8


def test_the_problem_leads_to_no_hidden_row():
    class Hiding(Ramp):
        rows = np.arange(10.0)[:, None]

        def starting_data(self, rng):
            return Data(self.rows[:2], self.rows[:2, 0])

    problem = Hiding().problem(np.random.default_rng(0))
    assert problem.data.x.base is None
    assert problem.data.y.base is None
    assert not {"optimum", "reference", "evaluate"} & set(dir(problem))


def test_degradation_matches_its_definition():
    record, _ = run_trial(scripted(4, 8, 6), Ramp())
    assert record.curve["best"] == record.curve["level"] == [4, 8, 6]
    assert record.metrics["drop"] == pytest.approx(2)
    oi, si = 18 / (3 * 4), 18 / (3 * 8)
    assert record.metrics["stability"] == pytest.approx(2 * oi * si / (oi + si))


@given(st.integers(1, 200), st.integers(1, 20))
def test_a_curve_is_scored_at_a_bounded_number_of_even_steps(steps, points):
    levels = np.linspace(1, 9, steps)
    curve = run_trial(scripted(*levels), Ramp(curve_points=points))[0].curve
    scored = [step for step, best in enumerate(curve["best"][:-1]) if best is not None]
    assert min(steps - 1, points // 2) <= len(scored) <= points
    assert len(set(np.diff(scored))) <= 1
    assert curve["best"][-1] == levels[-1]
    assert curve["level"][:steps] == levels.tolist()


def test_breaking_a_constraint_scores_the_worst():
    task = Ramp(constraints=(Constraint(lambda x: x[:, 0] - 5),))
    metrics = run_trial(scripted(9), task)[0].metrics
    assert (metrics["best"], metrics["infeasible"]) == (0, 128)


def test_the_clock_runs_for_the_method_alone(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    class Slow(Ramp):
        def evaluate(self, x):
            now[0] += 100
            return x[:, 0]

    def method(problem):
        now[0] += 2
        return problem.data.top(1).x

    assert run_trial(method, Slow(4))[0].seconds == 2


def test_seed_zero_repeats_with_global_generators_and_differs_from_seed_one():
    import torch

    def careless(problem):
        return np.random.random((128, 1)) + torch.rand(128, 1).numpy()  # noqa: NPY002

    first, again, other = (run_trial(careless, Ramp(), seed)[1] for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_unsupported_kind_of_variable_is_a_skip_with_a_reason():
    class Picky(Method):
        supports = Supports(variables=("categorical",))

    with pytest.raises(optarena.Skip, match="does not handle continuous"):
        run_trial(Picky, Ramp())


def test_random_search_on_tfbind8_scores_what_counting_predicts(design_bench_data):
    task = optarena.load_task("tfbind8")
    scores = np.sort(task.evaluate(np.indices([4] * 8).reshape(8, -1).T))
    expected = scores @ np.diff(np.linspace(0, 1, len(scores) + 1) ** 128)
    found = [run_trial("random", task, seed)[0].metrics["best"] for seed in range(64)]
    assert expected == pytest.approx(0.938, abs=0.003)
    assert np.mean(found) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("perturbed", [True, False])
def test_the_offline_bridge_applies_input_noise_once(perturbed):
    task = optarena.FunctionTask(
        lambda x: -np.square(x[:, 0] - 0.6),
        [(0, 1)],
        noise=optarena.GaussianNoise(0.02, mean=0.2),
        perturbed=perturbed,
        budget=0,
        initial=400,
        reference=(-1, 0),
    )
    _, designs = run_trial("airbo", task)
    assert designs[0, 0] == pytest.approx(0.4, abs=0.05)
