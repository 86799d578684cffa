"""Tables as people save them read like the clean one, or are refused with the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optarena import UsageError
from optarena_tasks.tables import files
from optarena_tasks.tables.reading import Reading
from optarena_tasks.tables.table import Table


def read(text, target="yield", **reading):
    Path("table.csv").write_bytes(text.encode())
    return Table("table.csv", target, Reading(**reading))


def assert_same(table, lab):
    clean = Table(lab, "yield")
    assert table.space.variables == clean.space.variables
    np.testing.assert_array_equal(table.x, clean.x)
    np.testing.assert_array_equal(table.y, clean.y)


def csv(rows, **options):
    return rows.to_csv(index=False, lineterminator="\n", **options)


SAVED = {
    "clean": csv,
    "semicolons and decimal commas": lambda rows: csv(rows, sep=";", decimal=","),
    "quoted decimal commas": lambda rows: csv(rows, decimal=","),
    "tabs": lambda rows: csv(rows, sep="\t"),
    "byte-order mark": lambda rows: "\ufeff" + csv(rows),
    "Windows line ends": lambda rows: csv(rows).replace("\n", "\r\n"),
    "title": lambda rows: 'Yield,,,,\n"Screen" of May, by hand\nmeasured,yield\n\n' + csv(rows),
    "Excel's separator line": lambda rows: "sep=;\n" + csv(rows, sep=";"),
    "blank rows": lambda rows: csv(rows).replace("\n", "\n\n,,,,\n"),
    "stray spaces": lambda rows: csv(rows).replace(",", " ,\u00a0 "),
    "trailing separators": lambda rows: csv(rows).replace("\n", ",,\n"),
    "an index": lambda rows: rows.to_csv(),
    "header repeated by appending": lambda rows: csv(rows[:30]) + csv(rows[30:]),
    "a row of units": lambda rows: csv(rows).replace("\n", "\n°C,h,,hPa,%\n", 1),
    "a summary row": lambda rows: csv(rows) + "Total,300,,80000,3000\n",
    "thousands": lambda rows: csv(rows.assign(pressure=rows.pressure.map("{:,.2f}".format))),
    "units in cells": lambda rows: csv(rows.assign(hours=rows.hours.map("{} h".format))),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_reads_like_the_clean_table(lab, form):
    assert_same(read(SAVED[form](lab), " YIELD "), lab)


def test_parquet_reads_like_the_clean_table(lab):
    lab.to_parquet("table.parquet")
    assert_same(Table("table.parquet", "yield"), lab)


def test_a_workbook_is_searched_for_the_sheet_and_row_of_the_header(lab):
    with pd.ExcelWriter("table.xlsx") as book:
        pd.DataFrame({"About": ["May"]}).to_excel(book, sheet_name="Cover")
        lab.to_excel(book, sheet_name="Runs", startrow=3, startcol=1, index=False)
    assert_same(Table("table.xlsx", "yield"), lab)


def test_two_sheets_with_the_target_need_a_choice(lab):
    with pd.ExcelWriter("table.xlsx") as book:
        lab[:20].to_excel(book, sheet_name="Old", index=False)
        lab.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(UsageError, match="'Old' and 'New'"):
        Table("table.xlsx", "yield")
    assert_same(Table("table.xlsx", "yield", Reading(sheet="New")), lab)


def test_rows_with_no_target_or_a_gap_are_left_out_and_counted(lab):
    table = read(csv(lab) + "50,3,Pd,1000,\n50,4,Pd,1000,failed\nn/a,5,Pd,1000,60\n")
    assert_same(table, lab)
    assert table.left_out == [
        "2 rows with no 'yield' (rows 52, 53)",
        "1 row with no 'temperature' (row 54)",
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5O.5,3,Pd,1000,60", "Row 52, column 'temperature': '5O.5' is not a number"),
        ("hot,3,Pd,1000,60", "Row 52, column 'temperature': 'hot' is not a number"),
        ("50,3,Pd,1000,>99", "Row 52, column 'yield': '>99' is not a number"),
        ("inf,3,Pd,1000,60", "'inf' is not a number"),
        ("1e300,3,Pd,1000,60", "past the limit"),
        ('"51,234",3,Pd,1000,60', "decimal mark or a thousands separator"),
        ("50 °C,3,Pd,1000,60\n122 °F,3,Pd,1000,60", "Row 53.*one unit"),
        (
            "hours,catalyst,predicted_yield,uncertainty_yield,distance_to_data",
            "Row 52 starts pasted",
        ),
        ("50,5,3,Pd,1000,60", "Row 52 has 6 cells, but the header has 5"),
        ('50,3,"Pd,1000,60\n51,3,Pd,1000,60', "Row 52 has a stray or unclosed quote"),
    ],
)
def test_a_bad_cell_is_refused_with_its_place(lab, row, message):
    with pytest.raises(UsageError, match=message):
        read(csv(lab) + row)


def test_a_doubtful_mark_follows_the_table_or_the_user_and_is_never_guessed():
    rows = "".join(f"1,{100 + 7 * i};{i % 4}\n" for i in range(12))
    with pytest.raises(UsageError, match="Row 2, column 'dose': '1,100' may have"):
        read("dose;yield\n" + rows)
    assert read("dose;yield\n" + rows, decimal="comma").x[0, 0] == 1.1
    assert read("dose;yield\n" + rows, decimal="point").x[0, 0] == 1100
    assert read("dose;yield\n" + rows + "1,200;2,5").x[0, 0] == 1.1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"dose,yield\n", "0 usable rows"),
        ("a.csv", b"dose,yeild\n1,2\n", "Did you mean 'yeild'"),
        ("a.csv", b"dose,dose,yield\n1,2,3\n", "Two columns are named 'dose'"),
        ("a.csv", "°C,yield\n".encode("cp1252"), "not UTF-8"),
        ("a.xlsx", b"dose,yield\n", "Cannot read a.xlsx"),
        ("a.parquet", b"dose,yield\n", "Cannot read a.parquet"),
        ("a.xls", b"", "Save it as .xlsx"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        Table(name, "yield")


def test_a_table_past_the_limits_is_refused_before_its_rows_are_parsed(monkeypatch):
    monkeypatch.setattr(files, "_gather", None)
    with pytest.raises(UsageError, match="limit is 1,000,000 rows"):
        read("dose,yield\n" + "1,2\n" * 1_000_001)
    with Path("big.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(UsageError, match="limit is 400 MB"):
        Table("big.csv", "yield")


def test_rows_keep_their_numbers_across_chunks(lab, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK_CELLS", 35)
    table = read(csv(lab) + "\n50,3,Pd,1000,\n")
    assert_same(table, lab)
    assert table.left_out == ["1 row with no 'yield' (row 53)"]
