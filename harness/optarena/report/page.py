"""The report: one HTML file that needs nothing else."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from optarena.analysis.overall import OverallStandings
from optarena.analysis.standings import TaskStandings, is_finished
from optarena.errors import UsageError
from optarena.report import canvas, charts, layout, overall_layout, provenance
from optarena.report.canvas import Chart
from optarena.report.formats import html_table
from optarena.report.html import Picture, html_path, templates
from optarena.report.landscape import landscape
from optarena.report.leaderboard import FEW_TASKS, Leaderboard
from optarena.report.overall_charts import overall_charts
from optarena.report.tables import Table
from optarena.results.collection import Trials
from optarena.results.output import users_file
from optarena.results.record import Metric, Record

FigureFormat = Literal["svg", "png", "pdf"]

#: Figures take a while to draw. Unless they are being saved, with more tasks than the first number
#: each gets one, and only as many tasks as the second get any.
_DETAILED_TASKS, _ILLUSTRATED_TASKS = 12, 60
#: The most distinct failures, and the most distinct notes, that are written out.
_LISTED = 200


@dataclass
class Section:
    """A task, or all the tasks of a setting. `extras` are tables that follow the pictures."""

    anchor: str
    table: Table
    extras: list[Table]
    folded: bool
    pictures: list[Picture] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def write_report(
    results: Trials,
    path: str | os.PathLike[str],
    *,
    published: bool = False,
    metric: Metric | None = None,
    figures: str | os.PathLike[str] | None = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Write the report.

    Args:
        published: also show published scores, apart from the measured ones.
        metric: what offline tasks are ranked by; by default `top`.
        figures: a folder in which to save each figure too. A PDF has a paper's column width.
    """
    path, folder = html_path(path), Path(figures) if figures else None
    board = Leaderboard(results.records, published, metric)
    sections = _sections(results, board, folder, figure_format)
    with users_file(path) as file:
        file.write(_render(results, board, sections).encode(errors="replace"))


def _sections(
    results: Trials, board: Leaderboard, folder: Path | None, suffix: FigureFormat
) -> list[Section]:
    sections: list[Section] = []
    anchors = {"failures", "notes", "provenance", "commands"}
    ranked: list[OverallStandings | TaskStandings] = [*board.overall, *board.tasks]
    colours = canvas.colours((row.method, row.is_control) for each in ranked for row in each.rows)

    def add(table: Table, *extras: Table | None, folded: bool = False) -> None:
        anchor = _slug(table.title) or "task"
        while anchor in anchors:
            anchor += f"-{len(sections)}"
        anchors.add(anchor)
        sections.append(Section(anchor, table, list(filter(None, extras)), folded))

    def draw(drawn: Callable[[], Iterable[Chart | None]]) -> None:
        """Into the last section. A paper's figures have another size, so they are drawn again."""
        section = sections[-1]
        with canvas.style():
            for chart in filter(None, drawn()):
                name = f"{section.anchor}-{_slug(chart.name)}"
                section.pictures.append(
                    Picture(name, chart.title, chart.caption, Markup(chart.svg()))
                )
                if folder and suffix != "pdf":
                    chart.save(folder / f"{name}.{suffix}")
        if folder and suffix == "pdf":
            with canvas.style(for_paper=True):
                for chart in filter(None, drawn()):
                    chart.save(folder / f"{section.anchor}-{_slug(chart.name)}.pdf")

    alone = {}
    for overall in board.overall:
        if len(overall.tasks) == 1:
            alone[overall.tasks[0].task] = overall
            continue
        parts = overall_layout.parts_table(overall, board.parts(overall))
        add(
            overall_layout.overall_table(overall, wide=True),
            parts,
            overall_layout.pairwise_table(overall),
        )
        draw(partial(overall_charts, overall, colours))
    brief = len(board.tasks) > _DETAILED_TASKS and not folder
    for index, task in enumerate(board.tasks):
        published = layout.published_table(task, board.published.get(task.task))
        add(layout.task_table(task, wide=True), published, folded=len(board.tasks) > FEW_TASKS)
        if brief:
            sections[-1].remarks.append(
                "With this many tasks, --figures DIR draws all their figures."
            )
        else:
            try:
                draw(lambda task=task: [landscape(task, results, colours)])  # type: ignore[misc]
            except UsageError as error:
                sections[-1].remarks.append(f"The picture of the task is left out: {error}")
        if not brief or index < _ILLUSTRATED_TASKS:
            draw(partial(charts.task_charts, task, colours, brief))
        if task.task in alone:
            draw(partial(overall_charts, alone[task.task], colours))
    return sections


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-")


def _render(results: Trials, board: Leaderboard, sections: list[Section]) -> str:
    records = results.records
    environment = templates()
    environment.filters |= {
        "table": lambda table: Markup(html_table(table)),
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
