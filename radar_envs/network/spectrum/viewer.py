"""A watch's map, with each radar's channel and the jammers, beside a waterfall of the channels."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from radar_envs.network import drawing
from radar_envs.network.drawing import RADAR, mark
from radar_envs.network.spectrum.config import JAMMER_KINDS, SpectrumSettings
from radar_envs.network.watch.memory import JAMMED, RADIATING, Worlds
from radar_envs.network.watch.model import Model
from radar_envs.network.watch.viewer import map_watch

_JAMMER = "#3b2a8c"


def draw_spectrum(world: Worlds, model: Model, config: SpectrumSettings) -> NDArray[np.uint8]:
    axes, legend = map_watch(world, model, config)
    count = world.status["n_nodes"]
    for node, beam in zip(world.nodes[:count], world.beams[:count], strict=True):
        if beam.channel >= 0:
            place_km = node.position_m[0] / 1000, node.position_m[1] / 1000
            axes.annotate(
                str(beam.channel),
                place_km,
                (5, -9),
                textcoords="offset points",
                color=RADAR,
                weight="bold",
            )
    for jammer in world.jammers:
        place_km = jammer.position_m[0] / 1000, jammer.position_m[1] / 1000
        axes.plot(*place_km, "*", color=_JAMMER, markersize=12, zorder=6)
        kind = JAMMER_KINDS[jammer.kind] if config.jammer_kinds else "agent"
        axes.annotate(
            kind,
            place_km,
            (0, 8),
            textcoords="offset points",
            ha="center",
            color=_JAMMER,
            fontsize=8,
        )
    picture = drawing.finish_map(axes, [*legend, mark("Jammer", _JAMMER, "*", markersize=10)])
    return np.hstack([picture, _waterfall(world, config, len(picture))])


def _waterfall(world: Worlds, config: SpectrumSettings, height_px: int) -> NDArray[np.uint8]:
    figure = Figure(figsize=(2.8, height_px / 100), dpi=100)
    axes = figure.add_axes((0.22, 1 - 521.6 / height_px, 0.72, 481.6 / height_px))
    depth = len(world.waterfall)
    rows = world.waterfall[(world.status["step"] - np.arange(depth)) % depth]
    extent = -0.5, config.n_channels - 0.5, (depth - 0.5) * config.step_s, -0.5 * config.step_s
    jammed_w = config.jammer_power_w * rows[:, JAMMED]
    one_jammer_w = config.jammer_power_w / min(config.jammer_channels, config.n_channels)
    image = axes.imshow(
        jammed_w, "Purples", aspect="auto", extent=extent, vmin=0, vmax=3 * one_jammer_w
    )
    steps, channels = np.nonzero(rows[:, RADIATING])
    sizes = 130 / max(config.n_nodes, 8) * rows[steps, RADIATING, channels]
    axes.scatter(channels, steps * config.step_s, sizes, RADAR, edgecolors="white", linewidths=0.4)
    axes.set(xlabel="Channel", ylabel="Seconds ago")
    axes.locator_params(axis="x", integer=True)
    axes.set_title("Dots: radars on it", loc="left", fontsize=11)
    bar = figure.add_axes((0.22, 70 / height_px, 0.72, 12 / height_px))
    figure.colorbar(image, bar, orientation="horizontal", label="Jamming power (W)")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(np.asarray(canvas.buffer_rgba())[..., :3])
