"""The progress bar, on stderr."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from optarena.core.messages import gist, one_line
from optarena.results.record import Record

#: Without a terminal there is a line of progress at most this often, in seconds.
_LOG_INTERVAL = 10.0


@contextmanager
def trial_progress(total: int, show: bool) -> Iterator[Callable[[Record], None]]:
    """Give a function to call with each finished trial."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, quiet=not show, markup=False, emoji=False, highlight=False)
    live = console.is_terminal or console.is_jupyter
    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    reported: set[tuple[str, str, str]] = set()
    last_line = time.monotonic()
    with progress.Progress(
        *columns, console=console, disable=not live, redirect_stdout=False, refresh_per_second=2
    ) as bar:
        row = bar.add_task("", total=total)

        def advance(record: Record) -> None:
            nonlocal last_line
            trial = f"{record.method} on {record.task}, seed {record.seed}"
            bar.update(row, advance=1, description=one_line(trial))
            if (
                record.status != "ok"
                and (record.method, record.task, record.message) not in reported
            ):
                reported.add((record.method, record.task, record.message))
                place = f" (at {record.location})" if record.location else ""
                line = f"{trial}: {record.status}: {gist(record.message, 500)}{place}"
                console.print(one_line(line), soft_wrap=True)
            if not live and (bar.finished or time.monotonic() - last_line > _LOG_INTERVAL):
                last_line = time.monotonic()
                console.print(f"{bar.tasks[0].completed:.0f}/{total} trials done")

        yield advance
