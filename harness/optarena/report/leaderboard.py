"""The leaderboard, in every format."""

import dataclasses
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, get_args

import orjson
from rich.console import Console, ConsoleOptions
from rich.segment import Segment

from optarena.analysis.overall import OverallStandings
from optarena.analysis.rankings import Rankings
from optarena.analysis.standings import Standing, TaskStandings
from optarena.errors import unknown_name
from optarena.report import formats, layout, overall_layout, terminal
from optarena.report.paper import Columns, paper_tables
from optarena.report.published import mismatch, published_scores
from optarena.report.tables import Table
from optarena.results.record import Metric, Record
from optarena.results.spreadsheet import write_csv
from optarena.results.versions import unversioned

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "markdown", "csv", "json", "latex", "paper"]
#: With more tasks than this, a terminal shows the overall rankings alone.
FEW_TASKS = 4


class Leaderboard(Rankings):
    """Methods ranked on each task and across tasks. It prints in a terminal and in a notebook.

    Args:
        records: trials, no two with the same method, task and seed.
        published: also show published scores, apart from the measured ones.
        metric: what offline tasks are ranked by; by default `top`.
        summary: whether to show the overall rankings alone. By default a terminal shows them alone,
            with those of each split and family, where there are more than a few tasks.
    """

    def __init__(
        self,
        records: Iterable[Record],
        published: bool = False,
        metric: Metric | None = None,
        summary: bool | None = None,
    ) -> None:
        self._records, self._metric = list(records), metric
        super().__init__(self._records, metric)
        self._labels = {task.task: unversioned(task.facts).task for task in self.tasks}
        self.published = published_scores(self._labels) if published else {}
        self.summary = summary

    def render(self, format: Format = "table", by: Columns | None = None) -> str:
        """The leaderboard as text. A table is 80 columns wide and has no colour.

        Args:
            by: the columns of the "paper" format; by default, tasks if there are few.
        """
        match format:
            case "table":
                return "".join(
                    part.text for part in terminal.segments(self._blocks(brief=True), 80)
                )
            case "markdown":
                return formats.markdown(self._blocks(wide=True))
            case "latex":
                return formats.latex(self._blocks())
            case "paper":
                return self._paper(by)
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
                if name not in ("method", "is_control", "made_by")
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
                    "source": "reference" if row.made_by else "measured",
                    **_figures(task, row),
                    **across.get((task.facts.terms, row.method), {}),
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
            "overall_trials",
            "overall_place",
            "overall_finished",
        ]
        return frame.astype({name: "Int64" for name in whole if name in frame})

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
        overall = [
            _ranking(each) | {"parts": [_ranking(part) for part in self.parts(each)]}
            for each in self.overall
        ]
        return {"tasks": tasks, "overall": overall}

    def __str__(self) -> str:
        return self.render()

    __repr__ = __str__

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        return terminal.segments(self._blocks(brief=True), options.max_width)

    def _repr_html_(self) -> str:
        return formats.html_blocks(self._blocks(wide=True))

    def _paper(self, by: Columns | None) -> str:
        found = published_scores(self._labels)
        same = {
            task: each for task, each in found.items() if not mismatch(self._labels[task], each)
        }
        # Papers report `best`, so beside their scores that is the default.
        rankings = Rankings(self._records, "best") if same and self._metric is None else self
        return paper_tables(rankings.overall, same, by)

    def _blocks(self, wide: bool = False, brief: bool = False) -> list[Table | str]:
        if not self.tasks:
            return ["There are no trials."]
        many = brief and len(self.tasks) > FEW_TASKS and not self.published
        summary = many if self.summary is None else self.summary
        ranked = [overall for overall in self.overall if len(overall.tasks) > 1]
        tables: list[Table | None] = []
        # A task that is the only one of its setting is its own summary.
        covered = {overall.setting for overall in ranked} if summary else set()
        shown = [t for t in self.tasks if t.facts.terms not in covered]
        for task in shown:
            tables.append(layout.task_table(task, wide))
            tables.append(layout.published_table(task, self.published.get(task.task)))
            if self.summary is False and not wide:
                tables.append(layout.degradation_table(task))
        for overall in ranked:
            tables.append(overall_layout.overall_table(overall, wide))
            if not summary:
                parts = self.parts(overall)
                tables.append(overall_layout.parts_table(overall, parts))
                tables.append(overall_layout.pairwise_table(overall) if wide else None)
        key = layout.key(shown if wide or self.summary is False else [])
        if len(shown) < len(self.tasks):
            key += " For each task, split and family: optarena leaderboard DIR --no-summary"
        return [*filter(None, tables), key]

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
                "comparable": not mismatch(unversioned(task.facts).task, found),
            }
            for method, (best, sd) in found.scores.items()
        ]


def _ranking(overall: OverallStandings) -> dict[str, Any]:
    names = [row.method for row in overall.rows]
    methods = [
        {**dataclasses.asdict(row), "improvement": dict(zip(names, chances, strict=True))}
        for row, chances in zip(overall.rows, overall.improvement.tolist(), strict=True)
    ]
    return {
        "setting": overall.setting,
        "part": overall.part,
        "metric": overall.metric,
        "tasks": [task.task for task in overall.tasks],
        "methods": methods,
        "separated": overall.separated,
    }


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
        "not_run": max(len(each.records) for each in task.rows) - len(row.records),
        "seconds": row.seconds,
        "made_by": row.made_by,
    }
    for metric in ("best", "top", "median", "regret", "drop"):
        figures |= dict.fromkeys([metric, f"{metric}_low", f"{metric}_high", f"{metric}_sd"])
        if found := row.estimate(metric):
            figures |= {metric: found.mean, f"{metric}_sd": found.sd}
            if found.margin is not None:
                figures[f"{metric}_low"] = found.mean - found.margin
                figures[f"{metric}_high"] = found.mean + found.margin
    figures |= {"regret_median": row.median_regret, "reached": row.reached}
    means = (
        "best_norm",
        "top_norm",
        "median_norm",
        "drop_norm",
        "stability",
        "distinct",
        "clipped",
        "infeasible",
    )
    figures |= {metric: row.mean(metric) for metric in means}
    ignored = " ".join(dict.fromkeys(name for record in row.records for name in record.ignored))
    return figures | {"bridge": max(record.bridge for record in row.records), "ignored": ignored}
