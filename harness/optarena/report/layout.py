"""What the table of one task shows. A narrow table fits 80 columns, or a printed page."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from optarena.analysis.overall import OverallStanding
from optarena.analysis.standings import (
    REACH,
    Standing,
    TaskStandings,
    is_finished,
    span,
)
from optarena.core.messages import counted, gist
from optarena.registry.entries import Published
from optarena.report.published import mismatch
from optarena.report.tables import MISSING, Digits, Row, Table, Tone, duration
from optarena.results.record import Record
from optarena.results.versions import unversioned

_IGNORED = {
    "exact": "Ignored the input noise, which exact evaluations do not show",
    "cvar": "Ignored cvar",
    "batch": "Ignored the pending designs of a batch",
}
_BRIDGES = {
    "space-filling": "Budget spent for them on a space-filling design",
    "surrogate": "Searched a surrogate that was fitted to the data for them",
}
_ENDINGS = {"failed": "failed", "timeout": "timed out", "skipped": "was skipped"}
_SHARE = Digits(2)

Column = tuple[str, Callable[[Standing], str]]


def setting_name(terms: str) -> str:
    return terms.replace("noisy", "noisy-input").replace("exact", "exact evaluations")


def key(tasks: list[TaskStandings]) -> str:
    """What the marks and the less familiar columns mean."""
    marks = (
        "± is a 95% interval of the mean over seeds. * marks the leader and those that cannot be "
        "told apart from it, ! those that do not beat the controls; both are tested at 5%, "
        "corrected for multiple comparisons."
    )
    degradation = (
        " Drop is how far the search fell from its peak. Stability is SOO-Bench's score, on which "
        "a method that never moves gets 1."
    )
    return marks + (degradation if any(map(_with_curves, tasks)) else "")


def task_table(task: TaskStandings, wide: bool) -> Table:
    """Scores, seeds and time. A wide table also has what `degradation_table` shows."""
    digits, metric = _digits(task), task.metric
    columns = _spread(metric, digits)
    if metric == "regret":
        columns += [
            ("median", lambda row: digits.number(row.median_regret)),
            ("reached", lambda row: MISSING if row.reached is None else f"{row.reached:.0%}"),
            *(_spread("best", digits)[:1] if wide else []),
        ]
    elif task.facts.setting == "offline":
        for other in ("top", "best", "median"):
            if other != metric and any(row.estimate(other) for row in task.rows):
                columns += _spread(other, digits) if wide else [_mean(other, digits)]
        columns += _degradation(digits) if wide and _with_curves(task) else []
    columns += [
        ("seeds", lambda row: f"{len(row.finished)}/{len(row.records)}"),
        ("time", lambda row: duration(row.seconds)),
    ]
    rows = [
        Row(
            [str(row.place or MISSING), marked(row), *(cell(row) for _, cell in columns)],
            tone(row),
        )
        for row in task.rows
    ]
    aim = "regret" if metric == "regret" else "score"
    higher = metric != "regret" and task.facts.direction == "maximize"
    return Table(
        task.task,
        f"{setting_name(task.facts.terms)}, {'higher' if higher else 'lower'} {aim} is better",
        ["#", "method", *(name for name, _ in columns)],
        rows,
        names=(1,),
        warnings=_warnings(task),
        notes=_notes(task, digits),
    )


def degradation_table(task: TaskStandings) -> Table | None:
    """What each search lost after its peak, if any method left a curve."""
    if not (standings := _with_curves(task)):
        return None
    digits = _digits(task)
    columns = [*_spread("best", digits)[:1], *_degradation(digits)]
    rows = [Row([row.method, *(cell(row) for _, cell in columns)]) for row in standings]
    header = ["method", *(name for name, _ in columns)]
    return Table(task.task, "degradation", header, rows)


def published_table(task: TaskStandings, found: Published | None) -> Table | None:
    """The published scores for the task, if there are any."""
    if found is None:
        return None
    reason = mismatch(unversioned(task.facts).task, found)
    return Table(
        task.task,
        "published, not measured here and not ranked",
        ["method", "best", "sd"],
        [
            Row([name, f"{best:.2f}", f"{sd:.2f}"], "muted")
            for name, (best, sd) in found.scores.items()
        ],
        warnings=[f"Not comparable with the measured scores: {reason}."] if reason else [],
        notes=[f"From {found.credit}; {found.trials} trials."],
    )


def _digits(task: TaskStandings) -> Digits:
    means = [abs(mean) for row in task.rows if (mean := row.mean(task.metric))]
    width = span(task.facts)
    # Regret that is all but zero should not call for a dozen decimals.
    return Digits.around(max(min(median(means or [width]), width), width / 100))


def _spread(metric: str, digits: Digits) -> list[Column]:
    return [
        (metric, lambda row: digits.interval(row.estimate(metric))),
        ("sd", lambda row: digits.number(found.sd if (found := row.estimate(metric)) else None)),
    ]


def _mean(metric: str, digits: Digits) -> Column:
    return metric, lambda row: digits.number(row.mean(metric))


def _degradation(digits: Digits) -> list[Column]:
    return [
        ("drop", lambda row: digits.interval(row.estimate("drop"))),
        ("stability", lambda row: _SHARE.number(row.mean("stability"))),
    ]


def _with_curves(task: TaskStandings) -> list[Standing]:
    return [row for row in task.rows if task.facts.setting == "offline" and row.estimate("drop")]


def marked(row: Standing | OverallStanding) -> str:
    marks = "*" * bool(row.leading) + "!" * (row.beats_controls is False) + "†" * bool(row.made_by)
    return f"{row.method} {marks}".rstrip()


def tone(row: Standing | OverallStanding) -> Tone:
    if row.is_control:
        return "muted"
    if row.beats_controls is False or (isinstance(row, Standing) and row.failures):
        return "bad"
    return "good" if row.leading else ""


def listed(lead: str, names: list[str]) -> list[str]:
    return [f"{lead}: {', '.join(names)}."] if names else []


def _warnings(task: TaskStandings) -> list[str]:
    behind = [row.method for row in task.rows if row.beats_controls is False]
    short = [row.method for row in task.rows if row.finished and not row.complete]
    warnings = [
        *listed("Not shown to beat the controls", behind),
        *listed("Not every trial finished, so ranked last and not tested", short),
        *listed("Edited since, so not ranked", [row.method for row in task.rows if row.outdated]),
        *(
            ["The task has changed since, so it is not ranked with the others."]
            * (task.facts.outdated == "task")
        ),
    ]
    for row in task.rows:
        lost = [record for record in row.records if not is_finished(record)]
        for status, count in Counter(record.status for record in lost).items():
            message = next(record.message for record in lost if record.status == status)
            ending = _ENDINGS.get(status, "gave no finite score")
            reason = f": {gist(message)}" if message else "."
            warnings.append(f"{row.method} {ending} on {counted(count, 'seed')}{reason}")
    return warnings


def _notes(task: TaskStandings, digits: Digits) -> list[str]:
    facts, notes = task.facts, []
    if len(task.rows[0].finished) == 1:
        notes.append("One seed gives no interval and no test.")
    elif task.rows[0].finished and not any(
        r.is_control and r.leading is not None for r in task.rows
    ):
        notes.append("There is no control to test against.")
    typical = [r.method for r in task.rows if r.median_beats_controls and not r.beats_controls]
    notes += listed(f"Beat the controls in median, though not in {task.ranked}", typical)
    if task.metric == "regret":
        optimum = digits.number(facts.optimum)
        against = (
            f"the optimum, {optimum}"
            if facts.optimum_exact
            else f"the best known value, {optimum}, so it may dip below 0"
        )
        reach = digits.number(REACH * span(facts))
        notes.append(f"Regret is measured from {against}. Reached: seeds within {reach}.")
    for bridge, lead in _BRIDGES.items():
        bridged = [row for row in task.rows if any(r.bridge == bridge for r in row.finished)]
        notes += listed(lead, [row.method for row in bridged])
    notes += ignored_notes([record for row in task.rows for record in row.finished])
    notes += reference_notes(task.rows)
    for metric, lead in [
        ("clipped", "moved into bounds"),
        ("infeasible", "that broke a constraint"),
    ]:
        counts = [f"{row.method} {mean:.3g}" for row in task.rows if (mean := row.mean(metric))]
        notes += listed(f"Designs {lead}, per trial", counts)
    timed = (record for row in task.rows for record in row.finished if record.seconds is not None)
    machines = {(record.hardware, record.threads) for record in timed}
    if len(machines) > 1:
        notes.append("Times come from unlike hardware or thread counts, and do not compare.")
    details = [
        f"{name.replace('_', ' ')}: {f'{value:g}' if isinstance(value, float) else value}"
        for name, value in facts.task_details.items()
    ]
    return notes + ([f"About the task — {'; '.join(details)}"] if details else [])


def reference_notes(rows: Sequence[Standing | OverallStanding]) -> list[str]:
    """Which versions made the rows that come from the reference board."""
    versions = sorted({row.made_by for row in rows} - {""})
    if len(versions) == 1:
        return [f"† From the reference board, made by optarena {versions[0]} on another machine."]
    return [
        note
        for version in versions
        for note in listed(
            f"† From the reference board, made by optarena {version} on another machine",
            [row.method for row in rows if row.made_by == version],
        )
    ]


def ignored_notes(records: Sequence[Record]) -> list[str]:
    """For each setting, the methods that ran under it without heeding it."""
    return [
        note
        for setting, lead in _IGNORED.items()
        for note in listed(
            lead, list(dict.fromkeys(r.method for r in records if setting in r.ignored))
        )
    ]
