"""A map of one network: what its radars cover, true targets, fused tracks and ESM bearings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from radar_envs.network import drawing
from radar_envs.network.config import NetworkSettings
from radar_envs.network.drawing import ESM, LEADER_S, RADAR, TRACK, TRUTH, mark
from radar_envs.network.memory import Worlds

_ELLIPSE_SIGMAS = 20  # a track is good to metres, on a map of kilometres
_SCANNED, _UNSCANNED = "#fbe7d7", "#e3eff8"


def draw_network(world: Worlds, config: NetworkSettings) -> NDArray[np.uint8]:
    """`world` holds one world's part of each array."""
    status = world.status
    epoch = status["epoch"] + (status["step"] < config.steps_per_epoch)
    title = f"Epoch {epoch}, {status['step'] * config.step_s:.1f} s"
    if status["step"]:
        title += f"    GOSPA {world.scores['gospa_m']:.0f} m"
    axes, nodes = drawing.new_map(config.region_km, title, 3), world.nodes[: status["n_nodes"]]
    radiating = nodes[nodes["mode"] > 0]
    # Opaque, so that overlapping discs make one shape and do not blend.
    _draw_discs(axes, nodes, facecolor=_UNSCANNED, edgecolor="none")
    _draw_discs(axes, radiating, facecolor=_SCANNED, edgecolor="none")
    _draw_discs(axes, radiating, facecolor="none", edgecolor=RADAR, linewidth=0.4, alpha=0.45)
    drawing.draw_nodes(axes, nodes)

    node, slot = np.nonzero(np.arange(world.intercepts.shape[1]) < nodes["n_intercepts"][:, None])
    bearings_rad, reach_m = (
        world.intercepts["bearing_rad"][node, slot],
        1000 * config.per_node("esm_radius_km")[node],
    )
    drawing.draw_bearings(
        axes, nodes["position_m"][node], bearings_rad, reach_m, linewidth=0.7, alpha=0.7
    )
    drawing.draw_tracks(axes, world.fused[: status["centre"]["n_fused"]], _ELLIPSE_SIGMAS)
    targets_km = world.targets["position_m"][: status["population"]["n_targets"], :2] / 1000
    axes.scatter(targets_km[:, 0], targets_km[:, 1], s=9, color=TRUTH, zorder=4)
    legend = [
        mark("Radar node", RADAR, "^"),
        Patch(color=_SCANNED, label="Scanned now"),
        mark("True target", TRUTH, "."),
        mark("Listening node", ESM, "^"),
        Patch(color=_UNSCANNED, label="Covered, not scanned"),
        Line2D([], [], color=ESM, linewidth=0.7, label="ESM bearing"),
        mark(f"Fused track ({_ELLIPSE_SIGMAS}σ)", TRACK, "o", fillstyle="none"),
        Line2D([], [], color=TRACK, label=f"Its next {LEADER_S} s"),
    ]
    return drawing.finish_map(axes, legend)


def _draw_discs(axes: Axes, nodes: Any, **style: Any) -> None:
    diameters_km, places_km = (
        2 * nodes["coverage_radius_m"] / 1000,
        nodes["position_m"][:, :2] / 1000,
    )
    discs = EllipseCollection(
        diameters_km,
        diameters_km,
        0,
        units="xy",
        offsets=places_km,
        offset_transform=axes.transData,
    )
    discs.set(zorder=0, **style)
    axes.add_collection(discs, autolim=False)
