"""Test functions of `botorch.test_functions`, with their optimum moved to a random place.

They are written out here, and tested against BoTorch's, because importing it takes seconds.
"""

import numpy as np

from optarena import Array, Space
from optarena_tasks.generated.plugin import GeneratedOptions
from optarena_tasks.generated.task import GeneratedTask

_HARTMANN_HEIGHTS = np.array([1.0, 1.2, 3.0, 3.2])
_HARTMANN_RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def ackley(x: Array) -> Array:
    funnel = np.exp(-0.2 * np.sqrt(np.square(x).mean(axis=1)))
    return np.asarray(20 * (1 - funnel) + np.e - np.exp(np.cos(2 * np.pi * x).mean(axis=1)))


def griewank(x: Array) -> Array:
    ripples = np.cos(x / np.sqrt(np.arange(1, x.shape[1] + 1))).prod(axis=1)
    return np.asarray(np.square(x).sum(axis=1) / 4000 - ripples + 1)


def hartmann(x: Array) -> Array:
    exponents = (_HARTMANN_RATES * np.square(x[:, None] - _HARTMANN_CENTRES)).sum(axis=2)
    return np.asarray(-np.exp(-exponents) @ _HARTMANN_HEIGHTS)


def levy(x: Array) -> Array:
    w = 1 + (x - 1) / 4
    inner = np.square(w[:, :-1] - 1) * (1 + 10 * np.sin(np.pi * w[:, :-1] + 1) ** 2)
    last = np.square(w[:, -1] - 1) * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)
    return np.asarray(np.sin(np.pi * w[:, 0]) ** 2 + inner.sum(axis=1) + last)


def rosenbrock(x: Array) -> Array:
    terms = 100 * np.square(x[:, 1:] - np.square(x[:, :-1])) + np.square(x[:, :-1] - 1)
    return np.asarray(terms.sum(axis=1))


def styblinski_tang(x: Array) -> Array:
    return np.asarray((np.square(x) * (np.square(x) - 16) + 5 * x).sum(axis=1) / 2)


#: Each function with its usual bounds, and where it is least.
FUNCTIONS = {
    "ackley": (ackley, (-32.768, 32.768), [0.0]),
    "griewank": (griewank, (-600.0, 600.0), [0.0]),
    "hartmann": (
        hartmann,
        (0.0, 1.0),
        [0.2016895, 0.1500107, 0.476874, 0.2753324, 0.3116516, 0.6573005],
    ),
    "levy": (levy, (-10.0, 10.0), [1.0]),
    "rosenbrock": (rosenbrock, (-5.0, 10.0), [1.0]),
    "styblinski-tang": (styblinski_tang, (-5.0, 5.0), [-2.903534]),
}


class Shifted(GeneratedTask):
    """Minimise f(x − shift). The optimum lies anywhere in the middle three fifths of each range."""

    direction = "minimize"

    def __init__(self, options: GeneratedOptions, function: str, dim: int) -> None:
        super().__init__(options, function, dim)
        self.function, bounds, least = FUNCTIONS[function]
        self.space = Space.box([bounds] * dim)
        self.solution = self.space.from_unit(self.generator().uniform(0.2, 0.8, (1, dim)))[0]
        self.shift = self.solution - least
        self.settle(float(self.predict(self.solution[None])[0]))

    def predict(self, x: Array) -> Array:
        return self.function(x - self.shift)
