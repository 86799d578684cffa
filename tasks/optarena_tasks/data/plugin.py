"""Registers `optarena data`."""

from optarena import CommandEntry, hookimpl


@hookimpl
def optarena_commands() -> list[CommandEntry]:
    summary = "Download, import and check the data of tasks."
    return [CommandEntry("data", summary, f"{__package__}.commands:app")]
