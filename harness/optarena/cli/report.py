"""`optarena report`."""

from pathlib import Path
from typing import Annotated

import typer

from optarena.cli.choosing import Methods, Names, Published, Ranked, Seeds, Tasks, chosen, opened
from optarena.report.page import FigureFormat, write_report


def report(
    folders: Annotated[list[Path], typer.Argument(help="Results folders, which are merged.")],
    out: Annotated[
        Path | None,
        typer.Option(help="The HTML file. By default, report.html in the first folder."),
    ] = None,
    methods: Methods = None,
    tasks: Tasks = None,
    seeds: Seeds = None,
    names: Names = None,
    metric: Ranked = None,
    published: Published = False,
    figures: Annotated[Path | None, typer.Option(help="Also save each figure here.")] = None,
    figure_format: Annotated[
        FigureFormat,
        typer.Option(help="Of the saved figures. A PDF is as wide as a column of a paper."),
    ] = "svg",
) -> None:
    """Write one self-contained HTML file: leaderboard, figures, failures and provenance."""
    results = chosen(opened(folders, curves=True), methods, tasks, seeds, names)
    path = out or folders[0] / "report.html"
    write_report(
        results,
        path,
        published=published,
        metric=metric,
        figures=figures,
        figure_format=figure_format,
    )
    typer.echo(path)
