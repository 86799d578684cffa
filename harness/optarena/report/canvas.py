"""What the figures have in common: their style, colours, labels and files."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from optarena.core.messages import one_line
from optarena.results.output import users_file

INK, GREY = "#1f2933", "#7b8794"
#: Sizes are in inches at a font of 9 points. For a paper, the figure and its font both shrink.
WIDTH, HEIGHT = 6.0, 3.5
_COLUMN_WIDTH, _COLUMN_FONT = 3.3, 6.0
_LONGEST = 28
_INCHES_A_LETTER = 0.072
_PALETTE = """
#0072b2 #d55e00 #009e73 #b4509b #c98a00 #5b4bc4 #1aa3c9 #c2284b #6b8e23 #8c564b
#003f6b #f0784a #00614a #e377c2 #857000 #9b7fe0 #2f7f86 #7d1535 #4cb944 #b58969
"""
_STYLE = {
    "font.size": 9,
    "figure.figsize": (WIDTH, HEIGHT),
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,  # names are not formulas, even with a $ in them
    "text.hinting": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "optarena",
    "axes.edgecolor": "#cbd2d9",
    "axes.labelcolor": "#52606d",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff2",
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


@dataclass(frozen=True)
class Chart:
    """A figure, with a word for its file name, and the words that go above and below it."""

    name: str
    title: str
    caption: str
    figure: Figure

    def svg(self) -> str:
        """An <svg> element."""
        self.figure.savefig(file := io.StringIO(), format="svg", metadata=_NO_METADATA)
        return "<svg" + file.getvalue().partition("<svg")[2]

    def save(self, path: Path) -> None:
        with users_file(path) as file:
            self.figure.savefig(file, format=path.suffix[1:], dpi=300)


_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


@contextmanager
def style(for_paper: bool = False) -> Iterator[None]:
    """Draw and save figures within this, whatever the user's own Matplotlib settings."""
    column = {"font.size": _COLUMN_FONT, "figure.figsize": (_COLUMN_WIDTH, 1)} if for_paper else {}
    with matplotlib.style.context(["default", _STYLE, column]), warnings.catch_warnings():
        # The browser sets the text, with fonts that Matplotlib does not have.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def colours(methods: Iterable[tuple[str, bool]]) -> dict[str, str]:
    """A colour for each (method, is it a control), the same in every figure. Controls are grey."""
    palette = cycle(_PALETTE.split())
    return {method: GREY if control else next(palette) for method, control in dict(methods).items()}


def short(name: str) -> str:
    """A name that fits beside a figure. Its end is kept, as that is where options differ."""
    name = one_line(name)
    return name if len(name) <= _LONGEST else f"{name[:12]}…{name[13 - _LONGEST :]}"


def shrinkage() -> float:
    """How much smaller than on the page everything is drawn."""
    return float(matplotlib.rcParams["font.size"]) / 9


def new_axes(
    left: Iterable[str] = (), right: Iterable[str] = (), height: float = HEIGHT, below: float = 0.5
) -> tuple[Figure, Axes]:
    """Axes with room for these names at their sides.

    The margins are worked out here because Matplotlib's layout engines draw everything twice.
    """
    before, after = (
        max((len(short(name)) * _INCHES_A_LETTER + 0.35 for name in names), default=least)
        for names, least in ((left, 0.8), (right, 0.25))
    )
    width = matplotlib.rcParams["figure.figsize"][0] / shrinkage()
    figure = Figure((width * shrinkage(), height * shrinkage()))
    box = (
        before / width,
        below / height,
        1 - (before + after) / width,
        1 - (below + 0.12) / height,
    )
    axes = figure.add_axes(box)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(_tick))
    return figure, axes


def logarithmic(axes: Axes, which: str, linear_below: float | None = None) -> None:
    """Make the "x" or "y" axis logarithmic, or so only above a value if zero has to fit on it."""
    axis = getattr(axes, f"{which}axis")
    if linear_below is None:
        axes.set(**{f"{which}scale": "log"})
        axis.set_major_locator(LogLocator(numticks=6))
    else:
        getattr(axes, f"set_{which}scale")("symlog", linthresh=linear_below, linscale=0.5)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_tick))


def label_rows(axes: Axes, names: list[str], first: float = 0) -> None:
    """Name the rows y = first, first + 1, … at the left. Ticks would take several times as long."""
    for y, name in enumerate(names):
        where = axes.get_yaxis_transform()
        axes.text(-0.02, first + y, short(name), transform=where, ha="right", va="center")


def label_points(axes: Axes, points: list[tuple[str, float, float, str]]) -> None:
    """Name each (name, x, y, colour) in the right margin, spread out so that no names overlap."""
    axes.autoscale_view()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    to_axes = axes.transData + axes.transAxes.inverted()
    spots = to_axes.transform([(x, y) for _, x, y, _ in points])
    order = np.argsort(spots[:, 1], kind="stable")
    inches = axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi
    steps = min(0.155 * shrinkage() / inches, 1 / len(points)) * np.arange(len(points))
    # The mean of pushing names up and pushing them down keeps a cluster about its own middle.
    slack = spots[order, 1] - steps
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    heights = np.clip(middle, 0, 1 - steps[-1]) + steps
    leaders, shades = [], []
    for index, height in zip(order, heights, strict=True):
        name, _, _, colour = points[index]
        axes.text(1.06, height, short(name), transform=axes.transAxes, va="center", color=colour)
        leaders.append([spots[index], (1, spots[index, 1]), (1.05, height)])
        shades.append(colour)
    lines = LineCollection(leaders, colors=shades, linewidths=0.6, alpha=0.45, clip_on=False)
    lines.set_transform(axes.transAxes)
    axes.add_collection(lines, autolim=False)


def _tick(value: float, position: Any) -> str:
    return f"{value:z.7g}".replace("-", "−")
