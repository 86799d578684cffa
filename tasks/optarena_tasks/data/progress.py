"""Progress bars for the slow work of preparing a task, on stderr."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")


def progress_bars(description: str) -> "Progress":
    """Say what is starting, and give bars that show on a terminal while it lasts."""
    from rich.console import Console
    from rich.progress import Progress

    print(f"{description}…", file=sys.stderr)
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def track(steps: Sequence[T], description: str) -> Iterable[T]:
    """Yield `steps` under a progress bar."""
    with progress_bars(description) as bars:
        yield from bars.track(steps, description="")
