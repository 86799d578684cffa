"""What the tables across tasks show."""

import math

from optarena.analysis.overall import OverallStanding, OverallStandings
from optarena.core.messages import counted
from optarena.report.layout import (
    ignored_notes,
    listed,
    marked,
    reference_notes,
    setting_name,
    tone,
)
from optarena.report.tables import MISSING, Digits, Row, Table, duration

#: The table of pairwise probabilities stops at this many methods; JSON has them all.
PAIRWISE_LIMIT = 20
_SHARE, _NORMALISED = Digits(2), Digits(3)


def overall_table(overall: OverallStandings, wide: bool = False) -> Table:
    """The ranking across the tasks of one setting, or of one part of it."""
    complete = all(row.finished == row.trials for row in overall.rows)
    columns = {
        "#": [str(row.place) for row in overall.rows],
        "method": [marked(row) for row in overall.rows],
        "IQM": [_NORMALISED.number(row.iqm) for row in overall.rows],
        "95% interval": [_bounds(row) for row in overall.rows],
        "mean": [_NORMALISED.number(row.mean) for row in overall.rows],
        "mean rank": [f"{row.mean_rank:.1f}" for row in overall.rows],
    }
    pairs, studies = math.comb(len(overall.rows), 2), int(overall.studies.max()) + 1
    basis = "tasks, all of one study" if overall.one_study else "studies"
    notes = [
        f"IQM: the interquartile mean of normalised {overall.metric}. Intervals and marks are for "
        f"other tasks like these, from {studies} {basis}. "
        f"Pairs told apart: {len(overall.separated)} of {pairs}."
    ]
    if wide:
        columns["P(> #1)"] = [MISSING, *map(_SHARE.number, overall.improvement[1:, 0])]
        notes.append("P(> #1): the probability of beating the first method.")
    if wide and overall.ratio_tasks:
        columns["ratio"] = [_SHARE.number(row.ratio) for row in overall.rows]
        some = ", ".join(task.task for task in overall.ratio_tasks)
        some = "the tasks" if overall.ratio_tasks == overall.tasks else some
        notes[-1] += f" Ratio: best over the best starting score, averaged over {some}."
    columns["time"] = [duration(row.seconds) for row in overall.rows]
    if not complete:
        columns["finished"] = [f"{row.finished}/{row.trials}" for row in overall.rows]
        notes.append("A trial that failed or was skipped counts as worse than any score.")
    shown = {row.method for row in overall.rows}
    rows = [row for task in overall.tasks for row in task.rows if row.method in shown]
    notes += ignored_notes([record for row in rows for record in row.finished])
    notes += reference_notes(overall.rows)
    methods, tasks = overall.left_out
    cells = zip(*columns.values(), strict=True)
    return Table(
        f"All {setting_name(overall.setting)} tasks" + (overall.part and f": {overall.part}"),
        counted(len(overall.tasks), "task"),
        list(columns),
        [Row(list(each), tone(row)) for each, row in zip(cells, overall.rows, strict=True)],
        names=(1,),
        warnings=listed("Left out, as they did not run all these tasks", methods)
        + listed("Left out, as some of these methods did not run them", tasks),
        notes=notes,
    )


def parts_table(overall: OverallStandings, parts: list[OverallStandings]) -> Table | None:
    """Each method's IQM and marks on each split and family."""
    if not parts:
        return None
    found = [{row.method: row for row in part.rows} for part in parts]

    def cell(row: OverallStanding) -> str:
        return _SHARE.number(row.iqm) + marked(row).removeprefix(row.method).strip(" †").ljust(2)

    return Table(
        f"By split and family: {setting_name(overall.setting)}",
        f"IQM of normalised {overall.metric}",
        ["method", *(part.part for part in parts)],
        [
            Row([row.method, *(cell(each[row.method]) for each in found)], tone(row))
            for row in overall.rows
        ],
    )


def pairwise_table(overall: OverallStandings) -> Table:
    """The probability of improvement between each two of the leading methods."""
    shown = overall.rows[:PAIRWISE_LIMIT]
    rows = [
        Row(
            [
                str(i + 1),
                row.method,
                *(
                    "" if i == j else _SHARE.number(overall.improvement[i, j])
                    for j in range(len(shown))
                ),
            ]
        )
        for i, row in enumerate(shown)
    ]
    return Table(
        "Probability of improvement",
        f"row over column, {setting_name(overall.setting)}",
        ["#", "method", *(f"#{j + 1}" for j in range(len(shown)))],
        rows,
        names=(1,),
        notes=[f"The first {len(shown)} methods are shown."] if shown != overall.rows else [],
    )


def _bounds(row: OverallStanding) -> str:
    if row.low is None:
        return MISSING
    return f"{_NORMALISED.number(row.low)} to {_NORMALISED.number(row.high)}"
