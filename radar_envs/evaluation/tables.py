"""Tables of text cells, for a terminal, a page or a paper. Cells stay text in each.

pandas writes the first. Its other writers need more packages, and leave `<`, `|` and a leading `[`
to be read as markup.
"""

import html
import re
import shutil
from typing import Literal

import numpy as np
import pandas as pd

from radar_envs.evaluation.labels import direction
from radar_envs.evaluation.statistics import Interval

Style = Literal["text", "markdown", "latex"]

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "²": "$^2$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}


class Best(str):
    """A cell to set in bold."""


def interval_cells(intervals: pd.DataFrame, metric: str | None = None) -> pd.Series:
    """A cell for each row of `mean`, `low` and `high`. With their `metric`, the best is marked."""
    scores = intervals["mean"] * direction(metric) if metric and direction(metric) else None
    best = np.zeros(len(intervals), bool) if scores is None else scores == scores.max()
    texts = (str(Interval(*row)) for row in intervals.itertuples(index=False))
    cells = [
        Best(text) if wins and len(intervals) > 1 else text
        for text, wins in zip(texts, best, strict=True)
    ]
    return pd.Series(cells, intervals.index, object)


def heading(metric: str, label: str, style: Style) -> str:
    """A terminal shows the name to look a metric up by, and a page shows its label."""
    return metric if style == "text" else label + ("", " ↑", " ↓")[direction(metric)]


def format_table(cells: pd.DataFrame, style: Style = "text") -> str:
    """The index becomes the first column. One with two levels groups the rows by its first.

    The name of the columns, if they have one, stands over them.
    """
    n_levels = cells.index.nlevels
    if style == "text":
        width = shutil.get_terminal_size((200, 0)).columns
        spaced = cells.map(lambda cell: f" {cell}").rename_axis([None] * n_levels)
        return re.sub(r" +\\$", "", spaced.to_string(line_width=width), flags=re.MULTILINE)
    header = [*cells.index.names, *cells.columns]
    rows = [[*(key if n_levels > 1 else [key]), *row] for key, *row in cells.itertuples(name=None)]
    if n_levels > 1:
        for row, repeats in zip(rows, cells.index.get_level_values(0).duplicated(), strict=True):
            row[0] = "" if repeats else row[0]
    spanner = cells.columns.name
    if style == "markdown":
        if spanner:
            header[n_levels:] = [f"{spanner}: {column}" for column in cells.columns]
        lines = [markdown_row([*map(_markdown_cell, row)]) for row in [header, *rows]]
        rule = "|---" * n_levels + "|--:" * len(cells.columns) + "|"
        return "\n".join([lines[0], rule, *lines[1:]])
    if style == "latex":
        lines = [rf"\begin{{tabular}}{{{'l' * n_levels}{'r' * len(cells.columns)}}}", r"\toprule"]
        if spanner:
            title = rf"\multicolumn{{{len(cells.columns)}}}{{c}}{{{_latex_cell(spanner)}}} \\"
            lines += ["& " * n_levels + title, rf"\cmidrule(l){{{n_levels + 1}-{len(header)}}}"]
        for index, row in enumerate([header, *rows]):
            lines += [r"\midrule"] * bool(index == 1 or (index and n_levels > 1 and row[0]))
            lines.append(" & ".join(map(_latex_cell, row)) + r" \\")
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    raise ValueError(f"the style must be 'text', 'markdown' or 'latex', not {style!r}")


def markdown_row(cells: list[str]) -> str:
    """One row from cells that are Markdown already."""
    return f"| {' | '.join(cells)} |"


def _markdown_cell(cell: str) -> str:
    """An underscore inside a word is no markup, so metrics' names stay readable."""
    text = html.escape(" ".join(cell.split()), quote=False)
    text = re.sub(r"[\\`*\[\]|]|\b_|_\b", r"\\\g<0>", text)
    return f"**{text}**" if isinstance(cell, Best) else text


def _latex_cell(cell: str) -> str:
    text = re.sub(r"^-(?=\d)", "$-$", " ".join(cell.split()).translate(str.maketrans(_LATEX)))
    return rf"\textbf{{\boldmath {text}}}" if isinstance(cell, Best) else text
