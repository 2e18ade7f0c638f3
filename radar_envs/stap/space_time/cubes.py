"""Simulated cubes: ground, jammers, targets and noise, through an array with errors."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.stap.array import PHASE_PER_SINE, direction_steps, line_gain
from radar_envs.stap.config import ARRAY_COLUMNS, CubeSettings, SiteSettings
from radar_envs.stap.geometry import BIN_M
from radar_envs.stap.space_time.ground import (
    Ground,
    Platform,
    complex_normal,
    draw_echoes,
    survey_ground,
)
from radar_envs.stap.space_time.vectors import Complex, Floats, clutter_covariance, is_count, tones
from radar_envs.stap.subspace import fixed_scene
from radar_envs.stap.terrain import load_terrain

_HALF_BEAM_RAD = 0.886 * math.pi / ARRAY_COLUMNS  # to half power, as a phase step


class Targets(NamedTuple):
    """One entry a target."""

    range_m: Floats
    azimuth_deg: Floats
    closing_speed_m_s: Floats  # over the ground, towards the radar
    snr_db: Floats  # in one channel and pulse, before it is split between two range cells
    range_cell: Floats  # fractional
    spatial_frequency: Floats  # both within ±½
    doppler_frequency: Floats


@dataclass(frozen=True, eq=False)
class Cube:
    """Returns in units of the noise's amplitude, and the truth behind them."""

    samples: Complex = field(repr=False)  # (ranges, pulses, channels)
    targets: Targets
    ranges_m: Floats = field(repr=False)
    channel_gains: Complex = field(repr=False)
    ground: Ground = field(repr=False)
    jammers: Complex = field(repr=False)  # each one's amplitude in each channel
    beam_frequency: float  # the transmit beam's spatial frequency
    config: CubeSettings = field(repr=False)

    def covariance(self, range_cell: int) -> Complex:
        """The true space-time covariance of one cell's clutter, jamming and noise."""
        ranges, pulses, channels = self.samples.shape
        if not is_count(range_cell) or range_cell >= ranges:
            raise ValueError(f"range_cell must be from 0 to {ranges - 1}, not {range_cell!r}")
        power, spatial, doppler = (each[range_cell] for each in self.ground)
        spread = _platform(self.config).doppler(self.config.clutter_spread_m_s)
        total = clutter_covariance(power, spatial, doppler, pulses, channels, spread)
        total += np.kron(np.eye(pulses), self.jammers.T @ self.jammers.conj())
        gains = np.tile(self.channel_gains, pulses)
        return gains[:, None] * total * gains.conj() + np.eye(len(total))


def data_cube(seed: int | None = 0, *, index: int = 0, **settings: Any) -> Cube:
    """Cube `index` of the seed's endless dataset. The keywords are those of `CubeSettings`."""
    config = CubeSettings.parse(**settings)
    view, platform = _view(config, load_terrain(config).digest()), _platform(config)
    streams = spawn_seeds(seed, Purpose.DATASET, [index])[0].spawn(5)
    for_ground, for_noise, for_jammers, for_targets, for_array = map(np.random.default_rng, streams)
    shape = ranges, pulses, channels = config.ranges, config.pulses, config.subarrays

    spread = platform.doppler(config.clutter_spread_m_s)
    samples = draw_echoes(view.ground, pulses, channels, spread, for_ground)
    jammers = _jammers(config, view)
    samples += complex_normal(for_jammers, ranges, pulses, len(jammers)) @ jammers
    targets = _targets(config, view, for_targets)
    for _, _, _, snr_db, cell, spatial, doppler in zip(*targets, strict=True):
        chips = np.maximum(1 - np.abs(np.arange(ranges) - cell), 0)
        amplitude = 10 ** (snr_db / 20) * np.exp(2j * np.pi * for_targets.random())
        echo = amplitude * np.outer(tones(doppler, pulses), tones(spatial, channels))
        samples[chips > 0] += chips[chips > 0, None, None] * echo
    gain_db, phase_deg = for_array.normal(size=(2, channels))
    gains = 10 ** (config.gain_error_db * gain_db / 20)
    gains = gains * np.exp(1j * np.radians(config.phase_error_deg * phase_deg))
    samples = samples * gains + complex_normal(for_noise, *shape)
    beam = _wrapped(platform.spatial(view.beam_rad))
    return Cube(samples, targets, view.ranges_m, gains, view.ground, jammers, beam, config)


class _View(NamedTuple):
    """What every cube of the same settings shares."""

    boresight_rad: float
    beam_rad: float
    ranges_m: Floats
    ground: Ground


def _platform(config: CubeSettings) -> Platform:
    motion = config.speed_m_s, config.prf_hz, math.radians(config.crab_deg)
    return Platform(config.platform_height_m, config.subarrays, *motion)


@functools.lru_cache(maxsize=2)
def _view(config: CubeSettings, terrain_digest: int) -> _View:
    shared = config.model_dump(include=set(SiteSettings.model_fields) - {"site"})
    scene = fixed_scene(config.site, shared)
    site = scene.sites.layout[0]
    ranges_m = site.range_m + BIN_M * (np.arange(config.ranges) - (config.ranges - 1) / 2)
    if ranges_m[0] <= abs(config.platform_height_m):
        raise ValueError(
            f"ranges={config.ranges} cells around {site.range_m:,.0f} m begin nearer than the"
            f" platform's height of {config.platform_height_m:,.0f} m"
        )
    beam_rad = 0.0
    if config.beam_azimuth_deg is not None:
        off_rad = _off_boresight_rad([config.beam_azimuth_deg], site.boresight_rad, "the beam")
        beam_rad = float(_across_rad(math.cos(site.elevation_rad), off_rad)[0])
    place = scene.sites.layout, load_terrain(config), ranges_m
    ground = survey_ground(_platform(config), *place, beam_rad, scene.radar.clutter_scale)
    for shared_array in (ranges_m, *ground):
        shared_array.flags.writeable = False
    return _View(site.boresight_rad, beam_rad, ranges_m, ground)


def _jammers(config: CubeSettings, view: _View) -> Complex:
    azimuth_deg, jnr_db = np.reshape(config.jammers, (-1, 2)).T
    across_rad = _across_rad(1.0, _off_boresight_rad(azimuth_deg, view.boresight_rad, "a jammer"))
    gain = line_gain(across_rad - view.beam_rad, ARRAY_COLUMNS // config.subarrays)
    amplitudes = np.sqrt(10 ** (jnr_db / 10) * gain)
    return amplitudes[:, None] * tones(_platform(config).spatial(across_rad), config.subarrays)


def _targets(config: CubeSettings, view: _View, rng: np.random.Generator) -> Targets:
    """The placed targets, and then those drawn inside the transmit beam."""

    def level(range_m: Floats) -> Floats:
        return np.sqrt(1 - (config.platform_height_m / range_m) ** 2)

    near_m, far_m = view.ranges_m[[0, -1]]
    placed = np.reshape(config.placed_targets, (-1, 4)).T
    if ((placed[0] < near_m - BIN_M / 2) | (placed[0] > far_m + BIN_M / 2)).any():
        raise ValueError(
            f"placed_targets must lie in the cube, {near_m:,.0f} to {far_m:,.0f} m out"
        )
    count = rng.integers(*config.target_counts, endpoint=True)
    range_m = rng.uniform(near_m, far_m, count)
    sines = (view.beam_rad + _HALF_BEAM_RAD * rng.uniform(-1, 1, count)) / PHASE_PER_SINE
    azimuth_rad = view.boresight_rad + np.arcsin((sines / level(range_m)).clip(-1, 1))
    speed_m_s = config.max_target_speed_m_s * rng.uniform(-1, 1, count)
    low_db, high_db = np.broadcast_to(config.target_snr_db, 2)
    drawn = range_m, np.degrees(azimuth_rad), speed_m_s, rng.uniform(low_db, high_db, count)
    range_m, azimuth_deg, speed_m_s, snr_db = np.hstack([placed, drawn])

    platform = _platform(config)
    off_rad = _off_boresight_rad(azimuth_deg, view.boresight_rad, "a target")
    spatial = platform.spatial(_across_rad(level(range_m), off_rad))
    doppler = platform.doppler(platform.closing_m_s(level(range_m), off_rad) + speed_m_s)
    cell = (range_m - near_m) / BIN_M
    return Targets(
        range_m, azimuth_deg, speed_m_s, snr_db, cell, _wrapped(spatial), _wrapped(doppler)
    )


def _off_boresight_rad(azimuth_deg: Any, boresight_rad: float, what: str) -> Floats:
    off_rad = np.radians(azimuth_deg) - boresight_rad
    if (np.cos(off_rad) < -1e-9).any():
        raise ValueError(
            f"{what} lies behind the array, which faces azimuth {math.degrees(boresight_rad):.0f}°"
        )
    return off_rad


def _across_rad(level: Any, off_boresight_rad: Floats) -> Floats:
    return direction_steps(level, np.sin(off_boresight_rad), 0.0, 0.0)[0]


def _wrapped(cycles: Any) -> Any:
    return cycles - np.round(cycles)
