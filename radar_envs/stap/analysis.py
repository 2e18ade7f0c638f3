"""The simulator's parts on their own: steering vectors, heatmaps of given snapshots, and maps."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radar_envs.compiled.jit import kernel
from radar_envs.compiled.records import Records
from radar_envs.stap import clutter, namf
from radar_envs.stap.array import Radar, beam_gain, fill_steering
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.geometry import BIN_M
from radar_envs.stap.positions import Site
from radar_envs.stap.scene import Scene
from radar_envs.stap.state import Sites
from radar_envs.stap.subspace import Place, fixed_scene
from radar_envs.stap.terrain import Terrain, load_terrain


def steering_vectors(
    azimuth_deg: ArrayLike, elevation_deg: ArrayLike, site: Place = "O", **settings: Any
) -> NDArray[np.complex128]:
    """a(θ, φ), of shape (..., channels), for directions that broadcast together."""
    scene = fixed_scene(site, settings)
    azimuths, elevations = np.radians(np.broadcast_arrays(azimuth_deg, elevation_deg))
    out = np.zeros((azimuths.size, scene.config.channels), complex)
    _steer_stap_array(
        out, scene.radar, scene.sites.layout, azimuths.flatten(), elevations.flatten()
    )
    return out.reshape(*azimuths.shape, -1)


@kernel
def _steer_stap_array(
    out: NDArray[np.complex128],
    radar: Radar,
    layout: Records[Site],
    azimuths_rad: NDArray[np.float64],
    elevations_rad: NDArray[np.float64],
) -> None:
    for index in range(len(out)):
        fill_steering(out[index], radar, layout[0], azimuths_rad[index], elevations_rad[index])


def namf_tensor(
    snapshots: ArrayLike, covariances: ArrayLike, site: Place = "O", **settings: Any
) -> NDArray[np.float32]:
    """Eq 5-7 on your own data: snapshots of shape (bins, L, K), and each bin's Σ or estimate."""
    snapshots, covariances = np.asarray(snapshots), np.asarray(covariances)
    if snapshots.ndim != 3:
        raise ValueError(f"snapshots must have shape (bins, L, K), not {snapshots.shape}")
    bins, channels, count = snapshots.shape
    sizes = {
        "range_bins": bins,
        "snapshots": count,
        "covariance": "known",
        "diagonal_loading_db": None,
    }
    scene = fixed_scene(site, {**settings, **sizes})
    if channels != scene.config.channels or covariances.shape != (bins, channels, channels):
        raise ValueError(
            f"with {scene.config.channels} channels, snapshots of shape {snapshots.shape} and"
            f" covariances of shape {covariances.shape} do not fit (bins, L, K) and (bins, L, L)"
        )
    # The kernel whitens in two steps: by the site's true Σ, then by what is left of the given one.
    true = scene.whiteners()
    residuals = np.linalg.inv(np.linalg.cholesky(true @ covariances @ true.conj().mT)).conj().mT
    rows = (true @ snapshots).conj().mT
    radar = scene.radar._replace(estimates_covariance=True)
    work = namf.Workspace.empty(radar)
    for range_bin in range(bins):
        for matrix, values in ((work.snapshots, rows), (work.residual, residuals)):
            values = values[range_bin] / np.abs(values[range_bin]).max()  # Eq 7 has no scale
            matrix[:, : len(values), :channels] = values.real, values.imag
        _sweep_stap_bin(scene.tensors.reshape(bins, -1), work, radar, scene.sites, range_bin)
    return scene.tensors[0]


@kernel
def _sweep_stap_bin(
    out: NDArray[np.float32], work: namf.Workspace, radar: Radar, sites: Sites, range_bin: int
) -> None:
    namf.fold_bin(work, radar, sites.whiteners[0, range_bin], range_bin)
    if range_bin == radar.range_bins - 1:
        namf.sweep(out, work, radar, sites.grids[0])


class ClutterMap(NamedTuple):
    """Ground patches, each field of shape (ranges, bearings)."""

    north_m: NDArray[np.float64]
    east_m: NDArray[np.float64]
    peak_cnr: NDArray[np.float64]  # in one channel, were the narrowest beam pointed at the patch
    across_rad: NDArray[np.float64]  # the phase step across the array

    def cnr(
        self, beam_rad: float = 0.0, beam_columns: float = ARRAY_COLUMNS
    ) -> NDArray[np.float64]:
        """Each patch's clutter-to-noise ratio under a transmit beam; zero where it is shadowed."""
        return self.peak_cnr * beam_gain(self.across_rad - beam_rad, beam_columns)


def clutter_map(
    site: Place = "O", ranges_m: tuple[float, float] = (3000.0, 24_000.0), **settings: Any
) -> ClutterMap:
    """The echo of the ground in front of the array, in 30 m rings between two slant ranges."""
    if not 0 < ranges_m[0] <= ranges_m[1] <= 100_000:
        raise ValueError(f"ranges_m must rise, from above 0 to at most 100 km, not {ranges_m}")
    return survey_map(fixed_scene(site, settings), 0, ranges_m)


def survey_map(
    scene: Scene, site: int, ranges_m: tuple[float, float], step_m: float = BIN_M
) -> ClutterMap:
    """`clutter_map` for one of a scene's sites."""
    layout, terrain = scene.sites.layout[site : site + 1], load_terrain(scene.config)
    slant_m = np.arange(ranges_m[0], ranges_m[1] + step_m / 2, step_m)
    patches = clutter.Patches.empty(len(slant_m))
    survey_stap_rings(patches, scene.radar, layout, terrain, float(slant_m[0]), step_m)
    level_m = np.sqrt(np.maximum(slant_m**2 - scene.radar.height_m**2, 0))[:, None]
    bearing_rad = layout["boresight_rad"] + clutter.RAY_RAD
    return ClutterMap(
        layout["north_m"] + level_m * np.cos(bearing_rad),
        layout["east_m"] + level_m * np.sin(bearing_rad),
        patches.power * scene.radar.clutter_scale * ARRAY_COLUMNS,
        patches.across_rad,
    )


@kernel
def survey_stap_rings(
    patches: clutter.Patches,
    radar: Radar,
    layout: Records[Site],
    terrain: Terrain,
    first_range_m: float,
    step_m: float,
) -> None:
    clutter.survey(patches, radar, layout[0], terrain, first_range_m, step_m)
