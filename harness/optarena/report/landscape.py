"""The picture of a noisy task with one variable: f, its expectation, and where methods ended up."""

import dataclasses
import re

import numpy as np

from optarena.analysis.standings import TaskStandings
from optarena.core.task import Task
from optarena.errors import UsageError
from optarena.planning.dependencies import Snapshot
from optarena.planning.identity import task_digest
from optarena.planning.trials import build_task
from optarena.registry.plugins import Registry
from optarena.registry.specs import parse
from optarena.report import canvas
from optarena.report.canvas import GREY, INK, Chart
from optarena.report.charts import MAX_CURVES, Colours, drawn
from optarena.results.collection import Trials
from optarena.results.record import Record
from optarena.results.versions import unversioned

_POINTS = 600
_SEEDS = 200
_WORD_OR_NUMBER = re.compile(r"\w+|[-+.\de]+")


def landscape(task: TaskStandings, results: Trials, colours: Colours) -> Chart | None:
    """The picture, if the task is of that kind. `UsageError` says why it cannot be drawn."""
    rows, remark = drawn([row for row in task.rows if row.finished], MAX_CURVES)
    if task.facts.setting == "offline" or not rows or rows[0].finished[0].path is None:
        return None
    if results.designs(rows[0].finished[0]).shape[1] != 1:
        return None
    loaded = _same_task(unversioned(task.facts))
    if loaded.space.kinds != {"continuous"}:
        return None
    picks = [np.vstack([results.designs(r) for r in row.finished[:_SEEDS]]) for row in rows]
    x = np.linspace(*loaded.space.limits(np.vstack(picks)), _POINTS)
    nominal, expected = loaded.evaluate(x), loaded.score(x)

    names = [row.method for row in rows]
    strip, top = 0.1 + 0.17 * len(rows), 2.1
    height = max(canvas.HEIGHT, top + strip + 0.62)
    figure, below = canvas.new_axes(left=[*names, "value of f"], height=height)
    left, bottom, width, full = below.get_position().bounds
    below.set_position((left, bottom, width, strip / height))
    above = figure.add_axes(
        (left, bottom + strip / height, width, full - strip / height), sharex=below
    )
    above.tick_params(labelbottom=False)
    above.plot(x, nominal, color=GREY, linewidth=1.1, label="f, without noise")
    above.plot(x, expected, color=INK, linewidth=1.8, label="expected under noise")
    above.legend(frameon=False)
    for y, (name, designs) in enumerate(zip(names, picks, strict=True)):
        below.plot(
            designs, np.full(len(designs), y), "o", color=colours[name], ms=5.5, mew=0, alpha=0.45
        )
    for axes in (above, below):
        axes.axvline(x[np.argmax(loaded.sign * expected), 0], color=INK, linestyle=":", linewidth=1)
    below.set(yticks=[], ylim=(len(rows) - 0.3, -0.8), xlabel=canvas.short(loaded.space.names[0]))
    canvas.label_rows(below, names)
    caption = "A dot for each seed's recommendation. The dotted line is the robust optimum."
    return Chart("landscape", "What each method recommends", caption + remark, figure)


def _same_task(record: Record) -> Task:
    """Load the task that a record names, taking nothing in the record on trust.

    A results folder may come from anyone, and must not start a download or run a file. So the name
    has to be of an installed task that itself declares a `budget` option, and has no data set, and
    no option may be a path or an address.
    """
    name, options = parse(record.task)
    registry = Registry.installed()
    entry = registry.tasks.get(name)
    if entry is None:
        raise UsageError(f"{name} is not an installed task.")
    if entry.dataset or "budget" not in (field.name for field in dataclasses.fields(entry.options)):
        raise UsageError(
            f"a report loads only tasks with a budget option and no data, unlike {name}."
        )
    if not all(_WORD_OR_NUMBER.fullmatch(value) for value in options.values()):
        raise UsageError("a report does not load a task whose options may name a file.")
    task = build_task(registry.task(record.task))
    own = {name: each for name, each in record.task_files.items() if name.startswith("import:")}
    if task_digest(task) != record.task_digest or Snapshot().changed(own, None):
        raise UsageError(f"the installed {name} is not the version that these trials ran on.")
    return task
