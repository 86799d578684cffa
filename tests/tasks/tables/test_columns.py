"""Each column is taken for what it is, and designs go back into the table's own columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optarena import UsageError
from optarena_tasks.tables.numerals import Numerals
from optarena_tasks.tables.reading import Reading
from optarena_tasks.tables.table import Table

RNG = np.random.default_rng(1)


def words(alphabet, length):
    return ["".join(RNG.choice(list(alphabet), length)) for _ in range(50)]


DNA = words("ACGT", 6)


@pytest.mark.parametrize(
    ("name", "cells", "reading"),
    [
        ("n", range(1, 51), "not used: a row id"),
        ("position", RNG.permutation(50) + 1000, "not used: a row id"),
        ("SampleID", RNG.integers(10**6, size=50), "not used: a row id"),
        ("run", np.arange(50) // 2, "not used: a row id"),
        ("vial", [f"V-{i:03}" for i in range(50)], "not used: free text or ids"),
        ("code", words("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 6), "not used: free text or ids"),
        ("Notes", ["ok", "cloudy"] * 25, "not used: free text"),
        ("log", ["it foamed over the rim", "nothing of note to report"] * 25, "not used: free"),
        ("made", ["2024-05-01", "2024-05-02"] * 25, "not used: dates"),
        ("extra", [1.5] + [None] * 49, "not used: mostly empty"),
        ("predicted_yield", RNG.random(50), "not used: added by suggest"),
        ("rpm", np.sort(RNG.choice(5000, 50, replace=False)), "integer"),
        ("NO", RNG.integers(100, size=50), "integer"),
        ("volume", [2.5] * 50, "held at 2.5"),
        ("ligand_id", [3, 7] * 25, "categorical: '3', '7'"),
        ("grade", pd.Categorical([304, 316] * 25), "categorical: '304', '316'"),
        ("additive", ["None", "Na"] * 25, "categorical: 'Na', 'None'"),
        (
            "metal",
            ["Steel"] * 30 + ["steel. ", "Co", "CO", "Co"] * 5,
            "categorical: 'CO', 'Co', 'Steel'; 'CO' and 'Co' count as different",
        ),
        ("heat", ["HIGH", "MILD"] * 25, "categorical"),
        ("site", DNA, "sequence of 6 letters from 'ACGT'"),
        ("site", [DNA[0].lower(), *DNA[1:]], "sequence of 6 letters from 'ACGT'"),
        ("peptide", words("ARNDCQEGHILKMFPSTWYV", 9), "sequence of 9 letters"),
        ("mask", words("01", 8), "sequence of 8 letters from '01'"),
    ],
)
def test_a_column_is_taken_for_what_it_is(lab, name, cells, reading):
    table = Table(lab.assign(**{name: cells}), "yield")
    assert table.columns[name].describe().startswith(reading)


def test_what_the_user_says_overrides_the_guess(lab):
    reading = Reading(ignore=["Pressure"], continuous=["n"], categorical="hours")
    space = Table(lab.assign(n=range(50)), "yield", reading).space
    assert {each.name: each.kind for each in space.variables} == {
        "temperature": "continuous",
        "hours": "categorical",
        "catalyst": "categorical",
        "n": "continuous",
    }


def test_rows_come_back_as_they_went_in(lab):
    lab = lab.assign(site=[f"GG{each}" for each in DNA], volume=2.5, dry=[True, False] * 25)
    before = lab.copy()
    table = Table(lab, "yield")
    assert table.space.dim == 4 + 6 + 1
    pd.testing.assert_frame_equal(table.decode(table.x), lab.drop(columns="yield"))
    pd.testing.assert_frame_equal(lab, before)


def test_bounds_default_to_the_range_seen_and_rows_outside_them_still_teach(lab):
    bounds = {"temperature": (None, 60), "hours": (0.5, 3)}
    table = Table(lab, "yield", Reading(bounds=bounds))
    assert list(table.space.lower) == [lab.temperature.min(), 0.5, 0, lab.pressure.min()]
    assert list(table.space.upper) == [60, 3, 2, lab.pressure.max()]
    assert table.space.variables[1].kind == "continuous"
    assert len(table.x) == 50


@pytest.mark.parametrize(
    ("change", "reading", "message"),
    [
        ({}, {"bounds": {"catalyst": (0, 1)}}, "Only a numeric variable"),
        ({}, {"bounds": {"hours": (5, 2)}}, "in order"),
        ({}, {"bounds": {"hours": (0, float("inf"))}}, "finite"),
        ({}, {"ignore": ["yield"]}, "is the target"),
        ({}, {"ignore": ["hour"]}, "Did you mean 'hours'"),
        ({}, {"ignore": ["hours"], "integer": ["hours"]}, "two ways"),
        ({}, {"integer": ["temperature"]}, "not a whole number"),
        ({}, {"ignore": ["temperature", "hours", "catalyst", "pressure"]}, "No column can serve"),
        ({"site": ["ACG", *DNA[1:]]}, {}, "Row 0, column 'site': 'ACG' does not have 6 letters"),
        ({"site": ["ACGTNA", *DNA[1:]]}, {}, "does not belong"),
    ],
)
def test_what_cannot_be_meant_is_refused(lab, change, reading, message):
    with pytest.raises(UsageError, match=message):
        Table(lab.assign(**change), "yield", Reading(**reading))


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_numbers_read_the_same_in_every_convention(hundredths, marks):
    values = [each / 100 for each in hundredths]
    cells = pd.Series([f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values])
    assert Numerals.read(cells).values(set(), None).tolist() == values


def test_the_superconductor_table_needs_no_hint(shared_data):
    table = Table(shared_data / "unique_m.csv", "critical_temp")
    plain = pd.read_csv(shared_data / "unique_m.csv")
    assert not table.space.sums
    expected = plain.drop(columns=["critical_temp", "material"])
    pd.testing.assert_frame_equal(table.decode(table.x), expected, check_dtype=False)
