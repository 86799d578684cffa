"""`optarena suggest`."""

import atexit
import csv
import gc
import sys
from typing import Annotated, Any, Literal

import typer

from optarena import UsageError, write_csv


def _columns(purpose: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"{purpose} Repeat it for more columns.")


def suggest_command(
    table: Annotated[str, typer.Argument(help="A CSV, TSV, Excel or Parquet file.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column of results.")],
    minimize: Annotated[bool, typer.Option("--minimize", help="Lower is better.")] = False,
    n: Annotated[int, typer.Option("-n", help="How many designs to suggest.")] = 10,
    method: Annotated[
        str | None,
        typer.Option(
            "--method", "-m", help="By default robust-search; ensemble-search for much data."
        ),
    ] = None,
    bounds: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=LOW:HIGH", help="A side left empty stays at the range seen."),
    ] = None,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=SD",
            help="The standard deviation with which a set value comes out. "
            "The expected result is then optimized.",
        ),
    ] = None,
    exact: Annotated[
        bool,
        typer.Option("--exact", help="The rows come from a simulator, free of those tolerances."),
    ] = False,
    cvar: Annotated[
        float, typer.Option(help="Go by the mean of this worst share of outcomes under them.")
    ] = 1.0,
    ignore: Annotated[list[str] | None, _columns("Not a variable.")] = None,
    continuous: Annotated[list[str] | None, _columns("Read as real numbers.")] = None,
    integer: Annotated[list[str] | None, _columns("Read as whole numbers.")] = None,
    categorical: Annotated[list[str] | None, _columns("Read as unordered choices.")] = None,
    sequence: Annotated[list[str] | None, _columns("Read letter by letter.")] = None,
    levels: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=A,B,C", help="A number's only values, or more categories."),
    ] = None,
    log: Annotated[list[str] | None, _columns("Search on a log scale.")] = None,
    linear: Annotated[list[str] | None, _columns("Search on a linear scale.")] = None,
    total: Annotated[
        list[str] | None,
        typer.Option("--sum", metavar="A+B+C=TOTAL", help="Columns that are shares of a whole."),
    ] = None,
    free: Annotated[list[str] | None, _columns("No result, no follower, and in no sum.")] = None,
    keep_outliers: Annotated[
        bool, typer.Option("--keep-outliers", help="Use rows that seem to lack a decimal mark.")
    ] = False,
    report: Annotated[
        str | None, typer.Option(metavar="FILE.html", help="Also write a page about the model.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="The decimal mark, if it is in doubt.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The worksheet, if several fit.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same designs.")] = 0,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "cpu",
) -> None:
    """Suggest new designs from a table of past experiments, as CSV on stdout."""
    # Most of the time goes on imports, and a sixth of that on collecting garbage that is not there.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from optarena_tasks.tables.suggestions import suggest  # keeps --help quick

    limits = _numbers(bounds, "--bounds", "COLUMN=LOW:HIGH")
    tolerances = _numbers(tolerance, "--tolerance", "COLUMN=SD")
    designs = suggest(
        table,
        target,
        n,
        minimize=minimize,
        method=method,
        bounds={name: (lower, upper) for name, (lower, upper) in limits.items()},
        tolerances={name: std or 0.0 for name, (std,) in tolerances.items()},
        exact=exact,
        cvar=cvar,
        ignore=ignore or (),
        continuous=continuous or (),
        integer=integer or (),
        categorical=categorical or (),
        sequence=sequence or (),
        levels=dict(map(_levels, levels or ())),
        log=log or (),
        linear=linear or (),
        sums=[
            ([name.strip() for name in names.split("+")], whole or 0.0)
            for names, (whole,) in _numbers(total, "--sum", "A+B+C=TOTAL").items()
        ],
        free=free or (),
        keep_outliers=keep_outliers,
        page=report,
        decimal=decimal,
        sheet=sheet,
        seed=seed,
        device=device,
    )
    write_csv(designs, sys.stdout)


def _levels(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not name or not values.strip():
        raise UsageError(f"Cannot read --levels {text!r}: write COLUMN=A,B,C.")
    return name, next(csv.reader([" ".join(values.split())], skipinitialspace=True))


def _numbers(given: list[str] | None, flag: str, form: str) -> dict[str, list[float | None]]:
    """Read settings shaped like `form`: a column, "=", and numbers between colons."""
    settings = {}
    for text in given or ():
        name, _, numbers = text.rpartition("=")
        wrong = UsageError(f"Cannot read {flag} {text!r}: write {form}, with decimal points.")
        if not name or not numbers.strip() or numbers.count(":") != form.count(":"):
            raise wrong
        try:
            settings[name] = [float(part) if part.strip() else None for part in numbers.split(":")]
        except ValueError as error:
            raise wrong from error
    return settings
