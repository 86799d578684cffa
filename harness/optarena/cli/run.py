"""`optarena run`."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Option

from optarena.api import running
from optarena.api.results import Results
from optarena.cli.choosing import Ranked
from optarena.core.messages import say
from optarena.errors import UsageError
from optarena.execution.debugging import trials_in_this_process
from optarena.planning.request import resolve
from optarena.planning.trials import DEFAULT_SEEDS, Group

_DEFAULT_SEEDS = f"{DEFAULT_SEEDS['offline']} offline, {DEFAULT_SEEDS['online']} with a budget"


def run(
    suite: Annotated[
        Path | None, typer.Argument(metavar="[SUITE.toml]", help="-m and -t add to it.")
    ] = None,
    methods: Annotated[
        list[str] | None, Option("--method", "-m", help="NAME, NAME[option=value] or file.py:Name.")
    ] = None,
    tasks: Annotated[
        list[str] | None, Option("--task", "-t", help="Written like a method.")
    ] = None,
    seeds: Annotated[
        str | None, Option(help=f"A count (8) or a range (100-107). Default: {_DEFAULT_SEEDS}.")
    ] = None,
    out: Annotated[Path, Option(help="The results folder.")] = Path(running.DEFAULT_FOLDER),
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    jobs: Annotated[int | None, Option(help="Workers. Default: fitted to cores and GPUs.")] = None,
    threads: Annotated[int | None, Option(help="Threads for each trial. Default: 1.")] = None,
    timeout: Annotated[float | None, Option(help="Kill a method after these seconds.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    controls: Annotated[
        bool | None, Option(help="Add `random` and `best-known`, as by default.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the plan and run nothing.")] = False,
    debug: Annotated[
        bool, Option("--pdb", help="Run in this process, store nothing, and debug a failure.")
    ] = False,
    metric: Ranked = None,
    summary: Annotated[
        bool | None, Option(help="Print the overall ranking alone. Default: past a few tasks.")
    ] = None,
) -> None:
    """Run methods on tasks, then print the leaderboard. With no arguments, run a quick suite.

    Running a command again runs only the trials that are missing, failed or out of date.
    """
    names = (methods or (), tasks or (), seeds)
    if dry_run or debug:
        groups, _ = resolve(*names, suite, controls=controls, threads=threads, timeout=timeout)
        if dry_run:
            _print_plan(groups)
        else:
            Console().print(_debug(groups, device).leaderboard(metric=metric, summary=summary))
        return
    try:
        results = running.run(
            *names,
            out,
            suite=suite,
            device=device,
            jobs=jobs,
            threads=threads,
            timeout=timeout,
            scheduler=scheduler,
            controls=controls,
        )
    except KeyboardInterrupt:
        say(f"Stopped. Finished trials are kept in {out}: run the same command to go on.")
        raise typer.Exit(130) from None
    Console().print(results.leaderboard(metric=metric, summary=summary))
    if results.unloaded:
        say(f"Not run, as they failed to load: {', '.join(results.unloaded)}.")
    if failures := results.failures:
        say(
            f"{len(failures)} of {len(results)} trials did not finish. For their tracebacks: "
            f"optarena report {out}. To debug one, run it again with --pdb."
        )
    if failures or results.unloaded:
        raise typer.Exit(1)


def _debug(groups: Sequence[Group], device: str) -> Results:
    import bdb
    import pdb

    try:
        return Results(trials_in_this_process(groups, device))
    except bdb.BdbQuit:
        raise typer.Exit(1) from None
    except Exception as error:
        if isinstance(error, UsageError) and error.__cause__ is None:
            raise
        cause = error.__cause__ if isinstance(error, UsageError) and error.__cause__ else error
        say("".join(traceback.format_exception(cause, limit=-8)).rstrip())
        pdb.post_mortem(cause.__traceback__)
        raise typer.Exit(1) from None


def _print_plan(groups: Sequence[Group]) -> None:
    """No task is loaded, so nothing is downloaded or fitted."""
    for group in groups:
        methods = list(dict.fromkeys(method.label for method in group.methods))
        tasks = list(dict.fromkeys(task.label for task in group.tasks))
        print("Methods:", *methods, sep="\n  ")
        print("Tasks:", *tasks, sep="\n  ")
        pairs = len(methods) * len(tasks)
        if seeds := group.seeds:
            consecutive = len(seeds) > 2 and list(seeds) == [
                *range(seeds[0], seeds[0] + len(seeds))
            ]
            print("Seeds:", f"{seeds[0]}-{seeds[-1]}" if consecutive else ",".join(map(str, seeds)))
            print(f"Trials: {pairs * len(seeds)}\n")
        else:
            print(f"Seeds: {_DEFAULT_SEEDS}\nTrials: {pairs} a seed\n")
