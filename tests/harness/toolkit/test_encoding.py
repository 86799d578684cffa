import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from optarena import Categorical, Continuous, Integer, Space
from optarena.toolkit import Encoding, Scaler

KINDS = {
    "real": lambda name: Continuous(name, -3, 5),
    "whole": lambda name: Integer(name, 2, 9),
    "fixed": lambda name: Continuous(name, 1, 1),
    **{n: lambda name, n=n: Categorical(name, map(str, range(n))) for n in (1, 2, 3, 128, 300)},
}
spaces = st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=6).map(
    lambda kinds: Space(KINDS[kind](f"v{i}") for i, kind in enumerate(kinds))
)
styles = st.fixed_dictionaries(
    {
        "categories": st.sampled_from(["logits", "onehot"]),
        "standardize": st.sampled_from(["all", "numeric", "none"]),
    }
)


@given(spaces, styles, st.integers(1, 30))
def test_designs_survive_the_round_trip_and_lie_in_the_box(space, style, rows):
    rng = np.random.default_rng(0)
    encoding, x = Encoding(space, space.sample(rows, rng), **style), space.sample(20, rng)
    z = encoding.encode(x)
    assert z.shape == (20, encoding.size)
    np.testing.assert_allclose(encoding.decode(z), x, atol=1e-5)
    torch.testing.assert_close(encoding.project(z), z)


@given(spaces, styles)
def test_any_vector_decodes_to_a_valid_design(space, style):
    encoding = Encoding(space, space.sample(9, np.random.default_rng(0)), **style)
    z = 100 * torch.randn(8, encoding.size, generator=torch.Generator().manual_seed(0))
    x = encoding.decode(z)
    np.testing.assert_array_equal(space.clip(x), x)
    np.testing.assert_allclose(encoding.decode(encoding.project_numbers(z)), x, atol=1e-5)


def test_logits_are_design_benchs():
    space, x = Space.sequence(2, "ACGT"), np.array([[0.0, 2.0]])
    encoding = Encoding(space, x, categories="logits")
    log_p = np.log(0.6 * np.eye(4)[[0, 2]] + 0.4 / 4)
    np.testing.assert_allclose(encoding.encode(x), [(log_p[:, 1:] - log_p[:, :1]).ravel()], 1e-6)
    assert encoding.decode(torch.zeros(1, 6)).tolist() == [[0, 0]]  # ties go to the lowest class


@pytest.mark.parametrize("categories", ["logits", "onehot"])
def test_standardising_from_counts_equals_standardising_the_expanded_rows(categories):
    space = Space([Categorical("a", "xyz"), Continuous("b", 0, 9), Categorical("c", "pqrs")])
    x = space.sample(50, np.random.default_rng(0))
    raw = Encoding(space, x, categories=categories, standardize="none").encode(x)
    standard = Encoding(space, x, categories=categories, standardize="all").encode(x)
    torch.testing.assert_close(standard, (raw - raw.mean(0)) / raw.std(0, correction=0))


def test_small_differences_on_a_large_offset_are_kept():
    x = 1e9 + np.arange(5.0)[:, None] / 1000
    encoding = Encoding(Space([Continuous("time")]), x)
    np.testing.assert_allclose(encoding.decode(encoding.encode(x)) - 1e9, x - 1e9, atol=1e-6)


def test_a_data_set_holds_a_byte_a_token_and_any_index_shape_works():
    space = Space.sequence(50, "ACGT")
    x = space.sample(100, np.random.default_rng(0))
    encoding, index = Encoding(space, x), torch.tensor([[3, 99], [0, 3]])
    rows = encoding.rows(x)
    assert rows.numeric.nbytes + rows.tokens[0].nbytes == x.size
    torch.testing.assert_close(rows[index], encoding.encode(x)[index])
    torch.testing.assert_close(torch.cat(list(rows.chunks(7))), encoding.encode(x))


def test_constant_values_are_not_blown_up_by_rounding():
    y = np.full(3, 0.1)
    assert Scaler(y).encode(y).abs().max() < 1e-6
