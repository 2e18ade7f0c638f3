"""The physics of a batch of worlds: platforms, clutter, targets and looks. It knows no task."""

import functools
import math
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.devices import CPU, Device
from radar_envs.compiled.records import zeros
from radar_envs.compiled.threads import split_over_threads
from radar_envs.stap import kernels
from radar_envs.stap.array import Radar
from radar_envs.stap.config import ARRAY_COLUMNS, MAX_BIAS, CalibrationSettings, StapSettings
from radar_envs.stap.geometry import BIN_M, RANGE_AT_O_M, SCENE_CENTRE_M
from radar_envs.stap.matrices import aligned_zeros, as_complex, padded
from radar_envs.stap.state import Episodes, Indices, Scratch, Sites, World
from radar_envs.stap.terrain import AXIS_M, CELL_M, Terrain, load_terrain

_FIRST = np.zeros(1, np.intp)


class Scene:
    """`worlds` holds each one's truth, `sites` the platforms, and `tensors` the last looks."""

    device: Device = CPU

    def __init__(self, config: StapSettings, n_worlds: int, steered: bool = False) -> None:
        self.config = config
        self.episodes = episodes = _episodes(config)
        flawed = bool(episodes.gain_error_np or episodes.phase_error_rad)
        self.radar = Radar.of(config, steered)._replace(has_channel_errors=flawed)
        self.tensors = np.zeros((n_worlds, *config.tensor_shape), np.float32)
        self.sinr_losses = np.zeros(self.tensors.shape if steered else (n_worlds, 0), np.float32)
        self.corrections = aligned_zeros(n_worlds, 2, 1, flawed * padded(config.channels))
        self.worlds = zeros(n_worlds, World)
        self.worlds["beam_gain"][:] = 1.0
        terrain = load_terrain(config)
        _check_platform(config, terrain)
        self._roams = config.offset_m is None
        self.sites = Sites.empty(self.radar, n_worlds if self._roams else 1)
        self._terrain = terrain
        self._build(_FIRST)  # site O, which fixes the radar constant
        self.radar = self.radar._replace(clutter_scale=self._clutter_scale())
        if config.offset_m is None:
            self.worlds["site"] = np.arange(n_worlds)
        else:
            self.sites.layout[0].north_m, self.sites.layout[0].east_m = config.offset_m
            self._build(_FIRST)
            del self._terrain  # keeps copies of the environment small

    @staticmethod
    def world_bytes(config: StapSettings) -> float:
        """The memory that one world needs, with the copies that a step returns."""
        correlations, whiteners, grids = map(math.prod, Sites.shapes(Radar.of(config)))
        site_bytes = 16 * correlations + 4 * (whiteners + grids)
        return 16 * math.prod(config.tensor_shape) + (config.offset_m is None) * site_bytes

    def start(self, which: Indices, keys: NDArray[np.uint64]) -> None:
        """Draw each listed world's site, SCNR and first target."""
        layout, stream = self.sites.layout, self.scratch().stream
        arrays = self.worlds, self.corrections, which, keys, layout
        self.device.run(kernels.start_stap_episodes, *arrays, self.episodes, stream)
        if self._roams:
            self._build(which)

    def next_targets(self, which: Indices) -> None:
        reach, stream = self.episodes.reach, self.scratch().stream
        self.device.run(kernels.draw_stap_targets, self.worlds, which, reach, stream)

    def look(self, which: Indices) -> None:
        """Replace the listed worlds' tensors by new ones of the same targets."""
        shape = len(self.worlds), self.radar.range_bins, -1
        arrays = self.tensors.reshape(shape), self.sinr_losses.reshape(shape), self.worlds

        def work(share: Indices, thread: int) -> None:
            rest = self.corrections, share, self.sites, self.radar, self.scratch()
            self.device.run(kernels.take_stap_looks, *arrays, *rest)

        split_over_threads(work, which, self.config.threads)

    def score(
        self, errors_m: NDArray[np.float64], answers: NDArray[np.float64], which: Indices
    ) -> None:
        """Set the listed worlds' `errors_m` to the distance from their answers to their targets."""
        arrays = errors_m, answers, self.worlds, which, self.sites.layout
        self.device.run(kernels.score_stap_answers, *arrays, self.radar)

    def whiteners(self, site: int = 0) -> NDArray[np.complex128]:
        """Each bin's C⁻¹, where C·Cᴴ is its true Σ under the resting beam."""
        channels = self.config.channels
        return as_complex(self.sites.whiteners[site])[:, :channels, :channels]

    def _build(self, which: Indices) -> None:
        def work(share: Indices, thread: int) -> None:
            given = self.sites, share, self.radar, self._terrain, self.scratch()
            self.device.run(kernels.build_stap_sites, *given)

        split_over_threads(work, which, self.config.threads)

    def _clutter_scale(self) -> float:
        ring = self.sites.correlations[0, :, self.radar.rows - 1, :ARRAY_COLUMNS].real.mean(axis=0)
        power = 2 * ring @ (1 - np.arange(ARRAY_COLUMNS) / ARRAY_COLUMNS) - ring[0]
        if not power > 0:
            raise ValueError(
                "site O sees no ground in its range bins, so cnr_db cannot be set:"
                " raise platform_height_m or move origin"
            )
        return float(10 ** (self.config.cnr_db / 10) / power)

    def scratch(self) -> Scratch:
        """The calling thread's working memory."""
        return _scratch_of(threading.get_ident(), self.radar[:7])


@functools.lru_cache(maxsize=256)
def _scratch_of(thread: int, sizes: tuple[Any, ...]) -> Scratch:
    return Scratch.empty(Radar(*sizes))


def _episodes(config: StapSettings) -> Episodes:
    usual = *config.scnr_range_db, config.max_offset_m if config.offset_m is None else 0.0
    if not isinstance(config, CalibrationSettings):
        return Episodes(*usual)
    errors = config.gain_error_db * math.log(10) / 20, math.radians(config.phase_error_deg)
    return Episodes(*usual, 1 - MAX_BIAS, *config.max_biases, *errors)


def _check_platform(config: StapSettings, terrain: Terrain) -> None:
    """Refuse a platform under the ground, or too high to see the constrained area."""
    north_m, east_m = config.offset_m or (0.0, 0.0)
    roam_m = config.max_offset_m if config.offset_m is None else 0.0
    for name, north, east, radius_m in (
        (config.site, north_m, east_m, roam_m),
        ("O", 0.0, 0.0, 0.0),
    ):
        ground_m = _highest_within(terrain, north, east, radius_m + CELL_M)
        if ground_m >= config.platform_height_m:
            raise ValueError(
                f"the platform is under the ground: platform_height_m={config.platform_height_m:g}"
                f" is above sea level, and the ground at site {name} reaches {ground_m:,.0f} m"
            )
    to_centre_m = math.dist(SCENE_CENTRE_M, (north_m, east_m))
    range_m = RANGE_AT_O_M + to_centre_m - math.hypot(*SCENE_CENTRE_M)
    depth_m = config.range_bins * BIN_M / 2
    if config.platform_height_m > 0.9 * (range_m - roam_m - depth_m):
        raise ValueError(
            f"platform_height_m={config.platform_height_m:g} is too high for site {config.site},"
            f" whose constrained area is only {range_m - roam_m:,.0f} m away"
        )


def _highest_within(terrain: Terrain, north_m: float, east_m: float, radius_m: float) -> float:
    inside = (AXIS_M - east_m) ** 2 <= radius_m**2 - (AXIS_M[:, None] - north_m) ** 2
    return float(terrain.height_m[inside].max())
