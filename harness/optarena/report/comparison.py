"""A comparison of two runs, as Markdown for a pull request."""

import math
from collections import defaultdict

from optarena.analysis.comparison import Change, Comparison
from optarena.analysis.standings import sign, span
from optarena.core.messages import counted, gist
from optarena.report import formats
from optarena.report.tables import MISSING, Digits, Row, Table, duration


class ComparisonReport(Comparison):
    """A comparison whose `str` is Markdown for a pull request."""

    def __str__(self) -> str:
        return _markdown(self)

    __repr__ = _repr_markdown_ = __str__


def _markdown(runs: Comparison) -> str:
    """The verdict, then tables of what changed, then notes."""
    found = [counted(len(runs.regressions), "regression")] if runs.regressions else []
    found += [counted(len(runs.new_failures), "new failure")] if runs.new_failures else []
    headline = " and ".join(found) or "No regression"
    moved = [c for c in runs.changes if c.score != "identical" or c.time == "faster"]
    tables = [
        _failure_table(runs),
        _change_table("Regressions", "significant", runs.regressions),
        _change_table("Other changes", "no regression", [c for c in moved if not c.regressed]),
    ]
    blocks: list[Table | str] = [*(table for table in tables if table.rows), *_notes(runs)]
    return f"## optarena compare: {headline}\n\n{formats.markdown(blocks)}"


def _failure_table(runs: Comparison) -> Table:
    seeds = defaultdict(list)
    for record in runs.new_failures:
        seeds[record.task, record.method, record.status].append(record)
    rows = [
        Row([*cell, ", ".join(str(record.seed) for record in records), gist(records[0].message)])
        for cell, records in seeds.items()
    ]
    header = ["task", "method", "status", "seeds", "message"]
    return Table("New failures", "not in the old run", header, rows, names=tuple(range(5)))


def _notes(runs: Comparison) -> list[str]:
    def names(cells: list[tuple[str, str]]) -> str:
        return ", ".join(f"{method} on {task}" for task, method in cells)

    old, new = runs.old, runs.new
    identical = sum(change.score == "identical" for change in runs.changes)
    lists = {
        "Only in the old run": names([cell for cell in old if cell not in new]),
        "Only in the new run": names([cell for cell in new if cell not in old]),
        "Finished fewer seeds than before": names(
            [c for c in new if c in old and len(new[c].finished) < len(old[c].finished)]
        ),
        "Finished more seeds than before": names(
            [c for c in new if c in old and len(new[c].finished) > len(old[c].finished)]
        ),
        "Times not compared, as hardware or threads differ": names(
            [(c.task, c.method) for c in runs.changes if c.time == "unlike hardware"]
        ),
        "Tasks whose code or data changed, which may move their scores": ", ".join(
            dict.fromkeys(
                c.task
                for c in runs.changes
                if c.old.records[0].task_digest != c.new.records[0].task_digest
            )
        ),
    }
    return [
        f"Identical scores on every seed: {identical} of {len(runs.changes)} compared.",
        *(f"{lead}: {listed}." for lead, listed in lists.items() if listed),
        "Every score is tested on paired seeds at 5%, corrected for the whole suite. The interval "
        f"of a change is not corrected. Time is flagged when significantly past "
        f"{runs.slowdown:g}× and changed by {runs.noticeable:g} s or more, on like hardware, "
        "without the time spent waiting for a busy core.",
    ]


def _change_table(title: str, subtitle: str, changes: list[Change]) -> Table:
    rows = []
    for change in changes:
        old, new, facts = change.old, change.new, change.old.records[0]
        digits = Digits.around(min(abs(old.mean(change.metric) or 0) or math.inf, span(facts)))
        cells = [
            change.task + (" (lower is better)" if sign(facts) < 0 else ""),
            change.method,
            change.score + (f", {change.time}" if change.time in ("slower", "faster") else ""),
            change.metric,
            digits.number(old.mean(change.metric)),
            digits.number(new.mean(change.metric)),
            digits.interval(change.difference, sign="+"),
            MISSING if change.p is None else f"{change.p:.3f}" if change.p >= 1e-3 else "< 0.001",
            str(len(new.finished)),
            f"{duration(old.seconds)} → {duration(new.seconds)}",
        ]
        rows.append(Row(cells))
    header = ["task", "method", "verdict", "score", "old", "new", "change", "p", "seeds", "time"]
    return Table(title, subtitle, header, rows, names=(0, 1, 2, 3))
