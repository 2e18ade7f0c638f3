"""A picture of StapTracking: the aircraft with its beam, the shadows, the vehicles and tracks."""

import weakref
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Circle
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from radar_envs.compiled.jit import kernel
from radar_envs.compiled.records import Array, Records
from radar_envs.simulator import Simulator
from radar_envs.stap.airborne import sight
from radar_envs.stap.airborne.notch import BEAMWIDTH_RAD
from radar_envs.stap.airborne.state import Batch, Model, Tables, World
from radar_envs.stap.array import PHASE_PER_SINE
from radar_envs.stap.terrain import Terrain
from radar_envs.stap.viewer import maps
from radar_envs.tables import data_frames

_PIXELS = 110
_CENTRE_KM = sight.CENTRE.imag / 1000, sight.CENTRE.real / 1000
_BEAM, _TRACK = "#ffd21f", "#d6008f"
_CIRCLE = np.append(np.exp(2j * np.pi * np.linspace(0, 1, 24)), np.nan)

_viewers: "weakref.WeakKeyDictionary[Simulator, _Viewer]" = weakref.WeakKeyDictionary()


def draw_flight(
    simulator: Simulator, batch: Batch, world: int, tables: Tables, terrain: Terrain
) -> NDArray[np.uint8]:
    """An RGB picture. Axes and terrain are drawn once, and the rest over them."""
    if simulator not in _viewers:
        _viewers[simulator] = _Viewer(tables, terrain)
    return _viewers[simulator].draw(batch, world, data_frames(simulator, world))


class _Viewer:
    def __init__(self, tables: Tables, terrain: Terrain) -> None:
        self.tables, self.terrain, model = tables, terrain, tables.model[0]
        self.figure = Figure((11.4, 4.2), dpi=85)
        self.canvas = FigureCanvasAgg(self.figure)
        self.title = self.figure.text(0.5, 0.96, "", ha="center", va="center", animated=True)
        radius_km = model.radius_m / 1000
        self.is_cell = np.zeros(tables.cell_at.shape, bool)
        corner = sight.CENTRE - model.radius_m * (1 + 1j)
        squares = (tables.cells["north_m"] + 1j * tables.cells["east_m"] - corner) / model.cell_m
        self.is_cell[squares.real.astype(int), squares.imag.astype(int)] = True
        whole = self._add_map(0.048, "Flight", model.start_distance_m / 1000 + 1.5)
        close = self._add_map(0.355, "Shadows, vehicles and tracks", 1.06 * radius_km)
        belief = self._add_map(0.66, "Unseen vehicles", 1.06 * radius_km)
        whole.set_ylabel("north (km)", fontsize=8)
        for axes in (whole, close):
            maps.draw_terrain(axes, terrain)
        whole.add_patch(Circle(_CENTRE_KM, model.standoff_m / 1000, fill=False, ls=":", lw=0.8))

        east, north = _CENTRE_KM
        extent = east - radius_km, east + radius_km, north - radius_km, north + radius_km
        image: dict[str, Any] = {"origin": "lower", "extent": extent, "animated": True}
        shade = ListedColormap([(0, 0, 0, 0), (0.05, 0.05, 0.2, 0.55)])
        self.shadows = close.imshow([[0]], shade, vmin=0, vmax=1, **image)
        usual = model.vehicles / (np.pi * radius_km**2)
        self.unseen = belief.imshow([[0]], "viridis", vmin=0, vmax=usual / 2, **image)
        maps.add_colour_bar(self.figure, self.unseen, (0.94, 0.11, 0.009, 0.74), "in a km²")
        self.beams = [
            axes.fill([0], [0], color=_BEAM, alpha=0.45, lw=0, animated=True)[0]
            for axes in (whole, close, belief)
        ]
        (self.aircraft,) = whole.plot([], [], color=maps.AREA, ms=13, mec="white", animated=True)
        styles: dict[str, dict[str, Any]] = {
            "vehicle": {"marker": "o", "ls": "", "ms": 5, "color": maps.TRUTH, "mec": "black"},
            "track": {"color": _TRACK, "lw": 1.6},
            "not reported": {"color": _TRACK, "lw": 1, "ls": ":"},
            "detection": {"marker": "x", "ls": "", "color": "black"},
        }
        self.marks = [
            close.plot([], [], label=name, animated=True, **style)[0]
            for name, style in styles.items()
        ]
        legend = self.figure.legend(loc="lower center", ncols=4, fontsize=7, frameon=False)
        for handle in legend.get_lines():
            handle.set_animated(False)
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    def _add_map(self, left: float, title: str, half_km: float) -> Axes:
        axes = self.figure.add_axes((left, 0.13, 0.275, 0.74))
        east, north = _CENTRE_KM
        axes.set(xlim=(east - half_km, east + half_km), ylim=(north - half_km, north + half_km))
        radius_km = self.tables.model[0].radius_m / 1000
        axes.add_patch(Circle(_CENTRE_KM, radius_km, fill=False, lw=0.8))
        axes.set_title(title, fontsize=9, pad=3)
        axes.set_xlabel("east (km)", fontsize=8, labelpad=0)
        axes.tick_params(labelsize=7)
        return axes

    def draw(self, batch: Batch, index: int, frames: Any) -> NDArray[np.uint8]:
        world, tables = batch.worlds[index], self.tables
        hidden = np.zeros((_PIXELS, _PIXELS))
        _map_shadows(hidden, batch.worlds, index, tables.model, self.terrain)
        self.shadows.set_data(hidden)
        shares, model = tables.cells["share"], tables.model[0]
        land_km2 = shares / shares.max() * (model.cell_m / 1000) ** 2
        density = (batch.beliefs[index]["unseen"] / land_km2)[tables.cell_at]
        self.unseen.set_data(np.ma.masked_where(~self.is_cell, density))
        for beam in self.beams:
            beam.set_xy(np.transpose(_km(_beam_outline(world))))
        self.aircraft.set_data(*_km(np.array([sight.aircraft_place(world)])))
        nose = [(0, 1), (0.6, -0.8), (0, -0.4), (-0.6, -0.8), (0, 1)]
        self.aircraft.set_marker(MarkerStyle(nose, transform=Affine2D().rotate(-world.heading_rad)))

        tracks = frames["tracks"]
        rings = _places(tracks)[:, None] + (60 + tracks["spread_m"].to_numpy())[:, None] * _CIRCLE
        reported = tracks["reported"].to_numpy()
        shown = (
            _places(frames["targets"]),
            rings[reported],
            rings[~reported],
            _places(frames["detections"]),
        )
        for mark, places in zip(self.marks, shown, strict=True):
            mark.set_data(*_km(places.ravel()))
        dwell = f", {world.pulses} pulses" * bool(world.pulses) + ", crashed" * bool(world.crashed)
        self.title.set_text(f"{world.time_s:.0f} s{dwell}, GOSPA {world.gospa_m:.0f} m")
        self.canvas.restore_region(self.background)
        beams = self.beams if world.pulses else []
        for artist in (self.shadows, self.unseen, *beams, self.aircraft, *self.marks, self.title):
            self.figure.draw_artist(artist)
        return np.array(self.canvas.buffer_rgba())[..., :3].copy()


def _beam_outline(world: World) -> Array:
    """Between its half-power edges."""
    edges_rad = world.beam_rad + BEAMWIDTH_RAD * np.array([-0.5, 0.5])
    sines = (edges_rad / PHASE_PER_SINE / np.sqrt(1 - world.tilt_sine**2)).clip(-1, 1)
    edges = np.exp(1j * (world.heading_rad + world.side * np.arccos(sines)))
    return sight.aircraft_place(world) + 60_000 * np.append(0, edges)


def _places(frame: Any) -> Array:
    return frame["north_m"].to_numpy() + 1j * frame["east_m"].to_numpy()


def _km(places: Array) -> tuple[Array, Array]:
    return places.imag / 1000, places.real / 1000


@kernel
def _map_shadows(
    out: Array, worlds: Records[World], index: int, models: Records[Model], terrain: Terrain
) -> None:
    for row in range(len(out)):
        for column in range(len(out)):
            offset = complex(2 * row + 1, 2 * column + 1) / len(out) - (1 + 1j)
            place = sight.CENTRE + models[0].radius_m * offset
            seen = sight.sight_of_ground(worlds[index], models[0], terrain, place)
            out[row, column] = abs(offset) < 1 and not sight.is_visible(
                terrain, models[0], place, seen
            )
