"""The report: one HTML file that needs nothing else."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import jinja2
from markupsafe import Markup

from optarena.analysis.overall import OverallStandings
from optarena.analysis.standings import TaskStandings, is_finished
from optarena.core.messages import counted
from optarena.errors import UsageError
from optarena.report import canvas, charts, layout, overall_layout, provenance
from optarena.report.canvas import Chart
from optarena.report.formats import html_table
from optarena.report.landscape import landscape
from optarena.report.leaderboard import Leaderboard
from optarena.report.tables import Table
from optarena.results.collection import Trials
from optarena.results.output import users_file
from optarena.results.record import Record

FigureFormat = Literal["svg", "png"]

#: Later tasks get tables alone, unless figures are being saved: each task's take a while to draw.
ILLUSTRATED_TASKS = 20
#: The most distinct failures, and the most distinct notes, that are written out.
_LISTED = 200


@dataclass(frozen=True)
class Picture:
    """A chart as it goes into the page."""

    name: str
    title: str
    caption: str
    svg: Markup


@dataclass
class Section:
    """A task, or all the tasks of a setting. `extras` are tables that follow the pictures."""

    anchor: str
    table: Table
    extras: list[Table]
    pictures: list[Picture] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def write_report(
    results: Trials,
    path: str | os.PathLike[str],
    *,
    published: bool = False,
    figures: str | os.PathLike[str] | None = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Write the report.

    Args:
        published: also show published scores, apart from the measured ones.
        figures: a folder in which to save each figure as well.
    """
    path, folder = Path(os.path.expanduser(path)), Path(figures) if figures else None
    if path.suffix.lower() not in (".html", ".htm") and path.is_file():
        raise UsageError(f"{path} exists and is not an HTML file, so it is left as it is.")
    board = Leaderboard(results.records, published)
    with canvas.style():
        sections = _sections(results, board, folder, figure_format)
    with users_file(path) as file:
        file.write(_render(results, board, sections).encode(errors="replace"))


def _sections(
    results: Trials, board: Leaderboard, folder: Path | None, suffix: str
) -> list[Section]:
    sections: list[Section] = []
    anchors = {"failures", "notes", "provenance", "commands"}
    ranked: list[OverallStandings | TaskStandings] = [*board.overall, *board.tasks]
    colours = canvas.colours((row.method, row.is_control) for each in ranked for row in each.rows)

    def add(table: Table, *extras: Table | None) -> None:
        anchor = re.sub(r"[^a-z0-9]+", "-", table.title.lower())[:60].strip("-") or "task"
        while anchor in anchors:
            anchor += f"-{len(sections)}"
        anchors.add(anchor)
        sections.append(Section(anchor, table, list(filter(None, extras))))

    def draw(drawn: Iterable[Chart | None]) -> None:
        for chart in filter(None, drawn):
            name = f"{sections[-1].anchor}-{chart.name}"
            picture = Picture(name, chart.title, chart.caption, Markup(chart.svg()))
            sections[-1].pictures.append(picture)
            if folder:
                chart.save(folder / f"{name}.{suffix}")

    for overall in board.overall:
        if len(overall.tasks) > 1:
            add(
                overall_layout.overall_table(overall, wide=True),
                overall_layout.parts_table(overall, board.parts(overall)),
                overall_layout.pairwise_table(overall),
            )
            draw(charts.overall_chart(overall, colours))
    for index, task in enumerate(board.tasks):
        add(
            layout.task_table(task, wide=True),
            layout.published_table(task, board.published.get(task.task)),
        )
        if index >= ILLUSTRATED_TASKS and not folder:
            remark = f"Figures stop after {ILLUSTRATED_TASKS} tasks; --figures DIR draws them all."
            sections[-1].remarks.append(remark)
            continue
        try:
            draw([landscape(task, results, colours)])
        except UsageError as error:
            sections[-1].remarks.append(f"The picture of the task is left out: {error}")
        draw(charts.task_charts(task, colours))
    return sections


def _render(results: Trials, board: Leaderboard, sections: list[Section]) -> str:
    records = results.records
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "table": lambda table: Markup(html_table(table)),
        "counted": counted,
        "shareable": _shareable,
    }
    lost = [record for record in records if not is_finished(record)]
    return environment.get_template("report.html").render(
        trials=len(records),
        methods=len({record.method for record in records}),
        tasks=len(board.tasks),
        failed=sum(record.status != "skipped" for record in lost),
        dates=provenance.dates(records),
        key=layout.key(board.tasks),
        sections=sections,
        failures=_gathered(lost, lambda record: [record.message]),
        notes=_gathered(records, lambda record: record.notes),
        listed=_LISTED,
        messages=results.messages,
        commands=provenance.commands(records),
        provenance=provenance.provenance_tables(records),
    )


def _gathered(
    records: list[Record], texts: Callable[[Record], list[str]]
) -> list[tuple[str, list[Record]]]:
    """Each text with the trials, of one method on one task, that have it."""
    groups = defaultdict(list)
    for record in records:
        for text in dict.fromkeys(texts(record)):
            groups[record.task, record.method, record.status, text].append(record)
    return [(text, trials) for (*_, text), trials in groups.items()]


def _shareable(text: str) -> str:
    """A traceback without the name of the user's home folder."""
    return text.replace(f'"{Path.home()}{os.sep}', f'"~{os.sep}')
