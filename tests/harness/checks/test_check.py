import tomllib

import numpy as np
import pytest
import torch

import optarena
from optarena import Data, Method, Space, Task


def sample(problem, rng):
    return problem.space.sample(problem.n_designs, rng, problem.data.x)


def unseeded(problem):
    return sample(problem, np.random.default_rng())


def mutating(problem, rng):
    problem.data.y.sort()
    return sample(problem, rng)


def unit_cube(problem, rng):
    return rng.random((problem.n_designs, problem.space.dim))


def always_128(problem):
    return problem.data.top(128).x


def ignoring_the_device(problem, rng):
    return torch.tensor(sample(problem, rng)).numpy()


def mixing_devices(problem, rng, device):
    x = torch.tensor(sample(problem, rng), device=device)
    return (x + torch.zeros(problem.space.dim)).cpu().numpy()


def reading_the_device(problem, rng, device):
    return torch.from_numpy(sample(problem, rng)).to(device).numpy()


def drawing_on_the_host(problem, rng, device):
    torch.rand(3, device=device, generator=torch.Generator())
    return sample(problem, rng)


def careful(problem, rng, device):
    x = torch.from_numpy(sample(problem, rng)).to(device)
    layer = torch.nn.Linear(problem.space.dim, 1).to(device)
    layer(x.float()).sum().backward()
    return (x + 0 * layer.weight.grad + torch.tensor(0.0)).cpu().numpy()


class Overspending(Method):
    def ask(self, limit):
        return self.space.sample(10, self.rng, self.data.x)

    def recommend(self):
        return sample(self.problem, self.rng)


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        (unseeded, "self.rng"),
        (mutating, "Work on a copy"),
        (unit_cube, "self.space.clip"),
        (always_128, r"expected an array of shape \(1, 2\)"),
        (Overspending, r"ask\(3\)"),
        (ignoring_the_device, "none on self.device"),
        (mixing_devices, "device=self.device"),
        (reading_the_device, r"\.cpu\(\) first"),
        (drawing_on_the_host, "generator that is on another device"),
    ],
)
def test_a_broken_method_is_told_what_to_fix(method, advice):
    with pytest.raises(AssertionError, match=advice):
        optarena.check(method, "cpu").assert_passed()


def test_a_careful_method_passes():
    optarena.check(careful).assert_passed()


@pytest.mark.parametrize(
    ("members", "advice"),
    [
        ({"evaluate": lambda self, x: x}, r"evaluate\(\) gave shape"),
        ({"evaluate": lambda self, x: np.random.default_rng().random(len(x))}, "same value"),
        ({"reference": (1, 0)}, r"\(worst, best\)"),
        ({"space": Space.box([(5, 6)])}, "outside the space"),
        ({"budget": 5}, "needs `optimum`"),
        ({"optimum": optarena.Optimum(0.0)}, "beats the exact optimum"),
    ],
)
def test_a_broken_task_is_told_what_to_fix(members, advice):
    class Sound(Task):
        space, reference = Space.box([(0, 1)]), (0, 1)

        def starting_data(self, rng):
            return Data(rng.random((4, 1)), rng.random(4))

        def evaluate(self, x):
            return x[:, 0]

    optarena.check(Sound).assert_passed()
    with pytest.raises(AssertionError, match=advice):
        optarena.check(type("Broken", (Sound,), members)).assert_passed()


def test_a_new_plugin_passes_its_checks_and_reaches_the_leaderboard(cli, install, tmp_path):
    assert cli("new-plugin", "My Idea")[0] == 0
    folder = tmp_path / "My Idea"
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    files = {str(p.relative_to(folder / "src")): p.read_text() for p in folder.glob("src/*/*.py")}
    install("mine", files, project["entry-points"]["optarena"]["my-idea"])
    assert [cli("check", name)[0] for name in ("my-idea", "my-idea-task")] == [0, 0]
    code, out, _ = cli("run", "-m", "my-idea", "-t", "my-idea-task", "--seeds", 2, "--jobs", 1)
    assert (code, "my-idea " in out) == (0, True)


def test_new_plugin_overwrites_nothing(cli, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/README.md").write_text("mine")
    assert [cli("new-plugin", name)[0] for name in ("work", "random", "2fast")] == [2, 2, 2]
    assert (tmp_path / "work/README.md").read_text() == "mine"
