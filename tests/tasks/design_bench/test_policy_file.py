import collections
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optarena_tasks.design_bench.policy import read_policy


def arrays():
    rng, sizes, held = np.random.default_rng(0), (5, 4, 3, 2), {}
    for i in range(3):
        weight = rng.normal(size=sizes[i : i + 2]).astype(("f4", "f8", ">f4")[i]).T
        held[f"base_network.network.{2 * i}.weight"] = weight
        held[f"base_network.network.{2 * i}.bias"] = rng.normal(size=sizes[i + 1])
    return held


def read(content):
    Path("policy.pkl").write_bytes(content)
    return read_policy(Path("policy.pkl"))


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("kind", [dict, collections.OrderedDict])
def test_arrays_are_read_exactly(protocol, kind):
    layers = read(pickle.dumps(kind(arrays()), protocol))
    for ours, theirs in zip(sum(layers, ()), arrays().values(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_pickles_from_numpy_1_are_read():
    old = pickle.dumps(arrays(), 3).replace(b"numpy._core.", b"numpy.core.")
    assert [weight.shape for weight, _ in read(old)] == [(4, 5), (3, 4), (2, 3)]


class MakesAFile:
    def __reduce__(self):
        return open, ("made", "w")


@pytest.mark.parametrize(
    "intruder", [MakesAFile(), np.array([MakesAFile()]), np.array([None]), "text", [1.0], Path()]
)
def test_anything_but_arrays_is_refused_and_nothing_runs(intruder):
    with pytest.raises(ValueError, match="not a pickle of arrays alone"):
        read(pickle.dumps(arrays() | {"more": intruder}))
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("change", "cause"), [(np.zeros(7), "do not fit"), (np.full(3, np.nan), "not finite")]
)
def test_a_policy_that_cannot_act_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        read(pickle.dumps(arrays() | {"base_network.network.2.bias": change}))


@given(cut=st.floats(0, 0.999))
def test_a_truncated_pickle_is_refused(tmp_path_factory, cut):
    whole, path = pickle.dumps(arrays()), tmp_path_factory.getbasetemp() / "cut.pkl"
    path.write_bytes(whole[: int(cut * len(whole))])
    with pytest.raises(ValueError, match="not a pickle of arrays alone"):
        read_policy(path)
