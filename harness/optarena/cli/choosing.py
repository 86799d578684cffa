"""The options with which commands choose among stored trials."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from optarena.api.results import Results, load_results
from optarena.core.messages import say
from optarena.errors import UsageError
from optarena.results.record import Metric

Methods = Annotated[
    list[str] | None,
    Option("--method", "-m", metavar="PATTERN", help="Only these methods; * and ? are wild."),
]
Tasks = Annotated[
    list[str] | None, Option("--task", "-t", metavar="PATTERN", help="Only these tasks or sets.")
]
Seeds = Annotated[str | None, Option("--seeds", help="Only these seeds, such as 0-7.")]
Names = Annotated[
    list[str] | None,
    Option("--rename", metavar="LABEL=NAME", help="A method's or task's display name."),
]
Ranked = Annotated[
    Metric | None, Option("--metric", help="What offline tasks are ranked by. Default: top.")
]
Published = Annotated[bool, Option("--published", help="Also show published scores, unranked.")]


def opened(
    folders: Sequence[Path], curves: bool = False, superseded: bool = False, reference: bool = False
) -> Results:
    """Open folders, and pass on their messages."""
    results = load_results(*folders, curves=curves, superseded=superseded, reference=reference)
    say(*results.messages)
    return results


def chosen(results: Results, methods: Methods, tasks: Tasks, seeds: Seeds, names: Names) -> Results:
    shown = {}
    for text in names or ():
        # The label's own options hold equals signs, and so may the name.
        start = text.find("]=") + 1 if "[" in text.partition("=")[0] else text.find("=")
        if start <= 0 or not text[start + 1 :]:
            raise UsageError(f"Cannot read --rename {text!r}: write LABEL=NAME.")
        shown[text[:start]] = text[start + 1 :]
    return results.select(methods or (), tasks or (), seeds, shown)
