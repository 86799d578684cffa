from dataclasses import dataclass
from typing import ClassVar, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optarena import MethodEntry, UsageError, option
from optarena.core.options import build_options
from optarena.planning.trials import parse_seeds
from optarena.registry.specs import Spec, parse


@dataclass(frozen=True)
class Options:
    preset: Literal["fast", "paper"] = "fast"
    width: int = option(8, "units", ge=1)
    rate: float | None = None
    text: str = ""
    flag: bool = False
    sizes: tuple[int, ...] = ()
    PRESETS: ClassVar = {"paper": {"width": 2048}}


def read(text):
    return build_options(Options, parse(text)[1], "m")


def label(options):
    return Spec(MethodEntry("m", "", "", Options), options).label


@given(
    st.builds(
        Options,
        preset=st.sampled_from(["fast", "paper"]),
        width=st.integers(1, 4096),
        rate=st.none() | st.floats(allow_nan=False, allow_infinity=False),
        text=st.text("ab ,=[]()'\"\\\n/"),
        flag=st.booleans(),
        sizes=st.lists(st.integers(-5, 5), max_size=3).map(tuple),
    )
)
def test_a_label_reads_back_as_the_same_options(options):
    assert read(label(options)) == options


def test_spellings_of_the_same_options_share_a_label():
    assert label(read("m[ flag = yes, width=8, rate=1e-1 ]")) == "m[flag=true,rate=0.1]"
    assert label(read("m[preset=paper,width=2048]")) == "m[preset=paper]"


def test_given_options_win_over_a_preset():
    assert (read("m[preset=paper]").width, read("m[width=8,preset=paper]").width) == (2048, 8)


def test_a_value_may_hold_commas_and_brackets():
    assert parse("t[path=a, b.csv,target=Yield [%]]")[1] == {
        "path": "a, b.csv",
        "target": "Yield [%]",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("m[widht=3]", "Did you mean 'width'"),
        ("m[width=0]", "greater than or equal to 1"),
        ("m[width=1.5]", "valid integer"),
        ("m[rate=nan]", "finite"),
        ("m[preset=big]", "'fast' or 'paper'"),
        ("m[width=1", "closing bracket"),
        ("m[width]", "option=value"),
        ("m[width=1,width=2]", "twice"),
    ],
)
def test_a_bad_option_is_named(text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("seeds", "expected"),
    [(3, [0, 1, 2]), ("2", [0, 1]), ("5-7", [5, 6, 7]), ("1, 4-5,1", [1, 4, 5]), ([9], [9])],
)
def test_seeds(seeds, expected):
    assert parse_seeds(seeds) == expected


@pytest.mark.parametrize("seeds", [0, -1, 1.5, True, "7-3", "a", "", [], [-1], ["1"], 10**12])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(UsageError):
        parse_seeds(seeds)
