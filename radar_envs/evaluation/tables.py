"""Tables of text cells, for a terminal, a page or a paper. Cells stay text in each."""

import html
import re
import shutil
from typing import Literal

import pandas as pd

Style = Literal["text", "markdown", "latex"]

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
}


def format_table(cells: pd.DataFrame, style: Style = "text") -> str:
    """The index becomes the first column."""
    if style == "text":
        width = shutil.get_terminal_size((200, 0)).columns
        spaced = cells.map(lambda cell: f" {cell}").rename_axis(None)
        return re.sub(r" +\\$", "", spaced.to_string(line_width=width), flags=re.MULTILINE)
    rows = [[cells.index.name, *cells.columns], *cells.itertuples(name=None)]
    if style == "markdown":
        lines = [markdown_row([_escape_markdown(cell) for cell in row]) for row in rows]
        return "\n".join([lines[0], "|---" + "|--:" * len(cells.columns) + "|", *lines[1:]])
    if style == "latex":
        escapes = str.maketrans(_LATEX)
        lines = [" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows]
        opening = rf"\begin{{tabular}}{{l{'r' * len(cells.columns)}}}"
        return "\n".join([opening, lines[0], r"\hline", *lines[1:], r"\end{tabular}"])
    raise ValueError(f"the style must be 'text', 'markdown' or 'latex', not {style!r}")


def markdown_row(cells: list[str]) -> str:
    """One row from cells that are Markdown already."""
    return f"| {' | '.join(cells)} |"


def _escape_markdown(text: str) -> str:
    """An underscore inside a word is no markup, so metrics' names stay readable."""
    text = html.escape(" ".join(text.split()), quote=False)
    return re.sub(r"[\\`*\[\]|]|\b_|_\b", r"\\\g<0>", text)
