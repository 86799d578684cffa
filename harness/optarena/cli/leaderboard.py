"""`optarena leaderboard`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from optarena.api.results import load_results
from optarena.core.messages import say
from optarena.report.leaderboard import Format, Leaderboard


def leaderboard(
    folders: Annotated[list[Path], typer.Argument(help="Results folders, which are merged.")],
    format: Annotated[Format, typer.Option(help="How to write it.")] = "table",
    published: Annotated[
        bool, typer.Option("--published", help="Also show published scores, unranked.")
    ] = False,
) -> None:
    """Rank methods on each task and across tasks, with intervals and controls."""
    results = load_results(*folders, curves=False)
    say(*results.messages)
    board = Leaderboard(results.records, published)
    if format == "table":
        Console().print(board, crop=False)
    else:
        sys.stdout.write(board.render(format))
