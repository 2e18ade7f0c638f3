"""Drawing the paper's figures from their tables."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

_ERROR_CDF = {"xlabel": "Mean position error in a step (m)", "ylabel": "Share of steps"}
_AXES: dict[str, dict[str, Any]] = {
    "figure1": {"xlabel": "Transmit probability", "ylabel": "Intercept range (km)"},
    "figure3": {"xlabel": "Range (km)", "ylabel": "ESM SNR (dB)", "xscale": "log"},
    "figure4": {"xlabel": "Range (km)", "ylabel": "ESM SNR (dB)", "ylim": (-15, 45)},
    "figure5": {"xlabel": "Time into an epoch (s)", "ylabel": "Position error (m)"},
    "figure6": {"xlabel": "Time (s)", "ylabel": "Count, or seconds"},
    "figure7": {"xlabel": "Epoch", "ylabel": "Accuracy"},
    "figure8": {"xlabel": "Epoch", "ylabel": "Share of time on radar"},
    "figure9": {"xlabel": "Intercept range (km)", "ylabel": "Share of nodes"},
    "figure10": _ERROR_CDF | {"xlim": (4, 16)},
    "figure11": _ERROR_CDF | {"xscale": "log"},
}


def draw(name: str, table: pd.DataFrame) -> Figure:
    panels = table.groupby("panel", sort=False)
    rows, columns = (len(panels) + 1) // 2, min(len(panels), 2)
    figure = Figure((0.6 + 3.8 * columns, 0.7 + 2.6 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes, (title, panel) in zip(grid.flat, panels, strict=True):
        for label, line in panel.groupby("line", sort=False):
            axes.plot(line["x"], line["y"], label=label)
            if "low" in line:
                axes.fill_between(line["x"], line["low"], line["high"], alpha=0.2)
        axes.set(**_AXES[name])
        axes.set_title(str(title), fontsize=10)
        axes.grid(alpha=0.3)
        axes.label_outer()
    if table["line"].nunique() > 1:
        handles = grid[0, 0].get_lines()
        figure.legend(handles=handles, loc="outside upper center", ncols=2 * columns, fontsize=9)
    return figure
