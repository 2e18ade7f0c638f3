"""Maps of the terrain, a site and its clutter."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LightSource, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from radar_envs.stap.analysis import ClutterMap
from radar_envs.stap.positions import action_azimuth_rad
from radar_envs.stap.terrain import AXIS_M, CELL_M, Terrain

TRUTH, ANSWER, AREA = "#35e0ff", "#7dff5a", "#ff2d55"
_LAND = LinearSegmentedColormap.from_list("land", ["#8fb27a", "#d9cf9a", "#a67f5b", "#f2eee8"])
_SEA = (0.62, 0.76, 0.88, 1.0)
_MAP_PIXELS = 260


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
    bearings = action_azimuth_rad(np.linspace(-1, 1, 12))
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


def add_colour_bar(
    figure: Figure, image: ScalarMappable, box: tuple[float, float, float, float], label: str
) -> None:
    """`box` is its left, bottom, width and height, as shares of the figure."""
    bar = figure.colorbar(ScalarMappable(image.norm, image.cmap), figure.add_axes(box), format="%g")
    bar.set_label(label, fontsize=8, labelpad=1)
    bar.ax.tick_params(labelsize=7)


def as_pixels(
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
