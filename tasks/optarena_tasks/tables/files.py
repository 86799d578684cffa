"""From a file or a DataFrame to named columns of cells, whatever surrounds the table."""

import contextlib
import csv
import io
import itertools
import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from optarena import UsageError
from optarena.errors import unknown_name

MAX_BYTES = 400_000_000
MAX_WORKBOOK_BYTES = 200_000_000  # unpacked; openpyxl reads far slower than csv
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
HEADER_WITHIN = 100  # rows
_CHUNK_CELLS = 2_000_000
#: The last column that `suggest` writes.
DISTANCE = "distance_to_data"

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Row = Sequence[str]


@dataclass(frozen=True)
class Cells:
    """A table before its cells are interpreted.

    Attributes:
        frame: indexed by the row numbers that a spreadsheet shows, or by a DataFrame's positions.
        semicolons: whether they separated the cells, which hints at decimal commas.
    """

    frame: pd.DataFrame
    semicolons: bool = False


def read_cells(source: Source, target: str, sheet: str | None = None) -> Cells:
    """Read the table whose header holds `target`."""
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        return Cells(_named(source.reset_index(drop=True), [str(name) for name in source.columns]))
    path = Path(os.path.expanduser(source))
    if not path.is_file():
        raise UsageError(f"There is no file {str(path)!r}.")
    _check_bytes(path.stat().st_size, MAX_BYTES)
    try:
        match path.suffix.lower():
            case ".xlsx" | ".xlsm":
                return Cells(_read_workbook(path, target, sheet))
            case ".parquet" | ".pq":
                return Cells(_read_parquet(path))
            case ".xls" | ".xlsb" | ".ods" | ".numbers" | ".json" | ".zip" | ".gz":
                raise UsageError(f"Cannot read {path.suffix} files. Save it as .xlsx or .csv.")
            case _:
                return _read_text(path.read_text(encoding="utf-8-sig"), target)
    except UsageError:
        raise
    except UnicodeDecodeError as error:
        raise UsageError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (OSError, ValueError, KeyError, SyntaxError, csv.Error, zipfile.BadZipFile) as error:
        raise UsageError(f"Cannot read {path.name}: {error}") from error


def find_column(name: str, names: Iterable[str]) -> str:
    """The column that `name` means, forgiving letter case and stray spaces."""
    names = list(names)
    if name in names:
        return name
    matches = [each for each in names if _fold(each) == _fold(name)]
    if len(matches) > 1:
        raise UsageError(f"{name!r} could be the column {matches[0]!r} or {matches[1]!r}.")
    if not matches:
        raise unknown_name("column", name, names)
    return matches[0]


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the stated limits."""
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise UsageError(
            f"The table has {rows:,} rows of {columns:,} values. "
            f"The limit is {MAX_ROWS:,} rows and {MAX_CELLS:,} values in all."
        )


def _check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise UsageError(f"The file holds {size / 1e6:,.0f} MB. The limit is {limit / 1e6:.0f} MB.")


def _fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def _find_header(rows: Iterable[Row], target: str) -> tuple[tuple[bool, int], int]:
    """(how header-like, position) of the best row: one with the target, then the most names."""
    likeness = []
    for row in itertools.islice(rows, HEADER_WITHIN):
        names = [_fold(cell) for cell in row if cell.strip()]
        if len(names) > 1 and _fold(target) in names:
            likeness.append((True, len(names)))
        else:
            likeness.append((False, sum(name[0].isalpha() for name in names)))
    best = max(likeness, default=(False, 0))
    return best, likeness.index(best) if likeness else 0


def _read_text(text: str, target: str) -> Cells:
    lines = io.StringIO(text)

    def split(delimiter: str, strict: bool = False) -> Iterator[Row]:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    headers = {}
    for delimiter in ",;\t|":
        # With the wrong delimiter, a wide row can pass the csv module's limit on one cell.
        with contextlib.suppress(csv.Error):
            headers[delimiter] = _find_header(split(delimiter), target)
        lines.seek(0)
    delimiter = max(headers, key=lambda each: headers[each][0])
    position = headers[delimiter][1]
    header = next(itertools.islice(split(delimiter), position, None), [])
    check_size(text.count("\n", lines.tell()), len(header))
    # Read strictly, or a quote that is never closed would swallow the rows after it.
    return Cells(_gather(header, split(delimiter, strict=True), position + 2), delimiter == ";")


def _read_workbook(path: Path, target: str, sheet: str | None) -> pd.DataFrame:
    import openpyxl  # slow to import

    with zipfile.ZipFile(path) as archive:
        _check_bytes(sum(part.file_size for part in archive.infolist()), MAX_WORKBOOK_BYTES)
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    sheets = {each.title: each for each in book.worksheets}
    if sheet is not None and sheet not in sheets:
        raise unknown_name("sheet", sheet, sheets)

    def rows(title: str, **window: int) -> Iterator[Row]:
        sheets[title].reset_dimensions()  # some programs record a wrong size
        for row in sheets[title].iter_rows(values_only=True, **window):
            yield [_workbook_text(value) for value in row]

    headers = {title: _find_header(rows(title), target) for title in ([sheet] if sheet else sheets)}
    if len(titles := [title for title, ((found, _), _) in headers.items() if found]) > 1:
        raise UsageError(
            f"The sheets {titles[0]!r} and {titles[1]!r} both have a column {target!r}. "
            "Choose one with the `sheet` option."
        )
    title = max(headers, key=lambda each: headers[each][0])
    number = headers[title][1] + 1
    header = next(rows(title, min_row=number), [])
    return _gather(header, rows(title, min_row=number + 1, max_col=len(header)), number + 1)


def _workbook_text(value: Any) -> str:
    # A fourth decimal keeps a stored 1.234 from being taken for a typed, and so ambiguous, one.
    if isinstance(value, float) and len(str(value).partition(".")[2]) == 3:
        return f"{value}0"
    return "" if value is None else str(value)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    return _named(frame.set_axis(range(1, len(frame) + 1)), [str(name) for name in frame.columns])


def _gather(header: Row, rows: Iterator[Row], first: int) -> pd.DataFrame:
    """Pack the rows a chunk at a time, as Python strings take ten times the room."""
    width = len(header)
    if not any(cell.strip() for cell in header):
        raise UsageError("The table is empty.")
    chunks, chunk, number = [], {}, first - 1
    try:
        for number, row in enumerate(rows, first):
            if DISTANCE in row and row != header:
                raise UsageError(
                    f"Row {number} starts pasted suggestions, whose columns differ from the "
                    "table's. Put each value under its own column, and add the results."
                )
            if "".join(row[width:]).strip():
                raise UsageError(
                    f"Row {number} has {len(row)} cells, but the header has {width}. "
                    "Put quotes round any cell that holds the separator, and name every column."
                )
            if row != header and "".join(row).strip():
                chunk[number] = [*row[:width], *[""] * (width - len(row))]
            if len(chunk) * width >= _CHUNK_CELLS:
                check_size(number - first + 1, width)
                chunks.append(_pack(chunk, width))
                chunk = {}
    except csv.Error as error:
        raise UsageError(f"Row {number + 1} has a stray or unclosed quote: {error}.") from error
    return _named(pd.concat([*chunks, _pack(chunk, width)]), header)


def _pack(rows: dict[int, list[str]], width: int) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), list(rows), range(width), dtype="string[pyarrow]")


def _named(frame: pd.DataFrame, header: Row) -> pd.DataFrame:
    """Name the columns. Those without a name are called as pandas calls them."""
    names = [" ".join(name.split()) or f"Unnamed: {i}" for i, name in enumerate(header)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UsageError(f"Two columns are named {repeated[0]!r}. Rename one.")
    return frame.set_axis(names, axis="columns")
