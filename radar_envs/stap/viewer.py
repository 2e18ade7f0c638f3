"""Pictures of a STAP world: its heatmaps, beside maps of the terrain and its clutter."""

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LightSource, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from radar_envs.stap.analysis import ClutterMap, survey_map
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.geometry import AZIMUTH_RAD, BIN_M, HALF_AZIMUTH_RAD, HALF_ELEVATION_RAD
from radar_envs.world.terrain import AXIS_M, CELL_M, Terrain, load_terrain

if TYPE_CHECKING:
    from radar_envs.stap.simulator import StapSimulator

TRUTH, ANSWER, AREA = "#35e0ff", "#7dff5a", "#ff2d55"
_LAND = LinearSegmentedColormap.from_list("land", ["#8fb27a", "#d9cf9a", "#a67f5b", "#f2eee8"])
_SEA = (0.62, 0.76, 0.88, 1.0)
_MAX_PANELS = 8
_MAP_PIXELS = 260

_viewers: "weakref.WeakKeyDictionary[StapSimulator, _Viewer]" = weakref.WeakKeyDictionary()


def draw_world(simulator: "StapSimulator", world: int) -> NDArray[np.uint8]:
    """An RGB picture. Axes and terrain are drawn once for each site, and the rest over them."""
    site = simulator.scene.sites.layout[simulator.scene.worlds["site"][world]]
    if simulator not in _viewers or _viewers[simulator].site != site:
        _viewers[simulator] = _Viewer(simulator, world)
    return _viewers[simulator].draw(simulator, world)


def draw_terrain(axes: Axes, terrain: Terrain) -> None:
    """Shaded relief and the sea, in kilometres east and north of site O."""
    height_m = terrain.height_m
    shade = LightSource(315, 40).shade(
        height_m[::-1],
        _LAND,
        Normalize(height_m.min(), max(height_m.max(), height_m.min() + 300)),
        "soft",
        vert_exag=3,
        dx=CELL_M,
        dy=CELL_M,
    )
    shade[terrain.is_sea[::-1]] = _SEA
    edge_km = (AXIS_M[-1] + CELL_M / 2) / 1000
    axes.imshow(shade, extent=(-edge_km, edge_km, -edge_km, edge_km))


def draw_site(axes: Axes, site: Any, depth_m: float, colour: str = AREA) -> None:
    """The platform, and its constrained area."""
    bearings = AZIMUTH_RAD + HALF_AZIMUTH_RAD * np.linspace(-1, 1, 12)
    level_m = site["range_m"] * np.cos(site["elevation_rad"])
    edges = np.exp(1j * bearings) * (level_m + depth_m / 2 * np.array([[-1], [1]]))
    outline_km = (
        np.concatenate([edges[0], edges[1, ::-1]]) + site["north_m"] + 1j * site["east_m"]
    ) / 1000
    axes.fill(outline_km.imag, outline_km.real, color=colour, lw=1.5)
    axes.plot(
        site["east_m"] / 1000, site["north_m"] / 1000, "^", color=colour, mec="white", mew=0.6
    )


def decibels(ratio: NDArray[np.floating]) -> NDArray[np.floating]:
    return 10 * np.log10(np.maximum(ratio, 1e-12))


class _Viewer:
    def __init__(self, simulator: "StapSimulator", world: int) -> None:
        scene, config = simulator.scene, simulator.config
        index = scene.worlds["site"][world]
        self.site = scene.sites.layout[index].copy()
        self.figure = Figure((9.6, 5.6), dpi=90)
        self.canvas = FigureCanvasAgg(self.figure)
        self.n_panels = min(config.range_bins, _MAX_PANELS)
        self.title = self.figure.text(0.5, 0.965, "", ha="center", va="center", animated=True)
        self._add_maps(
            simulator, survey_map(scene, index, (1500, self.site["range_m"] + 9000), 90.0)
        )
        self._add_heatmaps()
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    def _add_maps(self, simulator: "StapSimulator", clutter: ClutterMap) -> None:
        east_km, north_km = self.site["east_m"] / 1000, self.site["north_m"] / 1000
        span_km = self.site["range_m"] / 1000 + 5
        view = (east_km - 2, east_km - 2 + span_km, north_km - 2, north_km - 2 + span_km)
        relief = self.figure.add_axes((0.06, 0.535, 0.22, 0.377))
        self.clutter_axes = self.figure.add_axes((0.06, 0.08, 0.22, 0.377))
        draw_terrain(relief, load_terrain(simulator.config))
        self.clutter, self.in_view = _as_pixels(clutter, self.site, view)
        self.clutter_image = self.clutter_axes.imshow(
            self.clutter.peak_cnr,
            "magma",
            vmin=-50,
            vmax=30,
            origin="lower",
            extent=view,
            animated=True,
        )
        for axes, title in (
            (relief, "Terrain"),
            (self.clutter_axes, "Clutter power, -50 to 30 dB"),
        ):
            draw_site(axes, self.site, simulator.config.range_bins * BIN_M)
            axes.set(xlim=view[:2], ylim=view[2:])
            axes.set_title(title, fontsize=9, pad=3)
            axes.set_ylabel("north (km)", fontsize=8)
            axes.tick_params(labelsize=7)
        self.clutter_axes.set_xlabel("east (km)", fontsize=8)

    def _add_heatmaps(self) -> None:
        centre = np.degrees([AZIMUTH_RAD, self.site["elevation_rad"]])
        half = np.degrees([HALF_AZIMUTH_RAD, HALF_ELEVATION_RAD])
        self.to_degrees = lambda action: centre + half * action[1:]
        (left, bottom), (right, top) = centre - 1.04 * half, centre + 1.04 * half
        grid = self.figure.add_gridspec(
            self.n_panels, 1, left=0.37, right=0.9, bottom=0.08, top=0.912, hspace=0.12
        )
        self.panels = []
        for row in reversed(range(self.n_panels)):
            axes = self.figure.add_subplot(grid[row])
            image = axes.imshow(
                [[0.0]], "inferno", origin="lower", aspect="auto", interpolation="nearest",
                extent=(left, right, bottom, top), animated=True,
            )  # fmt: skip
            style: dict[str, Any] = {"ms": 11, "mew": 2, "ls": "", "animated": True}
            style["path_effects"] = [withStroke(linewidth=4, foreground="black")]
            (truth,) = axes.plot([], [], "o", mfc="none", color=TRUTH, label="truth", **style)
            (answer,) = axes.plot([], [], "x", color=ANSWER, label="estimate", **style)
            label = axes.text(1.01, 0.5, "", transform=axes.transAxes, fontsize=8, animated=True)
            axes.tick_params(labelsize=7, labelbottom=row == self.n_panels - 1)
            self.panels.append((image, truth, answer, label))
        self.figure.text(0.635, 0.012, "azimuth (°)", ha="center", fontsize=8)
        self.figure.text(0.315, 0.5, "elevation (°)", va="center", rotation=90, fontsize=8)
        self.figure.text(
            0.635,
            0.92,
            "NAMF in each range bin, with truth ○ and estimate ×",
            ha="center",
            fontsize=9,
        )

    def draw(self, simulator: "StapSimulator", world: int) -> NDArray[np.uint8]:
        truth, tensor = simulator.scene.worlds[world], simulator.scene.tensors[world]
        self.canvas.restore_region(self.background)
        steered = simulator.scene.radar.steered and tensor.any()
        beam = (truth["beam_rad"], truth["beam_columns"]) if steered else (0.0, ARRAY_COLUMNS)
        self.clutter_image.set_data(decibels(self.clutter.cnr(*beam) * self.in_view))
        artists = [self.clutter_image, *self.clutter_axes.patches, *self.clutter_axes.lines]

        bins = len(tensor)
        own_bin = lambda action: min(int((action[0] + 1) / 2 * bins), bins - 1)  # noqa: E731
        first = np.clip(own_bin(truth["target"]) - self.n_panels // 2, 0, bins - self.n_panels)
        answered = simulator.answered[world]
        for range_bin, (image, truth_mark, answer_mark, label) in enumerate(self.panels, first):
            image.set_data(tensor[range_bin].T)
            image.set_clim(0, max(tensor.max(), 1.5))
            label.set_text(f"{self.site['range_m'] + (range_bin - (bins - 1) / 2) * BIN_M:,.0f} m")
            artists += [image, label]
            for mark, action, shown in (
                (truth_mark, truth["target"], True),
                (answer_mark, simulator.answers[world], answered),
            ):
                if shown and own_bin(action) == range_bin:
                    mark.set_data(*self.to_degrees(action)[:, None])
                    artists.append(mark)
        self.title.set_text(simulator.caption(world))
        for artist in (*artists, self.title):
            self.figure.draw_artist(artist)
        return np.array(self.canvas.buffer_rgba())[..., :3].copy()


def _as_pixels(
    clutter: ClutterMap, site: Any, view_km: tuple[float, ...]
) -> tuple[ClutterMap, NDArray[np.bool_]]:
    """The patch under each pixel of a square view, and whether there is one."""
    east_m = 1000 * np.linspace(view_km[0], view_km[1], _MAP_PIXELS)
    north_m = 1000 * np.linspace(view_km[2], view_km[3], _MAP_PIXELS)[:, None]
    ahead = (north_m - site["north_m"] + 1j * (east_m - site["east_m"])) / np.exp(
        1j * site["boresight_rad"]
    )
    rings_m = np.hypot(
        clutter.north_m[:, 0] - site["north_m"], clutter.east_m[:, 0] - site["east_m"]
    )
    n_rings, n_rays = clutter.peak_cnr.shape
    ring = np.searchsorted(rings_m, np.abs(ahead))
    ray = np.floor((np.angle(ahead) / np.pi + 0.5) * n_rays).astype(int)
    in_view = (ring > 0) & (ring < n_rings) & (ray >= 0) & (ray < n_rays)
    return ClutterMap(*(field[ring * in_view, ray * in_view] for field in clutter)), in_view
