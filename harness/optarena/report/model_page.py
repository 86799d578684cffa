"""A page about a model of a user's own runs, and the designs that it chose."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from optarena.core.designs import distinct_rows
from optarena.core.problem import Data
from optarena.core.quality import Quality
from optarena.core.space import Array, Space
from optarena.report import canvas
from optarena.report.canvas import GREY, Chart
from optarena.report.html import Picture, html_path, templates
from optarena.results.output import users_file

_ROW, _DESIGN = "#0072b2", "#d55e00"
_MOST_POINTS, _MOST_EFFECTS, _MOST_COLUMNS, _STEPS = 1000, 12, 30, 25


@dataclass(frozen=True)
class ModelView:
    """What the page shows, with results in the user's units.

    Attributes:
        sign: 1 if higher results are better, and -1 if lower ones are.
        held_out: (measured, predicted) results of rows that their predictor never saw.
        predict: gives the mean and standard deviation at designs.
        table: the designs as the user sees them.
    """

    space: Space
    target: str
    sign: int
    rows: Data
    designs: Array
    held_out: tuple[Array, Array]
    predict: Callable[[Array], tuple[Array, Array]]
    table: pd.DataFrame


def write_model_page(view: ModelView, path: str | os.PathLike[str]) -> None:
    """Write one HTML file that needs nothing else."""
    path, quality = html_path(path), Quality.measure(*view.held_out)

    def pictures(*charts: Chart) -> list[Picture]:
        return [Picture(c.name, c.title, c.caption, Markup(c.svg())) for c in charts]

    with canvas.style():
        sections = {
            "The model and the designs": pictures(_agreement(view), _map(view)),
            "The effect of each variable": pictures(*_effects(view)),
        }
    shown = view.table if view.table.shape[1] <= _MOST_COLUMNS else view.table.iloc[:, -2:]
    page = templates().get_template("model.html")
    text = page.render(
        target=view.target,
        rows=len(view.rows),
        quality=quality,
        weak=quality.is_weak(len(distinct_rows(view.rows.x[:10_000]))),
        header=list(shown),
        cells=shown.map(lambda cell: f"{cell:.5g}" if isinstance(cell, float) else cell).to_numpy(),
        sections=sections,
    )
    with users_file(path) as file:
        file.write(text.encode(errors="replace"))


def _thinned(values: Array) -> Array:
    return values[:: len(values) // _MOST_POINTS + 1]


def _agreement(view: ModelView) -> Chart:
    measured, predicted = map(_thinned, view.held_out)
    figure, axes = canvas.new_axes()
    ends = [measured.min(), measured.max()]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.scatter(measured, predicted, 16, _ROW, alpha=0.7, linewidths=0)
    axes.set(xlabel=f"measured {canvas.short(view.target)}", ylabel="predicted")
    caption = "Each row is predicted by a model that did not see it. A perfect one is on the line."
    return Chart("held-out", "Predictions against measurements", caption, figure)


def _map(view: ModelView) -> Chart:
    space, rows = view.space, _thinned(view.rows.x)
    x = space.to_scale(np.concatenate([rows, view.designs]))
    numbers = x[:, ~space.categorical]
    numbers = numbers / np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1)
    choices = [c[:, None] == np.unique(c) for c in x[:, space.categorical].T]
    z = np.hstack([numbers, *choices])
    z -= z.mean(axis=0)
    sizes, directions = np.linalg.eigh(z @ z.T)
    u, v = (directions[:, :-3:-1] * np.sqrt(np.maximum(sizes[:-3:-1], 0))).T
    figure, axes = canvas.new_axes()
    worth = pd.Series(view.sign * _thinned(view.rows.y)).rank(pct=True)
    axes.scatter(
        u[: len(rows)], v[: len(rows)], s=22, c=worth, cmap="Blues", vmin=-0.3, linewidths=0
    )
    axes.scatter(u[len(rows) :], v[len(rows) :], s=36, c=_DESIGN, marker="D", edgecolors="white")
    axes.set(xlabel="first principal component", ylabel="second")
    caption = "Rows are blue, and the better ones are darker. The designs are orange."
    return Chart("map", "The designs among the rows", caption, figure)


def _effects(view: ModelView) -> Iterator[Chart]:
    """Each variable is moved alone from the most promising design. The strongest come first."""
    space, rows = view.space, view.rows
    starts = view.designs if len(view.designs) else rows.x[[np.argmax(view.sign * rows.y)]]
    start = starts[np.argmax(view.sign * view.predict(starts)[0])]
    lower, upper = space.scaled_bounds
    curves = []
    for k in range(space.dim):
        count = int(upper[k]) + 1 if space.categorical[k] else _STEPS
        moved = np.tile(space.to_scale(start[None]), (count, 1))
        moved[:, k] = np.linspace(lower[k], upper[k], count)
        x = space.clip(space.from_scale(moved))
        x = x[np.unique(x[:, k], return_index=True)[1]]
        curves.append((k, x[:, k], *view.predict(x)))
    for k, values, mean, std in sorted(curves, key=lambda c: -np.ptp(c[2]))[:_MOST_EFFECTS]:
        variable = space.variables[k]
        figure, axes = canvas.new_axes(height=2.8)
        axes.scatter(_thinned(rows.x[:, k]), _thinned(rows.y), 12, GREY, alpha=0.5, linewidths=0)
        if space.categorical[k]:
            axes.errorbar(values, mean, 2 * std, fmt="o", color=_ROW)
            names = [canvas.short(str(name))[:14] for name in getattr(variable, "categories", ())]
            if sum(map(len, names)) <= 70:
                axes.set_xticks(values, [names[int(value)] for value in values])
        else:
            axes.plot(values, mean, color=_ROW)
            axes.fill_between(values, mean - 2 * std, mean + 2 * std, color=_ROW, alpha=0.15, lw=0)
            if getattr(variable, "log", False):
                canvas.logarithmic(axes, "x")
        along = axes.get_xaxis_transform()
        axes.plot(view.designs[:, k], [0.03] * len(view.designs), "^", c=_DESIGN, transform=along)
        axes.set(xlabel=canvas.short(variable.name), ylabel=canvas.short(view.target))
        caption = (
            "The prediction, within two deviations, as this variable alone moves from the most "
            "promising design. Rows are grey, and the designs' values are orange."
        )
        yield Chart(f"effect-{k}", variable.name, caption, figure)
