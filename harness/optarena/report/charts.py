"""The figures of one task's trials."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optarena.analysis.standings import REACH, Standing, TaskStandings, sign, span
from optarena.report import canvas
from optarena.report.bands import Band, budget_band, search_band
from optarena.report.canvas import GREY, HEIGHT, INK, Chart

#: The most methods in one figure, and the most whose curves share one.
MAX_ROWS, MAX_CURVES = 30, 12
#: Only the first few curves of a figure get a band, and a row shows this many seeds at most.
_BANDS, _DOTS = 4, 20

TIME_CAPTION = "Means over seeds. The time is the method's own, and is drawn as at least 1 ms."

Colours = Mapping[str, str]


def task_charts(task: TaskStandings, colours: Colours, brief: bool = False) -> Iterator[Chart]:
    """Every figure that the task's trials have the data for, or if `brief` the seeds' alone."""
    if not (finished := [row for row in task.rows if row.finished]):
        return
    rows, remark = drawn(finished)
    yield _seeds(task, rows, colours, remark)
    if brief:
        return
    if task.facts.setting != "offline":
        yield from _progress(task, finished, colours)
    else:
        yield from _degradation(finished, "best", colours)
        yield from _degradation(finished, "median", colours)
    yield from _cost(task, rows, colours, remark)


def drawn(rows: list[Standing], limit: int = MAX_ROWS) -> tuple[list[Standing], str]:
    """The leading methods and the controls, with a remark if that is not all of them."""
    shown = [row for place, row in enumerate(rows) if place < limit or row.is_control]
    return shown, "" if len(shown) == len(rows) else f" {len(shown)} of {len(rows)} methods shown."


def row_axes(names: list[str], least: float = HEIGHT) -> tuple[Figure, Axes]:
    figure, axes = canvas.new_axes(left=names, height=max(least, 0.7 + 0.19 * len(names)))
    axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    canvas.label_rows(axes, names)
    return figure, axes


def _seeds(task: TaskStandings, rows: list[Standing], colours: Colours, remark: str) -> Chart:
    figure, axes = row_axes([row.method for row in rows])
    _scale(axes, "x", task, [value for row in rows for value in row.values(task.metric)])
    rng, bars = np.random.default_rng(0), []
    for y, row in enumerate(rows):
        values = row.values(task.metric)[:_DOTS]
        jitter = rng.uniform(-0.22, 0.22, len(values))
        axes.plot(values, y + jitter, "o", color=colours[row.method], ms=4.5, mew=0, alpha=0.6)
        if found := row.estimate(task.metric):
            bars.append((y, found.mean, found.margin or 0))
    axes.set_xlim(axes.get_xlim())  # the interval of two seeds can dwarf the data
    at, mean, margin = np.reshape(bars, (-1, 3)).T
    axes.hlines(at, mean - margin, mean + margin, INK, linewidth=1.2, zorder=3)
    axes.plot(mean, at, "|", color=INK, ms=9, mew=1.8)
    caption = (
        f"A dot for each seed, up to {_DOTS}; the black mark is the mean, with its 95% interval."
    )
    if control := next((row for row in rows if row.is_control), None):
        axes.axvline(control.mean(task.metric) or 0, color=GREY, linestyle="--", linewidth=1)
        caption += " The dashed line is the stronger control."
    axes.set_xlabel(_axis_name(task))
    return Chart("seeds", "Every seed", caption + remark, figure)


def _progress(task: TaskStandings, rows: list[Standing], colours: Colours) -> Iterator[Chart]:
    rows, remark = drawn(rows, MAX_CURVES)
    spent = (r.curve.get("evaluations", [0])[-1] or 0 for row in rows for r in row.finished)
    budget = int(max(spent))
    bands = [
        (row, band) for row in rows if (band := budget_band(row.finished, task.metric, budget))
    ]
    if bands:
        figure, axes = canvas.new_axes(right=[row.method for row, _ in bands])
        _scale(axes, "y", task, [y for _, band in bands for y in (band.low.min(), band.high.max())])
        _draw_bands(axes, bands, colours, steps=True)
        axes.set(xlabel="evaluations", ylabel=_axis_name(task))
        caption = "What each would recommend so far: the median seed, and quartiles."
        yield Chart(task.metric, f"{task.metric.title()} over the budget", caption + remark, figure)


def _degradation(rows: list[Standing], metric: str, colours: Colours) -> Iterator[Chart]:
    rows = [row for row in rows if any(metric in record.curve for record in row.finished)]
    remark = ""
    if len(rows) > MAX_CURVES:
        # The searches that collapse are at the foot of the table, and are the point of the figure.
        rest = sorted(rows[MAX_CURVES // 2 :], key=lambda row: -(row.mean("drop") or 0))
        rows = rows[: MAX_CURVES // 2] + rest[: MAX_CURVES // 2]
        remark = " The leaders and the largest drops are shown."
    if bands := [(row, band) for row in rows if (band := search_band(row.finished, metric))]:
        figure, axes = canvas.new_axes(right=[row.method for row, _ in bands])
        _draw_bands(axes, bands, colours, steps=False)
        axes.set(xlabel="share of the search done (%)", ylabel=f"true score of the {metric} design")
        caption = "Means, and 95% bands. A line that turns back trusted its surrogate too far."
        title = f"The {metric} design during the search"
        yield Chart(f"degradation-{metric}", title, caption + remark, figure)


def _draw_bands(
    axes: Axes, bands: list[tuple[Standing, Band]], colours: Colours, steps: bool
) -> None:
    for row, band in bands[:_BANDS]:
        axes.fill_between(
            band.x,
            band.low,
            band.high,
            step="post" if steps else None,
            color=colours[row.method],
            alpha=0.14,
            lw=0,
        )
    for row, band in reversed(bands):
        colour, single = colours[row.method], len(band.x) == 1
        axes.plot(
            band.x,
            band.centre,
            "o" if single else "--" if row.is_control else "-",
            color=colour,
            linewidth=1.6,
            drawstyle="steps-post" if steps else "default",
            clip_on=False,
        )
    axes.margins(x=0)
    centres = np.concatenate([band.centre for _, band in bands])
    if not steps and (room := np.ptp(centres) / 2):  # the band of two seeds can dwarf the lines
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, centres.min() - room), min(top, centres.max() + room))
    ends = [(row.method, band.x[-1], band.centre[-1], colours[row.method]) for row, band in bands]
    canvas.label_points(axes, ends)


def _cost(
    task: TaskStandings, rows: list[Standing], colours: Colours, remark: str
) -> Iterator[Chart]:
    points = [
        (row.method, row.seconds, mean, colours[row.method])
        for row in rows
        if row.seconds is not None and (mean := row.mean(task.metric)) is not None
    ]
    if points:
        figure, axes = time_axes(points, lambda axes, means: _scale(axes, "y", task, means))
        axes.set_ylabel(_axis_name(task))
        yield Chart("time", "Score against time", TIME_CAPTION + remark, figure)


def time_axes(
    points: list[tuple[str, float, float, str]],
    scale: Callable[[Axes, Sequence[float]], None] = lambda axes, scores: None,
) -> tuple[Figure, Axes]:
    """Each (name, seconds, score, colour), named at the side."""
    # A control can take microseconds, which would stretch the axis over empty decades.
    points = [(name, max(seconds, 1e-3), score, colour) for name, seconds, score, colour in points]
    names, seconds, means, shades = zip(*points, strict=True)
    figure, axes = canvas.new_axes(right=names, height=max(HEIGHT, 0.7 + 0.16 * len(points)))
    canvas.logarithmic(axes, "x")
    scale(axes, means)
    size = 42 * canvas.shrinkage() ** 2
    axes.scatter(seconds, means, size, list(shades), edgecolors="white", linewidths=0.6, zorder=3)
    low, high = math.floor(math.log10(min(seconds))), math.floor(math.log10(max(seconds))) + 1
    axes.set(xlim=(10.0**low / 1.5, 10.0**high), xlabel="seconds a trial")
    canvas.label_points(axes, points)
    return figure, axes


def _scale(axes: Axes, which: str, task: TaskStandings, values: Sequence[float]) -> None:
    """Regret may span decades, and touch or cross zero."""
    linear_below = 10.0 ** math.floor(math.log10(REACH * span(task.facts)))
    if task.metric == "regret" and values and max(values) > 100 * max(min(values), linear_below):
        canvas.logarithmic(axes, which, linear_below)


def _axis_name(task: TaskStandings) -> str:
    higher = task.metric != "regret" and sign(task.facts) > 0
    return f"{task.metric} ({'higher' if higher else 'lower'} is better)"
