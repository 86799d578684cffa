"""`optarena export`."""

import enum
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import orjson
import typer
from typer import Option

from optarena.api.results import load_results
from optarena.core.messages import say
from optarena.errors import UsageError
from optarena.results.spreadsheet import write_csv

if TYPE_CHECKING:
    import pandas as pd

_CELLS_AT_ONCE = 2**18


class Format(enum.StrEnum):
    csv = "csv"
    json = "json"
    parquet = "parquet"


def export(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...")],
    format: Annotated[
        Format | None, Option(case_sensitive=False, help="Default: by --out's ending, or csv.")
    ] = None,
    designs: Annotated[bool, Option("--designs", help="One row a returned design.")] = False,
    curves: Annotated[bool, Option("--curves", help="One row a step of each curve.")] = False,
    superseded: Annotated[
        bool, Option("--superseded", help="Also trials that a newer version replaced.")
    ] = False,
    out: Annotated[Path | None, Option(help="Write to this file, not to stdout.")] = None,
) -> None:
    """Write stored results as a table, by default with one row a trial."""
    if designs and curves:
        raise UsageError("Choose one of --designs and --curves.")
    format = format or Format.__members__.get(out.suffix[1:].lower() if out else "", Format.csv)
    if format is Format.parquet and out is None and sys.stdout.isatty():
        raise UsageError("Parquet is binary: give --out FILE, or redirect the output.")
    results = load_results(*folders, superseded=superseded, curves=curves)
    say(*results.messages)
    if designs or curves:
        frame = results.designs_frame() if designs else results.curves_frame()
    else:
        frame = results.to_frame()
        if format is not Format.csv:
            frame["traceback"] = [record.traceback for record in results.records]
    if out is None:
        _write(frame, format, sys.stdout.buffer)
        return
    try:
        with out.open("wb") as file:
            _write(frame, format, file)
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from error


def _write(frame: "pd.DataFrame", format: Format, file: IO[Any]) -> None:
    if format is Format.csv:
        write_csv(frame, file)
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
