"""Pictures of the localization tasks: what the radar saw, beside the terrain and its clutter."""

import weakref
from abc import ABC, abstractmethod
from typing import Any, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from radar_envs.stap.analysis import survey_map
from radar_envs.stap.array import beam_gain, phase_steps
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.estimation import no_target_mean
from radar_envs.stap.geometry import BIN_M, cell_actions
from radar_envs.stap.positions import action_azimuth_rad, spherical
from radar_envs.stap.scene import Scene
from radar_envs.stap.search import Plane
from radar_envs.stap.terrain import load_terrain
from radar_envs.stap.viewer import maps

Picture = NDArray[np.uint8]
Answer = NDArray[np.float64] | None

_MAX_PANELS = 8
_LEFT, _RIGHT, _BOTTOM, _TOP = 0.42, 0.915, 0.08, 0.9


def draw_heatmaps(scene: Scene, world: int, answer: Answer, caption: str) -> Picture:
    """An RGB picture of a world's last tensor."""
    viewer = _viewer(_Heatmaps, scene, world)
    return viewer.finish(scene, world, caption, viewer.update(scene, world, answer))


def draw_search(
    scene: Scene, world: int, answer: Answer, caption: str, planes: NDArray[np.float32]
) -> Picture:
    """An RGB picture of a world's beam, its last look and the evidence so far."""
    viewer = _viewer(_Search, scene, world)
    return viewer.finish(scene, world, caption, viewer.update(scene, world, answer, planes))


class _Viewer(ABC):
    """Axes and terrain are drawn once for each site, and the rest over them."""

    def __init__(self, scene: Scene, world: int) -> None:
        index = scene.worlds[world].site
        self.site: Any = np.array(scene.sites.layout)[index]
        self.bins = scene.config.range_bins
        self.figure = Figure((9.6, 5.6), dpi=90)
        self.canvas = FigureCanvasAgg(self.figure)
        self.title = self.figure.text(0.5, 0.965, "", ha="center", va="center", animated=True)
        self._add_maps(scene, index)
        self._add_panels(scene)
        self.figure.text((_LEFT + _RIGHT) / 2, 0.012, "azimuth (°)", ha="center", fontsize=8)
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    @abstractmethod
    def _add_panels(self, scene: Scene) -> None: ...

    def _add_maps(self, scene: Scene, index: int) -> None:
        clutter = survey_map(scene, index, (1500, self.site.range_m + 9000), 90.0)
        east_km, north_km = self.site.east_m / 1000, self.site.north_m / 1000
        span_km = self.site.range_m / 1000 + 5
        view = (east_km - 2, east_km - 2 + span_km, north_km - 2, north_km - 2 + span_km)
        relief = self.figure.add_axes((0.06, 0.535, 0.22, 0.377))
        self.clutter_axes = self.figure.add_axes((0.06, 0.08, 0.22, 0.377))
        maps.draw_terrain(relief, load_terrain(scene.config))
        self.clutter, self.in_view = maps.as_pixels(clutter, self.site, view)
        self.clutter_image = _add_image(self.clutter_axes, "magma", Normalize(-50, 30), view)
        bar_box = (0.287, 0.08, 0.009, 0.377)
        maps.add_colour_bar(self.figure, self.clutter_image, bar_box, "over the noise (dB)")
        for axes, title in ((relief, "Terrain"), (self.clutter_axes, "Clutter under the beam")):
            maps.draw_site(axes, self.site, self.bins * BIN_M)
            axes.set(xlim=view[:2], ylim=view[2:])
            axes.set_title(title, fontsize=9, pad=3)
            axes.set_ylabel("north (km)", fontsize=8)
            axes.tick_params(labelsize=7)
        self.clutter_axes.set_xlabel("east (km)", fontsize=8)

    def place(self, action: Any) -> tuple[Any, Any, Any]:
        """An action's range in metres, and its azimuth and elevation in degrees."""
        range_m, *angles_rad = spherical(action, self.site, self.bins)
        return range_m, np.degrees(angles_rad[0]), np.degrees(angles_rad[1])

    def finish(self, scene: Scene, world: int, caption: str, artists: list[Artist]) -> Picture:
        truth = scene.worlds[world]
        steered = scene.radar.steered and scene.tensors[world].any()
        beam = (truth.beam_rad, truth.beam_columns) if steered else (0.0, ARRAY_COLUMNS)
        self.clutter_image.set_data(maps.decibels(self.clutter.cnr(*beam) * self.in_view))
        self.title.set_text(caption)
        self.canvas.restore_region(self.background)
        clutter = self.clutter_image, *self.clutter_axes.patches, *self.clutter_axes.lines
        for artist in (*clutter, *artists, self.title):
            self.figure.draw_artist(artist)
        return np.array(self.canvas.buffer_rgba())[..., :3].copy()


class _Heatmaps(_Viewer):
    def _add_panels(self, scene: Scene) -> None:
        count = min(self.bins, _MAX_PANELS)
        _, azimuths, elevations = self.place(np.tile([-1.04, 1.04], (3, 1)))
        grid = self.figure.add_gridspec(
            count, 1, left=_LEFT, right=_RIGHT, bottom=_BOTTOM, top=_TOP, hspace=0.12
        )
        bound = scene.config.snapshots**0.5
        scale = LogNorm(min(0.6 * no_target_mean(scene.config), bound / 2), bound)
        self.panels = []
        for row in reversed(range(count)):
            axes = self.figure.add_subplot(grid[row])
            image = _add_image(axes, "inferno", scale, (*azimuths, *elevations))
            label = axes.text(
                0.01, 0.8, "", transform=axes.transAxes, fontsize=8, color="white", animated=True
            )
            label.set_path_effects([withStroke(linewidth=2, foreground="black")])
            axes.tick_params(labelsize=7, labelbottom=row == count - 1)
            self.panels.append((image, label, _add_marks(axes)))
        maps.add_colour_bar(self.figure, image, (0.925, _BOTTOM, 0.012, _TOP - _BOTTOM), "NAMF")
        self.figure.text(0.362, 0.5, "elevation (°)", va="center", rotation=90, fontsize=8)
        heading = "NAMF in each range bin, with truth ○ and estimate ×"
        self.figure.text((_LEFT + _RIGHT) / 2, 0.91, heading, ha="center", fontsize=9)

    def update(self, scene: Scene, world: int, answer: Answer) -> list[Artist]:
        target, count = scene.worlds[world].target, len(self.panels)
        first = np.clip(self._bin_of(target) - count // 2, 0, self.bins - count)
        ranges_m = self.place((cell_actions((self.bins,))[0], 0, 0))[0]
        artists: list[Artist] = []
        for range_bin, (image, label, marks) in enumerate(self.panels, first):
            image.set_data(np.maximum(scene.tensors[world, range_bin].T, 1e-6))
            label.set_text(f"{ranges_m[range_bin]:,.0f} m")
            artists += [image, label]
            for mark, action in zip(marks, (target, answer), strict=True):
                if action is not None and self._bin_of(action) == range_bin:
                    mark.set_data(*np.array(self.place(action))[1:, None])
                    artists.append(mark)
        return artists

    def _bin_of(self, action: NDArray[np.float64]) -> int:
        return min(int((action[0] + 1) / 2 * self.bins), self.bins - 1)


class _Search(_Viewer):
    def _add_panels(self, scene: Scene) -> None:
        ranges_m, azimuths, _ = self.place(np.array([[-1, 1], [-1.04, 1.04], [0, 0]]))
        beam_axes = self.figure.add_axes((_LEFT, 0.74, _RIGHT - _LEFT, _TOP - 0.74))
        beam_axes.set(xlim=azimuths, ylim=(0, 1.05))
        bearings_rad = action_azimuth_rad(np.linspace(-1.04, 1.04, 200))
        self.across_rad = np.array(
            [phase_steps(self.site, each, self.site.elevation_rad)[0] for each in bearings_rad]
        )
        (self.beam,) = beam_axes.plot(
            np.degrees(bearings_rad), 0 * bearings_rad, color=maps.AREA, animated=True
        )
        _label(beam_axes, "Transmit beam", "gain")
        self.panels, quiet = [], no_target_mean(scene.config)
        for bottom, title, colours, scale, unit in (
            (0.41, "Last look", "inferno", Normalize(0.6 * quiet, 2 * quiet), "NAMF"),
            (_BOTTOM, "Evidence so far, with truth ○ and estimate ×", "RdBu_r", Normalize(-5, 5),
             "standard deviations"),
        ):  # fmt: skip
            axes = self.figure.add_axes((_LEFT, bottom, _RIGHT - _LEFT, 0.25))
            image = _add_image(axes, colours, scale, (*azimuths, *ranges_m))
            maps.add_colour_bar(self.figure, image, (0.925, bottom, 0.012, 0.25), unit)
            _label(axes, title, "range (m)")
            self.panels.append((image, _add_marks(axes)))

    def update(
        self, scene: Scene, world: int, answer: Answer, planes: NDArray[np.float32]
    ) -> list[Artist]:
        truth, config = scene.worlds[world], scene.config
        artists: list[Artist] = []
        if planes[Plane.PROGRESS].any():
            self.beam.set_ydata(beam_gain(self.across_rad - truth.beam_rad, truth.beam_columns))
            artists.append(self.beam)
        spare = max(config.snapshots - config.channels, 1)
        variance = 1 / config.snapshots + (config.covariance == "estimated") / spare
        # The added exposure keeps cells that the beam has hardly lit pale.
        evidence = planes[Plane.EVIDENCE] / np.sqrt(variance * (planes[Plane.EXPOSURE] + 0.05))
        shown = np.maximum(planes[Plane.NAMF], 1e-6), evidence
        for (image, marks), values in zip(self.panels, shown, strict=True):
            image.set_data(values)
            artists.append(image)
            for mark, action in zip(marks, (truth.target, answer), strict=True):
                if action is not None:
                    range_m, azimuth, _ = self.place(action)
                    mark.set_data([azimuth], [range_m])
                    artists.append(mark)
        return artists


Kind = TypeVar("Kind", bound=_Viewer)
_viewers: "weakref.WeakKeyDictionary[Scene, Any]" = weakref.WeakKeyDictionary()


def _viewer(kind: type[Kind], scene: Scene, world: int) -> Kind:
    site = scene.sites.layout[scene.worlds[world].site]
    if scene not in _viewers or _viewers[scene].site != site:
        _viewers[scene] = kind(scene, world)
    return _viewers[scene]


def _add_image(axes: Axes, colours: str, scale: Normalize, extent: Any) -> AxesImage:
    return axes.imshow(
        [[1.0]], colours, scale, origin="lower", aspect="auto", interpolation="nearest",
        extent=extent, animated=True,
    )  # fmt: skip


def _add_marks(axes: Axes) -> list[Any]:
    """The truth's and the answer's."""
    style: dict[str, Any] = {"ms": 11, "mew": 2, "ls": "", "mfc": "none", "animated": True}
    style["path_effects"] = [withStroke(linewidth=4, foreground="black")]
    return [
        *axes.plot([], [], "o", color=maps.TRUTH, **style),
        *axes.plot([], [], "x", color=maps.ANSWER, **style),
    ]


def _label(axes: Axes, title: str, vertical: str) -> None:
    axes.set_title(title, fontsize=9, pad=3)
    axes.set_ylabel(vertical, fontsize=8)
    axes.tick_params(labelsize=7)
