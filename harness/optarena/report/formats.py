"""Tables and paragraphs as Markdown, LaTeX and HTML. Whatever they hold stays plain text."""

import html
import re
import unicodedata
from collections.abc import Iterable

from optarena.core.messages import one_line
from optarena.report.tables import Table

Blocks = Iterable[Table | str]

_MARKDOWN = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {mark: f"\\{mark}" for mark in "\\`*_[]|~$#"}
)
_LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
}
# LaTeX sets \@nodocument to \relax at \begin{document}, so the file compiles alone or by \input.
_LATEX_START = r"""% Compile this, or \input it into a paper that loads booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\optarenaend{}
\else
  \documentclass{article}
  \usepackage{booktabs,graphicx}
  \usepackage[margin=2cm]{geometry}
  \def\optarenaend{\end{document}}
  \begin{document}
\fi"""


def markdown(blocks: Blocks) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(_markdown(block))
            continue
        rule = [":--" if i in block.names else "--:" for i in range(len(block.header))]
        header, *rows = (
            map(_markdown, cells) for cells in [block.header, *(row.cells for row in block.rows)]
        )
        parts.append(f"### {_markdown(block.title)} ({_markdown(block.subtitle)})")
        parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows]))
        notes = [f"- **{_markdown(warning)}**" for warning in block.warnings]
        notes += [f"- {_markdown(note)}" for note in block.notes]
        parts += ["\n".join(notes)] if notes else []
    return "\n\n".join(parts) + "\n"


def latex(blocks: Blocks) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(rf"\noindent{{\footnotesize {latex_text(block)}\par}}")
            continue
        columns = "".join("l" if i in block.names else "r" for i in range(len(block.header)))
        # Braces keep a cell that starts with [ or * from being read as an argument of \\.
        header, *rows = (
            " & ".join(f"{{{latex_text(cell)}}}" for cell in cells) + r" \\"
            for cells in [block.header, *(row.cells for row in block.rows)]
        )
        lines = [
            r"\begin{flushleft}",
            rf"\textbf{{{latex_text(block.title)}}} ({latex_text(block.subtitle)})",
            r"\par\nopagebreak\smallskip",
            *[rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule"],
            *[*rows, r"\bottomrule", r"\end{tabular}\par\nopagebreak\smallskip"],
            *(
                rf"{{\footnotesize {latex_text(note)}\par}}"
                for note in block.warnings + block.notes
            ),
            r"\end{flushleft}",
        ]
        parts.append("\n".join(lines))
    return latex_document(parts)


def latex_document(parts: Iterable[str]) -> str:
    """A file that compiles alone, and by \\input in a paper."""
    return "\n\n".join([_LATEX_START, *parts, r"\optarenaend"]) + "\n"


def html_blocks(blocks: Blocks) -> str:
    return "\n".join(
        f"<p>{_html(block)}</p>"
        if isinstance(block, str)
        else f"<h4>{_html(block.title)} ({_html(block.subtitle)})</h4>\n{html_table(block)}"
        for block in blocks
    )


def html_table(table: Table) -> str:
    """The table and its notes, without its title."""

    def cells(texts: list[str], tag: str) -> str:
        left = ' style="text-align:left"'
        return "".join(
            f"<{tag}{left if i in table.names else ''}>{_html(text)}</{tag}>"
            for i, text in enumerate(texts)
        )

    rows = "\n".join(f'<tr class="{row.tone}">{cells(row.cells, "td")}</tr>' for row in table.rows)
    notes = [f'<p class="warning"><strong>{_html(text)}</strong></p>' for text in table.warnings]
    notes += [f'<p class="note">{_html(text)}</p>' for text in table.notes]
    head = f"<thead><tr>{cells(table.header, 'th')}</tr></thead>"
    # The classes stop a notebook from typesetting what lies between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><div class="scroll"><table>{head}'
        f"<tbody>\n{rows}\n</tbody></table></div>{''.join(notes)}</div>"
    )


def _html(text: str) -> str:
    return html.escape(one_line(text))


def _markdown(text: str) -> str:
    escaped = one_line(text).strip().translate(_MARKDOWN)
    # A word joiner after @ keeps a message from notifying whoever has that name on GitHub.
    return re.sub(r"(?<!\w)@(?=\w)", "@&#8288;", escaped)


def latex_text(text: str) -> str:
    escaped = "".join(map(_latex_character, re.sub("-(?=-)", "-\0", one_line(text))))
    return escaped.replace("\0", "{}")


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    # pdfLaTeX stops at most of Unicode, but knows the accented letters of Latin-1.
    if ord(character) <= 0xFF and unicodedata.normalize("NFD", character)[0].isascii():
        return character
    return f"[U+{ord(character):04X}]"
