"""The table that papers in this field print: methods by tasks or families, in LaTeX."""

from collections.abc import Iterable, Mapping
from typing import Literal

from optarena.analysis.families import merged
from optarena.analysis.overall import OverallStandings
from optarena.analysis.standings import Standing, TaskStandings
from optarena.core.messages import natural_order
from optarena.registry.entries import Published
from optarena.report.formats import latex_document, latex_text
from optarena.report.layout import setting_name
from optarena.results.metrics import normalised

Columns = Literal["tasks", "families"]
#: With more tasks than this, the columns are families.
_TASK_COLUMNS = 7


def paper_tables(
    rankings: Iterable[OverallStandings], published: Mapping[str, Published], by: Columns | None
) -> str:
    """A table for each setting. `published` holds only scores that compare with ours."""
    return latex_document(_table(overall, published, by) for overall in rankings)


def _table(
    overall: OverallStandings, published: Mapping[str, Published], by: Columns | None
) -> str:
    by = by or ("tasks" if len(overall.tasks) <= _TASK_COLUMNS else "families")
    groups: dict[str, list[TaskStandings]] = {}
    for task in overall.tasks:
        groups.setdefault(task.task if by == "tasks" else task.facts.family or "other", []).append(
            task
        )
    groups = {name: groups[name] for name in sorted(groups, key=natural_order)}
    found = [merged(name, tasks, overall.metric) for name, tasks in groups.items()]
    columns = [{row.method: row for row in each.rows} if each else {} for each in found]
    header = [name if by == "tasks" else f"{name} ({len(tasks)})" for name, tasks in groups.items()]
    starts = [
        next(filter(None, (r.estimate("best_start") for r in c.values())), None) for c in columns
    ]
    sections = [
        [["Method", *map(latex_text, header), "Mean rank"]],
        [["Best starting design", *(f"{each.mean:z.3f}" if each else "--" for each in starts), ""]],
        [
            [
                latex_text(row.method),
                *(_cell(c.get(row.method)) for c in columns),
                f"{row.mean_rank:.1f}",
            ]
            for row in sorted(overall.rows, key=lambda row: row.mean_rank)
        ],
    ]
    caption = (
        f"Normalised {overall.metric} on {len(overall.tasks)} {setting_name(overall.setting)} "
        "task(s): mean ± standard deviation over seeds. Bold marks the best and those that cannot "
        "be told apart from it at 5%, corrected for multiple comparisons."
    )
    if by == "tasks" and overall.metric == "best" and (theirs := _published(overall, published)):
        sections.append(theirs)
        credits = dict.fromkeys(
            published[t.task].credit for t in overall.tasks if t.task in published
        )
        caption += f" Published rows are from {'; '.join(credits)}, and are not ranked."
    # Braces keep a cell that starts with [ or * from being read as an argument of \\.
    body = "\n\\midrule\n".join(
        "\n".join(" & ".join(f"{{{cell}}}" for cell in row) + r" \\" for row in rows)
        for rows in sections
    )
    return "\n".join(
        [
            r"\begin{table}[htbp]\centering\small",
            rf"\caption{{{latex_text(caption)}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * len(header)}r}}",
            *(r"\toprule", body, r"\bottomrule", r"\end{tabular}}", r"\end{table}"),
        ]
    )


def _cell(row: Standing | None) -> str:
    if row is None or not row.complete or (found := row.estimate("best")) is None:
        return "--"
    text = _spread(found.mean, found.sd)
    return rf"$\mathbf{{{text}}}$" if row.leading or row.place == 1 else f"${text}$"


def _spread(mean: float, sd: float | None) -> str:
    return f"{mean:z.3f}" + ("" if sd is None else rf" \pm {sd:.3f}")


def _published(overall: OverallStandings, published: Mapping[str, Published]) -> list[list[str]]:
    rows: dict[str, list[str]] = {}
    for column, task in enumerate(overall.tasks):
        worst, best = task.facts.reference
        for method, (mean, sd) in (
            published[task.task].scores.items() if task.task in published else ()
        ):
            cells = rows.setdefault(method, ["--"] * len(overall.tasks))
            cells[column] = f"${_spread(normalised(mean, (worst, best)), sd / abs(best - worst))}$"
    return [[latex_text(f"{method} (published)"), *cells, ""] for method, cells in rows.items()]
