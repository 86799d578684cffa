import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optarena import Environment, GaussianNoise, MixtureNoise, UsageError, as_noise

X = np.array([[0.0, 0.0], [1.0, 2.0]])


def draw(thing, m=20_000):
    return as_noise(thing).sample(X, m, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("thing", "mean", "std"),
    [
        (0.3, [0, 0], [0.3, 0.3]),
        (GaussianNoise([0.1, 0], mean=[0, 1]), [0, 1], [0.1, 0]),
        (stats.expon(scale=0.5), [0.5, 0.5], [0.5, 0.5]),
        (stats.Normal(mu=1, sigma=0.2), [1, 1], [0.2, 0.2]),
        ([None, stats.uniform(0, 1)], [0, 0.5], [0, 12**-0.5]),
        (stats.multivariate_normal([1, -1], [[0.04, 0], [0, 0.25]]), [1, -1], [0.2, 0.5]),
        (MixtureNoise([GaussianNoise(0), GaussianNoise(0, 1)], [1, 4]), [0.8, 0.8], [0.4, 0.4]),
        ([[0, 1], [1, 1]], [0.5, 1], [0.5, 0]),
        (pd.DataFrame({"a": [0, 1], "b": [1, 1]}), [0.5, 1], [0.5, 0]),
    ],
)
def test_every_kind_of_noise_has_its_moments_and_repeats_for_a_seed(thing, mean, std):
    deviations = draw(thing)
    assert deviations.shape == (2, 20_000, 2)
    assert not as_noise(thing).depends_on_x
    np.testing.assert_allclose(deviations[1].mean(0), mean, atol=0.015)
    np.testing.assert_allclose(deviations[1].std(0), std, atol=0.015)
    np.testing.assert_array_equal(deviations, draw(thing))


def test_one_distribution_is_drawn_afresh_for_each_variable():
    assert abs(np.corrcoef(draw(stats.norm())[0].T)[0, 1]) < 0.03


def test_a_mixture_picks_one_component_for_a_whole_row():
    deviations = draw(MixtureNoise([[[0, 0]], [[1, 1]]]))
    np.testing.assert_array_equal(deviations[..., 0], deviations[..., 1])


def test_a_sampler_may_depend_on_x_and_so_may_a_mixture_of_it():
    def relative(x, m, rng):
        return 0.1 * x[:, None] * rng.standard_normal((len(x), m, 2))

    np.testing.assert_allclose(draw(relative).std(1), 0.1 * X, atol=0.005)
    assert MixtureNoise([relative, 0.1]).depends_on_x


def test_an_environment_runs_at_its_nominal_value_plus_noise():
    values = Environment(("heat",), (20.0,), stats.uniform(0, 2)).sample(
        5000, np.random.default_rng(0)
    )
    assert values.mean() == pytest.approx(21, abs=0.05)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: -0.1, "negative"),
        (lambda: "wide", "must be numbers"),
        (lambda: [0.1, 0.2], "covers 1 variable"),
        (lambda: [[0.1, np.nan]], "finite"),
        (list, "rows and columns"),
        (lambda: [stats.norm()] * 3, "covers 3 variable"),
        (lambda: [stats.norm(), 0.1], "SciPy distribution or None"),
        (lambda: stats.norm(scale=np.inf), "finite"),
        (lambda: GaussianNoise([1, 2, 3]), "covers 3 variable"),
        (lambda: MixtureNoise([0.1, 0.2], [1]), "one non-negative weight"),
        (lambda: lambda x, m, rng: np.zeros(m), "must return shape"),
    ],
)
def test_bad_noise_is_refused_with_its_cause(make, cause):
    with pytest.raises(UsageError, match=cause):
        draw(make(), m=4)
