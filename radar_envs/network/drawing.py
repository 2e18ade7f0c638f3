"""What the pictures of all network tasks share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

ESM, RADAR, TRUTH, TRACK = "#0072b2", "#d55e00", "#111111", "#009e73"
LEADER_S = 10


def new_map(region_km: float, title: str, legend_rows: int = 2) -> Axes:
    height_in = (592.5 + 24 * legend_rows) / 100  # video encoders need an even number of pixels
    figure = Figure(figsize=(5.6, height_in), dpi=100)
    axes = figure.add_axes((0.1, 1 - 5.216 / height_in, 0.86, 4.816 / height_in))
    axes.set(xlim=(0, region_km), ylim=(0, region_km), xlabel="East (km)", ylabel="North (km)")
    axes.set_title(title, loc="left", fontsize=11)
    return axes


def finish_map(axes: Axes, legend: Sequence[Any]) -> NDArray[np.uint8]:
    figure: Any = axes.figure
    figure.legend(
        handles=legend, loc="lower center", ncols=3, frameon=False, fontsize=9, columnspacing=1
    )
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(np.asarray(canvas.buffer_rgba())[..., :3])


def mark(label: str, colour: str, marker: str, **style: Any) -> Line2D:
    """An entry of the legend."""
    return Line2D([], [], color=colour, marker=marker, linestyle="", label=label, **style)


def draw_nodes(axes: Axes, nodes: Any) -> None:
    east_km, north_km = nodes["position_m"][:, :2].T / 1000
    colours = to_rgba_array([ESM, RADAR])[nodes["mode"]]
    axes.scatter(east_km, north_km, marker="^", s=55, color=colours, edgecolor="white", zorder=3)


def draw_bearings(
    axes: Axes, starts_m: Any, bearings_rad: Any, lengths_m: Any, **style: Any
) -> None:
    directions = np.column_stack([np.sin(bearings_rad), np.cos(bearings_rad)])
    ends_m = starts_m[:, :2] + np.reshape(lengths_m, (-1, 1)) * directions
    lines = list(np.stack([starts_m[:, :2], ends_m], axis=1) / 1000)
    axes.add_collection(LineCollection(lines, color=ESM, **style), autolim=False)


def draw_tracks(axes: Axes, fused: Any, sigmas: float, colours: Any = TRACK) -> None:
    """An ellipse of so many deviations, and a line to where the track will be."""
    places_km = fused["position_m"][:, :2] / 1000
    variances_m2, directions = np.linalg.eigh(fused["covariance_m2"][:, [[0, 1], [1, 3]]])
    minor_km, major_km = 2 * sigmas * np.sqrt(variances_m2.T) / 1000
    angles_deg = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    ellipses = EllipseCollection(
        major_km,
        minor_km,
        angles_deg,
        units="xy",
        offsets=places_km,
        offset_transform=axes.transData,
    )
    ellipses.set(facecolor="none", edgecolor=colours, linewidth=1.3, zorder=5)
    axes.add_collection(ellipses, autolim=False)
    ahead_km = places_km + LEADER_S * fused["velocity_m_s"][:, :2] / 1000
    leaders = list(np.stack([places_km, ahead_km], axis=1))
    axes.add_collection(
        LineCollection(leaders, color=colours, linewidth=1, zorder=5), autolim=False
    )
