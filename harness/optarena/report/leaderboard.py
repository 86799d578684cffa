"""The leaderboard, in every format."""

import dataclasses
import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import orjson
from rich.console import Console, ConsoleOptions
from rich.segment import Segment

from optarena.analysis.overall import OverallStandings
from optarena.analysis.standings import Standing, TaskStandings, grouped
from optarena.errors import unknown_name
from optarena.report import formats, layout, terminal
from optarena.report.published import mismatch, published_scores
from optarena.report.tables import Table
from optarena.results.record import Record
from optarena.results.spreadsheet import write_csv

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "markdown", "csv", "json", "latex"]


class Leaderboard:
    """Methods ranked on each task and across tasks. It prints in a terminal and in a notebook.

    Args:
        records: trials, no two with the same method, task and seed.
        published: also show published scores, apart from the measured ones.
    """

    def __init__(self, records: Iterable[Record], published: bool = False) -> None:
        by_task = grouped(records, lambda record: record.task)
        tasks = [TaskStandings(*item) for item in by_task.items()]
        self.tasks = sorted(tasks, key=lambda task: task.facts.setting != "offline")
        self.published = published_scores(list(by_task)) if published else {}

    @cached_property
    def overall(self) -> list[OverallStandings]:
        """The ranking across tasks, one for each setting."""
        return [OverallStandings(*item) for item in self._settings().items()]

    def render(self, format: Format = "table") -> str:
        """The leaderboard as text. A table is 80 columns wide and has no colour."""
        match format:
            case "table":
                return "".join(part.text for part in terminal.segments(self._blocks(), 80))
            case "markdown":
                return formats.markdown(self._blocks(wide=True))
            case "latex":
                return formats.latex(self._blocks())
            case "json":
                options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
                return orjson.dumps(self.to_dict(), option=options).decode()
            case "csv":
                write_csv(self.to_frame(), file := io.StringIO())
                return file.getvalue()
        raise unknown_name("format", format, get_args(Format))

    def to_frame(self) -> "pd.DataFrame":
        """One row for each task and method, with its figures across tasks in `overall_` columns."""
        import pandas as pd  # slow to import, and not needed for the table that ends every run

        across = {
            (overall.setting, row.method): {
                f"overall_{name}": value
                for name, value in dataclasses.asdict(row).items()
                if name != "method"
            }
            for overall in self.overall
            for row in overall.rows
        }
        rows = []
        for task in self.tasks:
            setting = task.facts.setting
            start = {"task": task.task, "setting": setting}
            rows += [
                {
                    **start,
                    "source": "measured",
                    **_figures(task, row),
                    **across[setting, row.method],
                }
                for row in task.rows
            ]
            rows += [{**start, **row} for row in self._published(task)]
        frame = pd.DataFrame(rows)
        whole = [
            "place",
            "seeds",
            "failures",
            "skipped",
            "not_run",
            "overall_place",
            "overall_finished",
        ]
        return frame.astype(dict.fromkeys(whole, "Int64")) if rows else frame

    def to_dict(self) -> dict[str, Any]:
        """Everything in the leaderboard as plain data, which is what the JSON holds."""
        facts = ("setting", "direction", "reference", "optimum", "optimum_exact", "task_details")
        tasks = [
            {
                "task": task.task,
                **{name: getattr(task.facts, name) for name in facts},
                "methods": [_figures(task, row) for row in task.rows],
                "published": self._published(task),
            }
            for task in self.tasks
        ]
        settings = []
        for overall in self.overall:
            names = [row.method for row in overall.rows]
            methods = [
                {**dataclasses.asdict(row), "improvement": dict(zip(names, chances, strict=True))}
                for row, chances in zip(overall.rows, overall.improvement.tolist(), strict=True)
            ]
            covered = [task.task for task in overall.tasks]
            settings.append({"setting": overall.setting, "tasks": covered, "methods": methods})
        return {"tasks": tasks, "overall": settings}

    def __str__(self) -> str:
        return self.render()

    __repr__ = __str__

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        return terminal.segments(self._blocks(), options.max_width)

    def _repr_html_(self) -> str:
        return formats.html_blocks(self._blocks(wide=True))

    def _settings(self) -> dict[str, list[TaskStandings]]:
        settings: dict[str, list[TaskStandings]] = {}
        for task in self.tasks:
            settings.setdefault(task.facts.setting, []).append(task)
        return settings

    def _blocks(self, wide: bool = False) -> list[Table | str]:
        if not self.tasks:
            return ["There are no trials."]
        tables: list[Table | None] = []
        for task in self.tasks:
            tables.append(layout.task_table(task, wide))
            tables.append(None if wide else layout.degradation_table(task))
            tables.append(layout.published_table(task, self.published.get(task.task)))
        for overall in self.overall:
            if len(overall.tasks) > 1:
                tables.append(layout.overall_table(overall))
                tables.append(layout.pairwise_table(overall) if wide else None)
        return [*filter(None, tables), layout.key(self.tasks)]

    def _published(self, task: TaskStandings) -> list[dict[str, Any]]:
        if (found := self.published.get(task.task)) is None:
            return []
        return [
            {
                "source": found.credit,
                "method": method,
                "seeds": found.trials,
                "best": best,
                "best_sd": sd,
                "comparable": not mismatch(task.task, found),
            }
            for method, (best, sd) in found.scores.items()
        ]


def _figures(task: TaskStandings, row: Standing) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "method": row.method,
        "place": row.place,
        "leading": row.leading,
        "beats_controls": row.beats_controls,
        "median_beats_controls": row.median_beats_controls,
        "seeds": len(row.finished),
        "failures": row.failures,
        "skipped": row.skipped,
        "not_run": len(task.seeds) - len(row.records),
        "seconds": row.seconds,
    }
    for metric in ("best", "median", "regret", "drop"):
        figures |= dict.fromkeys([metric, f"{metric}_low", f"{metric}_high", f"{metric}_sd"])
        if found := row.estimate(metric):
            figures |= {metric: found.mean, f"{metric}_sd": found.sd}
            if found.margin is not None:
                figures[f"{metric}_low"] = found.mean - found.margin
                figures[f"{metric}_high"] = found.mean + found.margin
    figures |= {"regret_median": row.median_regret, "reached": row.reached}
    means = (
        "best_norm",
        "median_norm",
        "drop_norm",
        "stability",
        "distinct",
        "clipped",
        "infeasible",
    )
    figures |= {metric: row.mean(metric) for metric in means}
    return figures | {"bridge": max(record.bridge for record in row.records)}
