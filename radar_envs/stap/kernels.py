"""The compiled entry points: build sites, draw targets, take looks and score answers.

Each kernel is only a loop over a function of one world or one site.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled, expanded, kernel
from radar_envs.compiled.lanes import WIDTH
from radar_envs.compiled.random import Stream, normal_pair, subkey, uniform
from radar_envs.compiled.records import Records
from radar_envs.stap import clutter, namf
from radar_envs.stap.array import Radar, fill_steering, phase_steps
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.geometry import BIN_M, EARTH_RADIUS_M, RANGE_AT_O_M, SCENE_CENTRE_M
from radar_envs.stap.matrices import Matrix, invert_cholesky, read, times, write
from radar_envs.stap.positions import Site, action_azimuth_rad, spherical
from radar_envs.stap.state import Episodes, Indices, Scratch, Sites, World
from radar_envs.stap.terrain import Terrain

_FULL = float(ARRAY_COLUMNS)
_CALIBRATION_AZIMUTHS = 24
_ERRORS_STREAM = -1  # apart from the rest, so that an array's errors change no other draw
# E[ln] of an RCS uniform on [½, 3/2], and of the power (1 - |δ|)² left in the target's own bin.
MEAN_LOG_LOSS = (1.5 * math.log(1.5) - 0.5 * math.log(0.5) - 1) + 2 * (math.log(2) - 1)


@kernel
def build_stap_sites(
    sites: Sites, which: Indices, radar: Radar, terrain: Terrain, scratch: Scratch
) -> None:
    for index in which:
        build_site(sites, index, radar, terrain, scratch)


@compiled
def build_site(sites: Sites, index: int, radar: Radar, terrain: Terrain, scratch: Scratch) -> None:
    """Complete a site whose offset is set."""
    site = sites.layout[index]
    _aim(site, radar.height_m)
    clutter.survey(scratch.patches, radar, site, terrain, clutter.first_range_m(radar, site), BIN_M)
    clutter.correlate(sites.correlations[index], scratch.patches, scratch.terms)
    for range_bin in range(radar.range_bins):
        correlation = sites.correlations[index, range_bin]
        _illuminate(sites.whiteners[index, range_bin], scratch, radar, correlation, 0.0, _FULL)
    namf.fill_grid(sites.grids[index], radar, site)
    site.target_power = _calibrate(sites, index, radar, scratch)


@compiled
def _aim(site: Site, height_m: float) -> None:
    """Face the scene's centre, and put the constrained area at sea level as Table II does."""
    north_m, east_m = SCENE_CENTRE_M[0] - site.north_m, SCENE_CENTRE_M[1] - site.east_m
    level_m = math.hypot(north_m, east_m)
    site.boresight_rad = math.atan2(east_m, north_m)
    site.tilt_rad = -math.atan2(height_m, level_m)
    site.range_m = RANGE_AT_O_M + level_m - math.hypot(SCENE_CENTRE_M[0], SCENE_CENTRE_M[1])
    site.elevation_rad = -math.asin(height_m / site.range_m) - site.range_m / (2 * EARTH_RADIUS_M)


@compiled
def _calibrate(sites: Sites, index: int, radar: Radar, scratch: Scratch) -> float:
    """The target power at which Eq 10, a mean of decibels over the area, is zero."""
    site, log_gain = sites.layout[index], 0.0
    for cell in range(_CALIBRATION_AZIMUTHS):
        azimuth_rad = action_azimuth_rad((2 * cell + 1) / _CALIBRATION_AZIMUTHS - 1)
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
def _open_stream(stream: Stream, world: World) -> None:
    stream[0] = subkey(world.key, world.draws)
    world.draws += 1


@kernel
def start_stap_episodes(
    worlds: Records[World],
    corrections: NDArray[np.float32],
    which: Indices,
    keys: NDArray[np.uint64],
    layout: Records[Site],
    episodes: Episodes,
    stream: Stream,
) -> None:
    for position, index in enumerate(which):
        world = worlds[index]
        start_episode(world, corrections[index], keys[position], layout, episodes, stream)


@compiled
def start_episode(
    world: World,
    corrections: Matrix,
    key: np.uint64,
    layout: Records[Site],
    episodes: Episodes,
    stream: Stream,
) -> None:
    """Draw the array's errors, the mean SCNR, a roaming site's offset, and the first target."""
    world.key, world.draws = key, 0
    _draw_errors(world, corrections, episodes, stream)
    _open_stream(stream, world)
    spread_db = episodes.high_scnr_db - episodes.low_scnr_db
    world.mean_scnr_db = episodes.low_scnr_db + spread_db * uniform(stream)
    if episodes.max_offset_m > 0:
        site = layout[world.site]
        radius_m = episodes.max_offset_m * math.sqrt(uniform(stream))
        bearing_rad = 2 * math.pi * uniform(stream)
        site.north_m = radius_m * math.cos(bearing_rad)
        site.east_m = radius_m * math.sin(bearing_rad)
    _draw_target(world, episodes.reach, stream)


@compiled
def _draw_errors(world: World, corrections: Matrix, episodes: Episodes, stream: Stream) -> None:
    """The biases, and one over each channel's complex gain."""
    stream[0] = subkey(world.key, _ERRORS_STREAM)
    world.range_bias = episodes.max_range_bias * (2 * uniform(stream) - 1)
    world.azimuth_bias = episodes.max_azimuth_bias * (2 * uniform(stream) - 1)
    for channel in range(corrections.shape[2]):
        gain, phase = normal_pair(stream)
        size, angle_rad = math.exp(episodes.gain_error_np * gain), episodes.phase_error_rad * phase
        corrections[0, 0, channel] = size * math.cos(angle_rad)
        corrections[1, 0, channel] = size * math.sin(angle_rad)


@kernel
def draw_stap_targets(worlds: Records[World], which: Indices, reach: float, stream: Stream) -> None:
    for index in which:
        _draw_target(worlds[index], reach, stream)


@compiled
def _draw_target(world: World, reach: float, stream: Stream) -> None:
    """Eq 1. Where a target appears does not depend on the biases, so no heatmap reveals them."""
    _open_stream(stream, world)
    for axis in range(3):
        world.apparent[axis] = (2 * uniform(stream) - 1) * (reach if axis < 2 else 1.0)
    world.target[0] = world.apparent[0] - world.range_bias
    world.target[1] = world.apparent[1] - world.azimuth_bias
    world.target[2] = world.apparent[2]
    world.rcs = 0.5 + uniform(stream)


@kernel
def take_stap_looks(
    tensors: NDArray[np.float32],
    sinr_losses: NDArray[np.float32],
    worlds: Records[World],
    corrections: NDArray[np.float32],
    which: Indices,
    sites: Sites,
    radar: Radar,
    scratch: Scratch,
) -> None:
    for index in which:
        outputs = tensors[index], sinr_losses[index]
        take_look(outputs, worlds[index], corrections[index], sites, radar, scratch)


@compiled
def take_look(
    outputs: tuple[NDArray[np.float32], NDArray[np.float32]],
    world: World,
    corrections: Matrix,
    sites: Sites,
    radar: Radar,
    scratch: Scratch,
) -> None:
    """One NAMF tensor, of shape (bins, directions), and under a steered beam its SINR losses."""
    _open_stream(scratch.stream, world)
    power = aim_at_target(world, sites, radar, scratch)
    for range_bin in range(radar.range_bins):
        whitener = bin_whitener(world, sites, radar, scratch, range_bin)
        draw_bin(world, power, whitener, radar, scratch, range_bin)
        if radar.has_channel_errors:
            whitener = with_channel_errors(scratch.whitener, whitener, corrections)
        namf.draw_residual(scratch.work, radar, whitener, scratch.covariance)
        namf.fold_bin(scratch.work, radar, whitener, range_bin)
    namf.sweep(outputs[0], scratch.work, radar, sites.grids[world.site])
    if radar.steered:
        namf.fill_sinr_losses(outputs[1], scratch.work, radar)


@compiled
def aim_at_target(world: World, sites: Sites, radar: Radar, scratch: Scratch) -> float:
    """Set `scratch.steering` to the target's, and return its power."""
    site = sites.layout[world.site]
    _, azimuth_rad, elevation_rad = spherical(world.apparent, site, radar.range_bins)
    fill_steering(scratch.steering, radar, site, azimuth_rad, elevation_rad)
    return site.target_power * 10 ** (world.mean_scnr_db / 10) * world.rcs * world.beam_gain


@expanded
def bin_whitener(
    world: World, sites: Sites, radar: Radar, scratch: Scratch, range_bin: int
) -> Matrix:
    """C⁻¹ of a perfect array, under the world's beam."""
    whitener = sites.whiteners[world.site, range_bin]
    if radar.steered:
        whitener, correlation = scratch.whitener, sites.correlations[world.site, range_bin]
        _illuminate(whitener, scratch, radar, correlation, world.beam_rad, world.beam_columns)
    return whitener


@compiled
def draw_bin(
    world: World, power: float, whitener: Matrix, radar: Radar, scratch: Scratch, range_bin: int
) -> None:
    """Every random draw of one range bin."""
    target_bin = (world.apparent[0] + 1) / 2 * radar.range_bins - 0.5
    chip = max(1 - abs(target_bin - range_bin), 0.0)
    if chip > 0:
        energy = power * chip**2 * namf.whiten_echo(scratch.work.echo, whitener, scratch.steering)
        if chip >= 0.5:
            world.scnr_db = 10 * math.log10(max(energy / len(scratch.steering), 1e-20))
    namf.draw_snapshots(scratch.work, radar, scratch.stream, math.sqrt(power) * chip)
    namf.draw_factor(scratch.work, radar, scratch.stream)


@expanded
def with_channel_errors(out: Matrix, whitener: Matrix, corrections: Matrix) -> Matrix:
    """Gains D turn Σ into D·Σ·Dᴴ, whose whitener is C⁻¹·D⁻¹. Whitened returns stay as they were."""
    for row in range(out.shape[1]):
        for column in range(0, out.shape[2], WIDTH):
            scaled = times(read(whitener, row, column), read(corrections, 0, column))
            write(out, row, column, scaled)
    return out


@kernel
def score_stap_answers(
    errors_m: NDArray[np.float64],
    answers: NDArray[np.float64],
    worlds: Records[World],
    which: Indices,
    layout: Records[Site],
    radar: Radar,
) -> None:
    for index in which:
        world = worlds[index]
        errors_m[index] = distance_m(world.target, answers[index], layout[world.site], radar)


@compiled
def distance_m(
    action: NDArray[np.float64], other: NDArray[np.float64], site: Site, radar: Radar
) -> float:
    """Eq 11, between the positions that two actions name."""
    range_m, azimuth, elevation = spherical(action, site, radar.range_bins)
    other_m, other_azimuth, other_elevation = spherical(other, site, radar.range_bins)
    level = math.cos(elevation) * math.cos(other_elevation)
    haversine = math.sin((elevation - other_elevation) / 2) ** 2
    haversine += level * math.sin((azimuth - other_azimuth) / 2) ** 2
    return math.sqrt((range_m - other_m) ** 2 + 4 * range_m * other_m * haversine)
