"""`optarena leaderboard`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from optarena.cli.choosing import Methods, Names, Published, Ranked, Seeds, Tasks, chosen, opened
from optarena.errors import UsageError
from optarena.report.leaderboard import Format
from optarena.report.paper import Columns


def leaderboard(
    folders: Annotated[
        list[Path] | None, typer.Argument(help="Results folders, which are merged.")
    ] = None,
    methods: Methods = None,
    tasks: Tasks = None,
    seeds: Seeds = None,
    names: Names = None,
    metric: Ranked = None,
    summary: Annotated[
        bool | None, typer.Option(help="The overall ranking alone. Default: past a few tasks.")
    ] = None,
    format: Annotated[Format, typer.Option(help="How to write it.")] = "table",
    by: Annotated[
        Columns | None, typer.Option(help="The columns of --format paper. Default: as fits a page.")
    ] = None,
    published: Published = False,
    reference: Annotated[
        bool, typer.Option("--reference", help="Add the built-in methods' shipped scores.")
    ] = False,
) -> None:
    """Rank methods on each task and across tasks, with intervals and controls."""
    if not folders and not reference:
        raise UsageError("Give a results folder, or --reference for the built-in methods' scores.")
    results = chosen(opened(folders or (), reference=reference), methods, tasks, seeds, names)
    board = results.leaderboard(published, metric, summary)
    if format == "table":
        Console().print(board, crop=False)
    else:
        sys.stdout.write(board.render(format, by))
