import numpy as np
import pytest
import torch
from botorch import test_functions

import optarena
from optarena_tasks.generated import plugin, shifted
from optarena_tasks.generated.nk import Nk

NAMES = [entry.name for entry in plugin.optarena_tasks()]


@pytest.mark.parametrize("name", NAMES)
def test_it_keeps_the_contract_and_each_instance_is_another_problem(name):
    optarena.check(name).assert_passed()
    first, other = (optarena.load_task(name, instance=instance) for instance in (0, 7))
    data = first.starting_data(np.random.default_rng(0))
    assert len(data) == 1000
    assert (first.sign * data.y < first.sign * first.optimum.value).all()
    assert not np.allclose(other.evaluate(data.x), data.y)
    assert first.space.size > 1e11


@pytest.mark.parametrize("instance", range(20))
@pytest.mark.parametrize("name", ["ehrlich-16", "ehrlich-32"])
def test_an_ehrlich_function_reaches_one_and_a_banned_pair_scores_nothing(name, instance):
    task = optarena.load_task(name, instance=instance)
    broken = task.solution.copy()
    assert task.evaluate([task.solution]) == 1
    for broken[-2:] in np.argwhere(~task.allowed):
        assert task.evaluate([broken]) == 0


@pytest.mark.parametrize(("length", "letters", "k"), [(8, 3, 1), (7, 3, 2), (12, 2, 3)])
def test_the_optimum_of_an_nk_landscape_is_that_of_brute_force(length, letters, k):
    task = Nk(plugin.GeneratedOptions(), length, letters, k)
    assert task.optimum.value == pytest.approx(task.evaluate(task.space.everything()).max())


@pytest.mark.parametrize("name", shifted.FUNCTIONS)
def test_a_shifted_function_is_botorchs(name):
    theirs = getattr(test_functions, name.title().replace("-", ""))(dim=6)
    task = shifted.Shifted(plugin.GeneratedOptions(), name, 6)
    x = task.space.sample(50, np.random.default_rng(0))
    np.testing.assert_allclose([task.space.lower, task.space.upper], theirs.bounds)
    np.testing.assert_allclose(
        task.evaluate(x + task.shift), theirs(torch.tensor(x)), rtol=1e-5, atol=1e-6
    )
    assert task.optimum.value == pytest.approx(theirs.optimal_value, abs=1e-4)
