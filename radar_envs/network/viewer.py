"""A map of one network: nodes by mode, true targets, fused tracks and ESM bearings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from radar_envs.network.config import NetworkSettings
from radar_envs.network.memory import Worlds

_ESM, _RADAR, _TRUTH, _TRACK = "#0072b2", "#d55e00", "#111111", "#009e73"
_ELLIPSE_SIGMAS = 20  # a track is good to metres, on a map of kilometres
_LEADER_S = 10


def draw_network(world: Worlds, config: NetworkSettings) -> NDArray[np.uint8]:
    """`world` holds one world's part of each array."""
    status = world.status
    figure = Figure(figsize=(5.6, 6.4), dpi=100)
    canvas = FigureCanvasAgg(figure)
    axes = figure.add_axes((0.1, 0.185, 0.86, 0.7525))
    nodes = world.nodes[: status["n_nodes"]]
    _draw_nodes(axes, nodes, config)
    _draw_bearings(axes, nodes, world.intercepts, config)
    _draw_tracks(axes, world.fused[: status["centre"]["n_fused"]])
    targets_km = world.targets["position_m"][: status["population"]["n_targets"], :2] / 1000
    axes.scatter(targets_km[:, 0], targets_km[:, 1], s=9, color=_TRUTH, zorder=4)

    side_km = (0, config.region_km)
    axes.set(xlim=side_km, ylim=side_km, xlabel="East (km)", ylabel="North (km)")
    epoch = status["epoch"] + (status["step"] < config.steps_per_epoch)
    title = f"Epoch {epoch}, {status['step'] * config.step_s:.1f} s"
    if status["step"]:
        title += f"    GOSPA {world.scores['gospa_m']:.0f} m"
    axes.set_title(title, loc="left", fontsize=11)
    figure.legend(handles=_legend(), loc="lower center", ncols=3, frameon=False, fontsize=9)
    canvas.draw()
    return np.array(np.asarray(canvas.buffer_rgba())[..., :3])


def _draw_nodes(axes: Axes, nodes: Any, config: NetworkSettings) -> None:
    places_km = nodes["position_m"][:, :2] / 1000
    colours = to_rgba_array([_ESM, _RADAR])[nodes["mode"]]
    diameter_km = 2 * nodes["coverage_radius_m"] / 1000
    coverage = EllipseCollection(
        diameter_km, diameter_km, 0, units="xy", offsets=places_km, offset_transform=axes.transData
    )
    coverage.set(facecolor=colours * (1, 1, 1, 0.05), edgecolor=colours * (1, 1, 1, 0.25))
    axes.add_collection(coverage)
    east_km, north_km = places_km.T
    axes.scatter(east_km, north_km, marker="^", s=55, color=colours, edgecolor="white", zorder=3)


def _draw_bearings(axes: Axes, nodes: Any, intercepts: Any, config: NetworkSettings) -> None:
    node, slot = np.nonzero(np.arange(intercepts.shape[1]) < nodes["n_intercepts"][:, None])
    bearings_rad = intercepts["bearing_rad"][node, slot]
    starts_km = nodes["position_m"][node, :2] / 1000
    reach_km = config.per_node("esm_radius_km")[node, None]
    ends_km = starts_km + reach_km * np.column_stack([np.sin(bearings_rad), np.cos(bearings_rad)])
    lines = list(np.stack([starts_km, ends_km], axis=1))
    axes.add_collection(LineCollection(lines, color=_ESM, linewidth=0.7, alpha=0.7))


def _draw_tracks(axes: Axes, fused: Any) -> None:
    places_km = fused["position_m"][:, :2] / 1000
    variances_m2, directions = np.linalg.eigh(fused["covariance_m2"][:, [[0, 1], [1, 3]]])
    minor_km, major_km = 2 * _ELLIPSE_SIGMAS * np.sqrt(variances_m2.T) / 1000
    angles_deg = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    ellipses = EllipseCollection(
        major_km,
        minor_km,
        angles_deg,
        units="xy",
        offsets=places_km,
        offset_transform=axes.transData,
    )
    ellipses.set(facecolor="none", edgecolor=_TRACK, linewidth=1.3, zorder=5)
    axes.add_collection(ellipses)
    ahead_km = places_km + _LEADER_S * fused["velocity_m_s"][:, :2] / 1000
    leaders = list(np.stack([places_km, ahead_km], axis=1))
    axes.add_collection(LineCollection(leaders, color=_TRACK, linewidth=1))


def _legend() -> list[Line2D]:
    track = f"Fused track ({_ELLIPSE_SIGMAS}σ)"
    return [
        Line2D([], [], color=_RADAR, marker="^", linestyle="", label="Radar node"),
        Line2D([], [], color=_ESM, marker="^", linestyle="", label="Listening node"),
        Line2D([], [], color=_TRUTH, marker=".", linestyle="", label="True target"),
        Line2D([], [], color=_ESM, linewidth=0.7, label="ESM bearing"),
        Line2D([], [], color=_TRACK, marker="o", fillstyle="none", linestyle="", label=track),
        Line2D([], [], color=_TRACK, label=f"Its next {_LEADER_S} s"),
    ]
