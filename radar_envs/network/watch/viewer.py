"""A map of one watch: lit sectors, crossing bearings, how each track is held, and shadow."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Wedge
from numpy.typing import NDArray

from radar_envs.compiled.algebra import vector
from radar_envs.compiled.jit import kernel
from radar_envs.compiled.records import Array, Records
from radar_envs.network import drawing
from radar_envs.network.drawing import ESM, RADAR, TRACK, TRUTH, mark
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.memory import Worlds
from radar_envs.network.watch.model import Model
from radar_envs.tracking.central.looks import ALL_ROUND, LISTENING, N_SECTORS
from radar_envs.tracking.central.state import Post
from radar_envs.world.ground import Ground, ground_height_m, in_sight
from radar_envs.world.motion import SILENCE

_ELLIPSE_SIGMAS = 10
_PASSIVE, _SHADOW = "#9b30b8", "#7d7d8c"
_PIXELS = 120
_OVERSHOOT_M = 400.0  # so that bearings are seen to cross


def draw_watch(world: Worlds, model: Model, config: WatchSettings) -> NDArray[np.uint8]:
    """`world` holds one world's part of each array."""
    return drawing.finish_map(*map_watch(world, model, config))


def map_watch(world: Worlds, model: Model, config: WatchSettings) -> tuple[Axes, list[Any]]:
    """The map, and the entries of its legend."""
    status, nodes = world.status, world.nodes[: world.status["n_nodes"]]
    title = f"{status['step'] * config.step_s:.0f} s"
    if status["step"]:
        title += f"    GOSPA {world.scores['gospa_m']:.0f} m"
        title += f"    {nodes['mode'].sum()} of {len(nodes)} radiating"
    axes = drawing.new_map(config.region_km, title, 4)
    legend = [
        mark("Radar node", RADAR, "^"),
        Patch(color=RADAR, alpha=0.25, label="Lit, to 50% detection"),
        mark(f"Held by radar ({_ELLIPSE_SIGMAS}σ)", TRACK, "o", fillstyle="none"),
        mark("Interceptor", TRUTH, "x"),
        mark("Listening node", ESM, "^"),
        Line2D([], [], color=ESM, linewidth=0.7, label="Bearing"),
        mark(f"Held by bearings ({_ELLIPSE_SIGMAS}σ)", _PASSIVE, "o", fillstyle="none"),
        Line2D([], [], color=ESM, linewidth=0.7, linestyle=":", label="Unexplained bearing"),
        mark("Emitting target", TRUTH, "o", markersize=4),
        mark("Silent target", TRUTH, "D", markersize=4, markerfacecolor="white"),
    ]
    if config.has_terrain:
        _draw_terrain(axes, world.posts[: len(nodes)], model, config)
        legend.append(
            Patch(color=_SHADOW, label=f"Shadow at {model.constants[0].search_height_m:.0f} m")
        )
    _draw_looks(axes, world, config)
    drawing.draw_nodes(axes, nodes)
    fused = world.fused[: status["centre"]["n_fused"]]
    is_passive = world.notes["silent_steps"][: len(fused)] < fused["coast_steps"]
    drawing.draw_tracks(axes, fused, _ELLIPSE_SIGMAS, list(np.where(is_passive, _PASSIVE, TRACK)))

    targets = world.targets[: status["population"]["n_targets"]]
    is_silent = targets["signal"] == SILENCE
    for places_m, style in (
        (targets["position_m"][~is_silent], {"marker": "o", "s": 12}),
        (targets["position_m"][is_silent], {"marker": "D", "s": 14, "facecolor": "white"}),
        (world.interceptors["position_m"], {"marker": "x", "s": 25, "linewidths": 1}),
    ):
        axes.scatter(places_m[:, 0] / 1000, places_m[:, 1] / 1000, color=TRUTH, zorder=4, **style)  # type: ignore[arg-type]
    return axes, legend


def _draw_looks(axes: Axes, world: Worlds, config: WatchSettings) -> None:
    slot, count = world.status["step"] % len(world.looks), world.status["n_nodes"]
    looks, posts = world.looks[slot, :count], world.posts[:count]
    for look, post in zip(looks, posts, strict=True):
        if look.sector == LISTENING or not look.gain:
            continue
        even_snr = post.radar.threshold / math.log(2) - 1
        range_m = (
            post.radar.snr_m2 * look.gain * config.assumed_cross_section_m2 / even_snr
        ) ** 0.25
        width_deg = 360 if look.sector == ALL_ROUND else 360 / N_SECTORS
        last_deg = 90 - look.sector * width_deg
        place_km = post.position_m[0] / 1000, post.position_m[1] / 1000
        wedge = Wedge(
            place_km, min(range_m, post.radar.reach_m) / 1000, last_deg - width_deg, last_deg
        )
        wedge.set(facecolor=(*to_rgb(RADAR), 0.25), edgecolor=RADAR, linewidth=0.6, zorder=1)
        axes.add_artist(wedge)

    counts = looks["count"] * (looks["sector"] == LISTENING)
    node, row = np.nonzero(np.arange(world.bearings.shape[2]) < counts[:, None])
    bearings, starts_m = world.bearings[slot, node, row], posts["position_m"][node]
    # A bearing has no range, so it is drawn to just past the track that it points best at.
    tracks_m = world.tracks["position_m"][: world.status["filter"]["n_tracks"]]
    offsets_m = (tracks_m[:, :2] - starts_m[:, None, :2]) @ np.array([1j, 1])
    errors_rad = np.abs(np.angle(offsets_m * np.exp(-1j * bearings["azimuth_rad"][:, None])))
    is_tied = (bearings["track"] >= 0) & (len(tracks_m) > 0)
    lengths_m = np.full(len(bearings), 1000 * config.coverage_km.mean())
    if is_tied.any():
        lengths_m[is_tied] = (
            np.abs(offsets_m[is_tied, errors_rad[is_tied].argmin(axis=1)]) + _OVERSHOOT_M
        )
    for chosen, style in ((is_tied, {"alpha": 0.4}), (~is_tied, {"linestyle": ":"})):
        azimuths_rad = bearings["azimuth_rad"][chosen]
        drawing.draw_bearings(
            axes, starts_m[chosen], azimuths_rad, lengths_m[chosen], linewidth=0.7, **style
        )


def _draw_terrain(axes: Axes, posts: Records[Post], model: Model, config: WatchSettings) -> None:
    heights_m, hidden = np.zeros((_PIXELS, _PIXELS)), np.zeros((_PIXELS, _PIXELS), bool)
    pixel_m = 1000 * config.region_km / _PIXELS
    map_terrain_shadow(
        heights_m, hidden, pixel_m, model.constants[0].search_height_m, posts, model.ground
    )
    relief = 0.8 + 0.2 * LightSource().hillshade(heights_m[::-1], dx=pixel_m, dy=pixel_m)[::-1]
    colours: Any = (
        np.where(hidden[..., None], to_rgb(_SHADOW), (1.0, 0.99, 0.95)) * relief[..., None]
    )
    axes.imshow(
        colours, origin="lower", extent=(0, config.region_km, 0, config.region_km), zorder=0
    )


@kernel
def map_terrain_shadow(
    heights_m: Array,
    hidden: Array,
    pixel_m: float,
    above_m: float,
    posts: Records[Post],
    ground: Ground,
) -> None:
    """`hidden` is where the ground hides a target from the nearest node."""
    for row in range(len(hidden)):
        for column in range(len(hidden)):
            east_m, north_m = (column + 0.5) * pixel_m, (row + 0.5) * pixel_m
            heights_m[row, column] = ground_height_m(ground, east_m, north_m)
            place_m, least_m2 = (east_m, north_m, heights_m[row, column] + above_m), math.inf
            for post in posts:
                gap_m2 = (post.position_m[0] - east_m) ** 2 + (post.position_m[1] - north_m) ** 2
                if gap_m2 < least_m2:
                    least_m2, hidden[row, column] = (
                        gap_m2,
                        not in_sight(ground, vector(post.position_m), place_m),
                    )
