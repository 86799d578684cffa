"""CSV and workbooks that are safe to open in a spreadsheet."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from optarena.core.messages import one_line
from optarena.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

_SHEET_ROWS, _SHEET_COLUMNS = 2**20, 2**14
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠].", re.DOTALL)
_NUMBER = re.compile(r" *[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *")


def write_csv(frame: "pd.DataFrame", file: str | Path | IO[str], header: bool = True) -> None:
    """Write `frame` without its index, with an apostrophe before text that would run as a formula.

    Headers are treated like cells. Signed numbers are left alone, even where they are held as text.
    """
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufcmM":
            cells = frame.iloc[:, position].to_numpy(dtype=object)
            safe.isetitem(position, np.frompyfunc(_inert, 1, 1)(cells))
    names = header and [_inert(name) for name in frame.columns]
    safe.to_csv(file, index=False, header=names, lineterminator="\n")


def write_workbook(frames: Iterable["pd.DataFrame"], file: IO[bytes]) -> None:
    """Write frames with the same columns as one worksheet, in which text is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, one_line(value))
        text.data_type = "s"
        return text

    rows = 0
    for frame in frames:
        if not rows:
            sheet.append([cell(name) for name in frame.columns])
        if (rows := rows + len(frame)) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
            raise UsageError(
                f"A worksheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns, and this "
                "table has more. Write CSV or Parquet."
            )
        for row in frame.astype(object).where(frame.notna(), None).to_numpy().tolist():
            sheet.append([cell(value) for value in row])
    book.save(file)


@functools.lru_cache(typed=True)  # long runs of rows share their names
def _inert(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    # Python's writer does not quote a lone carriage return, after which a new row would begin.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
