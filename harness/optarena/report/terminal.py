"""Tables for a terminal.

They are laid out here because Rich's own table cuts numbers short to make room for a long name,
and takes seconds over a thousand rows. A name that does not fit gets a line to itself instead.
"""

import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from optarena.core.messages import one_line
from optarena.report.tables import Row, Table

_STYLES = {
    "": Style(),
    "good": Style(color="green", bold=True),
    "bad": Style(color="yellow"),
    "muted": Style(dim=True),
    "title": Style(bold=True),
}
_GAP = "  "


def segments(blocks: Iterable[Table | str], width: int) -> Iterator[Segment]:
    """Styled lines for tables and paragraphs. Nothing in them is read as markup."""
    for index, block in enumerate(blocks):
        if index:
            yield Segment.line()
        lines = _wrapped(block, width, "muted") if isinstance(block, str) else _lines(block, width)
        for text, tone in lines:
            yield Segment(text.rstrip(), _STYLES[tone])
            yield Segment.line()


def _lines(table: Table, width: int) -> Iterator[tuple[str, str]]:
    rows = [Row(table.header, "muted"), *table.rows]
    columns = [_aligned([one_line(row.cells[i]) for row in rows]) for i in range(len(table.header))]
    widths = [max(map(cell_len, column)) for column in columns]
    name = table.names[0]
    room = width - sum(widths) + widths[name] - len(_GAP) * (len(widths) - 1)
    widths[name] = max(min(widths[name], room), len(table.header[name]))

    def joined(cells: list[str]) -> str:
        gaps = [" " * (size - cell_len(cell)) for cell, size in zip(cells, widths, strict=False)]
        return _GAP.join(
            cell + gap if i in table.names else gap + cell
            for i, (cell, gap) in enumerate(zip(cells, gaps, strict=True))
        )

    yield from _wrapped(f"{table.title} ({table.subtitle})", width, "title")
    for index, row in enumerate(rows):
        cells = [column[index] for column in columns]
        if cell_len(cells[name]) > widths[name]:
            yield from _wrapped(joined(cells[: name + 1]), width, row.tone)
            cells[: name + 1] = [""] * (name + 1)
        yield joined(cells), row.tone
        if not index:
            yield "─" * min(width, cell_len(joined([""] * len(cells)))), "muted"
    for warning in table.warnings:
        yield from _wrapped(warning, width, "bad", indent="  ")
    for note in table.notes:
        yield from _wrapped(note, width, "muted", indent="  ")


def _aligned(column: list[str]) -> list[str]:
    """Pad the margins of a column of "mean ± margin", so that its means line up."""
    parts = [cell.partition(" ± ") for cell in column[1:]]
    if not (size := max((len(margin) for _, _, margin in parts), default=0)):
        return column
    return [column[0], *(f"{mean}{sign:3}{margin:>{size}}" for mean, sign, margin in parts)]


def _wrapped(text: str, width: int, tone: str, indent: str = "") -> Iterator[tuple[str, str]]:
    for line in textwrap.wrap(
        one_line(text), width, subsequent_indent=indent, break_on_hyphens=False
    ):
        yield line, tone
