"""`optarena export`."""

import contextlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from optarena.cli.choosing import Methods, Names, Seeds, Tasks, chosen, opened
from optarena.errors import UsageError
from optarena.results.output import users_file
from optarena.results.table_files import Format, format_of, write_table


def export(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...")],
    methods: Methods = None,
    tasks: Tasks = None,
    seeds: Seeds = None,
    names: Names = None,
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
    format = format or format_of(out)
    if format in (Format.parquet, Format.xlsx) and out is None and sys.stdout.isatty():
        raise UsageError(f"{format} is binary: give --out FILE, or redirect the output.")
    results = chosen(opened(folders, curves, superseded), methods, tasks, seeds, names)
    parts: Callable[[], Iterable[Any]] = results.designs_frames
    if not designs or not any(record.status == "ok" for record in results.records):
        frame = (
            results.designs_frame()
            if designs
            else results.curves_frame()
            if curves
            else results.to_frame()
        )
        if not (designs or curves) and format in (Format.json, Format.parquet):
            frame["traceback"] = [record.traceback for record in results.records]
        parts = [frame].copy
    with users_file(out) if out else contextlib.nullcontext(sys.stdout.buffer) as file:
        write_table(parts, format, file)
