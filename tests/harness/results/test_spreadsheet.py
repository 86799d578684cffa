import csv
import io

import pandas as pd
import pytest

from optarena.results.spreadsheet import write_csv


def written(frame):
    file = io.StringIO()
    write_csv(frame, file)
    return list(csv.reader(io.StringIO(file.getvalue(), newline="")))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1+1", "=\n1"])
def test_formulas_stay_text_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "plain"], dtype=dtype)})
    assert written(frame) == [[f"'{text}"], [f"'{text}"], ["plain"]]
    assert frame.iloc[0, 0] == text


def test_numbers_signs_and_gaps_are_left_alone():
    frame = pd.DataFrame(
        {
            "float": [-1.5, None],
            "text": ["-2e-3", "-"],
            "mixed": pd.Series([-3, None], dtype=object),
        }
    )
    assert written(frame)[1:] == [["-1.5", "-2e-3", "-3"], ["", "-", ""]]


def test_a_carriage_return_cannot_start_a_new_row():
    assert written(pd.DataFrame({"a": ["x\r=1+1"], "b": [1]})) == [["a", "b"], ["x\n=1+1", "1"]]


def test_repeated_headers_and_an_empty_frame_are_written():
    assert written(pd.DataFrame([["=a", "=b"]], columns=["x", "x"]))[1] == ["'=a", "'=b"]
    assert written(pd.DataFrame({"x": pd.Series([], dtype=object)})) == [["x"]]
