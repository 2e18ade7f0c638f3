"""Figures, made without pyplot so that they need no display and leave no global state."""

import itertools
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, SymmetricalLogLocator
from numpy.typing import ArrayLike, NDArray

from radar_envs.runs.files import PathLike, atomic_output

# One column and both columns of an IEEE page.
COLUMN_IN, PAGE_IN = 3.5, 7.16
_FONT_PT = 8
_FOLD = 24
_MAX_DOTS = 200
_PANEL_IN = 1.15
_MARKERS = "osD^vP*X<>h"


class PaperFigure(Figure):
    """Embeds TrueType fonts however it is saved. Publishers refuse the default, Type 3."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **keywords)


def save_figure(figure: Figure, path: PathLike, *, overwrite: bool = False) -> None:
    """Save atomically, in the format of the path's suffix."""
    dpi = 300 if isinstance(figure, PaperFigure) else 150
    with atomic_output(path, overwrite=overwrite) as partial:
        figure.savefig(partial, dpi=dpi, format=partial.suffix[1:] if Path(path).suffix else "png")


def log_scale_if_wide(panel: Axes, axis: Literal["x", "y"], values: ArrayLike) -> None:
    """Keep one far value, such as a blind policy's error, from hiding the others' differences."""
    array = np.asarray(values, float)
    one_sign = array.size and ((array > 0).all() or (array < 0).all())
    if not one_sign or abs(array).max() < 10 * abs(array).min():
        return
    linear_below = 10 ** np.floor(np.log10(abs(array).min()))
    getattr(panel, f"set_{axis}scale")("symlog", linthresh=linear_below, linscale=0.3)
    ticks = getattr(panel, f"{axis}axis")
    steps = (1,) if axis == "x" else (1, 2, 5)  # there is less room for labels side by side
    ticks.set_major_locator(SymmetricalLogLocator(base=10, linthresh=linear_below, subs=steps))
    ticks.set_major_formatter("{x:g}")
    panel.autoscale(axis=axis)


def comparison_figure(
    summary: pd.DataFrame,
    scores: Mapping[tuple[str, str], NDArray[np.float64]],
    labels: Mapping[str, str],
    width_in: float | None,
) -> Figure:
    """Each policy's mean and 95% interval, over its seeds' means or else its first episodes.

    `scores` holds an array of shape (seeds, episodes) for each policy and metric.
    """
    policies = list(summary.index.unique("policy"))
    width_in = width_in or (COLUMN_IN if len(labels) <= 2 else PAGE_IN)
    n_rows = -(-len(labels) // max(1, int((width_in - 1) / _PANEL_IN)))
    figure, panels = _panels(len(labels), n_rows, width_in, 0.5 + 0.19 * len(policies), sharey=True)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, _MAX_DOTS)
    for panel, metric in zip(panels, labels, strict=True):
        for row, policy in enumerate(policies):
            mean, low, high = summary.loc[(policy, metric)]
            table, colour = scores[policy, metric], f"C{row}"
            if len(table) > 1:
                seeds = pd.DataFrame(table).mean(axis=1)
                panel.plot(seeds, [row + 0.3] * len(seeds), "^", color=colour, ms=3, mew=0)
            else:
                dots = table[0, :_MAX_DOTS]
                panel.plot(dots, row + jitter[: len(dots)], ".", c=colour, alpha=0.3, ms=3, mew=0)
            panel.plot([low, high], [row, row], "|-", color="black", linewidth=0.8, ms=4, mew=0.8)
            panel.plot(mean, row, "o", color=colour, markeredgecolor="black", ms=4, mew=0.6)
        panel.set_xlabel(labels[metric], fontsize=_FONT_PT, parse_math=False)
        panel.set_yticks(range(len(policies)), [*map(_folded, policies)], parse_math=False)
        panel.set_ylim(len(policies) - 0.4, -0.5)
        panel.locator_params(axis="x", nbins=3)
        log_scale_if_wide(panel, "x", summary.xs(metric, level="metric")["mean"].dropna())
        panel.grid(axis="x", alpha=0.3)
    return figure


def sweep_figure(
    summary: pd.DataFrame, setting_label: str, labels: Mapping[str, str], width_in: float | None
) -> Figure:
    """A line for each policy, with 95% intervals. Markers tell the lines apart in grey."""
    values, policies = summary.index.unique(0), list(summary.index.unique("policy"))
    width_in = width_in or COLUMN_IN
    n_rows = -(-len(labels) // max(1, int(width_in / 2.3)))
    figure, panels = _panels(len(labels), n_rows, width_in, 2.0)
    numeric = pd.api.types.is_numeric_dtype(values)
    places = np.asarray(values if numeric else range(len(values)), float)
    order = places.argsort()
    for panel, metric in zip(panels, labels, strict=True):
        intervals = summary.xs(metric, level="metric")
        lines: list[Any] = []
        for policy, marker in zip(policies, itertools.cycle(_MARKERS)):
            mean, low, high = intervals.xs(policy, level="policy").to_numpy()[order].T
            errors = [mean - low, high - mean]
            style: dict[str, Any] = {"ms": 3.5, "lw": 1, "elinewidth": 0.7, "capsize": 1.5}
            lines.append(panel.errorbar(places[order], mean, errors, marker=marker, **style))
        if not numeric:
            panel.set_xticks(places, [*map(_folded, values)], parse_math=False)
        elif places.min() > 0 and places.max() >= 8 * places.min() and _is_geometric(places[order]):
            panel.set_xscale("log")
            panel.xaxis.set_minor_locator(NullLocator())
        if numeric and len(places) <= 7:
            panel.set_xticks(places, [f"{place:g}" for place in places])
        log_scale_if_wide(panel, "y", intervals["mean"].dropna())
        panel.set_xlabel(setting_label, fontsize=_FONT_PT, parse_math=False)
        panel.set_ylabel(labels[metric], fontsize=_FONT_PT, parse_math=False)
        panel.grid(alpha=0.3)
    names = [*map(_folded, policies)]
    n_columns = max(1, int(width_in / (0.45 + 0.06 * min(_FOLD, max(map(len, names))))))
    legend = figure.legend(
        lines, names, loc="outside upper center", ncols=n_columns, fontsize=_FONT_PT, frameon=False,
        columnspacing=1, handlelength=1.5,
    )  # fmt: skip
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.set_figheight(figure.get_figheight() + 0.18 * -(-len(names) // n_columns))
    return figure


def _panels(
    count: int, n_rows: int, width_in: float, row_in: float, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    figure = PaperFigure((width_in, n_rows * row_in), layout="constrained")
    panels = figure.subplots(n_rows, -(-count // n_rows), squeeze=False, **sharing).ravel()
    for panel in panels:
        panel.tick_params(labelsize=_FONT_PT - 1)
        panel.spines[["top", "right"]].set_visible(False)
    for panel in panels[count:]:
        panel.remove()
    return figure, list(panels[:count])


def _is_geometric(places: NDArray[np.float64]) -> bool:
    """Whether sorted values lie more evenly on a logarithmic axis."""
    linear, logarithmic = (np.diff(each) / np.ptp(each) for each in (places, np.log(places)))
    return bool(logarithmic.max() < linear.max())


def _folded(name: str) -> str:
    """A long name, such as a path, would leave the panels no room."""
    return textwrap.fill(name, _FOLD)
