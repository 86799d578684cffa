"""ARCOO as a whole."""

import numpy as np
import pytest
import torch

import optarena
from optarena import Continuous, Data, Problem, Space, Task
from optarena.protocol import run_trial
from optarena_arcoo.model import DualHead

SMALL = "width=32,epochs=1,min_updates=200,negatives=64,refresh=50,batch=128"
TINY = "width=8,epochs=1,min_updates=3,train_k=2,risk_k=2,steps=3"


class Hill(Task):
    """The data covers only the foot of a hill, so a surrogate of it rises for ever."""

    space = Space([Continuous("a"), Continuous("b")])
    reference = (0, 3)

    def starting_data(self, rng):
        x = rng.normal(0, 0.3, (1000, 2))
        return Data(x, self.evaluate(x))

    def evaluate(self, x):
        return np.minimum(x[:, 0], 8 - x[:, 0])


@pytest.fixture(scope="module")
def trials():
    return {
        variant: run_trial(f"arcoo[{SMALL},variant={variant},steps=400]", Hill(), 0)[0]
        for variant in ("arcoo", "se-ga", "s-ga")
    }


@pytest.mark.parametrize("options", [TINY, f"preset=paper,{TINY}"])
def test_it_meets_the_contract(options):
    optarena.check(f"arcoo[{options}]").assert_passed()


def test_risk_control_stops_the_degradation_that_both_ablations_suffer(trials):
    assert trials["arcoo"].metrics["median"] > 1.5 * trials["arcoo"].metrics["best_start"]
    assert trials["arcoo"].metrics["drop_norm"] < 0.05
    assert trials["se-ga"].metrics["drop_norm"] > 0.5
    assert trials["s-ga"].metrics["drop_norm"] > 0.5


def test_the_curve_shows_energy_rising_as_the_steps_shrink(trials):
    curve = trials["arcoo"].curve
    assert curve["energy"][0] < -0.2 < 0.2 < curve["energy"][399]
    assert curve["risk_factor"][399] < 0.1 < 0.8 < curve["risk_factor"][0]
    assert set(trials["se-ga"].curve["risk_factor"][:400]) == {1}
    assert "energy" not in trials["s-ga"].curve


@pytest.mark.parametrize("slope", [0, -1])
def test_an_energy_that_does_not_rise_ends_the_search_with_the_chain(monkeypatch, slope):
    monkeypatch.setattr(DualHead, "energy", lambda self, z, dropout=None: slope * z[:, 0])
    record = run_trial(f"arcoo[{SMALL},risk_k=10]", Hill(), 0)[0]
    plain = run_trial(f"arcoo[{SMALL},variant=se-ga,steps=10]", Hill(), 0)
    assert "E_Q ≤ E_P" in record.notes[0]
    assert record.metrics["median"] > record.metrics["best_start"] / 2
    assert record.metrics == plain[0].metrics


def test_units_do_not_change_the_search():
    problem = Hill().problem(np.random.default_rng(0))
    scale, data = np.array([1024, 1 / 1024]), problem.data
    rescaled = Problem(problem.space, Data(data.x * scale, data.y * 2**20))
    first, second = (optarena.solve(f"arcoo[{TINY}]", p).designs for p in (problem, rescaled))
    np.testing.assert_allclose(second / scale, first, atol=1e-6)


def test_predictions_are_close_on_the_data_and_less_sure_where_ascent_leads():
    solution = optarena.solve(f"arcoo[{SMALL}]", Hill().problem(np.random.default_rng(0)))
    mean, std = solution.method.predict(np.array([[0.2, 0.0], solution.designs[0]]))
    assert mean[0] == pytest.approx(0.2, abs=0.03)
    assert std[1] > 2 * std[0]


def test_the_default_finds_strong_binders_in_real_data(design_bench_data):
    metrics = run_trial("arcoo", optarena.load_task("tfbind8"), 100)[0].metrics
    assert metrics["best_norm"] > 0.96
    assert metrics["median_norm"] > 0.7


@pytest.mark.cuda
@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_it_runs_on_a_gpu(preset):
    optarena.check(f"arcoo[preset={preset},{TINY}]", "cuda").assert_passed()
    assert torch.cuda.max_memory_allocated() > 0
