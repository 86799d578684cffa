"""`optarena compare`."""

from pathlib import Path
from typing import Annotated

import typer

from optarena.api import results
from optarena.api.results import load_results
from optarena.core.messages import say


def compare(
    old: Annotated[Path, typer.Argument(help="The results folder to compare against.")],
    new: Annotated[Path, typer.Argument(help="The results folder to judge.")],
    slowdown: Annotated[
        float, typer.Option(help="Flag time only when it is significantly past this factor.")
    ] = results.SLOWDOWN,
) -> None:
    """Say what got better or worse, in Markdown. Exit 1 on a regression or a new failure."""
    before, after = (load_results(folder, curves=False) for folder in (old, new))
    say(*before.messages, *after.messages)
    found = results.compare(before, after, slowdown)
    typer.echo(str(found), nl=False)
    if found.regressed:
        raise typer.Exit(1)
