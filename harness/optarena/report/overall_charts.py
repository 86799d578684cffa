"""The figures across tasks."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from matplotlib.ticker import NullLocator

from optarena.analysis import aggregates
from optarena.analysis.overall import OverallStandings
from optarena.analysis.statistics import estimate
from optarena.analysis.sweeps import Sweep, sweeps
from optarena.core.messages import natural_order
from optarena.report import canvas
from optarena.report.canvas import Chart
from optarena.report.charts import MAX_ROWS, TIME_CAPTION, Colours, row_axes, time_axes
from optarena.report.layout import marked

#: The most methods in the performance profile, and the most sweeps and lines of a sweep.
_PROFILES, _SWEEPS, _LINES = 8, 8, 4
_MAX_COLUMNS = 100


def overall_charts(overall: OverallStandings, colours: Colours) -> Iterator[Chart]:
    """Every figure of one ranking. A single task has only its sweeps."""
    ranked = [row for row in overall.rows if row.iqm is not None][:MAX_ROWS]
    if ranked and len(overall.tasks) > 1:
        yield _intervals(overall, colours)
        yield _profiles(overall, colours)
        yield _heat_map(overall)
        points = [(r.method, r.seconds or 0, r.iqm or 0, colours[r.method]) for r in ranked]
        figure, axes = time_axes(points)
        axes.set_ylabel(f"IQM of normalised {overall.metric}")
        yield Chart("time", "Score against time", TIME_CAPTION, figure)
    for sweep in sweeps(overall)[:_SWEEPS]:
        yield _sweep(overall, sweep)


def _intervals(overall: OverallStandings, colours: Colours) -> Chart:
    rows = [row for row in overall.rows if row.iqm is not None][:MAX_ROWS]
    figure, axes = row_axes([marked(row) for row in rows], least=2)
    shades, size = [colours[row.method] for row in rows], canvas.shrinkage()
    low, middle, high = np.array([(row.low, row.iqm, row.high) for row in rows], dtype=float).T
    axes.hlines(range(len(rows)), low, high, shades, linewidth=7 * size, alpha=0.35)
    axes.scatter(middle, range(len(rows)), 28 * size**2, shades, zorder=3)
    axes.set_xlabel(f"IQM of normalised {overall.metric}")
    caption = (
        "Bars are 95% intervals for other tasks like these. Tasks differ more than methods do, so "
        "the marks, which compare methods on the same tasks, can part bars that overlap."
    )
    return Chart("iqm", "Across tasks", caption, figure)


def _profiles(overall: OverallStandings, colours: Colours) -> Chart:
    shown = [i for i, row in enumerate(overall.rows) if i < _PROFILES or row.is_control]
    names = [overall.rows[index].method for index in shown]
    figure, axes = canvas.new_axes(
        right=names, height=max(canvas.HEIGHT, 0.7 + 0.19 * len(overall.rows[:MAX_ROWS]))
    )
    levels = np.linspace(0, 1, 101)
    for place, (index, name) in enumerate(zip(shown, names, strict=True)):
        shares = aggregates.profile(overall.scores[index], levels)
        line = "--" if overall.rows[index].is_control else "-"
        width = 1.6 * canvas.shrinkage()
        axes.plot(
            levels,
            shares,
            line,
            color=colours[name],
            lw=width,
            label=canvas.short(name),
            zorder=99 - place,
        )
    axes.legend(
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        handlelength=1.2,
        borderaxespad=0.2,
        handletextpad=0.4,
    )
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel=f"normalised {overall.metric}")
    axes.set_ylabel("share of trials that score more")
    caption = "As in rliable: a higher curve is better. The leaders and the controls are drawn."
    return Chart("profiles", "Performance profiles", caption, figure)


def _heat_map(overall: OverallStandings) -> Chart:
    names = [row.method for row in overall.rows[:MAX_ROWS]]
    tasks = overall.tasks[:_MAX_COLUMNS]
    order = sorted(
        range(len(tasks)), key=lambda k: (tasks[k].facts.family, natural_order(tasks[k].task))
    )
    labels = [canvas.short(tasks[k].task) for k in order]
    means = np.array([[scores[k].mean() for k in order] for scores in overall.scores[:MAX_ROWS]])
    below = 0.2 + 0.055 * max(map(len, labels))
    figure, axes = canvas.new_axes(names, ["scale"], 0.3 + below + 0.17 * len(names), below)
    image = axes.pcolormesh(np.ma.masked_invalid(means), cmap="viridis", vmin=0, vmax=1)
    axes.set(xticks=[], yticks=[], ylim=(len(names), 0))
    canvas.label_rows(axes, names, first=0.5)
    box, (width, _) = axes.get_position(), figure.get_size_inches()
    size = min(7 * canvas.shrinkage(), 66 * box.width * width / len(labels))
    for column, label in enumerate(labels):
        where = axes.get_xaxis_transform()
        axes.text(
            column + 0.5,
            -0.01,
            label,
            transform=where,
            rotation=90,
            ha="center",
            va="top",
            size=size,
        )
    axes.plot(
        np.arange(len(labels)) + 0.5,
        means.argmax(axis=0) + 0.5,
        "o",
        color="white",
        mec="black",
        mew=0.4,
        ms=size / 2,
    )
    figure.colorbar(image, cax=figure.add_axes((box.x1 + 0.015, box.y0, 0.02, box.height)))
    caption = f"Mean normalised {overall.metric}. A dot marks each task's best; a gap, a failure."
    return Chart("heat-map", "Methods by tasks", caption, figure)


def _sweep(overall: OverallStandings, sweep: Sweep) -> Chart:
    lines = dict(list(sweep.lines.items())[:_LINES])
    values = list({repr(value): value for points in lines.values() for value, _ in points}.values())
    numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    values.sort(key=float if numeric else lambda value: natural_order(str(value)))
    figure, axes = canvas.new_axes()
    if numeric and values[0] > 0 and values[-1] > 20 * values[0]:
        canvas.logarithmic(axes, "x")
    if not numeric or len(values) < 9:
        axes.set_xticks(
            values if numeric else range(len(values)), [canvas.short(str(v)) for v in values]
        )
        axes.xaxis.set_minor_locator(NullLocator())
    colours = canvas.colours((others, False) for others in lines)
    for others, points in lines.items():
        drawn = []
        for value, index in points:
            seeds = min(map(len, overall.scores[index]))
            by_seed = np.mean([task[:seeds] for task in overall.scores[index]], axis=0)
            if np.isfinite(by_seed).all() and (found := estimate(by_seed.tolist())):
                drawn.append(
                    (value if numeric else values.index(value), found.mean, found.margin or 0)
                )
        x, mean, margin = np.reshape(sorted(drawn), (-1, 3)).T
        axes.errorbar(
            x, mean, margin, fmt="o-", color=colours[others], ms=4, label=canvas.short(others)
        )
    if any(lines):
        axes.legend(frameon=False)
    axes.set(xlabel=canvas.short(sweep.option), ylabel=f"mean normalised {overall.metric}")
    caption = "The mean over these tasks, with its 95% interval over seeds."
    return Chart(
        f"sweep-{sweep.method}-{sweep.option}",
        f"{sweep.method} against {sweep.option}",
        caption,
        figure,
    )
