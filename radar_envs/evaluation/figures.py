"""Figures, made without pyplot so that they need no display and leave no global state."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator
from numpy.typing import ArrayLike

from radar_envs.runs.files import PathLike, atomic_output

if TYPE_CHECKING:
    from radar_envs.evaluation.results import Results

_MAX_DOTS = 200
_MAX_COLUMNS = 4


def save_figure(figure: Figure, path: PathLike, *, overwrite: bool = False) -> None:
    """Save atomically, in the format of the path's suffix."""
    with atomic_output(path, overwrite=overwrite) as partial:
        figure.savefig(partial, dpi=150, format=partial.suffix[1:] if Path(path).suffix else "png")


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


def comparison_figure(results: "Results") -> Figure:
    """Each policy's mean and 95% interval, over faint dots for its first episodes."""
    policies, metrics = results.policies, results.metrics
    n_rows = -(-len(metrics) // _MAX_COLUMNS)
    n_columns = -(-len(metrics) // n_rows)
    size = (1.8 + 2.6 * n_columns, 0.5 + n_rows * (0.8 + 0.3 * len(policies)))
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(n_rows, n_columns, sharey=True, squeeze=False).ravel()
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, min(results.n_episodes, _MAX_DOTS))
    for panel, metric in zip(panels, metrics, strict=False):
        for row, policy in enumerate(policies):
            mean, low, high = results[policy, metric]
            dots = results.values(policy, metric)[:_MAX_DOTS]
            panel.plot(dots, row + jitter, ".", color=f"C{row}", alpha=0.3, markersize=4, mew=0)
            panel.plot([low, high], [row, row], "|-", color="black", linewidth=1.2)
            panel.plot(mean, row, "o", color=f"C{row}", markeredgecolor="black", markersize=5)
        panel.set_xlabel(metric)
        panel.set_yticks(range(len(policies)), policies, parse_math=False)
        panel.set_ylim(len(policies) - 0.5, -0.5)
        panel.locator_params(axis="x", nbins=4)
        log_scale_if_wide(panel, "x", [results[policy, metric].mean for policy in policies])
        panel.grid(axis="x", alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
    for panel in panels[len(metrics) :]:
        panel.remove()
    title = f"{results.task}: means and 95% intervals, {results.n_episodes:,} episodes"
    figure.suptitle(title, fontsize=11, parse_math=False)
    return figure
