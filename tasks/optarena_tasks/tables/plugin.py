"""Registers the `table` task and the `suggest` command."""

from dataclasses import dataclass
from typing import Literal

from optarena import CommandEntry, TaskEntry, hookimpl, option, required

_PACKAGE = "optarena_tasks.tables"


@dataclass(frozen=True)
class TableOptions:
    path: str = required("a CSV, TSV, Excel or Parquet file")
    target: str = required("the column that holds the result")
    minimize: bool = option(False, "lower results are better")
    hidden: float = option(0.5, "share of the designs, the best, that no method sees", gt=0, lt=1)
    ignore: tuple[str, ...] = option((), "columns that are not variables")
    continuous: tuple[str, ...] = option((), "columns to read as real numbers")
    integer: tuple[str, ...] = option((), "columns to read as whole numbers")
    categorical: tuple[str, ...] = option((), "columns to read as unordered choices")
    sequence: tuple[str, ...] = option((), "columns to read letter by letter")
    log: tuple[str, ...] = option((), "columns to search on a log scale")
    linear: tuple[str, ...] = option((), "columns to search on a linear scale")
    free: tuple[str, ...] = option((), "columns that are no result, no follower, and in no sum")
    keep_outliers: bool = option(False, "use rows that seem to have lost a decimal mark")
    decimal: Literal["point", "comma"] | None = option(None, "the decimal mark, if it is in doubt")
    sheet: str | None = option(None, "the worksheet, if several have the target column")


@hookimpl
def optarena_tasks() -> list[TaskEntry]:
    summary = "Your own table of experiments, with its best rows hidden"
    return [TaskEntry("table", summary, f"{_PACKAGE}.task:TableTask", TableOptions)]


@hookimpl
def optarena_commands() -> list[CommandEntry]:
    summary = "Suggest new designs from a table of past experiments."
    return [CommandEntry("suggest", summary, f"{_PACKAGE}.command:suggest_command")]
