"""`optarena compare`."""

from pathlib import Path
from typing import Annotated

import typer

from optarena.api import results
from optarena.cli.choosing import Methods, Names, Seeds, Tasks, chosen, opened


def compare(
    old: Annotated[Path, typer.Argument(help="The results folder to compare against.")],
    new: Annotated[Path, typer.Argument(help="The results folder to judge.")],
    methods: Methods = None,
    tasks: Tasks = None,
    seeds: Seeds = None,
    names: Names = None,
    slowdown: Annotated[
        float, typer.Option(help="Flag time only when it is significantly past this factor.")
    ] = results.SLOWDOWN,
) -> None:
    """Say what got better or worse, in Markdown. Exit 1 on a regression or a new failure."""
    before, after = (chosen(opened([each]), methods, tasks, seeds, names) for each in (old, new))
    found = results.compare(before, after, slowdown)
    typer.echo(str(found), nl=False)
    if found.regressed:
        raise typer.Exit(1)
