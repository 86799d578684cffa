import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from optarena import Constraint, Context, Data, Problem, Space
from optarena.toolkit import (
    MLP,
    Adam,
    Encoding,
    Ensemble,
    Motifs,
    SurrogateMethod,
    count_steps,
    minibatches,
)


def seeded():
    return torch.Generator().manual_seed(0)


def test_adam_follows_the_published_update_even_on_transposed_gradients():
    weight = torch.randn(3, 3, generator=seeded())
    optimizer = Adam([weight], 0.1, weight_decay=0.2)
    expected, mean, square = weight.clone(), 0, 0
    for t, gradient in enumerate(torch.randn(5, 3, 3, generator=seeded()).mT, 1):
        optimizer.step([gradient])
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        direction = mean / (1 - 0.9**t) / ((square / (1 - 0.999**t)).sqrt() + 1e-8)
        expected -= 0.1 * (direction + 0.2 * expected)
    torch.testing.assert_close(weight, expected)


def test_training_does_not_import_torchs_compiler():
    code = (
        "import sys, torch; from optarena.toolkit import Adam;"
        "w = torch.ones(2, requires_grad=True); Adam([w]).minimize(w.sum());"
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.integers(1, 50), st.integers(1, 60), st.integers(0, 40))
def test_minibatches_are_full_and_repeat_no_row_within_a_pass(rows, batch, steps):
    batches = [index.tolist() for index in minibatches(rows, batch, steps, seeded())]
    size = min(rows, batch)
    assert [len(index) for index in batches] == [size] * steps
    first_pass = [row for index in batches[: rows // size] for row in index]
    assert len(set(first_pass)) == len(first_pass)


def test_work_is_raised_for_tiny_data_and_capped_for_large():
    steps = [count_steps(n, 100, 10, at_least=50, at_most=900) for n in (5, 1001, 10**7)]
    assert steps == [50, 110, 900]


def test_batched_members_equal_separate_networks():
    network, z = MLP([3, 5, 2], seeded(), members=4), torch.randn(6, 3, generator=seeded())
    (w0, b0), (w1, b1) = network.layers
    separate = [(z @ w0[k] + b0[k]).relu() @ w1[k] + b1[k] for k in range(4)]
    torch.testing.assert_close(network(z), torch.stack(separate))


@pytest.mark.parametrize(("categories", "stride"), [("onehot", 4), ("logits", 3)])
def test_motifs_equal_a_convolution(categories, stride):
    space = Space.sequence(16, "ACGT")
    x = space.sample(5, np.random.default_rng(0))
    encoding = Encoding(space, x, categories=categories)
    motifs, z = Motifs(encoding, seeded(), members=2), encoding.encode(x)
    for found, filters, offsets in zip(motifs(z), motifs.filters, motifs.offsets, strict=True):
        expected = torch.conv1d(z[:, None], filters[:, None], offsets, stride)
        torch.testing.assert_close(found, expected.flatten(1))


def test_the_ensemble_learns_a_motif_wherever_it_occurs():
    space, rng = Space.sequence(30, "ACGT"), np.random.default_rng(0)
    x = space.sample(10_500, rng)
    y = ((x[:, :-2] == 0) & (x[:, 1:-1] == 3) & (x[:, 2:] == 2))[:, 2:-2].sum(axis=1) * 1.0
    ensemble = Ensemble(Encoding(space, x), Data(x[500:], y[500:]), rng, members=2, epochs=1)
    assert np.corrcoef(ensemble.predict(x[:500])[0], y[:500])[0, 1] > 0.85


def test_the_ensemble_predicts_in_the_datas_units_and_knows_its_error():
    space, rng = Space.box([(0, 1000)] * 2), np.random.default_rng(0)
    x = space.sample(1500, rng)
    truth = 5000 + x[:, 0] - np.abs(x[:, 1] - 500)
    y = truth + rng.normal(0, 50, len(x))
    ensemble = Ensemble(Encoding(space, x), Data(x[:1000], y[:1000]), rng, width=32, epochs=1)
    mean, std = ensemble.predict(x[1000:])
    assert np.sqrt(np.mean((mean - truth[1000:]) ** 2)) < 20
    assert np.std((y[1000:] - mean) / std) == pytest.approx(1, abs=0.15)
    assert ensemble.predict(np.array([[9000.0, -9000.0]]))[1] > 2 * std.max()


def test_feasible_designs_repeat_before_one_that_breaks_a_constraint_is_given():
    space, x = Space.box([(0, 9)]), np.array([[1.0], [8.0], [3.0]])
    below_five = Constraint(lambda x: x[:, 0] - 5)
    problem = Problem(space, Data(x, x[:, 0]), n_designs=4, constraints=(below_five,))
    method = SurrogateMethod(problem, None, Context(np.random.default_rng(0)))
    assert method.best_first(x, x[:, 0]).ravel().tolist() == [3, 1, 3, 1]
