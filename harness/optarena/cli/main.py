"""The `optarena` command, which imports only the subcommand that is asked for."""

import contextlib
import io
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer

from optarena.core.messages import say
from optarena.errors import UsageError, unknown_name
from optarena.registry.entries import CommandEntry
from optarena.registry.plugins import Registry

_SUMMARIES = {
    "list": "List the installed methods and tasks.",
    "run": "Run methods on tasks, then print the leaderboard.",
    "leaderboard": "Print the leaderboard of one or more results folders.",
    "export": "Write stored trials, designs or curves as a table.",
    "report": "Write a self-contained HTML report.",
    "compare": "Compare two results folders; exit 1 on a regression.",
    "new-plugin": "Write an installable package with a method and a task.",
    "check": "Check a method or task against the contract.",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 on success, 1 when a trial failed, and 2 on bad usage or input."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows it would use a code page, which lacks symbols and users' names.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        try:
            _application(arguments[0])(arguments, prog_name="optarena")
        finally:
            sys.stdout.flush()
    except UsageError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {error.filename or 'Cannot write the output'}: {error.strerror or error}.")
        with contextlib.suppress(OSError):  # or Python would try to flush it again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(2)


def _application(wanted: str) -> typer.Typer:
    commands = {}
    for name, summary in _SUMMARIES.items():
        module = name.replace("-", "_")
        function = "list_" if name == "list" else module
        commands[name] = CommandEntry(name, summary, f"optarena.cli.{module}:{function}")
    if wanted not in commands:
        registry = Registry.installed()
        commands |= {name: each for name, each in registry.commands.items() if name not in commands}
        if wanted in registry.commands.conflicts:
            raise UsageError(registry.commands.conflicts[wanted])
        if wanted not in commands and not wanted.startswith("-"):
            say(*registry.failures)
            raise unknown_name("command", wanted, commands)
    application = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback()(_optarena)
    for name, entry in commands.items():
        command = entry.load() if name == wanted else lambda: None
        if isinstance(command, typer.Typer):
            application.add_typer(command, name=name)
        else:
            application.command(name, short_help=entry.summary)(command)
    return application


def _print_version(asked: bool) -> None:
    if asked:
        print(metadata.version("optarena"))
        raise typer.Exit


def _optarena(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Benchmarks for offline optimization and for Bayesian optimization under input noise."""
