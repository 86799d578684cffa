"""Tables of plain text, which each format escapes, and how numbers are written in them."""

import math
from dataclasses import dataclass, field
from typing import Literal

from optarena.analysis.statistics import Estimate

MISSING = "–"
Tone = Literal["", "good", "bad", "muted"]


@dataclass(frozen=True)
class Row:
    cells: list[str]
    tone: Tone = ""


@dataclass(frozen=True)
class Table:
    """A titled table, with notes below it.

    Attributes:
        names: the columns that hold words, which are set flush left. The first may be long.
        warnings: notes that a reader must not miss.
    """

    title: str
    subtitle: str
    header: list[str]
    rows: list[Row]
    names: tuple[int, ...] = (0,)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Digits:
    """Writes every number in a task's table to the same decimal place."""

    decimals: int = 3

    @classmethod
    def around(cls, size: float) -> "Digits":
        """Enough decimals for three or four digits of a number of this size."""
        exponent = math.floor(math.log10(size)) if size > 0 else 0
        return cls(max(0, (3 if exponent >= 0 else 2) - exponent))

    def number(self, value: float | None, sign: str = "-") -> str:
        if value is None:
            return MISSING
        if abs(value) >= 10.0 ** (7 - self.decimals) or self.decimals > 5:
            return f"{value:{sign}z.{4 if abs(value) < 1e4 and self.decimals <= 5 else 3}g}"
        return f"{value:{sign}z.{self.decimals}f}"

    def interval(self, found: Estimate | None, sign: str = "-") -> str:
        if found is None:
            return MISSING
        mean = self.number(found.mean, sign)
        return mean if found.margin is None else f"{mean} ± {self.number(found.margin)}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds >= 1000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 100 else 0}f} s"
