"""The compiled entry points: build sites, draw targets, take looks and score answers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.random import Stream, subkey, uniform
from radar_envs.stap import clutter, namf
from radar_envs.stap.array import Radar, Record, fill_steering, phase_steps
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.geometry import (
    AZIMUTH_RAD,
    BIN_M,
    EARTH_RADIUS_M,
    HALF_AZIMUTH_RAD,
    HALF_ELEVATION_RAD,
    RANGE_AT_O_M,
    SCENE_CENTRE_M,
    SITE,
)
from radar_envs.stap.matrices import Matrix, aligned_zeros, invert_cholesky, padded
from radar_envs.world.terrain import Terrain

Indices = NDArray[np.intp]

WORLD = np.dtype(
    [
        ("key", "u8"),
        ("draws", "i8"),  # streams opened so far in this episode
        ("site", "i8"),
        ("mean_scnr_db", "f8"),
        ("target", "f8", (3,)),  # as an action
        ("rcs", "f8"),  # relative to the mean
        ("beam_rad", "f8"),  # the transmit beam's phase step
        ("beam_columns", "f8"),
        ("beam_gain", "f8"),  # towards the target
        ("scnr_db", "f8"),  # Eq 8 in the last look
    ]
)

_FULL = float(ARRAY_COLUMNS)
_CALIBRATION_AZIMUTHS = 24
# E[ln] of an RCS uniform on [½, 3/2], and of the power (1 - |δ|)² left in the target's own bin.
MEAN_LOG_LOSS = (1.5 * math.log(1.5) - 0.5 * math.log(0.5) - 1) + 2 * (math.log(2) - 1)


class Sites(NamedTuple):
    """What is known of each platform position before any target is drawn."""

    layout: NDArray[np.void]
    correlations: NDArray[np.complex128]  # see `clutter.correlate`
    whiteners: NDArray[np.float32]  # a `Matrix` C⁻¹ for each bin, under the resting beam
    grids: NDArray[np.float32]  # see `namf.fill_grid`

    @staticmethod
    def shapes(radar: Radar) -> tuple[tuple[int, ...], ...]:
        channels = radar.columns * radar.rows
        return (
            (radar.range_bins, 2 * radar.rows - 1, clutter.SEPARATIONS),
            (radar.range_bins, 2, padded(channels, 4), padded(channels)),
            (2, 2, padded(radar.azimuth_cells * radar.elevation_cells)),
        )

    @classmethod
    def empty(cls, radar: Radar, count: int) -> "Sites":
        correlations, whiteners, grids = cls.shapes(radar)
        return cls(
            np.zeros(count, SITE),
            np.zeros((count, *correlations), complex),
            aligned_zeros(count, *whiteners),
            aligned_zeros(count, *grids),
        )


class Scratch(NamedTuple):
    """One thread's working memory."""

    stream: Stream
    work: namf.Workspace
    steering: NDArray[np.complex128]
    covariance: NDArray[np.complex128]
    whitener: Matrix
    patches: clutter.Patches
    terms: NDArray[np.float64]

    @classmethod
    def empty(cls, radar: Radar) -> "Scratch":
        channels = radar.columns * radar.rows
        return cls(
            np.zeros(1, np.uint64),
            namf.Workspace.empty(radar),
            np.zeros(channels, complex),
            np.zeros((channels, channels), complex),
            aligned_zeros(2, padded(channels, 4), padded(channels)),
            clutter.Patches.empty(radar.range_bins),
            clutter.empty_terms(),
        )


@kernel
def build_stap_sites(
    sites: Sites, which: Indices, radar: Radar, terrain: Terrain, scratch: Scratch
) -> None:
    """Complete the listed sites, whose offsets are set."""
    for index in which:
        site = sites.layout[index]
        _aim(site, radar.height_m)
        nearest_m = clutter.first_range_m(radar, site)
        clutter.survey(scratch.patches, radar, site, terrain, nearest_m, BIN_M, scratch.terms)
        clutter.correlate(sites.correlations[index], scratch.patches, scratch.terms)
        for range_bin in range(radar.range_bins):
            correlation = sites.correlations[index, range_bin]
            _illuminate(sites.whiteners[index, range_bin], scratch, radar, correlation, 0.0, _FULL)
        namf.fill_grid(sites.grids[index], radar, site)
        site.target_power = _calibrate(sites, index, radar, scratch)


@compiled
def _aim(site: Record, height_m: float) -> None:
    """Face the scene's centre, and put the constrained area at sea level as Table II does."""
    north_m, east_m = SCENE_CENTRE_M[0] - site.north_m, SCENE_CENTRE_M[1] - site.east_m
    distance_m = math.hypot(north_m, east_m)
    site.boresight_rad = math.atan2(east_m, north_m)
    site.tilt_rad = -math.atan2(height_m, distance_m)
    site.range_m = RANGE_AT_O_M + distance_m - math.hypot(SCENE_CENTRE_M[0], SCENE_CENTRE_M[1])
    site.elevation_rad = -math.asin(height_m / site.range_m) - site.range_m / (2 * EARTH_RADIUS_M)


@compiled
def _calibrate(sites: Sites, index: int, radar: Radar, scratch: Scratch) -> float:
    """The target power at which Eq 10, a mean of decibels over the area, is zero."""
    site, log_gain = sites.layout[index], 0.0
    for cell in range(_CALIBRATION_AZIMUTHS):
        azimuth_rad = AZIMUTH_RAD + HALF_AZIMUTH_RAD * ((2 * cell + 1) / _CALIBRATION_AZIMUTHS - 1)
        fill_steering(scratch.steering, radar, site, azimuth_rad, site.elevation_rad)
        beam_rad = phase_steps(site, azimuth_rad, site.elevation_rad)[0]
        for range_bin in range(radar.range_bins):
            whitener = scratch.whitener if radar.steered else sites.whiteners[index, range_bin]
            if radar.steered:
                correlation = sites.correlations[index, range_bin]
                _illuminate(whitener, scratch, radar, correlation, beam_rad, _FULL)
            log_gain += math.log(namf.whiten_echo(scratch.work.echo, whitener, scratch.steering))
    log_gain /= _CALIBRATION_AZIMUTHS * radar.range_bins
    return len(scratch.steering) * math.exp(-log_gain - MEAN_LOG_LOSS)


@compiled
def _illuminate(
    whitener: Matrix,
    scratch: Scratch,
    radar: Radar,
    correlation: NDArray[np.complex128],
    beam_rad: float,
    beam_columns: float,
) -> None:
    clutter.fill_covariance(scratch.covariance, radar, correlation, beam_rad, beam_columns)
    invert_cholesky(whitener, scratch.covariance)


@compiled
def _open_stream(stream: Stream, world: Record) -> None:
    stream[0] = subkey(world.key, world.draws)
    world.draws += 1


@kernel
def start_stap_episodes(
    worlds: NDArray[np.void],
    which: Indices,
    keys: NDArray[np.uint64],
    layout: NDArray[np.void],
    scnr_range_db: tuple[float, float],
    max_offset_m: float,
    stream: Stream,
) -> None:
    """Draw each episode's mean SCNR and first target and, given a radius, its site's offset."""
    for position, index in enumerate(which):
        world = worlds[index]
        world.key, world.draws = keys[position], 0
        _open_stream(stream, world)
        low_db, high_db = scnr_range_db
        world.mean_scnr_db = low_db + (high_db - low_db) * uniform(stream)
        if max_offset_m > 0:
            site = layout[world.site]
            radius_m = max_offset_m * math.sqrt(uniform(stream))
            bearing_rad = 2 * math.pi * uniform(stream)
            site.north_m = radius_m * math.cos(bearing_rad)
            site.east_m = radius_m * math.sin(bearing_rad)
        _draw_target(world, stream)


@compiled
def _draw_target(world: Record, stream: Stream) -> None:
    """Eq 1."""
    _open_stream(stream, world)
    for axis in range(3):
        world.target[axis] = 2 * uniform(stream) - 1
    world.rcs = 0.5 + uniform(stream)


@kernel
def draw_stap_targets(worlds: NDArray[np.void], which: Indices, stream: Stream) -> None:
    for index in which:
        _draw_target(worlds[index], stream)


@compiled
def _spherical(
    radar: Radar, site: Record, action: NDArray[np.float64]
) -> tuple[float, float, float]:
    return (
        site.range_m + action[0] * radar.range_bins * BIN_M / 2,
        AZIMUTH_RAD + action[1] * HALF_AZIMUTH_RAD,
        site.elevation_rad + action[2] * HALF_ELEVATION_RAD,
    )


@kernel
def take_stap_looks(
    tensors: NDArray[np.float32],
    clearness: NDArray[np.float32],
    worlds: NDArray[np.void],
    which: Indices,
    sites: Sites,
    radar: Radar,
    scratch: Scratch,
) -> None:
    """One NAMF tensor, of shape (bins, directions), for each listed world."""
    work, stream = scratch.work, scratch.stream
    for index in which:
        world = worlds[index]
        site = sites.layout[world.site]
        _open_stream(stream, world)
        _, azimuth_rad, elevation_rad = _spherical(radar, site, world.target)
        fill_steering(scratch.steering, radar, site, azimuth_rad, elevation_rad)
        power = site.target_power * 10 ** (world.mean_scnr_db / 10) * world.rcs * world.beam_gain
        target_bin = (world.target[0] + 1) / 2 * radar.range_bins - 0.5
        for range_bin in range(radar.range_bins):
            whitener = scratch.whitener if radar.steered else sites.whiteners[world.site, range_bin]
            if radar.steered:
                correlation = sites.correlations[world.site, range_bin]
                _illuminate(
                    whitener, scratch, radar, correlation, world.beam_rad, world.beam_columns
                )
            chip = max(1 - abs(target_bin - range_bin), 0.0)
            if chip > 0:
                energy = power * chip**2 * namf.whiten_echo(work.echo, whitener, scratch.steering)
                if chip >= 0.5:
                    world.scnr_db = 10 * math.log10(max(energy / len(scratch.steering), 1e-20))
            namf.draw_snapshots(work, radar, stream, math.sqrt(power) * chip)
            namf.draw_residual(work, radar, stream)
            namf.fold_bin(work, radar, whitener, range_bin)
        namf.sweep(tensors[index], work, radar, sites.grids[world.site])
        if radar.steered:
            namf.fill_clearness(clearness[index], work, radar)


@kernel
def score_stap_answers(
    errors_m: NDArray[np.float64],
    answers: NDArray[np.float64],
    worlds: NDArray[np.void],
    which: Indices,
    layout: NDArray[np.void],
    radar: Radar,
) -> None:
    """Eq 11: the distance from each listed world's answer to its target."""
    for index in which:
        world = worlds[index]
        range_m, azimuth, elevation = _spherical(radar, layout[world.site], world.target)
        other_m, other_azimuth, other_elevation = _spherical(
            radar, layout[world.site], answers[index]
        )
        level = math.cos(elevation) * math.cos(other_elevation)
        haversine = math.sin((elevation - other_elevation) / 2) ** 2
        haversine += level * math.sin((azimuth - other_azimuth) / 2) ** 2
        errors_m[index] = math.sqrt((range_m - other_m) ** 2 + 4 * range_m * other_m * haversine)
