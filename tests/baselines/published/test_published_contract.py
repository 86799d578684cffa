"""What all the published methods owe to any problem."""

import numpy as np
import pytest

import optarena
from optarena import Categorical, Continuous, Data, Integer, Problem, Space

TINY = {
    "coms": "width=8,max_steps=3,steps=2,train_k=2",
    "cbas": "width=8,max_steps=3,rounds=2,samples=16,round_epochs=1,ensemble_width=8",
    "mins": "width=8,max_steps=10,steps=2",
    "ddea-se": "models=4,selected=2,generations=2",
    "iom": "width=8,max_steps=4",
    "nemo": "width=8,max_steps=3,steps=2,bins=3",
    "ram": "width=8,max_steps=3,steps=2",
    "bdi": "steps=2",
    "root": "width=8,max_steps=3,functions=1,climb=2,steps=2",
}
SMALL = {
    "coms": "width=32,max_steps=150,steps=40,train_k=3",
    "cbas": "width=32,max_steps=150,rounds=8,samples=256",
    "mins": "width=32,max_steps=300,critic_steps=2,candidates=128",
    "ddea-se": "models=20,selected=5,generations=20",
    "iom": "width=32,max_steps=200",
    "nemo": "width=32,max_steps=200,steps=30,bins=6",
    "ram": "width=32,max_steps=200,numeric_step=0.02",
    "bdi": "numeric_step=0.04",
    "root": "width=32,max_steps=200",
}
MIXED = Space([Continuous("a", -2, 2), Categorical("b", "xyz"), Integer("c", 0, 10)])


def mixed_score(x):
    return x[:, 0] + 2 * (x[:, 1] == 1) + x[:, 2] / 4


def mixed_problem(n_designs=16):
    """The worse half of a sample, so that good designs have to be inferred."""
    x = MIXED.sample(400, np.random.default_rng(0))
    y = mixed_score(x)
    return Problem(MIXED, Data(x[y < np.median(y)], y[y < np.median(y)]), n_designs=n_designs)


@pytest.mark.parametrize("name", TINY)
def test_passes_the_plugin_check(name):
    optarena.check(f"{name}[{TINY[name]}]").assert_passed()


@pytest.mark.parametrize("name", SMALL)
def test_beats_all_of_the_data_on_a_mixed_space(name):
    problem = mixed_problem()
    designs = optarena.solve(f"{name}[{SMALL[name]}]", problem, seed=0).designs
    assert np.median(mixed_score(designs)) > problem.data.y.max()


@pytest.mark.parametrize("name", TINY)
def test_one_design_is_the_first_of_many(name):
    one, many = (optarena.solve(f"{name}[{TINY[name]}]", mixed_problem(n)).designs for n in (1, 16))
    np.testing.assert_array_equal(one, many[:1])


@pytest.mark.parametrize("name", TINY)
def test_the_paper_preset_runs(name):
    designs = optarena.solve(f"{name}[preset=paper,{TINY[name]}]", mixed_problem()).designs
    np.testing.assert_array_equal(designs, MIXED.clip(designs))


@pytest.mark.parametrize("name", TINY)
def test_a_single_row_is_enough(name):
    problem = Problem(MIXED, Data(np.array([[0.5, 2, 3]]), np.array([1.0])), n_designs=4)
    designs = optarena.solve(f"{name}[{TINY[name]}]", problem).designs
    assert designs.shape == (4, 3)
    assert np.isfinite(designs).all()


@pytest.mark.parametrize("name", TINY)
def test_units_do_not_matter(name):
    x = np.random.default_rng(0).random((50, 2))
    units = np.array([1024.0, 1 / 1024])
    plain = Problem(Space.box([(0, 1)] * 2), Data(x, x.sum(1)))
    scaled = Problem(Space.box([(0, unit) for unit in units]), Data(x * units, 4096 * x.sum(1)))
    first, second = (optarena.solve(f"{name}[{TINY[name]}]", p).designs for p in (plain, scaled))
    np.testing.assert_allclose(first, second / units, atol=1e-5)


@pytest.mark.parametrize("name", ["coms", "iom", "nemo", "ram", "bdi", "root"])
def test_ascent_leaves_alone_what_the_data_never_varied(name):
    x = np.random.default_rng(0).random((50, 2)) * [1, 0] + [0, 0.25]
    problem = Problem(Space.box([(0, 1)] * 2), Data(x, x[:, 0]))
    designs = optarena.solve(f"{name}[{TINY[name]}]", problem).designs
    assert (designs[:, 1] == 0.25).all()


@pytest.mark.cuda
@pytest.mark.parametrize("name", SMALL)
def test_runs_on_cuda(name):
    problem = mixed_problem()
    designs = optarena.solve(f"{name}[{SMALL[name]}]", problem, device="cuda").designs
    assert np.median(mixed_score(designs)) > np.median(problem.data.y)


@pytest.mark.parametrize("name", ["coms", "iom", "nemo"])
def test_on_long_dna_a_convolution_learns_a_motif_from_fewer_rows(name):
    space = Space.sequence(24, "ACGT")
    x = space.sample(1000, np.random.default_rng(0))
    y = ((x[:, :-1] == 2) & (x[:, 1:] == 3)).sum(1).astype(float)

    def correlation(motifs):
        spec = f"{name}[{SMALL[name]},lr=0.02,motifs={motifs}]"
        method = optarena.solve(spec, Problem(space, Data(x[:500], y[:500]))).method
        return np.corrcoef(method.worth(method.encoding.encode(x[500:])).detach(), y[500:])[0, 1]

    assert correlation(True) > correlation(False) + 0.1
