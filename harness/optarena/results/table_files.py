"""Tables as CSV, JSON, Parquet and Excel files."""

import enum
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import orjson

from optarena.errors import UsageError
from optarena.results.spreadsheet import write_csv, write_workbook

if TYPE_CHECKING:
    import pandas as pd

_CELLS_AT_ONCE = 2**18


class Format(enum.StrEnum):
    csv = "csv"
    json = "json"
    parquet = "parquet"
    xlsx = "xlsx"


def format_of(path: Path | None) -> Format:
    """The format that a file's ending promises."""
    ending = path.suffix[1:].lower() if path else ""
    if ending not in ("", "txt", *Format):
        raise UsageError(f"Cannot write a .{ending} file. Choose from: {', '.join(Format)}.")
    return Format.__members__.get(ending, Format.csv)


def write_table(frame: "pd.DataFrame", format: Format, file: IO[Any]) -> None:
    if format is Format.csv:
        write_csv(frame, file)
    elif format is Format.xlsx:
        write_workbook(frame, file)
    elif format is Format.json:
        file.writelines(_json(frame))
    else:
        # A variable may be a number in one task and a category in another.
        mixed = frame.select_dtypes(include="object", exclude="string").columns
        file.write(frame.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False))
    file.flush()


def _json(frame: "pd.DataFrame") -> Iterator[bytes]:
    """An object a row. pandas' own JSON rounds to 15 digits, which would change designs."""
    names, step = frame.columns.tolist(), max(1, _CELLS_AT_ONCE // frame.shape[1])
    yield b"["
    for start in range(0, len(frame), step):
        rows = frame.iloc[start : start + step].to_numpy(dtype=object).tolist()
        objects = [dict(zip(names, row, strict=True)) for row in rows]
        yield b"," * bool(start) + orjson.dumps(objects)[1:-1]
    yield b"]\n"
