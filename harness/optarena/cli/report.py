"""`optarena report`."""

from pathlib import Path
from typing import Annotated

import typer

from optarena.api.results import load_results
from optarena.core.messages import say
from optarena.report.page import FigureFormat, write_report


def report(
    folders: Annotated[list[Path], typer.Argument(help="Results folders, which are merged.")],
    out: Annotated[
        Path | None,
        typer.Option(help="The HTML file. By default, report.html in the first folder."),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Also show published scores, unranked.")
    ] = False,
    figures: Annotated[Path | None, typer.Option(help="Also save each figure here.")] = None,
    figure_format: Annotated[FigureFormat, typer.Option(help="Of the saved figures.")] = "svg",
) -> None:
    """Write one self-contained HTML file: leaderboard, figures, failures and provenance."""
    results = load_results(*folders)
    say(*results.messages)
    path = out or folders[0] / "report.html"
    write_report(results, path, published=published, figures=figures, figure_format=figure_format)
    typer.echo(path)
