"""Tables as CSV, JSON, Parquet and Excel files."""

import enum
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sized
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


def write_table(
    parts: Callable[[], Iterable["pd.DataFrame"]], format: Format, file: IO[bytes]
) -> None:
    """Write frames as one table, holding one at a time. Each may have columns that others lack.

    `parts` is called once more, to learn the columns, if the format needs them ahead.
    """
    if format is Format.json:
        file.writelines(_json(parts()))
        return
    first = list(itertools.islice(parts(), 2))
    kinds: dict[str, set[str]] = {}
    for part in parts() if len(first) > 1 else first:
        for name, dtype in part.dtypes.items():
            kinds.setdefault(name, set()).add(dtype.kind)
    frames = parts() if len(first) > 1 else first
    if format is Format.parquet:
        _parquet(frames, kinds, file)
    elif format is Format.xlsx:
        write_workbook((part.reindex(columns=list(kinds)) for part in _short(frames, kinds)), file)
    else:
        _csv(frames, list(kinds), file)


def _short(frames: Iterable["pd.DataFrame"], columns: Sized) -> Iterator["pd.DataFrame"]:
    """The same rows, few enough at a time to be padded to every column."""
    step = max(1, _CELLS_AT_ONCE // max(len(columns), 1))
    for frame in frames:
        yield from (
            frame.iloc[start : start + step] for start in range(0, max(len(frame), 1), step)
        )


def _csv(frames: Iterable["pd.DataFrame"], columns: list[str], file: IO[bytes]) -> None:
    for number, frame in enumerate(_short(frames, columns)):
        write_csv(frame.reindex(columns=columns), text := io.StringIO(), header=not number)
        file.write(text.getvalue().encode())


def _parquet(frames: Iterable["pd.DataFrame"], kinds: dict[str, set[str]], file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def kind_of(found: set[str]) -> Any:
        if found in ({"i"}, {"b"}):
            return pa.int64() if "i" in found else pa.bool_()
        # A variable may be a number in one task and a category in another.
        return pa.float64() if found <= set("iuf") else pa.string()

    def column(frame: "pd.DataFrame", field: Any) -> Any:
        if field.name not in frame:
            return pa.nulls(len(frame), field.type)
        values = frame[field.name]
        return pa.array(
            values.astype("string") if field.type == pa.string() else values, field.type
        )

    schema = pa.schema([(name, kind_of(found)) for name, found in kinds.items()])
    with parquet.ParquetWriter(file, schema) as writer:
        for frame in frames:
            writer.write_table(pa.table([column(frame, field) for field in schema], schema=schema))


def _json(frames: Iterable["pd.DataFrame"]) -> Iterator[bytes]:
    """An object a row. pandas' own JSON rounds to 15 digits, which would change designs."""
    separator = b"["
    for frame in (part for whole in frames for part in _short([whole], whole.columns) if len(part)):
        names, rows = frame.columns.tolist(), frame.to_numpy(dtype=object).tolist()
        yield separator + orjson.dumps([dict(zip(names, row, strict=True)) for row in rows])[1:-1]
        separator = b","
    yield b"[]\n" if separator == b"[" else b"]\n"
